"""Change one thing at a time in Zhou's method, and then all that helps."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from facepaper.datasets.alignment import align
from facepaper.datasets.faces import Faces
from facepaper.datasets.schemes import SCHEMES
from facepaper.evaluation import BY_GROUP, cross_validate
from facepaper.experiments.zhou import (
    PROTOCOL_NAMES,
    accuracy_score,
    main_label,
    over_seeds,
    person_scores,
    shuffled,
)
from facepaper.improved.recognizer import ImprovedRecognizer, PersonCentredRecognizer
from facepaper.kpca import Axes, principal_axes
from facepaper.recognizer import Recognizer
from facepaper.scores import score_table
from facepaper.support.cache import cached
from facepaper.support.progress import progress

PAPER_DEGREES = {"10-fold": 6, BY_GROUP: 3}


class UnscaledAxes(Recognizer):
    """Eq. (10) to the letter: each α has length 1, and is not divided by √λ."""

    def _kernel_pca(self, K: np.ndarray) -> tuple[Axes, np.ndarray]:
        axes, Z = principal_axes(K, self.kpca_components)
        stretch = np.sqrt(axes.eigenvalues)
        return axes._replace(A=axes.A * stretch), Z * stretch


class TestCentred(Recognizer):
    """A slip that section 2.2 leaves open: the test kernel is centred on the test fold's own mean."""

    __test__ = False  # not for pytest

    def semantic(self, X: np.ndarray) -> np.ndarray:
        training_means = np.array([axes.means for axes in self.axes_])[:, None]
        return super().semantic(X - X.mean(axis=1, keepdims=True) + training_means)


def with_marking_error(faces: Faces, pixels: float, seed: int) -> Faces:
    """Add Gaussian noise of this standard deviation to every coordinate."""
    points = faces.landmarks + np.random.default_rng(seed).normal(0, pixels, faces.landmarks.shape)
    if faces.images is not None:
        points = points.clip(0, np.array(faces.images.shape[:0:-1]) - 1)
    return replace(faces, landmarks=points)


def _variants(faces: Faces, seed: int) -> Iterator[tuple[str, str, Faces, type[Recognizer], dict[str, Any]]]:
    """What is varied, the variant's name, its faces, its class and its settings."""
    blocks = {"geometry": "geometry", "Gabor": "gabor", "both": ("geometry", "gabor")}
    for prefix, version in {"": faces, "aligned, ": align(faces)}.items():
        if not prefix or version is not faces:
            for name, features in blocks.items():
                yield "features", prefix + name, version, Recognizer, {"features": features}
    for degree in (1, 2, 3, 6, 12, 24):
        yield "kernel degree", str(degree), faces, Recognizer, {"degree": degree}
    for count in (5, 10, 20, 40, 80, 160):
        yield "PLS components", str(count), faces, Recognizer, {"n_components": count}
        yield "KPCA components", str(count), faces, Recognizer, {"kpca_components": count}
    for scheme in sorted(SCHEMES) if faces.dense_landmarks is not None else ():
        yield "landmarks", scheme, faces.with_scheme(scheme), Recognizer, {}
    for pixels in (0, 1, 2, 4, 8):
        yield "added marking error", str(pixels), with_marking_error(faces, pixels, seed), Recognizer, {}
    readings = {"ours": Recognizer, "α unscaled": UnscaledAxes, "test fold centred on itself": TestCentred}
    for name, kind in readings.items():
        yield "reading", name, faces, kind, {}


@cached
def ablations(faces: Faces, seed: int = 0) -> pd.DataFrame:
    """Each variant under both protocols, at the paper's degree for that protocol unless it is what varies."""
    label, scores = main_label(faces), []
    for varied, name, version, kind, settings in progress(_variants(faces, seed), "Ablations"):
        for protocol, degree in PAPER_DEGREES.items():
            model = kind(degree).set_params(**settings)
            result = cross_validate(model, version, protocol, seed)
            metric = f"{label} accuracy, {PROTOCOL_NAMES[protocol]}"
            scores.append(accuracy_score(result, label, f"Ablation: {varied}", name, metric))
            if varied == "features" and protocol == BY_GROUP:
                scores += person_scores(scores[-1], result.correct[label], faces)
    return score_table(scores)


@cached
def improvement(faces: Faces, seed: int = 0, shuffles: int = 10) -> pd.DataFrame:
    """The printed and the improved recognizer: ten-fold as a mean over shuffles, and on new people."""
    label, scores = main_label(faces), []
    for method, model in {"PLSR": Recognizer(), "Improved": ImprovedRecognizer()}.items():
        by_seed = shuffled(model, faces, range(seed, seed + shuffles))
        scores += over_seeds(by_seed, "Improved, ten-fold", method)
    models = {"PLSR": Recognizer(PAPER_DEGREES[BY_GROUP]), "Improved": ImprovedRecognizer()}
    for method, model in models.items():
        result = cross_validate(model, faces, BY_GROUP, seed)
        scores.append(accuracy_score(result, label, "Improved, new people", method))
    if faces.labels["person"].value_counts().min() > 1:
        result = cross_validate(PersonCentredRecognizer(), faces, BY_GROUP, seed)
        scores.append(
            accuracy_score(result, label, "Improved, new people with unlabelled photos", "Person-centred")
        )
    return score_table(scores)
