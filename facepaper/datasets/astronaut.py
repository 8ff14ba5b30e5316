"""One real photograph that may be shown freely: scikit-image's portrait of Eileen Collins, by NASA."""

import numpy as np
import pandas as pd
from PIL import Image

from facepaper.datasets.faces import Faces
from facepaper.datasets.framing import standard_face
from facepaper.datasets.images import to_unit
from facepaper.datasets.schemes import from_68
from facepaper.datasets.shipped import CREDIT, ShippedLandmarks


def photograph() -> Image.Image:
    """The whole portrait, in grey."""
    from skimage import data

    return Image.fromarray(data.astronaut()).convert("L")


def astronaut() -> Faces:
    """Her face at the standard size. The landmarks are shipped, so no detector is needed."""
    image = photograph()
    points = ShippedLandmarks("astronaut").points("astronaut", image)
    if points is None:
        raise ValueError("This scikit-image has another astronaut photograph than the one that was marked.")
    crop, points = standard_face(image, points)
    labels = pd.DataFrame({"person": ["Eileen Collins"], "expression": ["happiness"]})
    notes = ("NASA's portrait of Eileen Collins, in the public domain.", CREDIT)
    dense = points[np.newaxis]
    return Faces(to_unit(crop[np.newaxis]), from_68(dense, "34"), labels, "astronaut", dense, notes=notes)
