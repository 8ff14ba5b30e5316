"""Rivals that are a standard classifier on the paper's features: Table 1, and LDA in Table 2.

Their settings are common ones for a few hundred samples of a thousand features, and are the same for every
face set.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import AdaBoostClassifier
from sklearn.multiclass import OneVsOneClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from typing_extensions import override

from facepaper.baselines.adapters import own_features
from facepaper.baselines.fslp import SparseLP
from facepaper.datasets.faces import Faces
from facepaper.features import feature_blocks
from facepaper.model import Codes, FaceModel


class TooFewExamples(ValueError):
    """Every class has a single training image, so nothing shows how a class varies."""


class Classifier(FaceModel):
    """Any scikit-learn classifier on the paper's features or your own, with one copy for each label column.

    ``features`` is "gabor", "geometry", both, or a function from ``Faces`` to a row of numbers for each face.
    """

    def __init__(
        self, estimator: Any, features: str | tuple[str, ...] | Callable[[Faces], Any] = "gabor"
    ) -> None:
        self.estimator = estimator
        self.features = features

    @override
    def describe(self, faces: Faces) -> np.ndarray:
        if callable(self.features):
            return own_features(self.features, faces)
        return np.hstack(feature_blocks(faces, self.features))

    @override
    def learn(self, X: np.ndarray, codes: Codes) -> None:
        for label, y in codes.items():
            if np.bincount(y).max() < 2:
                raise TooFewExamples(f"This classifier needs two training images of some {label}.")
        self.fitted_ = {
            label: (clone(self.estimator) if np.ptp(y) else DummyClassifier()).fit(X, y)
            for label, y in codes.items()
        }

    @override
    def decide(self, X: np.ndarray) -> Codes:
        return {label: fitted.predict(X) for label, fitted in self.fitted_.items()}


SETTINGS: dict[str, dict[str, Any]] = {
    "Neural network": {"hidden units": 32, "weight decay": 1},
    "LDA": {"shrinkage": 0.1},
    "AdaBoost": {"trees": 100, "depth": 4},
    "Linear SVM": {"C": 1},
    "Nonlinear SVM": {"C": 100},
    "FSLP": {"penalty": 0.01},
}
"""What the rivals run with, and what a score table says of them."""


def standard_rivals() -> dict[str, Classifier]:
    """The rivals of Table 1, under the names in ``data/published.csv``."""

    def scaled(*steps: Any) -> Any:
        return make_pipeline(StandardScaler(), *steps)

    units, decay = SETTINGS["Neural network"].values()
    trees, depth = SETTINGS["AdaBoost"].values()
    rotate = PCA(svd_solver="full")  # keeps every component: no information is lost, only time saved
    network = MLPClassifier(
        (units,), "tanh", alpha=decay, learning_rate_init=0.01, tol=1e-3, max_iter=2000, random_state=0
    )
    tree = DecisionTreeClassifier(max_depth=depth, max_features="sqrt")
    lda = scaled(rotate, LinearDiscriminantAnalysis("lsqr", **SETTINGS["LDA"]))  # shrunk, to be invertible
    return {
        "Neural network": Classifier(scaled(rotate, network), ("geometry", "gabor")),
        "LDA": Classifier(lda),
        "Bayes": Classifier(GaussianNB()),
        "AdaBoost": Classifier(AdaBoostClassifier(tree, n_estimators=trees, random_state=0)),
        "Linear SVM": Classifier(scaled(SVC(kernel="linear", **SETTINGS["Linear SVM"]))),
        "Nonlinear SVM": Classifier(scaled(SVC(kernel="rbf", **SETTINGS["Nonlinear SVM"]))),
        "FSLP": Classifier(scaled(OneVsOneClassifier(SparseLP(**SETTINGS["FSLP"])))),
    }
