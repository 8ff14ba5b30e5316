"""The Pointing'04 Head Pose Image Database, as distributed."""

import re

import pandas as pd

from facepaper.datasets.faces import Faces
from facepaper.datasets.files import Files, read
from facepaper.datasets.framing import standard_face
from facepaper.datasets.images import decode
from facepaper.datasets.problems import Problems
from facepaper.datasets.schemes import from_68
from facepaper.datasets.shipped import CREDIT, ShippedLandmarks
from facepaper.datasets.standard import stacked
from facepaper.support.progress import progress

NAME = re.compile(
    r"(?:^|/)person(?:ne)?(?P<key>(?P<person>\d\d)(?P<series>[12])\d\d)(?P<tilt>[+-]\d+)(?P<pan>[+-]\d+)(\.\w+)?$",
    re.IGNORECASE,
)


def by_key(images: list[str]) -> dict[str, re.Match[str]]:
    """Each photo once, in order of person, series and index. ``Front/`` repeats some, as ``personne...``."""
    matches = filter(None, map(NAME.search, sorted(images, key=lambda name: "personne" not in name.lower())))
    return dict(sorted({match["key"]: match for match in matches}.items()))


def labels_of(names: list[str]) -> pd.DataFrame:
    """Indexed by file, each photo once. Yaw is the database's pan, and pitch its tilt."""
    rows = {m.string: m.group("person", "series", "pan", "tilt") for m in by_key(names).values()}
    return pd.DataFrame(list(rows.values()), list(rows), ["person", "series", "yaw", "pitch"])


def is_genuine(files: Files, names: list[str]) -> bool:
    """Whether files with the database's names also have its pixels."""
    return ShippedLandmarks("pointing04").owns({key: files[m.string] for key, m in by_key(names).items()})


def read_pointing(files: Files, images: list[str], skip: bool = False) -> Faces:
    """The photos that have shipped landmarks."""
    problems, shipped, photos = Problems("Pointing'04", skip), ShippedLandmarks("pointing04"), by_key(images)
    marked, crops = [match for key, match in photos.items() if key in shipped], {}
    for match in progress(marked, "Reading Pointing'04"):
        with problems.of(match.string):
            image = decode(read(files[match.string]), match.string)
            if (known := shipped.points(match["key"], image)) is None:
                raise ValueError("differs from the original, for which the landmarks were made")
            crops[match.string] = standard_face(image, known)
    labels = labels_of([match.string for match in marked])
    notes = [
        "Pointing'04: Gourier, Hall and Crowley (2004), copyright INRIA. Angles are nominal.",
        CREDIT,
        f"{len(photos) - len(marked)} of {len(photos)} faces have no landmarks and are left out: "
        "they are turned more than 60 degrees, or the predictor's fit was not trustworthy.",
        *problems.settle(labels),
    ]
    if part := len(crops) < len(shipped):
        notes.insert(
            1, f"This is a part of Pointing'04: {len(crops)} of the {len(shipped)} faces with landmarks."
        )
    kept = problems.usable(labels)
    pixels, points = stacked(crops, kept.index)
    return Faces(
        pixels,
        from_68(points, "34"),
        kept[["person", "series"]],
        "Pointing'04 (part)" if part else "Pointing'04",
        dense_landmarks=points,
        poses=kept[["yaw", "pitch"]].to_numpy(float),
        files=kept.index.to_numpy(str),
        notes=tuple(notes),
        origin="pointing04",
        problems=problems.table(labels),
    )
