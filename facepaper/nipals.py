"""Partial least squares by NIPALS: Zhou 2009, section 2.1 and eq. (1), (11) and (12).

The result is that of the printed loop, run to convergence, with the factor that eq. (1) lacks restored:
B = XᵀU(TᵀXXᵀU)⁻¹TᵀY and ŷ = xᵀB. The route is shorter in two ways:

- Steps 2-5 are a power iteration whose limit is the leading singular vector of S = YᵀX. It is found on the
  small matrix SSᵀ, with no random start.
- Step 7 deflates only S, never X (Dayal and MacGregor's improved kernel algorithm). Row r of R gives the
  score t straight from the original X, so B = RᵀC, and the first k rows give the fit with k components.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import Any, Self

import numpy as np
from numba import njit
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from facepaper.support.arguments import require_count
from facepaper.support.parallel import one_blas_thread, worth_sharing

_FAST = {"contract", "reassoc"}


def nipals(
    X: np.ndarray, Y: np.ndarray, n_components: int, precision: float = 1e-14
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Centre X (n, p) and Y (n, q) and fit. Returns their means, R (m, p) and C (m, q).

    m is smaller than ``n_components`` if X has nothing more to tell about Y; the fit is then least squares.
    ``precision`` is the relative error of X, below which nothing is taken for a component.
    """
    require_count("n_components", n_components)
    X, y_mean = np.ascontiguousarray(X), Y.mean(axis=0)
    Y = Y - y_mean
    with one_blas_thread() if (shared := worth_sharing(X)) else nullcontext():
        if not np.isfinite(rounding := precision * np.linalg.norm(X)):
            raise ValueError("X contains NaN or infinity.")
        # X is never copied to be centred: its mean is taken out of each product instead.
        products = np.vstack([np.full(len(X), 1 / len(X)), Y.T]) @ X
        x_mean, S = products[0], products[1:] - np.outer(Y.sum(axis=0), products[0])
        task = X, x_mean, S, min(n_components, *X.shape), rounding, float(np.linalg.norm(Y))
        if not shared:
            return x_mean, y_mean, *_components(*task, None)
        with ThreadPoolExecutor() as pool:  # the same loop, uncompiled, so that it can hand out rows
            return x_mean, y_mean, *_components.py_func(*task, pool)


@njit(cache=True, nogil=True)
def _components(
    X: np.ndarray, x_mean: np.ndarray, S: np.ndarray, m: int, rounding: float, y_size: float, pool: Any
) -> tuple[np.ndarray, np.ndarray]:
    R, P, C = np.empty((m, X.shape[1])), np.empty((m, X.shape[1])), np.empty((m, len(S)))
    SS, size = S @ S.T, np.inf
    for r in range(m):
        w = leading_eigenvector(SS) @ S  # step 2, at the limit that step 6 waits for
        ww = w @ w
        if ww <= (rounding * y_size) ** 2:
            return R[:r], C[:r]
        direction = w - (P[:r] @ w) @ R[:r]  # X @ direction is the deflated X @ w
        # step 3: tᵀt and Xᵀt, for t = X @ direction
        tt, Xt = _scores(X, x_mean, direction) if pool is None else _shared_scores(X, x_mean, direction, pool)
        if tt <= rounding**2 * ww:
            return R[:r], C[:r]
        np.divide(direction, np.sqrt(tt), R[r])  # step 3: scale t to length 1
        np.divide(Xt, np.sqrt(tt), P[r])
        np.dot(S, R[r], C[r])  # step 4: c = Yᵀt
        subtract_outer(SS, S @ P[r], C[r])  # step 7, on SSᵀ and S
        subtract_outer(S, C[r], P[r])
        subtract_outer(SS, C[r], S @ P[r])
        if r == 0 or not 1e-3 * size < np.trace(SS) < size:  # updates lose digits as SSᵀ shrinks
            SS = S @ S.T
            size = np.trace(SS)
    return R, C


@njit(cache=True, nogil=True, fastmath=_FAST)
def leading_eigenvector(M: np.ndarray) -> np.ndarray:
    """Of a small positive semi-definite matrix, with length 1; zero if M is zero.

    A power iteration in which each squaring doubles the number of steps taken.
    """
    A, B, trace = M.copy(), np.empty_like(M), np.trace(M)
    if trace <= 0:
        return np.zeros(len(M))
    for _ in range(50):  # runs out only on a tie, where any of the tied directions is right
        flat = A.reshape(-1)
        for i in range(len(flat)):
            flat[i] *= 1 / trace
        np.dot(A, A, B)
        A, B, trace = B, A, np.trace(B)
        if trace > 0.65:  # the leader is now at least ten times the runner-up, and plain steps are cheaper
            break
    best = 0
    for i in range(len(A)):
        if A[i, i] > A[best, best]:
            best = i
    v, w = A[best].copy(), np.empty(len(A))
    for _ in range(6):
        np.dot(A, v, w)
        np.dot(A, w, v)
    return v / np.sqrt(v @ v)


@njit(cache=True, nogil=True, fastmath=_FAST)
def _scores(X: np.ndarray, mean: np.ndarray, v: np.ndarray) -> tuple[float, np.ndarray]:
    """tᵀt and Xᵀt for t = Xv and X less its mean. X is read from memory only once, four rows at a time."""
    n, p = X.shape
    tt, total, Xt, shift = 0.0, 0.0, np.zeros(p), mean @ v
    for i in range(0, n, 4):
        a = X[i]
        b = X[i + 1] if i + 1 < n else mean
        c = X[i + 2] if i + 2 < n else mean
        d = X[i + 3] if i + 3 < n else mean
        ta = tb = tc = td = -shift
        for j in range(p):
            ta, tb, tc, td = ta + a[j] * v[j], tb + b[j] * v[j], tc + c[j] * v[j], td + d[j] * v[j]
        for j in range(p):
            Xt[j] += ta * a[j] + tb * b[j] + tc * c[j] + td * d[j]
        tt += ta * ta + tb * tb + tc * tc + td * td
        total += ta + tb + tc + td
    for j in range(p):
        Xt[j] -= total * mean[j]
    return tt, Xt


def _shared_scores(X: np.ndarray, mean: np.ndarray, v: np.ndarray, pool: Any) -> tuple[float, np.ndarray]:
    """Two cores read memory twice as fast as one."""
    other_half = pool.submit(_scores, X[len(X) // 2 :], mean, v)
    (tt, Xt), (other_tt, other_Xt) = _scores(X[: len(X) // 2], mean, v), other_half.result()
    return tt + other_tt, Xt + other_Xt


@njit(cache=True, nogil=True, fastmath=_FAST)
def subtract_outer(M: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    """M -= abᵀ, in place."""
    for i in range(len(a)):
        row, factor = M[i], a[i]
        for j in range(len(b)):
            row[j] -= factor * b[j]


class NipalsPLS(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """PLS regression that centres X and Y and scales neither.

    After ``fit``, ``n_components_`` is the number of components found, which stops at the rank, and
    ``predict(X)`` is ``X @ coef_.T + intercept_``.
    """

    def __init__(self, n_components: int = 20) -> None:
        self.n_components = n_components

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        X, Y = validate_data(
            self, X, y, dtype=np.float64, multi_output=True, y_numeric=True, ensure_all_finite=False
        )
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
