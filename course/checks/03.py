"""The checks of notebook 03."""

import numpy as np

from facepaper.notebook.exercises import exercise


@exercise("Solve 0.9 ** d < 0.5.")
def halving_degree():
    return next(d for d in range(1, 99) if 0.9**d < 0.5)


@exercise("Multiply out |a - b|², and write each dot product as a kernel.", tolerance=1e-5)
def distance(K):
    return np.sqrt(max(np.array([1, -1]) @ K[:2, :2] @ [1, -1], 0))


@exercise('Try np.cumsum, and count from 1. A share that is met exactly counts as "at least".')
def components_for(rng):
    # Sums of powers of two are exact, so that rounding decides none of the boundaries.
    for share, count in [(0.3, 1), (0.8, 3), (0.5, 1), (0.75, 2), (0.875, 3), (1.0, 4)]:
        yield (np.array([8.0, 4, 2, 2]), share), count
    yield (np.array([4.0]), 0.5), 1
    yield (np.array([3.0, 1, 0, 0]), 1.0), 2
    for share in rng.uniform(0.2, 0.99, 5).round(2):
        values = np.sort(rng.exponential(size=12))[::-1]
        yield (values, share), next(n for n in range(1, 13) if values[:n].sum() >= share * values.sum())
