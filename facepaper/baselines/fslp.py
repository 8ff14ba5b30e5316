"""Feature selection by linear programming: Table 1's "FLSP", Guo and Dyer's FSLP, for one pair of classes."""

from typing import Self

import numpy as np
from scipy.optimize import linprog
from sklearn.base import BaseEstimator, ClassifierMixin

_BATCH = 64  # features added to the program in one round


class SparseLP(ClassifierMixin, BaseEstimator):
    """The plane that minimizes each class's mean hinge loss plus ``penalty`` times the 1-norm of its weights.

    The 1-norm drives most weights to exactly zero, which selects features.
    """

    def __init__(self, penalty: float = 0.01) -> None:
        self.penalty = penalty

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Solve the dual program, which has a constraint for each feature.

        Few of them bind, so only those that the current solution breaks are added, until none is left.
        """
        self.classes_, side, counts = np.unique(y, return_inverse=True, return_counts=True)
        if len(self.classes_) != 2:
            raise ValueError("SparseLP separates two classes; wrap it in OneVsOneClassifier for more.")
        sign, largest = 2.0 * side - 1, 1 / counts[side]
        A = X.T * sign  # (features, samples)
        active = np.argsort(-np.abs(A @ largest))[:_BATCH]
        while True:
            dual = linprog(
                -np.ones(len(y)),
                A_ub=np.vstack([A[active], -A[active]]),
                b_ub=np.full(2 * len(active), self.penalty),
                A_eq=sign[None],
                b_eq=[0],
                bounds=np.c_[0 * largest, largest],
                options={"presolve": False},
            )
            if not dual.success:
                raise RuntimeError(f"FSLP's linear program failed: {dual.message}")
            excess = np.abs(A @ dual.x) - self.penalty
            excess[active] = 0
            if not (broken := int((excess > 1e-7).sum())):
                break
            active = np.r_[active, np.argsort(-excess)[: min(broken, _BATCH)]]
        upper, lower = np.split(dual.ineqlin.marginals, 2)  # the dual's prices are the plane
        self.coef_ = np.zeros(X.shape[1])
        self.coef_[active] = lower - upper
        self.intercept_ = -dual.eqlin.marginals[0]
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """Positive on the second class's side of the plane."""
        return X @ self.coef_ + self.intercept_

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The class of each row."""
        return self.classes_[(self.decision_function(X) > 0).astype(int)]
