"""Kernel ridge regression whose held-out predictions come free with the fit."""

import numpy as np
from scipy.linalg import lapack

_OFFSET = 10.0  # a constant added to the kernel acts as an almost unpenalized intercept


class KernelRidge:
    """Fits ŷ = (k + offset) A to Y (n, q), from the kernel K (n, n)."""

    def __init__(self, K: np.ndarray, Y: np.ndarray, ridge: float) -> None:
        K = K + _OFFSET
        K.flat[:: len(K) + 1] += ridge
        factor = np.linalg.cholesky(K)  # NumPy's lets other folds run meanwhile
        upper = lapack.dpotri(factor.T, overwrite_c=True)[0]
        self.Y, self.inverse = Y, upper + upper.T
        self.inverse.flat[:: len(K) + 1] /= 2
        self.A = self.inverse @ Y

    def without_each(self) -> np.ndarray:
        """What a fit to all the other rows predicts for each row."""
        return self.Y - self.A / self.inverse.diagonal()[:, None]

    def without_group(self, groups: np.ndarray) -> np.ndarray:
        """What a fit to all the other groups predicts for each row."""
        predictions = self.Y.copy()
        for group in np.unique(groups):
            rows = np.flatnonzero(groups == group)
            predictions[rows] -= np.linalg.solve(self.inverse[rows[:, None], rows], self.A[rows])
        return predictions

    def forgetting(self, rows: np.ndarray) -> np.ndarray:
        """The A of a fit to all the other rows. It is zero in these."""
        return self.A - self.inverse[:, rows] @ np.linalg.solve(
            self.inverse[rows[:, None], rows], self.A[rows]
        )


def ridge_predict(K: np.ndarray, A: np.ndarray) -> np.ndarray:
    """From each row's kernel with the training rows."""
    return (K + _OFFSET) @ A
