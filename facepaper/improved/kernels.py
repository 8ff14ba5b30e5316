"""The improved recognizer's kernels: jets and shape, each with and without the mirror image."""

from typing import NamedTuple

import numpy as np

from facepaper.datasets.alignment import align
from facepaper.datasets.faces import Faces
from facepaper.datasets.measured import stand_in
from facepaper.datasets.stored import Stored
from facepaper.dense_jets import densified, mirrored, mirrored_jets, normalized_jets, pointwise_kernel
from facepaper.features import geometry_features
from facepaper.kpca import centre
from facepaper.support.parallel import on_threads

STORED = ("pointwise", "pointwise, mirrored")
"""The names under which a set may ship the jets' two kernels."""
_BATCH = 32  # faces aligned at a time


class Description(NamedTuple):
    """What the kernels are computed from."""

    jets: list[np.ndarray]
    """(n, points, 24) of the faces and of their mirror images; empty without images."""
    shapes: list[np.ndarray]
    """(n, 2 x points), likewise."""
    people: np.ndarray
    stored: Stored | None


def describe_faces(faces: Faces) -> Description:
    """Aligning, adding points and mirroring need dlib's 68; without them, the faces' own points serve."""
    geometry_features(faces)  # refuses missing landmarks
    dense = faces.dense_landmarks is not None

    def measure(start: int) -> tuple[np.ndarray, np.ndarray | None]:
        part = align(faces[start : start + _BATCH])
        points = part.landmarks if part.dense_landmarks is None else densified(part.dense_landmarks)
        return points, None if part.images is None else normalized_jets(part.images, points)

    point_parts, jet_parts = zip(*on_threads(measure, range(0, len(faces), _BATCH)), strict=True)
    own = np.concatenate(point_parts)
    points = [own, densified(mirrored(own[:, :68], 1)) if dense else own]
    shapes = [(p - p.mean(axis=1, keepdims=True)).reshape(len(p), -1) for p in points]
    jets = [] if faces.images is None else [np.concatenate(jet_parts)]
    jets += [mirrored_jets(plain) if dense else plain for plain in jets]
    people = faces.labels["person"].to_numpy() if "person" in faces.labels else np.zeros(len(faces))
    return Description(jets, shapes, people, stand_in(faces, STORED[0]))


def jet_kernels(A: Description, B: Description) -> list[np.ndarray]:
    """The faces of A against those of B, and against their mirror images. Empty where there are no jets."""
    forms = [([x.shape[1:] for x in side.jets + side.shapes], side.stored is None) for side in (A, B)]
    if forms[0] != forms[1]:
        raise ValueError("Training and test faces must be alike in having images and dlib's 68 points.")
    if A.stored is not None and B.stored is not None:
        return [A.stored.between(name, B.stored) for name in STORED]
    return [pointwise_kernel(A.jets[0], b) for b in B.jets]


def face_kernels(A: Description, B: Description) -> np.ndarray:
    """(jets or shape, without or with the mirror image, faces of A, faces of B).

    Without images, shape stands in for the jets.
    """
    jets, shapes = jet_kernels(A, B), [A.shapes[0] @ b.T for b in B.shapes]
    kernels = np.array([jets or shapes, shapes])
    kernels[:, 1] += kernels[:, 0]
    return kernels


class Mixer:
    """Sums the two blocks, each centred and scaled to unit variance on the training faces."""

    def __init__(self, kernels: np.ndarray) -> None:
        self.means = kernels.mean(axis=2)
        squares = np.einsum("...ii", kernels) / kernels.shape[-1]
        variances = squares - self.means.mean(axis=2)
        self.scales = 1 / np.where(
            variances > 1e-5 * squares, variances, np.inf
        )  # a constant block drops out

    def __call__(self, kernels: np.ndarray, mirror: bool, geometry: float) -> np.ndarray:
        """The centred sum, with or without the mirror image, and with this weight for the geometry."""
        view = int(mirror)
        weights = self.scales[:, view] * [1, geometry]
        return centre(
            weights[0] * kernels[0, view] + weights[1] * kernels[1, view], weights @ self.means[:, view]
        )
