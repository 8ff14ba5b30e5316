"""The checks of notebook 06."""

import numpy as np

from facepaper.notebook.exercises import exercise


@exercise("The twin is equally likely to be in any of the other places.")
def twin_chance():
    return 1 - 19 / 199


@exercise('Pass faces.labels["person"].to_numpy() as the folds.')
def witness_on_strangers(faces, label, nearest):
    # The notebook's own function, since another could settle tied distances differently.
    copied = faces.labels[label].iloc[nearest(faces.labels["person"].to_numpy())]
    return np.mean(copied.to_numpy() == faces.labels[label].to_numpy())


@exercise("Subtract first, then take the mean and the standard error (.sem()).")
def lead(jaffe):
    variance = np.array([1, -1]) @ jaffe[["PLSR", "KCCA"]].cov() @ [1, -1]
    return [jaffe["PLSR"].mean() - jaffe["KCCA"].mean(), np.sqrt(variance / len(jaffe))]
