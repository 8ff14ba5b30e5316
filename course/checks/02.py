"""The checks of notebook 02."""

import numpy as np

import facepaper as fp
from facepaper.notebook.exercises import exercise


@exercise("The wave repeats when k times the distance is 2π.")
def wavelength():
    for v in range(1, 6):
        yield (v,), 2.0 ** (v + 1)


@exercise("What does a wavelet that sums to zero make of a constant?", tolerance=1e-3)
def hazy_jets(image, points):
    return fp.gabor_jets(0.5 * image + 0.3, points)


@exercise("30° becomes 150°. What becomes of horizontal and vertical stripes?")
def mirror_order():
    return -np.arange(6) % 6
