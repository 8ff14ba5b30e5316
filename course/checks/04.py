"""The checks of notebook 04."""

import numpy as np

from facepaper.notebook.exercises import exercise


@exercise("Each label adds a block with an entry for each class, and a single 1.")
def length_and_ones():
    classes = [69, 4, 2]
    return [sum(classes), len(classes)]


@exercise("Afterwards, t @ X must be zero. Did you divide by t @ t?")
def deflate(rng):
    for shape in [(4, 3), (5, 5), (30, 1), (20, 50)]:
        X, t = rng.normal(size=shape).round(1), rng.normal(0, 3, shape[0]).round(1)
        yield (X, t), X - t[:, None] @ np.linalg.lstsq(t[:, None], X)[0]


@exercise("Sum only the first label's columns, along each row.")
def block_sums(test):
    return np.ones(len(test))
