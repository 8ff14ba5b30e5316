"""The checks of notebook 01."""

import numpy as np

from facepaper.notebook.exercises import exercise


@exercise("Give a fraction of all faces.")
def chance(faces, label):
    return faces.labels[label].value_counts(normalize=True).max()


@exercise("Round, do not truncate, and index the row first.")
def grey_at(rng):
    image = rng.permutation(12).reshape(3, 4) / 20
    for x, y in [(1, 2), (2, 0), (0, 0), (3, 2), (3, 1)]:
        for offset in [(0.3, -0.4), (-0.3, 0.2), (0.0, 0.0)]:
            yield (image, np.add((x, y), offset)), image[y, x]


@exercise("Divide x and y by the same number.")
def standardize(rng):
    for count in (4, 2, 34):
        points = rng.integers(0, 100, (count, 2)).astype(float)
        yield (points,), (points - points.mean(axis=0)) / np.sqrt(points.var(axis=0).sum())
