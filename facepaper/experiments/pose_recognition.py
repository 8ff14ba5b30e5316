"""Zhao et al. (2006), section 3.3: Table 1, in each test range and against the angle of rotation."""

import numpy as np
import pandas as pd

from facepaper.aspcm import ASPCM
from facepaper.caspcm import CASPCM
from facepaper.experiments.pose_errors import PAPER, UNSETTLED, angle_bins, both_models
from facepaper.experiments.pose_sets.views import PoseSet
from facepaper.pose_recognizer import PoseRecognizer
from facepaper.scores import Score, details, score_table, select
from facepaper.support.cache import cached

TEST_SETS = ("recognition with pose estimated", "recognition with pose known")
LEAD = "CASPCM minus ASPCM"
WITH_UNMARKED = "range no landmarks counts as wrong"
PROBES = ("both models", "number of probes")


@cached
def table_1(data: PoseSet, p: float = 1.0, components: int = 8) -> pd.DataFrame:
    """Rates over all probes, in percent, with the standard error across people.

    The headline is the set's first test range. Only the fitted models and one person's probes for each
    thread are in memory.
    """
    if len(data.people) < 2:
        raise ValueError(f"Recognition needs at least two people, and {data.name} has one.")

    def learn(person: int) -> dict[str, ASPCM | CASPCM]:
        training = data.training(person, jets=True)
        return {method: model.fit(*training) for method, model in both_models(data, p, components).items()}

    gallery = data.each_person(learn, "Learning each person")
    recognizers = {
        method: PoseRecognizer(model).enrol({person: own[method] for person, own in enumerate(gallery)})
        for method, model in both_models(data, p, components).items()
    }

    def test(person: int) -> pd.DataFrame:
        (shapes, jets, poses), ranges = data.probes(person)
        trials = {}
        for method, recognizer in recognizers.items():
            for metric, known in zip(TEST_SETS, (None, poses), strict=True):
                match = recognizer.match(shapes, jets, known)
                trials[method, metric] = 100.0 * (match.similarity.argmax(axis=1) == person)
                if method == "CASPCM" and known is None:
                    trials[method, UNSETTLED] = 100 * (~match.converged).mean(axis=1)
        for metric in TEST_SETS:
            trials[LEAD, metric] = trials["CASPCM", metric] - trials["ASPCM", metric]
        trials[PROBES] = np.ones(len(poses))
        return pd.DataFrame(_parts(poses, ranges), dtype=float).T @ pd.DataFrame(trials)

    sums = pd.concat(data.each_person(test, "Recognizing"))  # a row for each person and part
    scores = []
    for detail, rows in sums[sums[PROBES] > 0].groupby(level=0, sort=False):
        probes = rows.pop(PROBES)
        for (method, metric), total in rows.items():
            score = Score(
                PAPER, "Table 1", method, metric, total.sum() / probes.sum(), (total / probes).sem(), detail
            )
            if detail.startswith("range") or (method != LEAD and metric != UNSETTLED):
                scores.append(score)
            if data.unmarked and not detail and metric != UNSETTLED:
                rate = total.sum() / (probes.sum() + data.unmarked)
                scores.append(score._replace(measured=rate, spread=np.nan, detail=WITH_UNMARKED))
        if detail:
            scores.append(Score(PAPER, "Table 1", *PROBES, probes.sum(), detail=detail))
    if data.unmarked:
        count = sums.xs("")[PROBES].sum() + data.unmarked
        scores.append(Score(PAPER, "Table 1", *PROBES, count, detail=WITH_UNMARKED))
    return score_table(sorted(scores, key=lambda score: score.detail == WITH_UNMARKED))


def by_range(scores: pd.DataFrame) -> pd.DataFrame:
    """Table 1 with a column for each test range."""
    rows = details(select(scores, item="Table 1"), "range")
    table = rows.pivot_table("measured", ["metric", "method"], "range", sort=False)
    return table.loc[[*TEST_SETS, UNSETTLED, PROBES[1]]].rename_axis(columns=None)


def by_angle(scores: pd.DataFrame) -> pd.DataFrame:
    """The rates of the method as printed, and the number of probes, with a row for each angle of rotation."""
    rows = details(select(scores, item="Table 1"), "angle")
    rows = rows[rows["method"].isin(["CASPCM", "ASPCM", PROBES[0]])]
    rows = rows.assign(degrees=rows["angle"].astype(int))
    table = rows.pivot_table("measured", "degrees", ["metric", "method"], sort=False)
    return table[[*TEST_SETS, PROBES[1]]].sort_index()


def _parts(poses: np.ndarray, ranges: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Which probes each score covers, by its ``detail``."""
    held, angles = list(ranges.values()), angle_bins(poses, 10)
    by_angle = {f"angle {angle:g}": held[-1] & (angles == angle) for angle in np.unique(angles)}
    return {"": held[0]} | {f"range {name}": rows for name, rows in ranges.items()} | by_angle
