"""A better recognizer from the same parts: jets at landmarks, kernels, and regression on a semantic vector.

Faces are aligned, and compared point by point through normalized jets (``face_kernels``). A ridge penalty
takes the place of a number of PLS components, because its held-out predictions are free: each label can
choose its own ``Setting`` inside the training set. Identity is decided first, and then helps with the rest.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.svm import SVC

from facepaper.datasets.faces import Faces
from facepaper.improved.kernels import Description, Mixer, describe_faces, face_kernels
from facepaper.improved.ridge import KernelRidge, ridge_predict
from facepaper.model import Codes, GramModel, Splitter
from facepaper.recognizer import SemanticCode


class Setting(NamedTuple):
    mirror: bool
    """Whether a face and its mirror image count as the same."""
    geometry: float
    """The weight of the landmarks' kernel; the jets' has weight 1."""
    ridge: float


SETTINGS = tuple(Setting(*values) for values in product((True, False), (0.0, 0.25, 1.0), (0.01, 0.3)))
KNOWN, NEW = "known person", "new person"


class _Rule(NamedTuple):
    merit: float
    setting: Setting
    classes: np.ndarray
    A: np.ndarray
    confidence: np.ndarray  # of each training face's best class, while it was held out


class ImprovedRecognizer(GramModel):
    """Used like ``Recognizer``. After ``fit``, ``chosen_`` holds the settings that it picked.

    Each label has two rules. For a person who was in training, a support vector machine with an offset for
    each person, since one person's smile is another's resting face. For anyone else, the regression that did
    best on people left out. How sure the model is of the identity decides which rule applies.
    """

    joint = True

    def __init__(self, settings: tuple[Setting, ...] = SETTINGS) -> None:
        self.settings = settings

    def describe(self, faces: Faces) -> Description:
        return describe_faces(faces)

    def gram(self, A: Description, B: Description) -> np.ndarray:
        return face_kernels(A, B)

    def learn(self, X: np.ndarray, codes: Codes) -> None:
        self._choose_rules(X, codes)
        self.machines_ = {}
        if np.ptp(self.people_):
            # Halfway between how sure the model is of someone that it knows, and of someone that it does not.
            self.threshold_ = np.mean([self.rules_["person", case].confidence for case in (KNOWN, NEW)])
        for label, y in codes.items():
            if label != "person" and np.ptp(y):
                K = self._kernel(X, label, KNOWN) + (self.people_[:, None] == self.people_)
                self.machines_[label] = SVC(kernel="precomputed", C=10).fit(K, y)

    def decide(self, X: np.ndarray) -> Codes:
        answers = {label: self._regress(X, label, NEW)[0] for label in self.labels_}
        person, known = np.full(X.shape[-2], self.people_[0]), np.ones(X.shape[-2], bool)
        if np.ptp(self.people_):
            person, confidence = self._regress(X, "person", KNOWN)
            answers["person"], known = person, confidence > self.threshold_
        for label, machine in self.machines_.items():
            K = self._kernel(X, label, KNOWN) + (person[:, None] == self.people_)
            answers[label] = np.where(known, machine.predict(K), answers[label])
        return answers

    @property
    def chosen_(self) -> dict[tuple[str, str], Setting]:
        return {key: rule.setting for key, rule in self.rules_.items() if key != ("person", NEW)}

    def _choose_rules(self, X: np.ndarray, codes: Codes) -> None:
        """Try every setting on every label, holding out one face at a time and one person at a time."""
        self.mix_, self.labels_ = Mixer(X), list(codes)
        self.people_ = codes.get("person", np.zeros(X.shape[-1], int))
        code = SemanticCode(codes)
        Y, classes = code.vectors(codes), code.classes
        ends = np.cumsum([len(seen) for seen in classes.values()])
        self.rules_: dict[tuple[str, str], _Rule] = {}
        for setting in self.settings:
            fit = KernelRidge(self.mix_(X, setting.mirror, setting.geometry), Y, setting.ridge)
            known = fit.without_each()
            new = fit.without_group(self.people_) if np.ptp(self.people_) else known
            for (label, seen), end in zip(classes.items(), ends, strict=True):
                block = np.s_[:, end - len(seen) : end]
                for case, held_out in ((KNOWN, known), (NEW, new)):
                    # No setting can name a new person, so identity is always judged on known ones.
                    merit = _soft_accuracy((known if label == "person" else held_out)[block], Y[block])
                    if (label, case) not in self.rules_ or merit > self.rules_[label, case].merit:
                        self.rules_[label, case] = _Rule(
                            merit, setting, seen, fit.A[block], held_out[block].max(axis=1)
                        )

    def _kernel(self, X: np.ndarray, label: str, case: str) -> np.ndarray:
        setting = self.rules_[label, case].setting
        return self.mix_(X, setting.mirror, setting.geometry)

    def _regress(self, X: np.ndarray, label: str, case: str) -> tuple[np.ndarray, np.ndarray]:
        """The best class for each face, by eq. (13), and its score."""
        rule = self.rules_[label, case]
        Y = ridge_predict(self._kernel(X, label, case), rule.A)
        return rule.classes[Y.argmax(axis=1)], Y.max(axis=1)


class PersonCentredRecognizer(ImprovedRecognizer):
    """Also subtracts each person's mean face, so it must see several unlabelled photos of a new person.

    That is an easier task than the paper's. ``predict`` groups the faces by their "person" label, or takes
    them all for one person if there is none. The photos should show a range of expressions, as in training.
    """

    def gram(self, A: Description, B: Description) -> np.ndarray:
        return _less_own_mean(A.people) @ super().gram(A, B) @ _less_own_mean(B.people)

    def splitter(self, faces: Faces) -> Splitter:
        split, people = super().splitter(faces), faces.with_labels("person").labels["person"].to_numpy()

        def by_person(train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            # A person's centred faces sum to zero, so the labels of all but one would give away the last.
            if set(people[train]) & set(people[test]):
                raise ValueError("PersonCentredRecognizer is for new people: use leave-one-person-out.")
            return split(train, test)

        return by_person

    def learn(self, X: np.ndarray, codes: Codes) -> None:
        self._choose_rules(X, codes)
        self.rules_ = {key: rule for key, rule in self.rules_.items() if key[0] != "person" and key[1] == NEW}

    def decide(self, X: np.ndarray) -> Codes:
        return {label: self._regress(X, label, case)[0] for label, case in self.rules_}


def _less_own_mean(people: np.ndarray) -> np.ndarray:
    same = people[:, None] == people
    if (alone := same.sum(axis=1) < 2).any():
        raise ValueError(
            f"Each person needs several photos, but there is only one in rows {np.flatnonzero(alone)}."
        )
    return np.eye(len(people)) - same / same.sum(axis=1)


def _soft_accuracy(predicted: np.ndarray, Y: np.ndarray) -> float:
    """Accuracy with a soft edge, which a few borderline faces cannot swing."""
    margin = (predicted * Y).sum(axis=1) - np.where(Y, -np.inf, predicted).max(axis=1)
    return float(expit(5 * margin / (predicted.std(axis=0).sum() + 1e-12) * np.sqrt(Y.shape[1])).mean())
