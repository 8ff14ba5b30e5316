"""What every recognizer of labels shares: a description of each image, then a rule learned from them.

Describing an image involves no other image and no label. Cross-validation therefore does it once for all
folds, and nothing leaks from a test fold.
"""

import copy
import functools
from collections.abc import Callable, Sequence
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted
from typing_extensions import override

from facepaper.datasets.faces import Faces
from facepaper.datasets.stored import Stored
from facepaper.support.parallel import one_blas_thread, run_all

Codes = dict[str, np.ndarray]
"""For each label column, the class number of each image. A training fold may lack some numbers."""
Splitter = Callable[[np.ndarray, np.ndarray], tuple[Any, Any]]


class FoldPredictor(Protocol):
    """What ``FaceModel.fold_predictor`` returns."""

    def __call__(self, tests: Sequence[np.ndarray], n_jobs: int | None = -1) -> list[Codes]:
        """For each array of test rows, the answers of a model trained on all the other rows."""


class NeedsPixels(ValueError):
    """The method reads images, and the face set has only landmarks or stored measurements."""


def pixels_of(faces: Faces) -> np.ndarray:
    """The faces' images. If there are none, ``NeedsPixels`` says what to load instead."""
    if faces.images is not None:
        return faces.images
    if faces.stored is None:
        raise NeedsPixels(f"{faces.name} has landmarks but no images, and this method needs the pixels.")
    download = ', "jaffe" with accept_terms=True, which downloads it' if faces.origin == "jaffe" else ""
    raise NeedsPixels(
        f"{faces.name} holds measurements taken at its own landmarks but no images, and this needs the "
        f'pixels. Give load_faces the path of your copy of the photographs{download}, or "rendered".'
    )


def _similarities(faces: Faces) -> Stored | None:
    """What stands in for the faces' images, if it only compares them with each other."""
    stored = faces.stored if faces.images is None else None
    return stored if stored is not None and "jets" not in stored.arrays else None


def encode(labels: pd.DataFrame) -> tuple[Codes, dict[str, np.ndarray]]:
    """Number each column's classes in sorted order. Returns the numbers and the classes they stand for."""
    if labels.empty:
        raise ValueError("There is nothing to learn: the faces have no labels.")
    codes, classes = {}, {}
    for column in labels:
        codes[column], names = pd.factorize(labels[column], sort=True)
        classes[column] = np.asarray(names)
        if (codes[column] < 0).any():
            raise ValueError(f"The label {column!r} is missing in rows {np.flatnonzero(codes[column] < 0)}.")
    return codes, classes


class FaceModel(BaseEstimator):
    """Subclasses write ``describe``, ``learn`` and ``decide``."""

    joint = False
    """Whether one label column affects what is learned for another. If not, unscored labels are skipped."""

    def describe(self, faces: Faces) -> Any:
        """Features, one row for each image."""
        raise NotImplementedError

    def learn(self, X: Any, codes: Codes) -> None:
        """Learn from the training images' rows of ``describe``, and their class numbers."""
        raise NotImplementedError

    def decide(self, X: Any) -> Codes:
        """The class numbers of other images' rows."""
        raise NotImplementedError

    def fit(self, faces: Faces) -> Self:
        """Learn every label column of these faces."""
        codes, self.classes_ = encode(faces.labels)
        self.image_shape_ = None if faces.images is None else faces.images.shape[1:]
        self.similarities_ = _similarities(faces)
        self.n_points_ = faces.landmarks.shape[1]
        self.learn(self._training_input(faces), codes)
        return self

    def predict(self, faces: Faces) -> pd.DataFrame:
        """One row for each face and one column for each label that the model was trained on."""
        check_is_fitted(self)
        self._check_alike(faces)
        codes = self.decide(self._test_input(faces))
        return pd.DataFrame({column: self.classes_[column][codes[column]] for column in codes})

    def splitter(self, faces: Faces) -> Splitter:
        """Describe the faces once. The result maps training and test rows to the inputs of one fold."""
        X = self.describe(faces)
        return lambda train, test: (X[train], X[test])

    def fold_predictor(self, faces: Faces, codes: Codes) -> FoldPredictor:
        """Describe the faces once. The result trains a copy of this model for each of any number of folds."""
        with one_blas_thread():  # idle BLAS threads spin for a while, and would slow the folds
            split = self.splitter(faces)
        return self._fold_by_fold(split, codes)

    def _fold_by_fold(self, split: Splitter, codes: Codes) -> FoldPredictor:
        one_fold = functools.partial(self._one_fold, split, codes)
        return lambda tests, n_jobs=-1: run_all(one_fold, tests, "Folds", n_jobs)

    def _one_fold(self, split: Splitter, codes: Codes, test: np.ndarray) -> Codes:
        train = np.delete(np.arange(len(next(iter(codes.values())))), test)
        X_train, X_test = split(train, test)
        fresh = copy.deepcopy(self)
        fresh.learn(X_train, {label: values[train] for label, values in codes.items()})
        return fresh.decide(X_test)

    def _check_alike(self, faces: Faces) -> None:
        """Refuse faces whose description would not mean what that of the training faces did."""
        if (points := faces.landmarks.shape[1]) != self.n_points_:
            raise ValueError(
                f"The model was trained on {self.n_points_} landmarks; these faces have {points}."
            )
        if self.image_shape_ and faces.images is not None and faces.images.shape[1:] != self.image_shape_:
            trained, given = ("{1} x {0}".format(*s) for s in (self.image_shape_, faces.images.shape[1:]))
            raise ValueError(
                f"The model was trained on images of {trained} pixels; these faces have {given}. "
                "Scale the images and their landmarks to that size; load_photos gives all faces one size."
            )
        ours, theirs = self.similarities_, _similarities(faces)
        same_set = (
            ours is not None and theirs is not None and np.array_equal(ours.landmarks, theirs.landmarks)
        )
        if ours is not None and not same_set:
            raise ValueError(
                "The model was trained on stored similarities, which match no other faces, such as these of "
                f"{faces.name}. Train it on images, or give it rows of the set that it was trained on."
            )
        if theirs is not None and not same_set:
            raise ValueError(
                f"{faces.name} holds only its faces' similarities to each other, and the model was trained "
                "on other faces. Load both sets with their images, or train the model on rows of this one."
            )

    def _training_input(self, faces: Faces) -> Any:
        return self.describe(faces)

    def _test_input(self, faces: Faces) -> Any:
        return self.describe(faces)


def gram_blocks(K: np.ndarray) -> Splitter:
    """Cuts the similarities (..., n, n) of all the images into a fold's, with its training images."""
    return lambda train, test: (K.take(train, -2).take(train, -1), K.take(test, -2).take(train, -1))


class GramModel(FaceModel):
    """A model that sees images only through ``gram``, their similarities to the training images.

    Each fold of a cross-validation is then a block of one matrix, computed once.
    """

    def gram(self, A: Any, B: Any) -> np.ndarray:
        """(..., images of A, images of B) from two results of ``describe``."""
        raise NotImplementedError

    @override
    def splitter(self, faces: Faces) -> Splitter:
        X = self.describe(faces)
        return gram_blocks(self.gram(X, X))

    def _training_input(self, faces: Faces) -> np.ndarray:
        self.training_ = self.describe(faces)
        return self.gram(self.training_, self.training_)

    def _test_input(self, faces: Faces) -> np.ndarray:
        return self.gram(self.describe(faces), self.training_)
