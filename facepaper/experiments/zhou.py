"""Zhou's Fig. 5 and Tables 1 and 2, with every rival on the same features and folds."""

from typing import Any

import numpy as np
import pandas as pd

from facepaper.baselines.classifiers import TooFewExamples, standard_rivals
from facepaper.baselines.kcca import KCCA
from facepaper.baselines.neighbours import LBPNeighbours, PixelNeighbours
from facepaper.datasets.faces import Faces
from facepaper.evaluation import BY_GROUP, BY_PERSON, Result, cross_validate, main_label
from facepaper.recognizer import Recognizer
from facepaper.scores import Score, score_table
from facepaper.support.cache import cached
from facepaper.support.progress import progress

PAPER = "zhou2009"
PROTOCOL_NAMES = {"10-fold": "ten-fold", BY_GROUP: "new people"}


def why_no_strangers(faces: Faces) -> str:
    """Why people cannot be left out of this set; empty if they can."""
    if "person" not in faces.labels or faces.labels["person"].nunique() < 2:
        return (
            f'Leaving people out needs a label "person" with at least two people, which {faces.name} lacks.'
        )
    if main_label(faces) == "person":
        return f'A stranger cannot be named, and {faces.name} has no label besides "person".'
    return ""


def chance(faces: Faces, label: str) -> float:
    """The accuracy, in percent, of always answering with the commonest class."""
    return 100 * float(faces.labels[label].value_counts(normalize=True).max())


def accuracy_score(result: Result, label: str, item: str, method: str, metric: str = "") -> Score:
    rate, error = result.accuracy[label], result.standard_error[label]
    return Score(PAPER, item, method, metric or f"{label} accuracy", 100 * rate, 100 * error)


def _details(headline: Score, kind: str, rates: pd.Series) -> list[Score]:
    return [
        headline._replace(measured=100 * rate, spread=np.nan, detail=f"{kind} {name}")
        for name, rate in rates.items()
    ]


def person_scores(headline: Score, correct: pd.Series, faces: Faces) -> list[Score]:
    """The same accuracy for each person, so that two methods can be compared person by person."""
    if "person" not in faces.labels:
        return []
    return _details(headline, "person", correct.groupby(faces.labels["person"].to_numpy()).mean())


def shuffled(model: Any, faces: Faces, seeds: range) -> dict[int, Result]:
    """A ten-fold result for each seed."""
    return {seed: cross_validate(model, faces, seed=seed) for seed in progress(seeds, "Shuffles")}


def over_seeds(by_seed: dict[int, Result], item: str, method: str) -> list[Score]:
    """The mean of ten-fold accuracy over several shuffles, with each shuffle as a detail."""
    seeds, results = list(by_seed), by_seed.values()
    errors = pd.DataFrame([result.standard_error for result in results])
    scores = []
    for label, rates in pd.DataFrame([result.accuracy for result in results], seeds).items():
        # Shuffling again brings no new faces, so the uncertainty stays that of one run.
        mean = Score(PAPER, item, method, f"{label} accuracy", 100 * rates.mean(), 100 * errors[label].mean())
        scores += [mean, *_details(mean, "seed", rates)]
    return scores


@cached
def figure_5(faces: Faces, degree: int = 6, seed: int = 0) -> pd.DataFrame:
    """Every label's accuracy in each fold, and over ten seeds."""
    by_seed = shuffled(Recognizer(degree), faces, range(seed, seed + 10))
    result, scores = by_seed[seed], []
    for label in faces.labels:
        headline = accuracy_score(result, label, "Fig. 5", "PLSR")
        scores += [headline, *_details(headline, "fold", result.folds[label])]
    scores += over_seeds(by_seed, "Fig. 5", "PLSR, mean of ten seeds")
    return score_table(scores)


@cached
def _contest(faces: Faces, model: Any, item: str, method: str, protocol: str, seed: int) -> list[Score]:
    """One row of a table, with each person's score. Only PLSR learns the other labels too."""
    label = main_label(faces)
    needed = [label] if protocol != BY_PERSON else list(dict.fromkeys([label, "person"]))
    try:
        result = cross_validate(model, faces if model.joint else faces.with_labels(*needed), protocol, seed)
    except TooFewExamples:
        return [Score(PAPER, item, method, f"{label} accuracy", np.nan)]
    headline = accuracy_score(result, label, item, method)
    return [headline, *person_scores(headline, result.correct[label], faces)]


def _table(faces: Faces, models: dict[str, Any], item: str, protocol: str, seed: int) -> pd.DataFrame:
    rows = (
        _contest(faces, models[method], item, method, protocol, seed) for method in progress(models, item)
    )
    return score_table(score for row in rows for score in row)


def table_1(faces: Faces, degree: int = 6, seed: int = 0) -> pd.DataFrame:
    return _table(faces, {"PLSR": Recognizer(degree), **standard_rivals()}, "Table 1", "10-fold", seed)


def table_2(faces: Faces, degree: int = 3) -> pd.DataFrame:
    models = {
        "PLSR": Recognizer(degree),
        "LDA": standard_rivals()["LDA"],
        "KCCA": KCCA(),
        "k-NN on LBP": LBPNeighbours(),
    }
    return _table(faces, models, "Table 2", BY_PERSON, 0)


def has_twin(faces: Faces, fold: np.ndarray, label: str) -> np.ndarray:
    """For each image, whether another fold holds the same person with the same label."""
    cells = faces.labels[list(dict.fromkeys(["person", label]))]
    return (
        pd.Series(fold)
        .groupby([cells[column].to_numpy() for column in cells])
        .transform("nunique")
        .to_numpy()
        > 1
    )


@cached
def witness(faces: Faces, seed: int = 0) -> pd.DataFrame:
    """What the two protocols do to a method that can only remember."""
    label, scores = main_label(faces), []
    for protocol, name in PROTOCOL_NAMES.items():
        result = cross_validate(PixelNeighbours(), faces, protocol, seed)
        scores.append(
            accuracy_score(result, label, "Protocols", "Nearest pixels", f"{label} accuracy, {name}")
        )
        twins = has_twin(faces, result.fold, label)
        scores.append(
            Score(PAPER, "Protocols", "Any", f"test images with a twin, {name}", 100 * twins.mean())
        )
    return score_table(scores)
