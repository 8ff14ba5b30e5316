"""Estimate which way a head is turned from its landmarks, for sets that come without angles."""

import functools
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from facepaper.datasets.faces import Faces
from facepaper.datasets.schemes import SCHEMES, group_means
from facepaper.rendering.head_model import head_model

ESTIMATED = "The pose angles are estimates from the landmarks, not measurements."
# Chin, nose, eye corners and upper lip. The outline is no fixed place: it slides as the head turns.
_STEADY = {68: np.r_[8, 27:36, 36, 39, 42, 45, 48, 51, 54], 22: np.r_[:4, 9:13, 14:18, 19]}


@functools.cache
def solid_face(count: int = 68) -> np.ndarray:
    """(count, 3): the average head's 68 landmarks, or AR's 22. x is right, y down and z toward the camera."""
    model = head_model()
    points = model.archetypes.mean(axis=(0, 1, 2))[model.landmarks] * [1, -1, 1]
    return group_means(points, SCHEMES[str(count)].values())


def estimate_poses(points: np.ndarray) -> np.ndarray:
    """(n, 3) yaw, pitch and roll in degrees from (n, 68, 2) points in dlib's order, or (n, 22, 2) in AR's.

    Positive yaw faces image-left, positive pitch is up and positive roll is anticlockwise. The pose is the
    rotation nearest to the best linear map from an average head to the points.
    """
    steady = _STEADY[points.shape[1]]
    solid, seen = solid_face(points.shape[1])[steady], points[:, steady]
    cameras = np.linalg.pinv(solid - solid.mean(axis=0)) @ (seen - seen.mean(axis=1, keepdims=True))
    U, _, Vt = np.linalg.svd(cameras * np.outer([1, -1, 1], [1, -1]), full_matrices=False)  # with y up
    right, up = (U @ Vt).transpose(2, 0, 1)
    turns = Rotation.from_matrix(np.stack([right, up, np.cross(right, up)], axis=1))
    return turns.as_euler("YXZ", degrees=True) * [-1, -1, 1]


def with_estimated_poses(faces: Faces) -> Faces:
    """The faces with ``poses``: their own if they have any, and otherwise estimates, which a note says."""
    if faces.poses is not None:
        return faces
    if faces.dense_landmarks is None and faces.origin != "ar" and faces.landmarks.shape[1] != 68:
        raise ValueError(
            f"{faces.name} has no pose angles, and they can be estimated only from dlib's 68 landmarks. "
            "Add the columns yaw and pitch to a labels table, in degrees."
        )
    points = faces.landmarks if faces.dense_landmarks is None else faces.dense_landmarks
    return replace(faces, poses=estimate_poses(points), notes=(*faces.notes, ESTIMATED))
