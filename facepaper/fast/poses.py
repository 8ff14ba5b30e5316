"""CASPCM for many probes at once, with each local model's chain of maps multiplied out."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

_FARTHEST = 90.0  # degrees from the first guess; a probe that goes farther has run away, and is given up
_LONGEST_MOVE = 10.0  # degrees; a longer one could leap to a solution that small steps would never reach
_LONGEST_STEP = 1.5  # eq. (5) is scaled so that 1 is about right, and 2 would overshoot without end
_BLOCK = 1024  # probes evaluated together, so that the intermediate arrays stay in the processor's cache


OfPoses = Callable[[np.ndarray], np.ndarray]


def multiplied_out(synthesis: OfPoses, parameters: OfPoses, angles: int) -> np.ndarray:
    """The one map with synthesis(θ) = parameters(θ) map. Synthesis is linear, so a few poses settle it."""
    poses = np.vstack([np.zeros(angles), 90 * np.eye(angles), -90 * np.eye(angles)])
    return np.tensordot(np.linalg.inv(parameters(poses)), synthesis(poses), 1)


class LocalModels(NamedTuple):
    """The local models' arrays, stacked."""

    mean_poses: np.ndarray  # (groups, angles)
    sigma: np.ndarray  # (groups,)
    mean_shapes: np.ndarray  # (groups, points, 2)
    seen: np.ndarray  # (groups, points)
    linear_parts: np.ndarray  # (2 points, groups angles)
    shape_maps: np.ndarray  # (groups parameters, points, 2)
    parameters: OfPoses

    def iterate(
        self, shapes: np.ndarray, secant: bool, least_step: float, tolerance: float, patience: float
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Eq. (4) to (6), for ``CASPCM.iterate``. ``secant`` gives each probe its own step length."""
        start = self.mean_poses[self._nearest_mean_shape(shapes)]  # eq. (4)
        poses, converged = start.copy(), np.zeros(len(start), bool)
        closest, least_misfit = start.copy(), np.full(len(start), np.inf)
        rows = np.arange(len(start))  # the probes that are still moving; the arrays below hold only theirs
        step = np.full(len(start), 0.7 if secant else least_step)
        left = np.full(len(start), patience)
        turn, misfit = self._turn(shapes, poses)
        while True:
            closer = misfit < least_misfit[rows]
            closest[rows[closer]], least_misfit[rows[closer]] = poses[rows[closer]], misfit[closer]
            size, travelled = _length(turn), _length(poses[rows] - start[rows])
            settled = (size < tolerance) & (travelled < _FARTHEST)
            lost = ~settled & ((travelled >= _FARTHEST) | (left < least_step / 2))
            if not (moving := ~(settled | lost)).all():
                converged[rows[settled]], poses[rows[lost]] = True, closest[rows[lost]]
                rows, shapes, step, turn, size, left = (
                    a[moving] for a in (rows, shapes, step, turn, size, left)
                )
            yield poses, converged
            if not len(rows):
                return
            if secant:
                step = np.maximum(np.minimum(step, np.minimum(_LONGEST_MOVE / size, left)), least_step)
            poses[rows] += step[:, None] * turn  # eq. (6)
            left -= step
            before, (turn, misfit) = turn, self._turn(shapes, poses[rows])
            if secant:
                step = _secant_step(step, before, turn)

    def weights(self, poses: np.ndarray) -> np.ndarray:
        """Eq. (3), in logarithms: far from every centre each Gaussian is 0, but their ratios are not."""
        sigma = self.sigma[:, None]
        log_rho = cdist(self.mean_poses, poses, "sqeuclidean") / (-2 * sigma**2) - np.log(sigma)
        rho = np.exp(np.maximum(log_rho - log_rho.max(axis=0), -50))  # never 0, for blend's division
        return (rho / rho.sum(axis=0)).T

    def blend(self, maps: np.ndarray, w: np.ndarray, poses: np.ndarray) -> np.ndarray:
        """Eq. (2): the sum over k of w_k φ(θ) maps_k, as one product. Returns (n, points, values)."""
        terms = np.multiply(w.T[:, None], self.parameters(poses).T, dtype=maps.dtype, order="C")
        blend = np.tensordot(terms.reshape(len(maps), len(poses)).T, maps, 1)
        if not self.seen.all():  # a model adds 0 for a landmark it never saw, so the others share its weight
            share = w @ self.seen
            blend /= np.where(share > 0, share, np.nan)[..., None]
        return blend

    def _turn(self, shapes: np.ndarray, poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Eq. (5): the turn Δθ (n, angles) that brings the synthesized shapes to the probes, and ‖Δx‖²."""
        turn, misfit = np.empty_like(poses), np.empty(len(poses))
        for start in range(0, len(poses), _BLOCK):
            block = slice(start, start + _BLOCK)
            w = self.weights(poses[block])
            dx = (shapes[block] - self.blend(self.shape_maps, w, poses[block])).reshape(len(w), -1)
            dx[np.isnan(dx)] = 0  # a hidden landmark asks for no change
            local_turns = (self.linear_parts.T @ dx.T).reshape(w.shape[1], -1, len(w))
            turn[block], misfit[block] = np.einsum("kn,kan->an", w.T, local_turns).T, _dot(dx, dx)
        return turn, misfit

    def _nearest_mean_shape(self, shapes: np.ndarray) -> np.ndarray:
        """By mean squared distance over the landmarks that both the probe and the group show."""
        means = self.mean_shapes.reshape(len(self.seen), -1).T
        x, seen = shapes.reshape(len(shapes), len(means)), self.seen.repeat(2, axis=1).T.astype(float)
        visible, x = (~np.isnan(x)).astype(float), np.where(np.isnan(x), 0, x)
        squares, shared = x**2 @ seen - 2 * x @ means + visible @ means**2, visible @ seen
        return np.where(shared > 0, squares / np.maximum(shared, 1), np.inf).argmin(axis=1)


def _secant_step(step: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The step length that would have left the least Δθ, had Δθ changed linearly along the last move."""
    change = before - after
    best = step * _dot(before, change) / np.maximum(_dot(change, change), 1e-300)
    return np.minimum(np.where(best > 0, best, 2 * step), _LONGEST_STEP)  # where Δθ grows, hurry on


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("na,na->n", a, b)


def _length(a: np.ndarray) -> np.ndarray:
    return np.sqrt(_dot(a, a))
