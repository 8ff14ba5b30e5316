"""The two feature vectors of Zhou 2009, sections 3.1 and 3.2, one row for each face."""

import numpy as np

from facepaper.datasets.faces import Faces
from facepaper.datasets.measured import stand_in
from facepaper.gabor import gabor_jets
from facepaper.model import pixels_of
from facepaper.support.parallel import on_threads

_BATCH = 48  # images for one thread at a time


def geometry_features(faces: Faces) -> np.ndarray:
    """The landmarks' coordinates, as they are."""
    if not len(faces):
        raise ValueError("There are no faces.")
    if (incomplete := np.isnan(faces.landmarks).any(axis=(1, 2))).any():
        raise ValueError(f"Every landmark is needed, but some are NaN in rows {np.flatnonzero(incomplete)}.")
    return np.reshape(faces.landmarks, (len(faces), -1)).astype(np.float64)


def gabor_features(faces: Faces) -> np.ndarray:
    """The jets of all landmarks, end to end."""
    points = geometry_features(faces).reshape(len(faces), -1, 2)
    if stored := stand_in(faces, "jets"):
        return stored.of("jets").astype(np.float64).reshape(len(faces), -1)
    images = pixels_of(faces)
    batches = [slice(start, start + _BATCH) for start in range(0, len(faces), _BATCH)]
    jets = on_threads(lambda rows: gabor_jets(images[rows], points[rows]), batches)
    return np.concatenate(list(jets), dtype=np.float64).reshape(len(faces), -1)


def gabor_directions(faces: Faces) -> np.ndarray:
    """Vectors with the same cosines as the jets, which is all that eq. (14) sees of them.

    They are the jets themselves, unless the set has only their cosines: then a square root of that matrix.
    """
    if not (stored := stand_in(faces, "cosines")):
        return gabor_features(faces)
    return np.linalg.cholesky(stored.arrays["cosines"])[stored.rows]


def feature_blocks(
    faces: Faces, names: str | tuple[str, ...], cosines_only: bool = False
) -> list[np.ndarray]:
    """The named feature vectors, "geometry" and "gabor". ``cosines_only`` allows ``gabor_directions``."""
    features = {"geometry": geometry_features, "gabor": gabor_directions if cosines_only else gabor_features}
    names = (names,) if isinstance(names, str) else names
    if not isinstance(names, tuple | list) or not names or set(names) - set(features):
        raise ValueError(f"features must be one or both of {tuple(features)}, not {names!r}.")
    return [features[name](faces) for name in names]
