"""Zhao et al. (2006), section 3.3: Table 1, in each test range and against the angle of rotation."""

import numpy as np
import pandas as pd

from facepaper.aspcm import ASPCM
from facepaper.cache import cached
from facepaper.caspcm import CASPCM
from facepaper.datasets.views import PoseSet
from facepaper.experiments.pose_errors import PAPER, UNSETTLED, angle_bins, both_models
from facepaper.pose_recognizer import PoseRecognizer
from facepaper.scores import Score, score_table

TEST_SETS = ("recognition with pose estimated", "recognition with pose known")
LEAD = "CASPCM minus ASPCM"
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
            rate, spread = total.sum() / probes.sum(), (total / probes).sem()
            if metric != UNSETTLED or detail.startswith("range"):
                scores.append(Score(PAPER, "Table 1", method, metric, rate, spread, detail))
            if data.unmarked and not detail and metric in TEST_SETS:
                rate = total.sum() / (probes.sum() + data.unmarked)
                scores.append(
                    Score(
                        PAPER, "Table 1", method, metric, rate, detail="range with unmarked photos as errors"
                    )
                )
        if detail:
            scores.append(Score(PAPER, "Table 1", *PROBES, probes.sum(), detail=detail))
    return score_table(scores)


def _parts(poses: np.ndarray, ranges: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Which probes each score covers, by its ``detail``."""
    held, angles = list(ranges.values()), angle_bins(poses, 10)
    by_angle = {f"angle {angle:g}": held[-1] & (angles == angle) for angle in np.unique(angles)}
    return {"": held[0]} | {f"range {name}": rows for name, rows in ranges.items()} | by_angle
