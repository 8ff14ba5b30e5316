"""The AR Face Database with FGnet's 22-point markup, or that markup alone."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from facepaper.datasets.faces import Faces
from facepaper.datasets.files import Files
from facepaper.datasets.markup import read_pts
from facepaper.datasets.problems import Problems
from facepaper.datasets.schemes import from_68
from facepaper.datasets.shipped import CREDIT
from facepaper.datasets.standard import Photo, standardize

NAME = re.compile(r"(?:^|/)(?P<sex>[mwf])-(?P<person>\d{1,3})-(?P<shot>\d{1,2})(\.\w+)?$", re.IGNORECASE)
EXPRESSIONS = {1: "neutral", 2: "smile", 3: "anger", 5: "left light"}  # the four shots that Zhou et al. use

Shot = tuple[str, int]
"""A person, such as "m-001", and the number of one of their photos."""


def is_ar(files: Files, images: list[str]) -> bool:
    """Most names are AR's. Anyone might call a photo f-01-2, so that short form needs .raw or .pts files."""
    marks = [name for name in files if name.lower().endswith(".pts")]
    matches = list(filter(None, map(NAME.search, images or marks)))
    sure = (marks or len(match["person"]) == 3 or match.string.lower().endswith(".raw") for match in matches)
    return len(matches) > len(images or marks) / 2 and any(sure)


def read_ar(files: Files, images: list[str]) -> Faces:
    problems = Problems("AR" if images else "AR markup")
    marks = [name for name in files if name.lower().endswith(".pts")]
    marked, pictured = _by_shot(marks), _by_shot(images)
    shots = sorted(set(marked) & set(pictured) if marked and images else marked or pictured)
    if not shots:
        raise ValueError(
            "Found AR's files, but none of shots 1, 2, 3 and 5 with both its image and its markup."
        )

    points: dict[Shot, np.ndarray] = {}
    for shot in shots if marked else ():
        with problems.of(marked[shot]):
            if len(own := read_pts(files[marked[shot]], first_pixel=0)) != 22:
                raise ValueError(
                    f"has {len(own)} points, and AR's markup 22; if this is not AR, add a labels.csv"
                )
            points[shot] = own
    used = [(pictured if images else marked)[shot] for shot in shots]
    if images:
        photos = [
            Photo(pictured[shot], files[pictured[shot]], points.get(shot), ar_markup=bool(marked))
            for shot in shots
            if shot in points or not marked
        ]
        pixels, found = standardize(photos, problems)
    else:
        problems.raise_if_any()
        pixels, found = None, list(points.values())

    notes = [
        "AR Face Database: Martinez and Benavente (1998).",
        "Landmarks: FGnet's markup." if marked else CREDIT,
    ]
    if unmarked := len(pictured) - len(shots) if images else 0:
        notes.append(f"{unmarked} images have no markup and are left out.")
    if others := len(images) - len(pictured) if images else len(marks) - len(marked):
        notes.append(
            f"{others} files are strays, repeats or shots other than 1, 2, 3 and 5, and are left out."
        )
    labels = pd.DataFrame(
        [(person, EXPRESSIONS[shot]) for person, shot in shots], columns=["person", "expression"]
    )
    dense = None if marked else np.stack(found)
    landmarks = np.stack(found) if dense is None else from_68(dense, "22")
    return Faces(
        pixels,
        landmarks,
        labels,
        problems.source,
        dense,
        files=np.array(used),
        notes=tuple(notes),
        origin="ar",
    )


def _by_shot(names: Iterable[str]) -> dict[Shot, str]:
    """The images are called m-001-1 or F-01-1, and their markup m-001-01 or w-001-01."""
    shots: dict[Shot, str] = {}
    for name in names:
        if (match := NAME.search(name)) and int(match["shot"]) in EXPRESSIONS:
            sex = "m" if match["sex"] in "mM" else "w"
            shots.setdefault((f"{sex}-{int(match['person']):03d}", int(match["shot"])), name)
    return shots
