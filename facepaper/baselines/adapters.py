"""Turn what a user brings, a scikit-learn classifier or a function of the faces, into a facepaper model."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier

from facepaper.datasets.faces import Faces
from facepaper.model import pixels_of


def as_model(method: Any) -> Any:
    """``method`` as something with ``fit(faces)`` and ``predict(faces)``."""
    if not isinstance(method, type) and hasattr(method, "fit") and hasattr(method, "predict"):
        parameters = inspect.signature(method.fit).parameters
        wanted = [p for p in parameters.values() if p.default is p.empty]
        mixed_in = isinstance(method, ClassifierMixin)  # is_classifier misses one listed after BaseEstimator
        takes_arrays = (
            type(method).__module__.startswith("sklearn.")
            or sum(p.kind is p.POSITIONAL_OR_KEYWORD for p in wanted) > 1
            or (mixed_in and {"X", "y"} <= set(parameters))
        )
        if not takes_arrays:
            return method
        if isinstance(method, BaseEstimator) and (mixed_in or is_classifier(method)):
            from facepaper.baselines.classifiers import Classifier

            return Classifier(method)
    raise ValueError(
        f"{method!r:.80} is not a method. Give a facepaper model, such as Recognizer(); a scikit-learn "
        "classifier or a pipeline that ends in one, such as SVC(); Classifier(estimator, features=function); "
        "or an object with fit(faces) and predict(faces). A class of your own with fit(X, y) must derive "
        "from scikit-learn's ClassifierMixin and BaseEstimator."
    )


def own_features(function: Callable[[Faces], Any], faces: Faces) -> np.ndarray:
    """``function(faces)`` as (faces, features). It runs once for all folds, so it must learn nothing."""
    try:
        X = _rows(function(faces))
    except (TypeError, AttributeError) as error:
        if "NoneType" in str(error):
            pixels_of(faces)  # says where to get the images, if those are what is missing
        raise
    if len(X) != len(faces):
        raise ValueError(f"features must give one row for each of the {len(faces)} faces, not {len(X)} rows.")
    if len(faces) > 2 and _depends_on_the_set(function, faces[[0, -1]], X[[0, -1]]):
        raise ValueError(
            "features gives a face other values in another set of faces, so test faces would leak into "
            "training. Move steps that are fitted, such as scaling or PCA, into the estimator's pipeline."
        )
    return X


def _depends_on_the_set(function: Callable[[Faces], Any], pair: Faces, expected: np.ndarray) -> bool:
    try:
        alone, again = _rows(function(pair)), _rows(function(pair))
    except ValueError:  # such as a PCA with more components than faces
        return True

    def same(A: np.ndarray, B: np.ndarray) -> bool:
        return A.shape == B.shape and np.allclose(A, B, 1e-3, 1e-3 * np.nanmax(np.abs(B)), equal_nan=True)

    return len(alone) == len(pair) and same(alone, again) and not same(alone, expected)


def _rows(values: Any) -> np.ndarray:
    values = list(values) if isinstance(values, Iterator) else values
    try:
        X = np.asarray(values, dtype=float)
        return X.reshape(len(X), -1)
    except (TypeError, ValueError):
        raise ValueError("features must give the same number of numbers for each face.") from None
