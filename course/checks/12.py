"""The checks of notebook 12."""

import numpy as np
import pandas as pd

from facepaper.notebook.exercises import exercise


@exercise("Keep the rows in their order, and average along axis 0.")
def centre_people(rng):
    for names in ("ababb", "ccc", "cabbac", "ba"):
        X, people = rng.integers(0, 20, (len(names), 2)).astype(float), np.array(list(names))
        yield (X, people), X - pd.DataFrame(X).groupby(people).transform("mean").to_numpy()


@exercise("Take the maximum of each row first.")
def reported(scores):
    return np.sort(scores)[:, -1].mean()


@exercise("Divide row i of G @ Y by G[i, i].")
def held_out(K, Y):
    others = ~np.eye(20, dtype=bool)
    return [K[i, o] @ np.linalg.solve(K[o][:, o] + 0.1 * np.eye(19), Y[o]) for i, o in enumerate(others)]
