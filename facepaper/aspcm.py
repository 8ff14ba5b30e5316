"""ASPCM: one linear model between a head's pose and its landmarks and jets (Zhao et al., section 1).

The paper names the parts and leaves their form to Okada et al. (2000). Our reading: the pose parameters are
the cosines and sines of the mean-centred angles, F, G and H are least-squares fits, and H maps shape to
texture (the paper says the reverse, but synthesis needs this direction).
"""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from facepaper.support.arguments import require_count

_DUST = 1e-10  # a variance below this share of the largest is rounding error


def pose_parameters(poses: np.ndarray) -> np.ndarray:
    """(n, angles) in degrees -> (n, 1 + 2 angles): a constant 1, every cosine, every sine."""
    radians = np.radians(poses)
    return np.column_stack([np.ones(len(poses)), np.cos(radians), np.sin(radians)])


def fewest_views(poses: np.ndarray) -> int:
    """How many views one model needs: one for the mean, and two for each angle that varies."""
    return 1 + 2 * max(1, int(np.count_nonzero((poses != poses[:1]).any(axis=0))))


class ASPCM(BaseEstimator):
    """Analysis (shape -> pose) and synthesis (pose -> shape and jets) for one person.

    The component counts are upper limits: components that the training views do not span are left out.
    A hidden landmark is NaN and stands at its training mean, in probes as in training. One that is hidden
    in every training view is ignored by analysis and NaN in synthesis.
    """

    def __init__(self, n_shape_components: int = 8, n_texture_components: int = 20) -> None:
        self.n_shape_components = n_shape_components
        self.n_texture_components = n_texture_components

    def fit(self, shapes: ArrayLike, jets: ArrayLike | None, poses: ArrayLike) -> Self:
        """Learn from shapes (n, points, 2), jets (n, points, k) or None, and poses (n, angles) in degrees."""
        shapes, jets, poses = check_views(shapes, jets, poses)
        for name, count in self.get_params().items():
            require_count(name, count)
        if len(poses) < fewest_views(poses):
            raise ValueError(f"A pose model needs at least {fewest_views(poses)} views, not {len(poses)}.")
        if (poses == poses[0]).all():
            raise ValueError(f"A pose model needs different poses, but every view has {poses[0].tolist()}.")
        visible = ~np.isnan(shapes[..., 0])
        self.seen_ = visible.any(axis=0)
        self.mean_pose_ = poses.mean(axis=0)

        # The shape model: x ≈ mean + q Y, with shape parameters q (n, components).
        self.mean_shape_, x = _centre(shapes, visible)
        x = x.reshape(len(x), -1)
        axes, variances = _principal_axes(x, self.n_shape_components)
        self.Y_ = axes[variances > 0] * self.seen_.repeat(2)  # exactly 0 for a landmark never seen
        if not len(self.Y_):
            raise ValueError("The landmarks are the same in every view, so they say nothing about the pose.")
        q = x @ self.Y_.T

        # F and G carry shape parameters to pose parameters φ and back. Both act on deviations from the mean.
        phi = pose_parameters(poses - self.mean_pose_)
        self.mean_phi_ = phi.mean(axis=0)
        regress_on_q = (q / (q * q).sum(axis=0)).T  # least squares, as the columns of q are orthogonal
        self.F_ = regress_on_q @ (phi - self.mean_phi_)
        self.G_ = np.linalg.lstsq(phi - self.mean_phi_, q, rcond=np.sqrt(_DUST))[0]

        # Synthesis is linear in pose_parameters(θ), so each chain of maps is multiplied out once.
        to_phi = _shift(self.mean_pose_)
        to_phi[0] -= self.mean_phi_
        to_q = to_phi @ self.G_
        self.shape_map_ = (to_q @ self.Y_).reshape(len(to_q), -1, 2)  # SS: (parameters, points, 2)
        self.shape_map_[0] += self.mean_shape_
        self.texture_map_ = None
        if jets is not None:
            # A texture model for each landmark: j ≈ mean + r B, with texture parameters r = q H.
            mean_jets, j = _centre(jets, visible)
            j = j.transpose(1, 0, 2)  # (points, n, k)
            self.B_, _ = _principal_axes(j, self.n_texture_components)
            self.H_ = regress_on_q @ j @ self.B_.mT
            texture_map = (to_q @ self.H_ @ self.B_).transpose(1, 0, 2)  # TS: (parameters, points, k)
            texture_map[0] += mean_jets
            self.texture_map_ = np.ascontiguousarray(texture_map, dtype=jets.dtype)
        return self

    def analyze(self, shapes: ArrayLike, return_converged: bool = False) -> Any:
        """The poses (n, angles) of shapes (n, points, 2). There is no iteration, so every probe converges."""
        check_is_fitted(self)
        shapes = check_probes(shapes, self.seen_)
        x = np.nan_to_num(shapes - self.mean_shape_).reshape(len(shapes), 2 * len(self.seen_))
        cos, sin = np.split((self.mean_phi_ + x @ self.Y_.T @ self.F_)[:, 1:], 2, axis=1)
        poses = self.mean_pose_ + np.degrees(np.arctan2(sin, cos))
        return (poses, np.ones(len(poses), bool)) if return_converged else poses

    def synthesize(self, poses: ArrayLike) -> tuple[np.ndarray, Any]:
        """Shapes (n, points, 2) and jets (n, points, k) at these poses. Jets are None if ``fit`` had none."""
        check_is_fitted(self)
        phi = pose_parameters(check_poses(poses, len(self.mean_pose_)))
        known = np.where(self.seen_, 1, np.nan)[:, None]
        shapes = np.tensordot(phi, self.shape_map_ * known, 1)
        if (texture := self.texture_map_) is None:
            return shapes, None
        return shapes, np.tensordot(phi.astype(texture.dtype), (texture * known).astype(texture.dtype), 1)

    def linear_part(self) -> np.ndarray:
        """(2 points, angles): degrees of ``analyze`` for each pixel of a change in the mean shape."""
        d_cos, d_sin = np.split((self.Y_.T @ self.F_)[:, 1:], 2, axis=1)
        cos, sin = np.split(self.mean_phi_[1:], 2)
        return np.degrees((cos * d_sin - sin * d_cos) / (cos**2 + sin**2))  # the derivative of arctan2


def _centre(values: np.ndarray, visible: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each landmark's mean over the views that show it, and the deviations from it: 0 where it is hidden."""
    deviations = values.astype(float)
    deviations[~visible] = 0
    mean = deviations.sum(axis=0) / np.maximum(visible.sum(axis=0), 1)[:, None]
    deviations -= mean
    deviations[~visible] = 0
    return mean, deviations


def _principal_axes(X: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """PCA of centred (..., n, d): axes (..., count, d), largest first, and their sums of squares."""
    variances, vectors = np.linalg.eigh(X.mT @ X)
    variances = np.where(variances > _DUST * variances[..., -1:], variances, 0)
    return vectors.mT[..., ::-1, :][..., :count, :], variances[..., ::-1][..., :count]


def _shift(centre: np.ndarray) -> np.ndarray:
    """T with pose_parameters(θ - centre) = pose_parameters(θ) T, by the angle-difference formulas."""
    cos, sin = np.diag(np.cos(np.radians(centre))), np.diag(np.sin(np.radians(centre)))
    T = np.eye(1 + 2 * len(centre))
    T[1:, 1:] = np.block([[cos, -sin], [sin, cos]])
    return T


def check_poses(poses: ArrayLike, angles: int | None = None, name: str = "poses") -> np.ndarray:
    poses = np.asarray(poses, dtype=float)
    if poses.ndim != 2 or not poses.shape[1] or angles not in (None, poses.shape[1]):
        raise ValueError(f"{name} must have shape (n, {angles or 'angles'}), not {poses.shape}.")
    if not np.isfinite(poses).all():
        raise ValueError(f"{name} must be finite, but row {np.isfinite(poses).all(axis=1).argmin()} is not.")
    return poses


def check_shapes(shapes: ArrayLike, points: int | None = None) -> np.ndarray:
    """As floats. A landmark that lacks one coordinate counts as hidden."""
    shapes = np.array(shapes, dtype=float)
    if shapes.ndim != 3 or shapes.shape[2] != 2 or points not in (None, shapes.shape[1]):
        raise ValueError(f"shapes must have shape (n, {points or 'points'}, 2), not {shapes.shape}.")
    if np.isinf(shapes).any():
        raise ValueError("shapes must not be infinite; mark a hidden landmark with NaN.")
    shapes[np.isnan(shapes[..., 0] + shapes[..., 1])] = np.nan
    return shapes


def check_probes(shapes: ArrayLike, seen: np.ndarray) -> np.ndarray:
    """The shapes, with the landmarks that the model has never seen marked as hidden."""
    shapes = check_shapes(shapes, len(seen))
    shapes[:, ~seen] = np.nan
    if (blind := np.isnan(shapes[..., 0]).all(axis=1)).any():
        raise ValueError(f"Shape {blind.argmax()} shows no landmark that the model knows, so it has no pose.")
    return shapes


def check_jets(jets: ArrayLike, shapes: np.ndarray) -> np.ndarray:
    """As floats (n, points, k); the (scales, orientations) of ``gabor_jets`` are flattened."""
    jets = np.asarray(jets)
    if jets.ndim < 3 or jets.shape[:2] != shapes.shape[:2]:
        raise ValueError(f"jets must have shape ({len(shapes)}, {shapes.shape[1]}, k), not {jets.shape}.")
    jets = jets.reshape(*jets.shape[:2], np.prod(jets.shape[2:]))
    jets = jets.astype(np.result_type(jets, np.float32), copy=False)
    if not (np.isfinite(np.einsum("npk->np", jets)) | np.isnan(shapes[..., 0])).all():
        raise ValueError("jets must be finite at every visible landmark; to hide one, make its shape NaN.")
    return jets


def check_views(
    shapes: ArrayLike, jets: ArrayLike | None, poses: ArrayLike
) -> tuple[np.ndarray, Any, np.ndarray]:
    shapes, poses = check_shapes(shapes), check_poses(poses)
    if len(shapes) != len(poses):
        raise ValueError(f"There are {len(shapes)} shapes but {len(poses)} poses.")
    return shapes, None if jets is None else check_jets(jets, shapes), poses
