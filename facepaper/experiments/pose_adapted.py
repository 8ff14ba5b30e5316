"""Our own two changes to Zhao's recognizer, for real photos: whitened jets and a narrower p.

Both were chosen by ``validation`` within the first series of Pointing'04.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from facepaper.experiments.pose_errors import PAPER
from facepaper.experiments.pose_recognition import table_1
from facepaper.experiments.pose_sets.photos import PosePhotos
from facepaper.experiments.pose_sets.views import PoseSet, Views
from facepaper.scores import Score, headlines, score_table
from facepaper.support.cache import cached

ADAPTED_P = 0.5
_DARKEST = 1e-3  # a magnitude at about the level of 8-bit rounding noise, which keeps the logarithm finite
_SHRINKAGE = 0.1  # toward a round covariance, so that a few photos can be enough


class Whitened(PoseSet):
    """The same people with other jets, learned from the training views alone.

    Raw magnitudes are all positive, so every cosine is near 1, and the coarse scales outweigh the rest.
    Here each landmark's log magnitudes lose their mean over everyone, and are rescaled until one person's
    own variation is the same in every direction. What is left is large where people differ.
    """

    def __init__(self, data: PoseSet) -> None:
        self.data, self.checksum = data, f"{data.checksum}, whitened"
        self.name, self.people, self.centers, self.unmarked = (
            data.name,
            data.people,
            data.centers,
            data.unmarked,
        )
        means, scatter = [], np.zeros(())
        for person in range(len(data.people)):
            logs = _logs(data.training(person, jets=True))
            means.append(np.nanmean(logs, axis=0))
            within = np.nan_to_num(logs - means[-1]).transpose(1, 0, 2)  # (points, n, 30)
            scatter = scatter + within.mT @ within
        variances, axes = np.linalg.eigh(scatter)
        variances = (1 - _SHRINKAGE) * variances + _SHRINKAGE * variances.mean(axis=1, keepdims=True)
        self.mean, self.rescale = (
            np.nanmean(means, axis=0),
            axes / np.sqrt(np.maximum(variances, 1e-12))[:, None],
        )

    def training(self, person: int, jets: bool = False) -> Views:
        return self._whiten(self.data.training(person, jets=True))

    def probes(self, person: int) -> tuple[Views, dict[str, np.ndarray]]:
        views, ranges = self.data.probes(person)
        return self._whiten(views), ranges

    def _whiten(self, views: Views) -> Views:
        jets = (_logs(views) - self.mean).transpose(1, 0, 2) @ self.rescale
        return replace(views, jets=jets.transpose(1, 0, 2).astype(np.float32, order="C"))


def _logs(views: Views) -> np.ndarray:
    return np.log(views.jets + _DARKEST, dtype=float)


@cached
def adapted_table_1(data: PoseSet) -> pd.DataFrame:
    """``table_1`` with both changes. Each method's name ends in ", adapted"."""
    scores = table_1(Whitened(data), ADAPTED_P)
    scores = scores[scores["method"].isin(["CASPCM", "ASPCM"])]
    return scores.assign(method=scores["method"] + ", adapted").reset_index(drop=True)


@cached
def validation(data: PosePhotos, p_values: tuple[float, ...] = (0.35, 0.5, 0.7, 1.0)) -> pd.DataFrame:
    """CASPCM's recognition in five-fold cross-validation within the training photos, for each setting."""
    tables = []
    for fold in data.folds(5):
        for jets, views in {"magnitudes": fold, "whitened jets": Whitened(fold)}.items():
            for p in p_values:
                rates = headlines(table_1(views, p)).query("method == 'CASPCM'")
                tables.append(rates.assign(method=f"CASPCM, {jets}", detail=f"p {p:g}"))
    table = pd.concat(tables).groupby(["method", "metric", "detail"], sort=False)
    return score_table(
        Score(PAPER, "Settings", method, metric, rates.mean(), rates.sem(), detail)
        for (method, metric, detail), rates in table["measured"]
    )
