"""The checks of notebook 07."""

import numpy as np
from scipy.spatial.distance import cdist

from facepaper.notebook.exercises import exercise


@exercise("Three dot products are involved, and two of them are on the diagonal of K.")
def squared_distances(rng):
    for count in (3, 1, 20):
        X = rng.integers(-4, 5, (count, 5)).astype(float)
        yield (X @ X.T,), cdist(X, X, "sqeuclidean")


@exercise("Project both sets onto the same remaining columns.")
def without_first(X, X_test, axes, nearest_label):
    # The notebook's own function, since another could settle tied distances differently.
    return nearest_label(X @ axes[:, 3:], X_test @ axes[:, 3:])


@exercise("A class counts in the numerator once for each of its pictures.")
def fisher_ratio(rng):
    for names in ("aabbb", "abcabca", "baab", "abbbc"):
        z, y = rng.normal(5, 3, len(names)).round(1), np.array(list(names))
        within = sum(z[y == name].var() * names.count(name) for name in set(names))
        yield (z, y), z.var() * len(z) / within - 1
