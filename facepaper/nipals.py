"""Partial least squares by NIPALS: Zhou 2009, section 2.1 and eq. (1), (11) and (12).

The result is that of the printed loop, run to convergence, with the factor that eq. (1) lacks restored:
B = XᵀU(TᵀXXᵀU)⁻¹TᵀY and ŷ = xᵀB. The route is shorter in two ways:

- Steps 2-5 are a power iteration whose limit is the leading singular vector of S = YᵀX. It is found on the
  small matrix SSᵀ, with no random start.
- Step 7 deflates only S, never X (Dayal and MacGregor's improved kernel algorithm). Row r of R gives the
  score t straight from the original X, so B = RᵀC, and the first k rows give the fit with k components.
"""

from typing import Self

import numpy as np
from numba import njit
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from facepaper.kernels import require_count
from facepaper.linalg import leading_eigenvector, multiply_twice, subtract_outer


def nipals(
    X: np.ndarray, Y: np.ndarray, n_components: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Centre X (n, p) and Y (n, q) and fit. Returns their means, R (m, p) and C (m, q).

    m is smaller than ``n_components`` if X has nothing more to tell about Y; the fit is then least squares.
    """
    require_count("n_components", n_components)
    x_mean, y_mean = X.mean(axis=0), Y.mean(axis=0)
    rounding = 64 * np.finfo(float).eps * np.linalg.norm(X)
    X, Y = np.subtract(X, x_mean, order="C"), Y - y_mean
    R, C = _components(X, Y.T @ X, min(n_components, *X.shape), rounding, float(np.linalg.norm(Y)))
    return x_mean, y_mean, R, C


@njit(cache=True, nogil=True)
def _components(
    X: np.ndarray, S: np.ndarray, m: int, rounding: float, y_size: float
) -> tuple[np.ndarray, np.ndarray]:
    R, P, C = np.empty((m, X.shape[1])), np.empty((m, X.shape[1])), np.empty((m, len(S)))
    SS, size = S @ S.T, np.inf
    for r in range(m):
        w = leading_eigenvector(SS) @ S  # step 2, at the limit that step 6 waits for
        ww = w @ w
        if ww <= (rounding * y_size) ** 2:
            return R[:r], C[:r]
        direction = w - (P[:r] @ w) @ R[:r]  # X @ direction is the deflated X @ w
        tt, Xt = multiply_twice(X, direction)  # step 3: tᵀt and Xᵀt for t = X @ direction
        if tt <= rounding**2 * ww:
            return R[:r], C[:r]
        for j in range(X.shape[1]):  # step 3: scale t to length 1
            R[r, j], P[r, j] = direction[j] / np.sqrt(tt), Xt[j] / np.sqrt(tt)
        np.dot(S, R[r], C[r])  # step 4: c = Yᵀt
        subtract_outer(SS, S @ P[r], C[r])  # step 7, on SSᵀ and S
        subtract_outer(S, C[r], P[r])
        subtract_outer(SS, C[r], S @ P[r])
        if r == 0 or not 1e-3 * size < np.trace(SS) < size:  # updates lose digits as SSᵀ shrinks
            SS = S @ S.T
            size = np.trace(SS)
    return R, C


class NipalsPLS(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """PLS regression that centres X and Y and scales neither.

    After ``fit``, ``n_components_`` is the number of components found, which stops at the rank, and
    ``predict(X)`` is ``X @ coef_.T + intercept_``.
    """

    def __init__(self, n_components: int = 20) -> None:
        self.n_components = n_components

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        X, Y = validate_data(self, X, y, dtype=np.float64, multi_output=True, y_numeric=True)
        self._y_shape = Y.shape[1:]
        Y = Y.reshape(len(Y), -1).astype(np.float64)
        self.x_mean_, self.y_mean_, self.R_, self.C_ = nipals(np.asarray(X), Y, self.n_components)
        self.n_components_ = len(self.R_)
        self.coef_ = self.C_.T @ self.R_
        self.intercept_ = self.y_mean_ - self.coef_ @ self.x_mean_
        return self

    def scores(self, X: ArrayLike) -> np.ndarray:
        """The latent variables t, (n, components). For the training X they are orthonormal."""
        check_is_fitted(self)
        return (validate_data(self, X, dtype=np.float64, reset=False) - self.x_mean_) @ self.R_.T

    def predict(self, X: ArrayLike, n_components: int | None = None) -> np.ndarray:
        """Eq. (12), by default with every component that was fitted."""
        T = self.scores(X)
        if n_components is not None:
            require_count("n_components", n_components)
            if n_components > self.n_components:
                raise ValueError(f"Only {self.n_components} components were fitted, not {n_components}.")
        return (T[:, :n_components] @ self.C_[:n_components] + self.y_mean_).reshape(-1, *self._y_shape)
