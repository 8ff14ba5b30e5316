"""The checks of notebook 08."""

import numpy as np

import facepaper as fp
from facepaper.experiments.pose_errors import view_errors
from facepaper.notebook.exercises import exercise


@exercise("A variance is a strength squared.")
def needed(deviations):
    spectrum = np.linalg.eigvalsh(deviations.T @ deviations)
    return np.sum(spectrum.cumsum() > 0.01 * spectrum.sum())


@exercise("X is 0. What is Z after the pitch?")
def nose_x(rng):
    for yaw, pitch in [(30, 0), (0, 45), (-90, 60), (40, 90), *rng.integers(-80, 80, (4, 2)).tolist()]:
        yield (yaw, pitch), np.sin(np.radians([yaw + pitch, yaw - pitch])).mean()


@exercise("Fit to training, not to central.")
def wide_errors(training, unseen):
    return view_errors(fp.ASPCM().fit(training.shapes, None, training.poses), unseen)[:, 1]
