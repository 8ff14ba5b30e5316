"""The compiled inner loops of NIPALS."""

import numpy as np
from numba import njit

_FAST = {"contract", "reassoc"}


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
def multiply_twice(X: np.ndarray, v: np.ndarray) -> tuple[float, np.ndarray]:
    """tᵀt and Xᵀt for t = Xv, reading X from memory only once, four rows at a time."""
    n, p = X.shape
    tt, Xt, blank = 0.0, np.zeros(p), np.zeros(p)
    for i in range(0, n, 4):
        a = X[i]
        b = X[i + 1] if i + 1 < n else blank
        c = X[i + 2] if i + 2 < n else blank
        d = X[i + 3] if i + 3 < n else blank
        ta = tb = tc = td = 0.0
        for j in range(p):
            ta, tb, tc, td = ta + a[j] * v[j], tb + b[j] * v[j], tc + c[j] * v[j], td + d[j] * v[j]
        for j in range(p):
            Xt[j] += ta * a[j] + tb * b[j] + tc * c[j] + td * d[j]
        tt += ta * ta + tb * tb + tc * tc + td * td
    return tt, Xt


@njit(cache=True, nogil=True, fastmath=_FAST)
def subtract_outer(M: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    """M -= abᵀ, in place."""
    for i in range(len(a)):
        row, factor = M[i], a[i]
        for j in range(len(b)):
            row[j] -= factor * b[j]
