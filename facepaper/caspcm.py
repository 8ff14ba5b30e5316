"""CASPCM: local ASPCM models, blended by how near a pose is to each (Zhao et al., section 2).

Departures from the print: eq. (3) divides by a sum, the root in σ covers the whole variance, eq. (5) uses
only the linear part of each analysis map, and the iteration ends when Δθ vanishes, which Δx never does.
"""

import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from facepaper.aspcm import ASPCM, check_poses, check_probes, check_views, pose_parameters

PRINTED_STEP = 0.01
TOLERANCE = 0.01
"""A probe has converged when eq. (5) asks for a turn of less than this many degrees."""
PATIENCE = 50.0
"""A probe is given up when its step lengths add up to this: 5,000 printed steps. Both solvers have then come
equally far, which matters with fewer shape components than angles, where a probe drifts without end."""
_FARTHEST = 90.0  # degrees from the first guess; a probe that goes farther has run away, and is given up
_LONGEST_MOVE = 10.0  # degrees; a longer one could leap to a solution that small steps would never reach
_LONGEST_STEP = 1.5  # eq. (5) is scaled so that 1 is about right, and 2 would overshoot without end
_BLOCK = 1024  # probes evaluated together, so that the intermediate arrays stay in the processor's cache


class CASPCM(BaseEstimator):
    """One ASPCM for each of ``centers`` (groups, angles); a training view belongs to the nearest centre.

    ``p`` scales the width of the weights. ``solver="printed"`` takes the paper's steps of 0.01, and
    ``"secant"`` runs the same iteration with a step length for each probe. Neither setting affects ``fit``,
    so both can be changed on a fitted model. A landmark that is hidden throughout one group is synthesized
    by the other groups.
    """

    def __init__(
        self,
        centers: ArrayLike,
        p: float = 1.0,
        n_shape_components: int = 8,
        n_texture_components: int = 20,
        solver: str = "secant",
    ) -> None:
        self.centers = centers
        self.p = p
        self.n_shape_components = n_shape_components
        self.n_texture_components = n_texture_components
        self.solver = solver

    def fit(self, shapes: ArrayLike, jets: ArrayLike | None, poses: ArrayLike) -> Self:
        """Learn from shapes (n, points, 2), jets (n, points, k) or None, and poses (n, angles) in degrees."""
        shapes, jets, poses = check_views(shapes, jets, poses)
        centers = check_poses(self.centers, poses.shape[1], "centers")
        if not len(centers):
            raise ValueError("centers must hold at least one pose.")
        self._check_settings()
        groups = cdist(poses, centers).argmin(axis=1)
        models, spreads = [], []
        for k, center in enumerate(centers):
            rows = groups == k
            model = ASPCM(self.n_shape_components, self.n_texture_components)
            try:
                models.append(model.fit(shapes[rows], None if jets is None else jets[rows], poses[rows]))
            except ValueError as error:
                angles = ", ".join(f"{angle + 0:g}°" for angle in center)
                raise ValueError(f"The group around ({angles}) cannot be fitted. {error}") from None
            spreads.append(np.sqrt(poses[rows].var(axis=0, ddof=1).sum()))  # σ of eq. (3), before p
        self.models_, self.spreads_ = models, np.array(spreads)
        self.mean_poses_ = np.stack([model.mean_pose_ for model in models])  # the paper's model centres
        self.seen_ = np.stack([model.seen_ for model in models])  # (groups, points)
        self.linear_parts_ = np.hstack([model.linear_part() for model in models])  # (2 points, groups angles)
        self.shape_maps_ = np.concatenate([model.shape_map_ for model in models])
        self.texture_maps_ = None if jets is None else np.concatenate([m.texture_map_ for m in models])
        return self

    def weights(self, poses: ArrayLike) -> np.ndarray:
        """(n, groups): each local model's share at these poses. Rows sum to 1."""
        self._check_fitted()
        return self._weights(check_poses(poses, self.mean_poses_.shape[1]))

    def synthesize(self, poses: ArrayLike) -> tuple[np.ndarray, Any]:
        """Shapes (n, points, 2) and jets (n, points, k) at these poses. Jets are None if ``fit`` had none."""
        w, poses = self.weights(poses), np.asarray(poses, dtype=float)
        jets = None if self.texture_maps_ is None else self._blend(self.texture_maps_, w, poses)
        return self._blend(self.shape_maps_, w, poses), jets

    def analyze(self, shapes: ArrayLike, return_converged: bool = False) -> Any:
        """The poses (n, angles) of shapes (n, points, 2).

        A probe that does not converge gets the pose on its way that fitted its shape best. That raises a
        ``ConvergenceWarning``, unless ``return_converged`` asks for an array (n,) that says which did.
        """
        *_, (poses, converged) = self.iterate(shapes)
        if return_converged:
            return poses, converged
        if not converged.all():
            warnings.warn(
                f"{np.sum(~converged)} of {len(poses)} probes did not converge; "
                "analyze(shapes, return_converged=True) says which.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return poses

    def iterate(self, shapes: ArrayLike) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the poses and which have converged, at the start and after each step.

        The same two arrays are updated in place, so copy them to keep a history.
        """
        self._check_fitted()
        shapes = check_probes(shapes, self.seen_.max(axis=0))
        start = self.mean_poses_[self._nearest_mean_shape(shapes)]  # eq. (4)
        poses, converged = start.copy(), np.zeros(len(start), bool)
        closest, least_misfit = start.copy(), np.full(len(start), np.inf)
        rows = np.arange(len(start))  # the probes that are still moving; the arrays below hold only theirs
        step = np.full(len(start), PRINTED_STEP if self.solver == "printed" else 0.7)
        left = np.full(len(start), PATIENCE)
        turn, misfit = self._turn(shapes, poses)
        while True:
            closer = misfit < least_misfit[rows]
            closest[rows[closer]], least_misfit[rows[closer]] = poses[rows[closer]], misfit[closer]
            size, travelled = _length(turn), _length(poses[rows] - start[rows])
            settled = (size < TOLERANCE) & (travelled < _FARTHEST)
            lost = ~settled & ((travelled >= _FARTHEST) | (left < PRINTED_STEP / 2))
            if not (moving := ~(settled | lost)).all():
                converged[rows[settled]], poses[rows[lost]] = True, closest[rows[lost]]
                rows, shapes, step, turn, size, left = (
                    a[moving] for a in (rows, shapes, step, turn, size, left)
                )
            yield poses, converged
            if not len(rows):
                return
            if self.solver == "secant":
                step = np.maximum(np.minimum(step, np.minimum(_LONGEST_MOVE / size, left)), PRINTED_STEP)
            poses[rows] += step[:, None] * turn  # eq. (6)
            left -= step
            before, (turn, misfit) = turn, self._turn(shapes, poses[rows])
            if self.solver == "secant":
                step = _secant_step(step, before, turn)

    def _weights(self, poses: np.ndarray) -> np.ndarray:
        """Eq. (3), in logarithms: far from every centre each Gaussian is 0, but their ratios are not."""
        sigma = self.p * self.spreads_[:, None]
        log_rho = cdist(self.mean_poses_, poses, "sqeuclidean") / (-2 * sigma**2) - np.log(sigma)
        rho = np.exp(np.maximum(log_rho - log_rho.max(axis=0), -50))  # never 0, for _blend's division
        return (rho / rho.sum(axis=0)).T

    def _blend(self, maps: np.ndarray, w: np.ndarray, poses: np.ndarray) -> np.ndarray:
        """Eq. (2): the sum over k of w_k φ(θ) maps_k, as one product. Returns (n, points, values)."""
        terms = np.multiply(w.T[:, None], pose_parameters(poses).T, dtype=maps.dtype, order="C")
        blend = np.tensordot(terms.reshape(len(maps), len(poses)).T, maps, 1)
        if not self.seen_.all():  # a model adds 0 for a landmark it never saw, so the others share its weight
            share = w @ self.seen_
            blend /= np.where(share > 0, share, np.nan)[..., None]
        return blend

    def _turn(self, shapes: np.ndarray, poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Eq. (5): the turn Δθ (n, angles) that brings the synthesized shapes to the probes, and ‖Δx‖²."""
        turn, misfit = np.empty_like(poses), np.empty(len(poses))
        for start in range(0, len(poses), _BLOCK):
            block = slice(start, start + _BLOCK)
            w = self._weights(poses[block])
            dx = (shapes[block] - self._blend(self.shape_maps_, w, poses[block])).reshape(len(w), -1)
            dx[np.isnan(dx)] = 0  # a hidden landmark asks for no change
            local_turns = (self.linear_parts_.T @ dx.T).reshape(w.shape[1], -1, len(w))
            turn[block], misfit[block] = np.einsum("kn,kan->an", w.T, local_turns).T, _dot(dx, dx)
        return turn, misfit

    def _nearest_mean_shape(self, shapes: np.ndarray) -> np.ndarray:
        """By mean squared distance over the landmarks that both the probe and the group show."""
        means = np.stack([model.mean_shape_.ravel() for model in self.models_], axis=1)
        x, seen = shapes.reshape(len(shapes), len(means)), self.seen_.repeat(2, axis=1).T.astype(float)
        visible, x = (~np.isnan(x)).astype(float), np.where(np.isnan(x), 0, x)
        squares, shared = x**2 @ seen - 2 * x @ means + visible @ means**2, visible @ seen
        return np.where(shared > 0, squares / np.maximum(shared, 1), np.inf).argmin(axis=1)

    def _check_settings(self) -> None:
        if not isinstance(self.p, int | float | np.number) or not 1e-6 <= self.p <= 1e6:
            raise ValueError(f"p must be a positive number, from 1e-6 to 1e6, not {self.p!r}.")
        if self.solver not in ("secant", "printed"):
            raise ValueError(f"solver must be 'secant' or 'printed', not {self.solver!r}.")

    def _check_fitted(self) -> None:
        check_is_fitted(self)
        self._check_settings()


def _secant_step(step: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The step length that would have left the least Δθ, had Δθ changed linearly along the last move."""
    change = before - after
    best = step * _dot(before, change) / np.maximum(_dot(change, change), 1e-300)
    return np.minimum(np.where(best > 0, best, 2 * step), _LONGEST_STEP)  # where Δθ grows, hurry on


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("na,na->n", a, b)


def _length(a: np.ndarray) -> np.ndarray:
    return np.sqrt(_dot(a, a))
