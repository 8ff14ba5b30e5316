"""Uncertainty for results that come in clusters, such as the photos of one person.

Each function takes a total and a size for each cluster. The estimate is always the pooled one, the sum of
the totals over the sum of the sizes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

LEVEL = 0.05
"""How often a test may claim a lead that is not there, and an interval may miss."""


class Estimate(NamedTuple):
    """A figure with its 95% interval and, if it is a lead, the p-value of there being none."""

    value: float
    low: float
    high: float
    p: float = np.nan


def pooled_error(totals: ArrayLike, sizes: ArrayLike) -> float:
    """The standard error of the pooled mean. For clusters of one size, it is that of their means' mean."""
    totals, sizes = np.asarray(totals, float), np.asarray(sizes, float)
    if (count := len(sizes)) < 2:
        return np.nan
    residuals = totals - sizes * totals.sum() / sizes.sum()
    return float(np.sqrt(count / (count - 1) * residuals @ residuals) / sizes.sum())


def rate(right: ArrayLike, sizes: ArrayLike) -> Estimate:
    """A share of right answers, with Korn and Graubard's interval.

    That is the exact binomial interval, for as many independent trials as the clusters are worth.
    """
    images, error = np.sum(sizes), pooled_error(right, sizes)
    share = np.sum(right) / images
    worth = min(share * (1 - share) / error**2, images) if error > 1e-12 else images
    worth *= (_t(images) / _t(np.size(sizes))) ** 2
    hits, misses = share * worth, (1 - share) * worth
    low = stats.beta.ppf(LEVEL / 2, hits, misses + 1) if hits else 0
    high = stats.beta.isf(LEVEL / 2, hits + 1, misses) if misses else 1
    return Estimate(float(share), float(low), float(high))


def lead(gains: ArrayLike, sizes: ArrayLike) -> Estimate:
    """One method's lead over another, from what it gains on each cluster.

    If the two are equally good, each cluster's gain could as well have had the other sign. The p-value is the
    share of those sign patterns that give a lead as large, either way. The interval is Student's.
    """
    gains = np.asarray(gains, float)
    mean, reach = gains.sum() / np.sum(sizes), _t(len(gains)) * pooled_error(gains, sizes)
    p, signed = 1.0, gains[gains != 0]
    if len(signed) > 1:
        options = {"permutation_type": "samples", "n_resamples": 9999, "batch": 1000, "rng": 0}
        p = stats.permutation_test((signed,), np.sum, **options).pvalue
    return Estimate(float(mean), float(mean - reach), float(mean + reach), float(p))


def holm(p: ArrayLike) -> np.ndarray:
    """Holm's p-values, which allow for the number of tests. NaN counts as no test."""
    p = np.array(p, float)
    order = np.argsort(p)[: np.isfinite(p).sum()]
    p[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return p


def _t(count: int) -> float:
    return stats.t.isf(LEVEL / 2, count - 1)
