"""Turn what a user brings, a scikit-learn classifier or a function of the faces, into a facepaper model."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_classifier

from facepaper.datasets.faces import Faces


def as_model(method: Any) -> Any:
    """``method`` as something with ``fit(faces)`` and ``predict(faces)``."""
    if not isinstance(method, type) and hasattr(method, "fit") and hasattr(method, "predict"):
        wanted = [p for p in inspect.signature(method.fit).parameters.values() if p.default is p.empty]
        takes_arrays = type(method).__module__.startswith("sklearn.") or (
            sum(p.kind is p.POSITIONAL_OR_KEYWORD for p in wanted) > 1
        )
        if not takes_arrays:
            return method
        if isinstance(method, BaseEstimator) and is_classifier(method):
            from facepaper.baselines.classifiers import Classifier

            return Classifier(method)
    raise ValueError(
        f"{method!r:.80} is not a method. Give a facepaper model, such as Recognizer(); a scikit-learn "
        "classifier or a pipeline that ends in one, such as SVC(); Classifier(estimator, features=function); "
        "or an object with fit(faces) and predict(faces)."
    )


def own_features(function: Callable[[Faces], Any], faces: Faces) -> np.ndarray:
    """``function(faces)`` as (faces, features). It runs once for all folds, so it must learn nothing."""
    X = _rows(function(faces))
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
    try:
        X = np.asarray(values, dtype=float)
        return X.reshape(len(X), -1)
    except (TypeError, ValueError):
        raise ValueError("features must give the same number of numbers for each face.") from None
