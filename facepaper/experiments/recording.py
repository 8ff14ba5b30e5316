"""Measure on real data and write ``data/recorded/``: one table and one provenance file for each set."""

import json
from importlib import import_module
from pathlib import Path

import pandas as pd

from facepaper.datasets.faces import Faces
from facepaper.datasets.loading import load_faces
from facepaper.scores import RECORDED
from facepaper.support.versions import library_versions

SEED = 0
# For each set: the name that its reader gives it, its number of faces, and the experiment to run.
DATASETS = {
    "jaffe": ("JAFFE", 213, "recorded", "jaffe_scores"),
    "london": (None, 612, "recorded", "london_scores"),
    "ar-markup": ("AR markup", None, "ar", "figure_7"),
    "pointing04": ("Pointing'04", None, "pose", "pointing04_scores"),
}


def measure(dataset: str, faces: Faces) -> pd.DataFrame:
    """The score table that ``record`` stores."""
    name, count, module, experiment = DATASETS[dataset]
    if name not in (None, faces.name) or count not in (None, len(faces)):
        raise ValueError(f"{faces.name}, with {len(faces)} faces, is not the whole {dataset} set.")
    return getattr(import_module(f"facepaper.experiments.{module}"), experiment)(faces)


def record(dataset: str, path: str | Path, folder: Path = RECORDED) -> pd.DataFrame:
    """Run a set's experiments on the copy at ``path`` and replace its recorded files."""
    if dataset not in DATASETS:
        raise ValueError(f"Unknown recorded set {dataset!r}; choose from {', '.join(DATASETS)}.")
    faces = load_faces(path)
    scores = measure(dataset, faces)
    provenance = {
        "dataset": DATASETS[dataset][0] or dataset.capitalize(),
        "faces": len(faces),
        "checksum": faces.checksum,
        "seed": SEED,
        "notes": list(faces.notes),
        "versions": library_versions(),
    }
    folder.mkdir(parents=True, exist_ok=True)
    scores.to_csv(folder / f"{dataset}.csv", index=False, float_format="%.6g", lineterminator="\n")
    (folder / f"{dataset}.json").write_text(json.dumps(provenance, indent=2) + "\n", encoding="utf-8")
    return scores
