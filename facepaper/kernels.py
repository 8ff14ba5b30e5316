"""The normalized monomial kernel: Zhou 2009, eq. (14)."""

import numpy as np
from numpy.typing import ArrayLike

from facepaper.support.arguments import require_count


def monomial_kernel(X: ArrayLike, Y: ArrayLike | None = None, degree: int = 6) -> np.ndarray:
    """The cosine between each row of X and each row of Y (by default X), to the power ``degree``.

    Always float64: raw coordinates have cosines so near 1 that float32 loses their differences. Eq. (14)
    is undefined for a zero vector, which here is similar to nothing.
    """
    require_count("degree", degree)
    A = _directions(X)
    B = A if Y is None or Y is X else _directions(Y)
    if A.shape[1] != B.shape[1]:
        raise ValueError(f"X has {A.shape[1]} features but Y has {B.shape[1]}.")
    return (A @ B.T) ** degree  # eq. (14)


def unit_rows(X: np.ndarray) -> np.ndarray:
    """Scale each vector along the last axis to length 1. A zero vector stays zero."""
    length = np.sqrt(np.einsum("...i,...i->...", X, X))[..., None]
    return X / np.where(length > 0, length, 1)


def _directions(X: ArrayLike) -> np.ndarray:
    X = np.atleast_2d(np.asarray(X, dtype=np.float64))
    if X.ndim != 2 or not np.isfinite(X).all():
        raise ValueError("The kernel needs one row of finite numbers (no NaN) for each sample.")
    return unit_rows(X)
