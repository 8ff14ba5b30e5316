"""The checks of notebook 11."""

import numpy as np

from facepaper.notebook.exercises import exercise


@exercise("np.sort puts the highest last.")
def margin(known):
    return known.max() - np.delete(known, known.argmax()).max()


@exercise("Give one pose for each probe, and answer in percent.")
def rate(recognizer, probes, data):
    named = recognizer.predict(probes.shapes, probes.jets, 0 * probes.poses + data.centers[0])
    return 100 * np.mean(named == data.people[0])


@exercise("Subtract first, then call similarity.")
def centred(similarity, rng):
    for shape in [(2, 3), (20, 30)]:
        a, b, mean = rng.uniform(1, 9, (3, *shape)).round(1)
        yield (a, b, mean), similarity(a - mean, b - mean)
    a[3] = np.nan  # a hidden landmark
    yield (a, b, mean), similarity(a - mean, b - mean)
