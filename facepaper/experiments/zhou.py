"""Zhou's Fig. 5 and Tables 1 and 2, with every rival on the same features and folds."""

from typing import Any

import numpy as np
import pandas as pd

from facepaper.baselines.classifiers import standard_rivals
from facepaper.baselines.kcca import KCCA
from facepaper.baselines.neighbours import LBPNeighbours, PixelNeighbours
from facepaper.datasets.faces import Faces
from facepaper.evaluation import BY_PERSON, Result, assign_folds, cross_validate_seeds, main_label
from facepaper.experiments.contests import (
    IN_WORDS,
    PAPER_DEGREES,
    blank_score,
    contest,
    measured,
    part_scores,
    result_of,
)
from facepaper.recognizer import Recognizer
from facepaper.scores import Score, score_table
from facepaper.support.arguments import require_count
from facepaper.support.cache import cached

OVER_SHUFFLES = "PLSR, mean over shuffles"


def reference(faces: Faces, beside_paper: bool = False) -> str | None:
    """The recorded run to show beside these faces: JAFFE's, if they are JAFFE or it is asked for."""
    return "jaffe" if beside_paper or faces.origin == "jaffe" else None


def why_no_strangers(faces: Faces) -> str:
    """Why people cannot be left out of this set; empty if they can."""
    if "person" not in faces.labels or faces.labels["person"].nunique() < 2:
        return (
            f'Leaving people out needs a label "person" with at least two people, which {faces.name} lacks.'
        )
    if main_label(faces) == "person":
        return f'A stranger cannot be named, and {faces.name} has no label besides "person" that varies.'
    try:
        assign_folds(faces, BY_PERSON)
    except ValueError:
        return f"Everybody in {faces.name} shares copies of a picture with others, so nobody is a stranger."
    return ""


def chance(faces: Faces, label: str) -> float:
    """The accuracy, in percent, of always answering with the commonest class."""
    return 100 * float(faces.labels[label].value_counts(normalize=True).max())


def shuffled(model: Any, faces: Faces, seed: int, shuffles: int) -> dict[int, Result]:
    """A ten-fold result for each of ``shuffles`` seeds, from ``seed`` on."""
    require_count("shuffles", shuffles)
    seeds = range(seed, seed + shuffles)
    return dict(zip(seeds, cross_validate_seeds(model, faces, "10-fold", seeds), strict=True))


def rates_of(by_seed: dict[int, Result]) -> pd.DataFrame:
    """Accuracy in percent, with a row for each seed and a column for each label."""
    return 100 * pd.DataFrame([result.accuracy for result in by_seed.values()], list(by_seed))


def over_shuffles(by_seed: dict[int, Result], item: str, method: str, model: Any) -> list[Score]:
    """The mean ten-fold accuracy, with the first ten seeds, a summary, and how often each rate came up."""
    # Shuffling again brings no new faces, so the uncertainty of the mean stays that of one run.
    errors = 100 * pd.DataFrame([result.standard_error for result in list(by_seed.values())[:10]]).mean()
    scores = []
    for label, rates in rates_of(by_seed).items():
        blank = blank_score(
            item, method, f"{label} accuracy", model, "10-fold", shuffles=len(rates), seed=min(by_seed)
        )
        mean = blank._replace(measured=rates.mean(), spread=errors[label])
        low, high = rates.quantile([0.025, 0.975], interpolation="nearest")
        summary = pd.Series(
            {"least": rates.min(), "low": low, "high": high, "most": rates.max(), "sd": rates.std()}
        )
        scores += [mean, *part_scores(mean, "seed", rates[:10]), *part_scores(mean, "shuffles", summary)]
        scores += part_scores(mean._replace(unit="count"), "rate", rates.round(2).value_counts().sort_index())
    return scores


@cached
def figure_5(faces: Faces, degree: int = 6, seed: int = 0, shuffles: int = 10) -> pd.DataFrame:
    """Every label's accuracy in each fold of one shuffle, and over many shuffles."""
    model = Recognizer(degree)
    by_seed, scores = shuffled(model, faces, seed, shuffles), []
    for label, rates in (100 * by_seed[seed].folds).items():
        blank = blank_score("Fig. 5", "PLSR", f"{label} accuracy", model, "10-fold", seed=seed)
        scores.append(headline := measured(blank, by_seed[seed], label))
        scores += part_scores(headline, "fold", rates)
    return score_table(scores + over_shuffles(by_seed, "Fig. 5", OVER_SHUFFLES, model))


def table_1(faces: Faces, degree: int = 6, seed: int = 0) -> pd.DataFrame:
    """PLSR and its seven rivals on the same ten folds."""
    return contest("Table 1", {"PLSR": Recognizer(degree), **standard_rivals()}, faces, "10-fold", seed)


def table_2_methods(degree: int = 3) -> dict[str, Any]:
    """PLSR and its three rivals on new people."""
    return {
        "PLSR": Recognizer(degree),
        "LDA": standard_rivals()["LDA"],
        "KCCA": KCCA(),
        "k-NN on LBP": LBPNeighbours(),
    }


def table_2(faces: Faces, degree: int = 3) -> pd.DataFrame:
    """Those four, with one person left out at a time."""
    return contest("Table 2", table_2_methods(degree), faces, BY_PERSON, 0)


def has_twin(faces: Faces, fold: np.ndarray, label: str) -> np.ndarray:
    """For each image, whether another fold holds the same person with the same label."""
    cells = [faces.labels[column].to_numpy() for column in ("person", label)]
    return pd.Series(fold).groupby(cells).transform("nunique").to_numpy() > 1


def witness(faces: Faces, seed: int = 0) -> pd.DataFrame:
    """What the two protocols do to a method that can only remember."""
    label, model, scores = main_label(faces), PixelNeighbours(), []
    for protocol in PAPER_DEGREES:
        name, twins = IN_WORDS[protocol], has_twin(faces, assign_folds(faces, protocol, seed), label)
        blank = blank_score(
            "Protocols", "Nearest pixels", f"{label} accuracy, {name}", model, protocol, seed=seed
        )
        scores.append(measured(blank, result_of(model, faces, protocol, seed), label))
        scores.append(
            blank._replace(
                method="Any",
                metric=f"test images with a twin, {name}",
                measured=100 * twins.mean(),
                settings=f"seed={seed}",
            )
        )
    return score_table(scores)
