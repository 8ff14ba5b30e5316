"""CASPCM: local ASPCM models, blended by how near a pose is to each (Zhao et al., section 2).

Departures from the print: eq. (3) divides by a sum, the root in σ covers the whole variance, eq. (5) uses
only the linear part of each analysis map, x₀ is synthesized like every later xᵢ, and the iteration ends when
Δθ vanishes, which Δx never does.
"""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from facepaper.aspcm import ASPCM, check_poses, check_probes, check_views, pose_parameters
from facepaper.fast.poses import LocalModels

PRINTED_STEP = 0.01
TOLERANCE = 0.01
"""A probe has converged when eq. (5) asks for a turn of less than this many degrees."""
PATIENCE = 50.0
"""A probe is given up when its step lengths add up to this: 5,000 printed steps. Both solvers have then come
equally far, which matters with fewer shape components than angles, where a probe drifts without end."""


# The equations, for one pose or one probe that shows every landmark. Call them to try a change: CASPCM itself
# takes many probes at once, by fast/poses.py, and is tested against these.


def weights(theta: np.ndarray, models: Sequence[ASPCM], sigma: np.ndarray) -> np.ndarray:
    """Eq. (3): each local model's share w_k at the pose θ (angles,)."""
    u = np.array([L.mean_pose_ for L in models])
    rho = np.exp(-((theta - u) ** 2).sum(axis=1) / (2 * sigma**2)) / (np.sqrt(2 * np.pi) * sigma)
    return rho / rho.sum()


def synthesis(theta: np.ndarray, models: Sequence[ASPCM], sigma: np.ndarray) -> np.ndarray:
    """Eq. (2): the shape (2 points,) at θ. For the jets, TS takes the place of SS."""
    return weights(theta, models, sigma) @ np.vstack([L.maps_.SS(theta[None]) for L in models])


def analysis(x: np.ndarray, models: Sequence[ASPCM], sigma: np.ndarray) -> Iterator[np.ndarray]:
    """Eq. (4) to (6): yield θ₀, θ₁, ... for the shape x (2 points,), until the pose settles."""
    nearest = min(models, key=lambda L: np.linalg.norm(x - L.maps_.u_x))
    theta = nearest.mean_pose_  # eq. (4)
    for _ in range(round(PATIENCE / PRINTED_STEP)):
        yield theta
        dx = x - synthesis(theta, models, sigma)
        d_theta = weights(theta, models, sigma) @ np.array([dx @ L.linear_part() for L in models])  # eq. (5)
        if np.linalg.norm(d_theta) < TOLERANCE:
            return
        theta = theta + PRINTED_STEP * d_theta  # eq. (6)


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
        self._stacked = LocalModels(
            self.mean_poses_,
            self.spreads_,
            np.stack([model.mean_shape_ for model in models]),
            np.stack([model.seen_ for model in models]),
            np.hstack([model.linear_part() for model in models]),
            np.concatenate([model.shape_map_ for model in models]),
            pose_parameters,
        )
        self.texture_maps_ = None if jets is None else np.concatenate([m.texture_map_ for m in models])
        return self

    def weights(self, poses: ArrayLike) -> np.ndarray:
        """(n, groups): each local model's share at these poses. Rows sum to 1."""
        return self._local().weights(check_poses(poses, self.mean_poses_.shape[1]))

    def synthesize(self, poses: ArrayLike) -> tuple[np.ndarray, Any]:
        """Shapes (n, points, 2) and jets (n, points, k) at these poses. Jets are None if ``fit`` had none."""
        w, poses = self.weights(poses), np.asarray(poses, dtype=float)
        local = self._stacked
        jets = None if self.texture_maps_ is None else local.blend(self.texture_maps_, w, poses)
        return local.blend(local.shape_maps, w, poses), jets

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
        local = self._local()
        shapes = check_probes(shapes, local.seen.max(axis=0))
        return local.iterate(shapes, self.solver == "secant", PRINTED_STEP, TOLERANCE, PATIENCE)

    def _check_settings(self) -> None:
        if not isinstance(self.p, int | float | np.number) or not 1e-6 <= self.p <= 1e6:
            raise ValueError(f"p must be a positive number, from 1e-6 to 1e6, not {self.p!r}.")
        if self.solver not in ("secant", "printed"):
            raise ValueError(f"solver must be 'secant' or 'printed', not {self.solver!r}.")

    def _local(self) -> LocalModels:
        check_is_fitted(self)
        self._check_settings()
        return self._stacked._replace(sigma=self.p * self.spreads_)
