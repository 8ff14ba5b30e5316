"""The checks of notebook 10."""

import pandas as pd

import facepaper as fp
from facepaper.notebook.exercises import exercise


@exercise("Average over the views only.")
def by_angle(models, unseen):
    return pd.DataFrame(models["ASPCM"].analyze(unseen.shapes) - unseen.poses).abs().mean().to_numpy()


@exercise("Fit once, to the views that you were given; then measure twice.")
def overfit(training, unseen, errors):
    for size in (40, 200):
        few = training[:: max(1, len(training) // size)]
        model = fp.ASPCM(40).fit(*few)
        yield (few,), [errors(model, views)[0] for views in (few, unseen)]
