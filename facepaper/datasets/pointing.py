"""The Pointing'04 Head Pose Image Database, as distributed."""

import re

import numpy as np
import pandas as pd

from facepaper.datasets.faces import Faces
from facepaper.datasets.files import Files, read
from facepaper.datasets.framing import SIZE, standard_face
from facepaper.datasets.images import decode, to_unit
from facepaper.datasets.problems import Problems
from facepaper.datasets.schemes import from_68
from facepaper.datasets.shipped import CREDIT, ShippedLandmarks
from facepaper.support.progress import progress

NAME = re.compile(
    r"(?:^|/)person(?:ne)?(?P<key>(?P<person>\d\d)(?P<series>[12])\d\d)(?P<tilt>[+-]\d+)(?P<pan>[+-]\d+)(\.\w+)?$",
    re.IGNORECASE,
)


def by_key(images: list[str]) -> dict[str, re.Match[str]]:
    """Each photo once, in order of person, series and index. ``Front/`` repeats some, as ``personne...``."""
    matches = filter(None, map(NAME.search, sorted(images, key=lambda name: "personne" not in name.lower())))
    return dict(sorted({match["key"]: match for match in matches}.items()))


def read_pointing(files: Files, images: list[str]) -> Faces:
    """The photos that have shipped landmarks. Yaw is the database's pan, and pitch its tilt."""
    problems, shipped, photos = Problems("Pointing'04"), ShippedLandmarks("pointing04"), by_key(images)
    marked = [match for key, match in photos.items() if key in shipped]
    if not marked:
        raise ValueError(
            f"None of these {len(photos)} Pointing'04 photos has landmarks: all are turned too far."
        )
    pixels, points = np.empty((len(marked), SIZE, SIZE), np.float32), np.empty((len(marked), 68, 2))
    for row, match in enumerate(progress(marked, "Reading Pointing'04")):
        with problems.of(match.string):
            image = decode(read(files[match.string]))
            if (known := shipped.points(match["key"], image)) is None:
                raise ValueError("differs from the original, for which the landmarks were made")
            crop, points[row] = standard_face(image, known)
            pixels[row] = to_unit(crop)
    problems.raise_if_any()
    notes = (
        "Pointing'04: Gourier, Hall and Crowley (2004), copyright INRIA. Angles are nominal.",
        CREDIT,
        f"{len(photos) - len(marked)} of {len(photos)} faces have no landmarks and are left out: "
        "they are turned more than 60 degrees, or the predictor's fit was not trustworthy.",
    )
    return Faces(
        pixels,
        from_68(points, "34"),
        pd.DataFrame([match.group("person", "series") for match in marked], columns=["person", "series"]),
        "Pointing'04",
        dense_landmarks=points,
        poses=np.array([match.group("pan", "tilt") for match in marked]).astype(float),
        files=np.array([match.string for match in marked]),
        notes=notes,
        origin="pointing04",
    )
