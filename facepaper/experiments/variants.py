"""Other ways to read or to build Zhou's method, for the ablations."""

import numpy as np
from sklearn.base import clone
from typing_extensions import override

from facepaper.datasets.faces import Faces
from facepaper.kpca import Axes, principal_axes
from facepaper.model import Codes, FaceModel, Splitter, pixels_of
from facepaper.recognizer import Recognizer


class UnscaledAxes(Recognizer):
    """Eq. (10) to the letter: each α has length 1, and is not divided by √λ."""

    def _kernel_pca(self, K: np.ndarray) -> tuple[Axes, np.ndarray]:
        axes, Z = principal_axes(K, self.kpca_components)
        stretch = np.sqrt(axes.eigenvalues)
        return axes._replace(A=axes.A * stretch), Z * stretch


class GreyValues(Recognizer):
    """The same kernel PCA and PLS, on whole images in place of landmarks and jets."""

    @override
    def describe(self, faces: Faces) -> list[np.ndarray]:
        return [pixels_of(faces).reshape(len(faces), -1)]


class _Around(FaceModel):
    """Another model's features and folds, for cross-validation alone."""

    def __init__(self, model: FaceModel) -> None:
        self.model = model

    @override
    def splitter(self, faces: Faces) -> Splitter:
        return self.model.splitter(faces)


class Separately(_Around):
    """A model for each label, so that none learns from another."""

    @override
    def learn(self, X: np.ndarray, codes: Codes) -> None:
        self.models_ = {label: clone(self.model) for label in codes}
        for label, model in self.models_.items():
            model.learn(X, {label: codes[label]})

    @override
    def decide(self, X: np.ndarray) -> Codes:
        return {label: model.decide(X)[label] for label, model in self.models_.items()}


class Uncentred(_Around):
    """Section 2.2 to the letter: nothing is subtracted from the test kernel.

    The model subtracts the training mean, so that is added here first.
    """

    @property
    def joint(self) -> bool:  # type: ignore[override]
        """As the model is."""
        return self.model.joint

    @override
    def learn(self, X: np.ndarray, codes: Codes) -> None:
        self.mean_, self.model_ = X.mean(axis=-2, keepdims=True), clone(self.model)
        self.model_.learn(X, codes)

    @override
    def decide(self, X: np.ndarray) -> Codes:
        return self.model_.decide(X + self.mean_)


class OwnMean(Uncentred):
    """The test fold is centred on its own mean. For a person left out, that subtracts their mean face.

    It serves any model: rows of features, similarities and squared distances all shift in the same way.
    """

    @override
    def decide(self, X: np.ndarray) -> Codes:
        return super().decide(X - X.mean(axis=-2, keepdims=True))
