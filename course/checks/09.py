"""The checks of notebook 09."""

import numpy as np

from facepaper.notebook.exercises import exercise


@exercise("Sum over the views and the angles.")
def printed_sigma(groups):
    return groups[0].poses.var(axis=0, ddof=1).sum() * np.sqrt(len(groups[0]) - 1)


@exercise("Call correction() afresh at each step.")
def walk(training, correction, rng):
    for step, count in [(1, 1), (0.01, 20), (0.5, 3), (0.5, 0)]:
        theta = start = rng.choice(training.poses).round(1)
        for _ in range(count):
            theta = theta + step * correction(theta)
        yield (start, step, count), theta
