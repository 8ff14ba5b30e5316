"""Write each set's table and provenance to ``data/recorded/``, and its measurements to ``data/measured/``."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from facepaper.datasets import measured
from facepaper.datasets.loading import load_faces
from facepaper.experiments import ar, pose, recorded
from facepaper.experiments.pose_sets.photos import within_reach
from facepaper.scores import RECORDED
from facepaper.support.versions import library_versions

SEED = 0


class Recipe(NamedTuple):
    """How one set is recorded."""

    title: str
    scores: Callable[[Any], pd.DataFrame]
    origin: str = ""
    faces: int | None = None
    """How many the whole set has."""
    ships: tuple[str, Callable[[Any], dict[str, np.ndarray]]] | None = None
    """The name and the arrays of the measurements that stand in for its images."""


DATASETS = {
    "jaffe": Recipe(
        "JAFFE",
        lambda faces: recorded.jaffe_scores(faces, SEED),
        "jaffe",
        213,
        ("jaffe-similarities", recorded.jaffe_measurements),
    ),
    "london": Recipe("London", lambda faces: recorded.london_scores(faces, SEED), faces=612),
    "london-dinov2": Recipe("London", lambda faces: recorded.london_network_scores(faces, SEED), faces=612),
    "ar-markup": Recipe("AR markup", ar.figure_7, "ar", 508),
    "pointing04": Recipe(
        "Pointing'04",
        pose.pointing04_scores,
        "pointing04",
        1748,
        ("pointing04", pose.pointing04_measurements),
    ),
    "rendered-heads": Recipe("20 rendered heads", lambda _: pose.rendered_scores(SEED)),
}


def load(dataset: str, path: str | Path | None = None) -> Any:
    """The whole set, from the copy at ``path``. The rendered heads need none."""
    if dataset not in DATASETS:
        raise ValueError(f"Unknown recorded set {dataset!r}; choose from {', '.join(DATASETS)}.")
    if dataset == "rendered-heads":
        return pose.load_poses("rendered", 20, SEED)
    faces, recipe = load_faces(path or ""), DATASETS[dataset]
    if (faces.origin, len(faces)) != (recipe.origin, recipe.faces) or faces.stored is not None:
        raise ValueError(f"{faces.name}, with {len(faces)} faces, is not a copy of the whole {dataset} set.")
    return faces


def record(dataset: str, path: str | Path | None = None, folder: Path = RECORDED) -> pd.DataFrame:
    """Run a set's experiments, and replace its recorded files and the measurements beside that folder."""
    data, recipe = load(dataset, path), DATASETS[dataset]
    if recipe.ships:
        name, arrays = recipe.ships
        part = within_reach(data) if dataset == "pointing04" else data
        measured.save_measured(part, arrays(part), folder.with_name("measured") / f"{name}.npz")
    scores = recipe.scores(data)
    provenance = {
        "dataset": recipe.title,
        "faces": recipe.faces or len(data.people),
        "checksum": data.checksum,
        "seed": SEED,
        "notes": list(data.notes),
        "versions": library_versions(),
    }
    folder.mkdir(parents=True, exist_ok=True)
    scores.to_csv(folder / f"{dataset}.csv", index=False, float_format="%.6g", lineterminator="\n")
    (folder / f"{dataset}.json").write_text(json.dumps(provenance, indent=2) + "\n", encoding="utf-8")
    return scores
