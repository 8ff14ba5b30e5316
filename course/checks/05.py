"""The checks of notebook 05."""

import numpy as np

from facepaper.notebook.exercises import exercise


@exercise("Divide the sample standard deviation (ddof=1) by the square root of the number of folds.")
def standard_error(result, label):
    return result.folds[label].sem()


@exercise("Divide the diagonal by the sum of each row, not of each column.")
def recall(result, label):
    return result.correct[label].groupby(result.truth[label]).mean()


@exercise("Combine each row with .all(axis=1) before taking the mean.")
def all_right(result):
    return np.mean([all(row) for row in result.correct.to_numpy()])
