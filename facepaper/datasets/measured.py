"""Public sets as the measurements that ship in ``data/measured/``. They need no download and show no face."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from facepaper.datasets.faces import Faces
from facepaper.datasets.schemes import from_68
from facepaper.datasets.stored import Stored
from facepaper.support.locations import DATA

FOLDER = DATA / "measured"
NAMES = ("jaffe-similarities", "pointing04")


def load_measured(name: str) -> Faces:
    """One of ``NAMES``, from NAME.npz, with the arrays of any NAME.*.npz beside it."""
    with np.load(FOLDER / f"{name}.npz") as file:
        content = dict(file)
    for path in sorted(FOLDER.glob(f"{name}.*.npz")):
        with np.load(path) as file:
            content |= file
    dense = content.pop("points").astype(float)
    landmarks, rows = from_68(dense, "34"), np.arange(len(dense))
    labels = pd.DataFrame(content.pop("labels"), columns=content.pop("columns"))
    title, origin, *notes = content.pop("about").tolist()
    poses, files = content.pop("poses", None), content.pop("files")
    arrays = {key: _unpacked(values, len(rows)) for key, values in content.items()}
    return Faces(
        None, landmarks, labels, title, dense, poses, files,
        notes=tuple(notes), origin=origin, stored=Stored(arrays, landmarks, rows),
    )  # fmt: skip


def stand_in(faces: Faces, name: str) -> Stored | None:
    """The stored measurements, if the faces have no images and this array can take their place."""
    usable = faces.images is None and faces.stored is not None and faces.stored.holds(name, faces.landmarks)
    return faces.stored if usable else None


def save_measured(faces: Faces, arrays: Mapping[str, np.ndarray], path: Path) -> None:
    """Write what ``load_measured`` reads: all of ``faces`` but their images, and the arrays."""
    about = {
        "points": faces.dense_landmarks,
        "labels": faces.labels.to_numpy(str),
        "columns": faces.labels.columns.to_numpy(str),
        "about": np.array([faces.name, faces.origin, *faces.notes]),
        "poses": faces.poses,
        "files": np.array([Path(name).name for name in np.asarray(faces.files)]),
    }
    save_arrays({key: values for key, values in about.items() if values is not None} | dict(arrays), path)


def save_arrays(arrays: Mapping[str, np.ndarray], path: Path) -> None:
    """Write arrays compressed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(path, allow_pickle=False, **arrays)


def packed(similarity: np.ndarray) -> np.ndarray:
    """A symmetric matrix as stored: one triangle in float32, as distances from 1, which keeps digits."""
    return (1 - similarity[np.tril_indices(len(similarity))]).astype(np.float32)


def _unpacked(values: np.ndarray, count: int) -> np.ndarray:
    if values.shape != (count * (count + 1) // 2,):
        return values
    matrix, lower = np.empty((count, count)), np.tril_indices(count)
    matrix[lower] = matrix.T[lower] = 1 - values.astype(float)
    return matrix
