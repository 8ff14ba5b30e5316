"""Change one thing at a time in Zhou's method, and then all that helps."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from facepaper.baselines.neural import Dinov2
from facepaper.datasets.alignment import align
from facepaper.datasets.copies import copy_groups
from facepaper.datasets.faces import Faces
from facepaper.datasets.schemes import SCHEMES
from facepaper.datasets.stored import Stored
from facepaper.evaluation import BY_GROUP, BY_PERSON, main_label
from facepaper.experiments.contests import IN_WORDS, PAPER_DEGREES, blank_score, contest, measured, result_of
from facepaper.experiments.variants import GreyValues, OwnMean, Separately, Uncentred, UnscaledAxes
from facepaper.experiments.zhou import over_shuffles, rates_of, shuffled, table_2_methods
from facepaper.features import gabor_features
from facepaper.improved.recognizer import ImprovedRecognizer, PersonCentredRecognizer
from facepaper.recognizer import Recognizer
from facepaper.scores import score_table, settings_text
from facepaper.support.cache import cached
from facepaper.support.progress import progress

OWN_MEAN = "Table 2, centred on each person's own mean"
FUSION, JOINTLY, GREY = "Claim: fusion", "Claim: labels at once", "Claim: grey values"
NETWORK = "Against a network"


def with_marking_error(faces: Faces, pixels: float, seed: int) -> Faces:
    """Add Gaussian noise of this standard deviation to every coordinate."""
    points = faces.landmarks + np.random.default_rng(seed).normal(0, pixels, faces.landmarks.shape)
    if faces.images is not None:
        points = points.clip(0, np.array(faces.images.shape[:0:-1]) - 1)
    return replace(faces, landmarks=points)


def _as_jets(faces: Faces) -> Faces:
    """The faces with their jets in place of their images, so that many runs take the jets only once."""
    if faces.images is None:
        return faces
    stored = Stored({"jets": gabor_features(faces)}, faces.landmarks, np.arange(len(faces)))
    return replace(faces, images=None, stored=stored)


def _variants(faces: Faces, seed: int) -> Iterator[tuple[str, str, Faces, Any]]:
    """What is varied, the variant's name, its faces, and a function from the paper's degree to its model."""

    def printed(**settings: Any) -> Any:
        return lambda degree: Recognizer(degree).set_params(**settings)

    faces = replace(faces, copies=copy_groups(faces))  # so that every variant has the same folds
    plain, dense = _as_jets(faces), faces.dense_landmarks is not None
    for prefix, version in {"": plain, **({"aligned, ": _as_jets(align(faces))} if dense else {})}.items():
        for name, features in {
            "geometry": "geometry",
            "Gabor": "gabor",
            "both": ("geometry", "gabor"),
        }.items():
            yield "features", prefix + name, version, printed(features=features)
    for degree in (1, 2, 3, 6, 12, 24):
        yield "kernel degree", str(degree), plain, printed(degree=degree)
    for count in (5, 10, 20, 40, 80, 160):
        yield "PLS components", str(count), plain, printed(n_components=count)
        yield "KPCA components", str(count), plain, printed(kpca_components=count)
    for scheme in sorted(SCHEMES) if dense else ():
        yield "landmarks", scheme, _as_jets(faces.with_scheme(scheme)), Recognizer
    if not dense:
        yield "landmarks", str(faces.landmarks.shape[1]), plain, Recognizer
    for pixels in (0, 1, 2, 4, 8):
        yield (
            "added marking error",
            str(pixels),
            _as_jets(with_marking_error(faces, pixels, seed)),
            Recognizer,
        )
    yield "reading", "ours", plain, Recognizer
    yield "reading", "α unscaled", plain, UnscaledAxes
    yield "reading", "test kernel not centred", plain, lambda degree: Uncentred(Recognizer(degree))
    yield "reading", "test fold centred on itself", plain, lambda degree: OwnMean(Recognizer(degree))


@cached
def ablations(faces: Faces, seed: int = 0) -> pd.DataFrame:
    """Each variant under both protocols, at the paper's degree for that protocol unless it is what varies.

    A variant that needs pixels is NaN on faces that have none.
    """
    label, scores = main_label(faces), []
    for varied, name, version, make in progress(_variants(faces, seed), "Ablations"):
        for protocol, degree in PAPER_DEGREES.items():
            model, metric = make(degree), f"{label} accuracy, {IN_WORDS[protocol]}"
            blank = blank_score(f"Ablation: {varied}", name, metric, model, protocol)
            blank = blank._replace(
                settings=settings_text(**{} if varied == "kernel degree" else {"degree": degree}, seed=seed)
            )
            scores.append(measured(blank, result_of(model, version, protocol, seed), label))
    return score_table(scores)


def _under_both_protocols(item: str, models: Any, faces: Faces, seed: int) -> list[pd.DataFrame]:
    metric = f"{main_label(faces)} accuracy"
    return [
        contest(item, models(degree), faces, protocol, seed, metric=f"{metric}, {IN_WORDS[protocol]}")
        for protocol, degree in PAPER_DEGREES.items()
    ]


def claims(faces: Faces, seed: int = 0) -> pd.DataFrame:
    """Three things that the paper says of its method and does not measure, each against the plainer way."""
    rivals = {
        FUSION: lambda d: {"PLSR": Recognizer(d), "jets alone": Recognizer(d, features="gabor")},
        JOINTLY: lambda d: {"PLSR": Recognizer(d), "each label separately": Separately(Recognizer(d))},
        GREY: lambda d: {"PLSR": Recognizer(d), "grey values": GreyValues(d)},
    }
    tables = [
        table for item, models in rivals.items() for table in _under_both_protocols(item, models, faces, seed)
    ]
    return pd.concat(tables, ignore_index=True)


def own_mean_table_2(faces: Faces) -> pd.DataFrame:
    """Table 2 when every method, and not only PLSR, subtracts the new person's mean face."""
    return contest(
        OWN_MEAN, {name: OwnMean(model) for name, model in table_2_methods().items()}, faces, BY_PERSON, 0
    )


def against_a_network(faces: Faces, seed: int = 0) -> pd.DataFrame:
    """Both Gabor recognizers, tested against DINOv2."""
    tables = _under_both_protocols(
        NETWORK,
        lambda d: {"DINOv2": Dinov2(), "PLSR": Recognizer(d), "Improved": ImprovedRecognizer()},
        faces,
        seed,
    )
    return pd.concat(tables, ignore_index=True)


@cached
def improvement(faces: Faces, seed: int = 0, shuffles: int = 10) -> pd.DataFrame:
    """The improved recognizer against the printed one: in ten-fold over shuffles, and on new people."""
    label, item, model = main_label(faces), "Improved, ten-fold", ImprovedRecognizer()
    ours, printed = (shuffled(each, faces, seed, shuffles) for each in (model, Recognizer()))
    scores = over_shuffles(ours, item, "Improved", model)
    for name, gain in (rates_of(ours) - rates_of(printed)).mean().items():
        blank = blank_score(
            item, "Improved minus PLSR", f"{name} accuracy", model, "10-fold", shuffles=shuffles, seed=seed
        )
        scores.append(blank._replace(measured=gain, unit="points"))
    models = {"PLSR": Recognizer(PAPER_DEGREES[BY_GROUP]), "Improved": model}
    tables = [score_table(scores), contest("Improved, new people", models, faces, BY_GROUP, seed)]
    if faces.labels["person"].value_counts().min() > 1:
        item, models = (
            "Improved, new people with unlabelled photos",
            {"Person-centred": PersonCentredRecognizer()},
        )
        tables.append(contest(item, models, faces, BY_GROUP, seed, label))
    return pd.concat(tables, ignore_index=True)
