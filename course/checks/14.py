"""The checks of notebook 14."""

import numpy as np

from facepaper.notebook.exercises import exercise


@exercise("The rival's errors are 100 minus its rate.")
def errors_removed(rng):
    drawn = rng.uniform(0, 99, (3, 2)).round(1).tolist()
    for ours, theirs in [(95, 90), (70, 80), (100, 99), (60, 60), *drawn]:
        yield (ours, theirs), 100 * (1 - (100 - ours) / (100 - theirs))


@exercise("The model at home has a bell of height 1 there, and the two weights add up to 1.")
def neighbour_weight(rng):
    for p in [1, 0.5, 100, *rng.uniform(0.5, 3, 3).round(1).tolist()]:
        yield (p,), 1 / (1 + np.exp(2 / p**2))
