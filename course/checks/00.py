"""The checks of notebook 00."""

import numpy as np

from facepaper.notebook.exercises import exercise


@exercise("Compare the two columns, and sum.")
def mistakes(result, label):
    confusion = result.confusion(label).to_numpy()
    return int(confusion.sum() - np.trace(confusion))


@exercise("The answer is a whole number.")
def right():
    return np.abs(100 * np.arange(214) / 213 - 85.45).argmin()
