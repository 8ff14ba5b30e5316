"""The improved recognizer's kernels: jets and shape, each with and without the mirror image."""

from typing import NamedTuple

import numpy as np

from facepaper.datasets.alignment import align
from facepaper.datasets.faces import Faces
from facepaper.dense_jets import densified, mirrored, normalized_jets, pointwise_kernel
from facepaper.features import geometry_features
from facepaper.kpca import centre


class Description(NamedTuple):
    jets: list[np.ndarray]
    """(n, points, 24) of the faces and of their mirror images; empty without images."""
    shapes: list[np.ndarray]
    """(n, 2 x points), likewise."""
    people: np.ndarray


def describe_faces(faces: Faces) -> Description:
    """Aligning, adding points and mirroring need dlib's 68; without them, the faces' own points serve."""
    geometry_features(faces)  # refuses missing landmarks
    faces = align(faces)
    if faces.dense_landmarks is None:
        points = [faces.landmarks] * 2
        images = [] if faces.images is None else [faces.images] * 2
    else:
        width = 1 if faces.images is None else faces.images.shape[2]
        points = [densified(faces.dense_landmarks), densified(mirrored(faces.dense_landmarks, width))]
        images = [] if faces.images is None else [faces.images, faces.images[:, :, ::-1]]
    shapes = [(p - p.mean(axis=1, keepdims=True)).reshape(len(p), -1) for p in points]
    people = faces.labels["person"].to_numpy() if "person" in faces.labels else np.zeros(len(faces))
    return Description(list(map(normalized_jets, images, points)), shapes, people)


def face_kernels(A: Description, B: Description) -> np.ndarray:
    """(jets or shape, without or with the mirror image, faces of A, faces of B).

    Without images, shape stands in for the jets.
    """
    if [x.shape[1:] for x in A.jets + A.shapes] != [x.shape[1:] for x in B.jets + B.shapes]:
        raise ValueError("Training and test faces must be alike in having images and dlib's 68 points.")
    shapes = [A.shapes[0] @ b.T for b in B.shapes]
    return np.cumsum([[pointwise_kernel(A.jets[0], b) for b in B.jets] or shapes, shapes], axis=1)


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
        view = int(mirror)
        weights = self.scales[:, view] * [1, geometry]
        return centre(
            weights[0] * kernels[0, view] + weights[1] * kernels[1, view], weights @ self.means[:, view]
        )
