"""Cross-validation by the three protocols of Zhou 2009, section 5."""

import copy
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import KFold

from facepaper.datasets.faces import Faces
from facepaper.model import FaceModel, encode
from facepaper.support.parallel import one_blas_thread, run_all

BY_PERSON, BY_IMAGE = "leave-one-person-out", "leave-one-image-out"
BY_GROUP = "ten-groups-of-people"  # like BY_PERSON, but never more than ten folds
PROTOCOLS = ("10-fold", BY_PERSON, BY_IMAGE)


@dataclass(frozen=True, repr=False)
class Result:
    """What each image was taken for while it was in the test fold. Rates are fractions."""

    protocol: str
    predictions: pd.DataFrame
    """One row for each image, in the faces' order, and one column for each label that could be scored."""
    truth: pd.DataFrame
    fold: np.ndarray
    """The test fold of each image: a number from 1, or the person left out."""

    @property
    def correct(self) -> pd.DataFrame:
        return self.predictions == self.truth

    @property
    def folds(self) -> pd.DataFrame:
        """Accuracy with one row for each fold."""
        return self.correct.groupby(self.fold).mean().rename_axis("fold")

    @property
    def accuracy(self) -> dict[str, float]:
        """As in the paper: the mean over folds in k-fold, and over images when people are left out."""
        return (self.correct if self.protocol in (BY_PERSON, BY_GROUP) else self.folds).mean().to_dict()

    @property
    def standard_error(self) -> dict[str, float]:
        """Of the mean over folds."""
        return self.folds.sem().to_dict()

    def confusion(self, label: str) -> pd.DataFrame:
        """Counts, with a row for each true class and a column for each predicted one."""
        classes = np.unique(self.truth[label])
        counts = pd.crosstab(self.truth[label].rename("true"), self.predictions[label].rename("predicted"))
        return counts.reindex(index=classes, columns=classes, fill_value=0)

    def __repr__(self) -> str:
        rates = ", ".join(f"{label} {100 * rate:.1f}%" for label, rate in self.accuracy.items())
        return f"<Result of {self.protocol}: {rates}>"


def assign_folds(faces: Faces, protocol: str = "10-fold", seed: int = 0) -> np.ndarray:
    """The test fold of each image. It depends on no model, so rivals meet on the same folds."""
    if protocol in (BY_PERSON, BY_GROUP):
        fold = faces.with_labels("person").labels["person"].to_numpy()
        if protocol == BY_GROUP:
            people, person = np.unique(fold, return_inverse=True)
            fold = np.random.default_rng(seed).permutation(len(people))[person] % 10 + 1
    elif protocol == BY_IMAGE:
        fold = np.arange(1, len(faces) + 1)
    elif match := re.fullmatch(r"([2-9]|[1-9]\d+)-fold", str(protocol)):
        if (count := int(match[1])) > len(faces):
            raise ValueError(f"{protocol} needs at least {count} images; {faces.name} has {len(faces)}.")
        fold = np.empty(len(faces), int)
        for number, (_, test) in enumerate(
            KFold(count, shuffle=True, random_state=seed).split(fold), start=1
        ):
            fold[test] = number
    else:
        raise ValueError(f"Unknown protocol {protocol!r}; choose from {', '.join(PROTOCOLS)}.")
    if len(set(fold)) < 2:
        raise ValueError(f"{protocol} leaves nothing of {faces.name} to train on.")
    return fold


def cross_validate(
    model: Any, faces: Faces, protocol: str = "10-fold", seed: int = 0, n_jobs: int | None = None
) -> Result:
    """Train a fresh copy of ``model`` for each fold, and predict the images that it did not see.

    A model is anything with ``fit(faces)`` and ``predict(faces) -> DataFrame``. When a person is left out,
    "person" is not scored: no answer could be right. ``n_jobs`` is joblib's. By default facepaper's models
    use every core, and other models, which may not be safe on threads, use one.
    """
    _, classes = encode(faces.labels)
    fold = assign_folds(faces, protocol, seed)
    unscored = {"person"} if protocol in (BY_PERSON, BY_GROUP) else set()
    if set(classes) == unscored:
        raise ValueError(f"{protocol} needs a label besides person; {faces.name} has none.")
    tests = [np.flatnonzero(fold == name) for name in np.unique(fold)]
    with one_blas_thread():  # idle BLAS threads spin for a while, and would slow the folds
        run = _fold_runner(model, faces, unscored)
    if n_jobs is None:
        n_jobs = -1 if isinstance(model, FaceModel) else 1
    answers = run_all(lambda test: run(np.delete(np.arange(len(faces)), test), test), tests, protocol, n_jobs)
    order = np.argsort(np.concatenate(tests))
    scored = [label for label in faces.labels if label in answers[0] and label not in unscored]
    predictions = {label: np.concatenate([answer[label] for answer in answers])[order] for label in scored}
    truth = faces.labels[scored].reset_index(drop=True)
    return Result(protocol, pd.DataFrame(predictions).astype(truth.dtypes), truth, fold)


def _fold_runner(model: Any, faces: Faces, unscored: set[str]) -> Callable[[np.ndarray, np.ndarray], Any]:
    """A function from training and test rows to the predicted labels, by column."""
    model = clone(model, safe=False)
    if not isinstance(model, FaceModel):

        def refit(train: np.ndarray, test: np.ndarray) -> pd.DataFrame:
            fresh = copy.deepcopy(model)
            fresh.fit(faces[train])
            return fresh.predict(faces[test])

        return refit

    split = model.splitter(faces)
    codes, classes = encode(faces.labels if model.joint else faces.labels.drop(columns=list(unscored)))

    def relearn(train: np.ndarray, test: np.ndarray) -> dict[str, np.ndarray]:
        X_train, X_test = split(train, test)
        fresh = copy.deepcopy(model)
        fresh.learn(X_train, {label: values[train] for label, values in codes.items()})
        return {label: classes[label][values] for label, values in fresh.decide(X_test).items()}

    return relearn
