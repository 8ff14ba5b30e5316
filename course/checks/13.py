"""The checks of notebook 13."""

import numpy as np
import pandas as pd

from facepaper.notebook.exercises import exercise


@exercise("Use the straight-line distance. A large face needs a factor below 1.")
def eye_scale(rng):
    for gap in [(120, 0), (144, 192), (-30, 10), (0, 45)]:
        points = rng.integers(100, 400, (3, 2)).astype(float)
        points[1] = points[0] + gap
        yield (points,), 60 / np.hypot(*gap)


@exercise("NumPy's angles are in radians, and a face that seems narrower is enlarged more.", tolerance=0.003)
def too_tall():
    return np.hypot(1, np.tan(np.pi * np.arange(1, 4) / 12))


@exercise("pd.crosstab also counts the pairs that never occur.")
def thin_spots(rng):
    for size, least in [(7, 2), (7, 1), (30, 3), (30, 0)]:
        people, moods = rng.choice(list("ABC"), size), rng.choice(list("wxyz"), size)
        counts = [np.sum((people == a) & (moods == b)) for a in set(people) for b in set(moods)]
        yield (pd.DataFrame({"person": people, "expression": moods}), least), sum(n < least for n in counts)
