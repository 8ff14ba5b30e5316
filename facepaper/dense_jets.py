"""The improved recognizer's view of a face: jets at 103 points, compared point by point."""

import numpy as np
from scipy.spatial.distance import cdist

from facepaper.datasets.schemes import MIRROR
from facepaper.gabor import gabor_jets
from facepaper.support.parallel import on_threads

# Skin that wrinkles has no landmarks, so take midpoints: eyelids, nose, cheeks, chin and temples.
_BETWEEN = np.array([
    (21, 22), (37, 19), (44, 24), (39, 21), (42, 22), (39, 28), (42, 28), (40, 31), (47, 35), (41, 48),
    (46, 54), (31, 48), (35, 54), (2, 31), (14, 35), (1, 41), (15, 46), (3, 48), (13, 54), (5, 48),
    (11, 54), (8, 57), (6, 58), (10, 56), (33, 51), (0, 36), (16, 45), (1, 29), (15, 29),
])  # fmt: skip
_BROWS = [18, 20, 21, 22, 23, 25]
_SCALES = (1, 2, 3, 4)  # the fifth sees the whole head, and so mostly hair and light
_SHARPNESS = 6.0  # about 1 / the mean squared distance between two faces' jets
_STRIP = 64  # rows of the kernel at a time, which then stay in the processor's cache


def mirrored(points: np.ndarray, width: int) -> np.ndarray:
    """The (n, 68, 2) points of the mirror images."""
    return points[:, MIRROR] * [-1, 1] + [width - 1, 0]


def densified(points: np.ndarray) -> np.ndarray:
    """(n, 103, 2) from dlib's (n, 68, 2)."""
    forehead = points[:, _BROWS] + 0.3 * (points[:, [27]] - points[:, [33]])
    return np.concatenate([points, forehead, points[:, _BETWEEN].mean(axis=2)], axis=1)


def mirrored_jets(jets: np.ndarray) -> np.ndarray:
    """What ``normalized_jets`` at the ``densified`` points would give for the mirror images.

    Left and right points change places, and so do the orientations u and -u. No pixel need be read again.
    """
    points = np.random.default_rng(0).random((1, 68, 2))
    opposite = cdist(densified(mirrored(points, 1))[0] * [-1, 1], densified(points)[0]).argmin(axis=1)
    return jets[:, opposite][..., np.arange(jets.shape[2]).reshape(-1, 6)[:, -np.arange(6)].ravel()]


def normalized_jets(images: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(n, points, 24). Each scale is divided by its energy here plus its mean energy over the face, which
    evens out light and skin without amplifying noise; the square root keeps strong edges from dominating.
    """
    jets = gabor_jets(images, points.clip(0, np.array(images.shape[:0:-1]) - 1), _SCALES)
    energy = jets.sum(axis=3, keepdims=True)
    jets = np.sqrt(jets / (energy + energy.mean(axis=1, keepdims=True) + 1e-12))
    return jets.reshape(*points.shape[:2], -1)


def pointwise_kernel(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """The mean over points of a Gaussian kernel between two faces' jets at that point.

    A fringe or a shadow then costs only the points that it covers.
    """
    # The two extra columns make one product give -|a - b|².
    A, B = A.swapaxes(0, 1), B.swapaxes(0, 1)
    A = _SHARPNESS * np.dstack([2 * A, -(A * A).sum(axis=2), -np.ones_like(A[..., 0])])
    B = np.dstack([B, np.ones_like(B[..., 0]), (B * B).sum(axis=2)]).mT.copy()

    def strip(rows: slice) -> np.ndarray:
        K = np.zeros((A[:, rows].shape[1], B.shape[2]), A.dtype)
        for a, b in zip(A[:, rows], B, strict=True):
            exponent = a @ b
            K += np.exp(exponent, out=exponent)
        return K

    strips = [slice(start, start + _STRIP) for start in range(0, A.shape[1], _STRIP)]
    return np.concatenate(list(on_threads(strip, strips)), dtype=float) / len(A)
