"""The leading eigenvector of small matrices: where steps 2 to 6 of NIPALS end up."""

import numpy as np
from scipy.linalg import lapack


def leading_eigenvector(M: np.ndarray) -> np.ndarray:
    """Of one positive semi-definite matrix, with length 1."""
    return lapack.dsyevr(M, range="I", il=len(M), iu=len(M))[1][:, 0]


def leading_eigenvectors(M: np.ndarray) -> np.ndarray:
    """Of each matrix in a stack, with length 1. A zero matrix gives NaN.

    LAPACK takes one matrix at a time. For many, a power iteration is quicker, as each squaring doubles its
    steps. Large matrices are squared in float32, which leaves their vectors about five digits.
    """
    if len(M) == 1:
        return leading_eigenvector(M[0])[None]
    A, behind = _squared(M.astype(np.float32), 3) if M.shape[1] > 32 else _squared(M, 6)
    for _ in range(24):  # runs out only on a tie, where any of the tied directions is right
        if not len(behind):
            break
        A[behind], still = _squared(A[behind], 2)
        behind = behind[still]
    v = A[np.arange(len(A)), np.einsum("fii->fi", A).argmax(axis=1), :, None]
    for _ in range(10):
        v = A @ v
    return v[..., 0] / np.sqrt(v.mT @ v)[..., 0]


def _squared(M: np.ndarray, times: int) -> tuple[np.ndarray, np.ndarray]:
    """Also the numbers of the matrices whose largest eigenvalue may not yet be ten times the next."""
    A = M * (1 / np.einsum("fii->f", M))[:, None, None]
    for _ in range(times):
        root, A = A, A @ A
    trace = np.einsum("fii->f", A)
    behind = np.flatnonzero(trace < 0.65 * np.einsum("fii->f", root) ** 2)
    A *= (1 / trace)[:, None, None]
    return A, behind
