"""Zhao et al. (2006), sections 3.1 and 3.2: the p sweep (Fig. 2), accuracy and generalization (Fig. 4).

Every person has their own models. A figure is the mean over people, with its standard error.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from facepaper.aspcm import ASPCM
from facepaper.caspcm import CASPCM
from facepaper.experiments.pose_sets.views import PoseSet, Views
from facepaper.scores import Score, score_table
from facepaper.support.cache import cached

PAPER = "zhao2006"
P_VALUES = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0, 1.1, 1.2, 1.4, 1.7, 2.0)
COMPONENTS = (1, 8, 16, 24, 32, 40)
ERRORS = ("analysis error (degrees)", "synthesis error (pixels)")
UNSETTLED = "pose estimates that did not converge"
EXACT = "against exact landmarks"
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

    table, method = (
        pd.concat(data.each_person(measure, "Testing one linear model")),
        "ASPCM of the central group",
    )
    scores = []
    for metric in ERRORS:
        for side, rows in table.sort_values("angle").groupby("side", sort=False):
            scores.append(
                _mean("Section 2", method, f"{metric}, {side}", rows.groupby("person")[metric].mean())
            )
        for angle, rows in table.groupby("angle"):
            scores.append(
                _mean("Section 2", method, metric, rows.groupby("person")[metric].mean(), f"angle {angle:g}")
            )
    return score_table(scores)


@cached
def figure_2(data: PoseSet, p_values: Sequence[float] = P_VALUES) -> pd.DataFrame:
    """CASPCM's errors on unseen views for each p, with 8 shape components, and the p of each minimum."""
    if not (p_values := sorted(set(p_values))):
        raise ValueError("p_values must hold at least one value.")

    def measure(person: int) -> list[np.ndarray]:
        model, unseen = CASPCM(data.centers).fit(*data.training(person)), data.unseen(person)
        return [_mean_errors(model.set_params(p=p), unseen) for p in p_values]

    analysis, synthesis, unsettled = np.array(data.each_person(measure, "Sweeping p")).T  # (p, people) each
    scores = []
    for item, metric, table in (("Fig. 2a", ERRORS[0], analysis), ("Fig. 2b", ERRORS[1], synthesis)):
        # A single group has the whole weight at any p.
        best = p_values[np.nanmean(table, axis=1).argmin()] if len(data.centers) > 1 else np.nan
        scores.append(Score(PAPER, item, "CASPCM", f"best p for {metric.split()[0]}", best))
        scores += [
            _mean(item, "CASPCM", metric, row, f"p {p:g}") for p, row in zip(p_values, table, strict=True)
        ]
    scores += [
        _mean("Fig. 2a", "CASPCM", UNSETTLED, row, f"p {p:g}")
        for p, row in zip(p_values, unsettled, strict=True)
    ]
    return score_table(scores)


@cached
def figure_4(data: PoseSet, components: Sequence[int] = COMPONENTS, p: float = 1.0) -> pd.DataFrame:
    """Errors on the training views (accuracy) and on unseen ones (generalization). The headline is at 8."""
    counts = sorted({*components, 8})

    def measure(person: int) -> dict[tuple[str, str, str, str], float]:
        training, unseen, exact = data.training(person), data.unseen(person), data.exact(person)
        results = {}
        for count in counts:
            for method, model in both_models(data, p, count).items():
                model.fit(*training)
                errors = np.column_stack([_mean_errors(model, views) for views in (training, unseen)])
                for (item, metric), error in zip(FIGURE_4.items(), errors[:2].flat, strict=True):
                    results[item, method, metric, f"components {count}"] = error
                    if count == 8:
                        results[item, method, metric, ""] = error
                if method == "CASPCM":
                    results["Fig. 4b", method, UNSETTLED, f"components {count}"] = errors[2, 1]
                if count == 8 and exact is not None:
                    results["Fig. 4d", method, FIGURE_4["Fig. 4d"], EXACT] = _mean_errors(model, exact)[1]
        return results

    people = data.each_person(measure, "Measuring accuracy and generalization")
    keys = sorted(people[0], key=lambda key: key[0])
    return score_table(_mean(*key[:3], [results[key] for results in people], key[3]) for key in keys)


def both_models(data: PoseSet, p: float, components: int) -> dict[str, ASPCM | CASPCM]:
    return {"CASPCM": CASPCM(data.centers, p, components), "ASPCM": ASPCM(components)}


def _mean_errors(model: ASPCM | CASPCM, views: Views) -> np.ndarray:
    return view_errors(model, views).mean(axis=0) if len(views) else np.full(3, np.nan)


def angle_bins(poses: np.ndarray, width: float) -> np.ndarray:
    """The length of each pose vector, to the nearest multiple of ``width``."""
    return width * np.floor(np.linalg.norm(poses, axis=1) / width + 0.5 + 1e-9)


def _mean(item: str, method: str, metric: str, values: Any, detail: str = "") -> Score:
    values = pd.Series(values, dtype=float)  # skips NaN: a person with no test views
    return Score(PAPER, item, method, metric, values.mean(), values.sem(), detail)
