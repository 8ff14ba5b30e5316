"""Cross-validation: the protocols of Zhou 2009, section 5, or folds of your own."""

import copy
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.base import clone
from sklearn.model_selection import KFold

from facepaper.baselines.adapters import as_model
from facepaper.datasets.copies import copy_groups
from facepaper.datasets.faces import Faces
from facepaper.model import FaceModel, GramModel, encode
from facepaper.support.memory import folds_that_fit
from facepaper.support.parallel import run_all
from facepaper.support.statistics import pooled_error

BY_PERSON, BY_IMAGE = "leave-one-person-out", "leave-one-image-out"
BY_GROUP = "ten-groups-of-people"  # like BY_PERSON, but never more than ten folds
PROTOCOLS = ("10-fold", BY_PERSON, BY_IMAGE, BY_GROUP)


@dataclass(frozen=True, repr=False)
class Result:
    """What each image was taken for while it was in the test fold. Rates are fractions."""

    protocol: str
    predictions: pd.DataFrame
    """One row for each image, in the faces' order, and one column for each label that could be scored."""
    truth: pd.DataFrame
    fold: np.ndarray
    """The test fold of each image: a number from 1, or the person left out."""
    one_class: list[str] = field(default_factory=list)
    """The labels that have no score because every image has the same class."""

    @property
    def correct(self) -> pd.DataFrame:
        """True or False for each image and label."""
        return self.predictions == self.truth

    @property
    def counts(self) -> dict[str, tuple[int, int]]:
        """For each label, how many images were right, and out of how many."""
        pairs = {label: np.asarray([self.predictions[label], self.truth[label]]) for label in self.truth}
        return {label: (int(np.sum(said == true)), len(true)) for label, (said, true) in pairs.items()}

    @property
    def folds(self) -> pd.DataFrame:
        """Accuracy with one row for each fold."""
        return self.correct.groupby(self.fold).mean().rename_axis("fold")

    @property
    def accuracy(self) -> dict[str, float]:
        """The share of all images that were right."""
        return {label: right / images for label, (right, images) in self.counts.items()}

    @property
    def standard_error(self) -> dict[str, float]:
        """Of ``accuracy``, from how the folds differ. Folds not dealt evenly weigh as their sizes."""
        folds = self.correct.groupby(self.fold)
        if np.ptp(folds.size()) <= 1:
            return self.folds.sem().to_dict()
        return {label: pooled_error(right, folds.size()) for label, right in folds.sum().items()}

    def confusion(self, label: str) -> pd.DataFrame:
        """Counts, with a row for each true class and a column for each predicted one."""
        classes = np.unique(self.truth[label])
        counts = pd.crosstab(self.truth[label].rename("true"), self.predictions[label].rename("predicted"))
        return counts.reindex(index=classes, columns=classes, fill_value=0)

    def __repr__(self) -> str:
        rates = [f"{label} {right / n:.1%} ({right} of {n})" for label, (right, n) in self.counts.items()]
        rates += [f"{label} not scored (one class)" for label in self.one_class]
        return f"<Result of {self.protocol}: {', '.join(rates)}>"


def main_label(faces: Faces) -> str:
    """The label that methods compete on: "expression", or else the first that varies and is not "person"."""
    varies = faces.labels.nunique() > 1
    return min(faces.labels, key=lambda label: (not varies[label], label != "expression", label == "person"))


def assign_folds(faces: Faces, protocol: Any = "10-fold", seed: int = 0) -> np.ndarray:
    """The test fold of each image. It depends on no model, so rivals meet on the same folds.

    ``protocol`` is one of ``PROTOCOLS``, any "K-fold", a scikit-learn splitter, or each image's fold. Copies
    of one picture always share a fold.
    """
    picture = copy_groups(faces)
    pictures = len(np.unique(picture))
    name = protocol if isinstance(protocol, str) else ""
    if name in (BY_PERSON, BY_GROUP):
        fold = _joined(faces.with_labels("person").labels["person"].to_numpy(), picture)
        if name == BY_GROUP:
            people, person = np.unique(fold, return_inverse=True)
            fold = np.random.default_rng(seed).permutation(len(people))[person] % 10 + 1
    elif name == BY_IMAGE:
        fold = picture + 1
    elif match := re.fullmatch(r"([2-9]|[1-9]\d+)-fold", name):
        if (count := int(match[1])) > pictures:
            raise ValueError(
                f"{name} needs at least {count} images; {faces.name} has {pictures} that differ."
            )
        splits = KFold(count, shuffle=True, random_state=seed).split(np.empty(pictures))
        fold = _numbered(splits, pictures)[picture]
    elif hasattr(protocol, "get_n_splits") and not isinstance(protocol, type):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            y, people = faces.labels[main_label(faces)], faces.labels.get("person")
            fold = _numbered(protocol.split(np.empty((len(faces), 1)), y, people), len(faces))
        fold = fold[np.unique(picture, return_index=True)[1]][picture]
    else:
        fold = _given(protocol, faces, picture)
    if len(set(fold)) < 2:
        raise ValueError(f"{protocol_name(protocol)} leaves nothing of {faces.name} to train on.")
    return fold


def protocol_name(protocol: Any) -> str:
    """What a result calls its protocol."""
    if isinstance(protocol, str):
        return protocol
    return type(protocol).__name__ if hasattr(protocol, "get_n_splits") else "the given folds"


def _joined(fold: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """Folds that hold copies of one picture become one fold, under the first of their names."""
    names, number = np.unique(fold, return_inverse=True)
    holds = coo_array((np.ones(len(fold)), (number, picture)))
    group = connected_components(holds @ holds.T, directed=False)[1]
    return names[np.unique(group, return_index=True)[1]][group][number]


def _numbered(splits: Iterable[tuple[np.ndarray, np.ndarray]], count: int) -> np.ndarray:
    fold, whole = np.zeros(count, int), True
    for number, (train, test) in enumerate(splits, start=1):
        whole &= not fold[test].any() and len(train) + len(test) == count
        fold[test] = number
    if not (whole and fold.all()):
        raise ValueError(
            "A splitter must test each image exactly once, and train on all the others, as KFold, "
            "StratifiedKFold and GroupKFold do."
        )
    return fold


def _given(protocol: Any, faces: Faces, picture: np.ndarray) -> np.ndarray:
    fold = np.array(protocol, dtype=object)
    if fold.shape != (len(faces),) or not all(map(np.isscalar, fold)) or pd.isna(fold).any():
        raise ValueError(
            f"Unknown protocol {protocol!r:.60}. Give one of {', '.join(PROTOCOLS)}; any other K-fold; "
            f"a scikit-learn splitter; or an array with the fold of each of the {len(faces)} images."
        )
    fold = np.array(fold.tolist())
    if (split := _joined(fold, picture) != fold).any():
        raise ValueError(
            f"The fold {fold[split][0]} shares copies of a picture with another, so a model would be "
            "tested on what it was trained on. Give one fold to rows with the same picture."
        )
    return fold


def cross_validate(
    model: Any, faces: Faces, protocol: Any = "10-fold", seed: int = 0, n_jobs: int | None = None
) -> Result:
    """Train a fresh copy of ``model`` for each fold, and predict the images it did not see.

    A model is one of facepaper's, a scikit-learn classifier (which gets the jets), or anything with
    ``fit(faces)`` and ``predict(faces) -> DataFrame``. A label with one class is not scored, nor is "person"
    when people are left out: no answer could be right. ``n_jobs`` is joblib's. By default models use every
    core, but for those with their own ``fit(faces)``, which may not be safe on threads.
    """
    return cross_validate_seeds(model, faces, protocol, [seed], n_jobs)[0]


def cross_validate_seeds(
    model: Any, faces: Faces, protocol: Any, seeds: Iterable[int], n_jobs: int | None = None
) -> list[Result]:
    """``cross_validate`` for each seed. The faces are described only once."""
    model, name = clone(as_model(model), safe=False), protocol_name(protocol)
    if n_jobs is None:
        n_jobs = -1 if isinstance(model, FaceModel) else 1
    if isinstance(model, GramModel):
        n_jobs = folds_that_fit(max(len(faces), 1), n_jobs)
    one_class = [label for label, classes in encode(faces.labels)[1].items() if len(classes) < 2]
    faces = replace(faces, copies=copy_groups(faces))  # found once for all seeds
    runs = [assign_folds(faces, protocol, seed) for seed in seeds]
    unscored = [*one_class, *["person"] * _leaves_people_out(faces, runs[0])]
    if set(faces.labels) == set(unscored):
        besides = "" if set(unscored) == set(one_class) else " besides person"
        raise ValueError(f"{name} needs a label{besides} with at least two classes; {faces.name} has none.")

    tests = [[np.flatnonzero(fold == key) for key in np.unique(fold)] for fold in runs]
    answers = _predictor(model, faces, unscored, n_jobs)([test for run in tests for test in run])
    truth = faces.labels[[label for label in faces.labels if label in answers[0] and label not in unscored]]
    truth, results, in_turn = truth.reset_index(drop=True), [], iter(answers)
    dtypes = truth.dtypes.to_dict()
    for fold, run in zip(runs, tests, strict=True):
        parts, order = [next(in_turn) for _ in run], np.argsort(np.concatenate(run))
        predictions = {
            label: pd.array(np.concatenate([part[label] for part in parts])[order], dtype)
            for label, dtype in dtypes.items()
        }
        results.append(Result(name, pd.DataFrame(predictions), truth, fold, one_class))
    return results


def _leaves_people_out(faces: Faces, fold: np.ndarray) -> bool:
    people = faces.labels.get("person")
    return people is not None and len(set(zip(people, fold, strict=True))) == people.nunique()


def _predictor(
    model: Any, faces: Faces, unscored: list[str], n_jobs: int
) -> Callable[[Sequence[np.ndarray]], list[Any]]:
    """A function from each fold's test rows to its predicted labels, by column."""
    if isinstance(model, FaceModel):
        codes, classes = encode(faces.labels if model.joint else faces.labels.drop(columns=unscored))
        predict = model.fold_predictor(faces, codes)
        return lambda tests: [
            {label: classes[label][numbers] for label, numbers in answer.items()}
            for answer in predict(tests, n_jobs)
        ]

    def refit(test: np.ndarray) -> pd.DataFrame:
        fresh = copy.deepcopy(model)
        fresh.fit(faces[np.delete(np.arange(len(faces)), test)])
        answer = fresh.predict(faces[test])
        if not isinstance(answer, pd.DataFrame) or set(answer) & set(faces.labels) <= set(unscored):
            raise ValueError("predict(faces) must return a DataFrame with label columns, like faces.labels.")
        if len(answer) != len(test):
            raise ValueError(f"predict(faces) gave {len(answer)} rows for {len(test)} faces.")
        for label in answer.select_dtypes("number"):
            if label in faces.labels and isinstance(name := faces.labels[label].iloc[0], str):
                raise ValueError(f"predict(faces) gave numbers for {label}, not names such as {name!r}.")
        return answer

    return lambda tests: run_all(refit, tests, "Folds", n_jobs)
