"""Zhao et al. (2006), sections 3.1 and 3.2: the p sweep (Fig. 2), accuracy and generalization (Fig. 4).

Every person has their own models. A figure is the mean over people, with its standard error.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from facepaper.aspcm import ASPCM
from facepaper.caspcm import CASPCM
from facepaper.experiments.pose_sets.views import PoseSet
from facepaper.pose_recognizer import Views
from facepaper.scores import Score, score_table, settings_text
from facepaper.support.cache import cached

PAPER = "zhao2006"
P_VALUES = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0, 1.1, 1.2, 1.4, 1.7, 2.0)
COMPONENTS = (1, 8, 16, 24, 32, 40)
ERRORS = ("analysis error (degrees)", "synthesis error (pixels)")
UNSETTLED = "pose estimates that did not converge"
EXACT = "against exact landmarks"
UNITS = ("degrees", "pixels", "%")
"""Of the two ``ERRORS`` and of ``UNSETTLED``."""
TRAINING, UNSEEN = "training views", "unseen views"
FIGURE_4 = {
    "Fig. 4a": "analysis accuracy error (degrees)",
    "Fig. 4b": "analysis generalization error (degrees)",
    "Fig. 4c": "synthesis accuracy error (pixels)",
    "Fig. 4d": "synthesis generalization error (pixels)",
}


def view_errors(model: ASPCM | CASPCM, views: Views) -> np.ndarray:
    """(n, 3): the ``ERRORS`` of eq. (7) and (8), kept apart, and 100 where the iteration did not converge.

    Analysis is the mean absolute error of the angles, converged or not. Synthesis is the mean distance
    of the visible landmarks.
    """
    poses, converged = model.analyze(views.shapes, return_converged=True)
    distances = np.linalg.norm(model.synthesize(views.poses)[0] - views.shapes, axis=2)
    return np.column_stack(
        [np.abs(poses - views.poses).mean(axis=1), np.nanmean(distances, axis=1), 100 * ~converged]
    )


@cached
def error_by_angle(data: PoseSet) -> pd.DataFrame:
    """One linear model of the central group, on unseen views ever farther from its centre."""

    def measure(person: int) -> pd.DataFrame:
        training, unseen = data.training(person), data.unseen(person)
        model = ASPCM().fit(*training[cdist(training.poses, data.centers).argmin(axis=1) == 0])
        errors = pd.DataFrame(view_errors(model, unseen)[:, :2], columns=ERRORS)
        turns = unseen.poses - data.centers[0]
        sides = np.where(np.linalg.norm(turns, axis=1) <= 20, "within 20°", "beyond 20°")
        return errors.assign(person=person, side=sides, angle=angle_bins(turns, 5))

    table = pd.concat(data.each_person(measure, "Testing one linear model")).sort_values("angle")
    scores: list[Score] = []
    for metric, unit in zip(ERRORS, UNITS, strict=False):
        row = _row(data, "Section 2", "ASPCM of the central group", metric, unit, components=8)
        for side, rows in table.groupby("side", sort=False):
            errors = rows.groupby("person")[metric].mean()
            scores += _with_people(row._replace(metric=f"{metric}, {side}"), errors, data)
        for angle, rows in table.groupby("angle"):
            scores.append(_mean(row, rows.groupby("person")[metric].mean(), "angle", angle))
    return score_table(scores)


@cached
def figure_2(data: PoseSet, p_values: Sequence[float] = P_VALUES) -> pd.DataFrame:
    """CASPCM's errors on unseen views for each p, with 8 shape components, and the p of each minimum."""
    if not (p_values := sorted(set(p_values))):
        raise ValueError("p_values must hold at least one value.")

    def measure(person: int) -> list[np.ndarray]:
        model, unseen = CASPCM(data.centers).fit(*data.training(person)), data.unseen(person)
        return [_mean_errors(model.set_params(p=p), unseen) for p in p_values]

    tables = np.array(data.each_person(measure, "Sweeping p")).T  # (3, p, people)
    scores = []
    for item, metric, unit, table in zip(
        ("Fig. 2a", "Fig. 2b", "Fig. 2a"), (*ERRORS, UNSETTLED), UNITS, tables, strict=True
    ):
        row = _row(data, item, "CASPCM", metric, unit, components=8)
        if metric != UNSETTLED:  # A single group has the whole weight at any p.
            best = p_values[np.nanmean(table, axis=1).argmin()] if len(data.centers) > 1 else np.nan
            scores.append(row._replace(metric=f"best p for {metric.split()[0]}", measured=best, unit=""))
        scores += [_mean(row, errors, "p", p) for p, errors in zip(p_values, table, strict=True)]
    return score_table(scores)


@cached
def figure_4(data: PoseSet, components: Sequence[int] = COMPONENTS, p: float = 1.0) -> pd.DataFrame:
    """Errors on the training views (accuracy) and on unseen ones (generalization). The headline is at 8."""
    counts = sorted({*components, 8})

    def measure(person: int) -> list[list[np.ndarray]]:
        sets = data.training(person), data.unseen(person), data.exact(person)

        def errors(model: ASPCM | CASPCM, count: int) -> np.ndarray:
            model.fit(*sets[0])
            return np.array(
                [_mean_errors(model, views) for views in (*sets[:2], sets[2] if count == 8 else None)]
            )

        return [[errors(model, count) for model in both_models(data, p, count).values()] for count in counts]

    # (errors, sets of views, methods, counts, people)
    results = np.array(data.each_person(measure, "Measuring accuracy and generalization")).T
    scores: list[Score] = []
    for (item, metric), (error, unseen) in zip(FIGURE_4.items(), np.ndindex(2, 2), strict=True):
        for number, method in enumerate(("CASPCM", "ASPCM")):
            row = _row(data, item, method, metric, UNITS[error], UNSEEN if unseen else TRAINING, p=p)
            curve, at_8 = results[error, unseen, number], counts.index(8)
            headline = row._replace(settings=settings_text(p=p, components=8, **data.settings))
            scores += _with_people(headline, curve[at_8], data) if unseen else [_mean(headline, curve[at_8])]
            scores += [_mean(row, values, "components", n) for n, values in zip(counts, curve, strict=True)]
            if item == "Fig. 4d" and np.isfinite(exact := results[error, 2, number, at_8]).any():
                scores.append(_mean(headline, exact)._replace(detail=EXACT, part="landmarks", value="exact"))
    row = _row(data, "Fig. 4b", "CASPCM", UNSETTLED, "%", p=p)
    scores += [
        _mean(row, values, "components", n) for n, values in zip(counts, results[2, 1, 0], strict=True)
    ]
    return score_table(scores)


def both_models(data: PoseSet, p: float, components: int) -> dict[str, ASPCM | CASPCM]:
    """The paper's method and its rival, not yet fitted."""
    return {"CASPCM": CASPCM(data.centers, p, components), "ASPCM": ASPCM(components)}


def _mean_errors(model: ASPCM | CASPCM, views: Views | None) -> np.ndarray:
    return view_errors(model, views).mean(axis=0) if views else np.full(3, np.nan)


def angle_bins(poses: np.ndarray, width: float) -> np.ndarray:
    """The length of each pose vector, to the nearest multiple of ``width``."""
    return width * np.floor(np.linalg.norm(poses, axis=1) / width + 0.5 + 1e-9)


def _row(
    data: PoseSet, item: str, method: str, metric: str, unit: str, protocol: str = UNSEEN, **settings: float
) -> Score:
    """A score that lacks only its figure."""
    text = settings_text(**settings, **data.settings)
    return Score(PAPER, item, method, metric, np.nan, protocol=protocol, unit=unit, settings=text)


def _mean(row: Score, people: np.ndarray | pd.Series, part: str = "", value: float = 0) -> Score:
    values = pd.Series(people, dtype=float)  # skips NaN: a person with no test views
    return row._replace(
        measured=values.mean(), spread=values.sem(), part=part, value=f"{value:g}" if part else ""
    )


def _with_people(row: Score, people: np.ndarray | pd.Series, data: PoseSet) -> Iterator[Score]:
    """The mean over people, and then each person's own figure."""
    yield _mean(row, people)
    for person, figure in pd.Series(people).dropna().items():
        yield row._replace(measured=figure, part="person", value=str(data.people[person]))
