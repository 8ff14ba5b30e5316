"""The AR Face Database with FGnet's 22-point markup, or that markup alone."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from facepaper.datasets.faces import Faces
from facepaper.datasets.files import Files, read
from facepaper.datasets.images import AR_SIZE, PACKED, decode
from facepaper.datasets.markup import read_pts
from facepaper.datasets.problems import Problems
from facepaper.datasets.schemes import from_68
from facepaper.datasets.shipped import CREDIT
from facepaper.datasets.standard import Photo, stacked, standardize

NAME = re.compile(r"(?:^|/)(?P<sex>[mwf])-(?P<person>\d{1,3})-(?P<shot>\d{1,2})(\.\w+){0,2}$", re.IGNORECASE)
EXPRESSIONS = {1: "neutral", 2: "smile", 3: "anger", 5: "left light"}  # the four shots that Zhou et al. use
_WHOLE = 100  # people; the editions of the database have between that and 136

Shot = tuple[str, int]
"""A person, such as "m-001", and the number of one of their photos."""


def labels_of(names: list[str]) -> pd.DataFrame:
    """Person and expression of the four shots, indexed by file and in order."""
    shots = dict(sorted(_by_shot(names).items()))
    rows = [(person, EXPRESSIONS[shot]) for person, shot in shots]
    return pd.DataFrame(rows, list(shots.values()), ["person", "expression"])


def is_genuine(files: Files, names: list[str]) -> bool:
    """Whether files with AR's names also have its form: .raw, or converted at 768 x 576."""
    found = []
    for name in names[:: len(names) // 7 + 1]:
        with suppress(ValueError):  # the reader will name a broken file
            found.append(".raw" in name.lower() or decode(read(files[name]), name).size == AR_SIZE)
    return sum(found) > len(found) / 2


def has_markup(files: Files) -> bool:
    """Whether the .pts files are FGnet's: mostly named as AR's, with 22 points."""
    marks = _marks(files)
    named, found = list(filter(NAME.search, marks)), []
    for name in named[:: len(named) // 7 + 1]:
        with suppress(ValueError):
            found.append(len(read_pts(files[name])) == 22)
    return len(named) > len(marks) / 2 and sum(found) >= len(found) / 2


def read_ar(files: Files, images: list[str], skip: bool = False) -> Faces:
    """The four shots that have both an image and markup, or whichever of the two the folder holds."""
    problems, marks = Problems("AR" if images else "AR markup", skip), _marks(files)
    marked, pictured = _by_shot(marks), _by_shot(images)
    shots = sorted(set(marked) & set(pictured) if marked and images else marked or pictured)
    if not shots:
        raise ValueError(
            "Found AR's files, but none of shots 1, 2, 3 and 5 with both its image and its markup."
        )
    used = {(pictured if images else marked)[shot]: shot for shot in shots}
    points: dict[str, np.ndarray] = {}
    for name, shot in used.items() if marked else ():
        with problems.of(name, f"{marked[shot]} " if images else ""):
            if len(own := read_pts(files[marked[shot]], first_pixel=0)) != 22:
                raise ValueError(f"has {len(own)} points, and AR's markup 22")
            points[name] = own
    labels = labels_of(list(used))
    photos = [
        Photo(name, files[name], points.get(name), bool(marked)) for name in problems.usable(labels).index
    ]
    crops = standardize(photos, problems) if images else {}

    notes = [
        "AR Face Database: Martinez and Benavente (1998).",
        "Landmarks: FGnet's markup." if marked else CREDIT,
        *problems.settle(labels),
    ]
    kept = problems.usable(labels)
    if part := (people := kept["person"].nunique()) < _WHOLE:
        notes.insert(1, f"This is a part of AR: {people} people.")
    if unmarked := len(pictured) - len(shots) if images else 0:
        notes.append(f"{unmarked} images have no markup and are left out.")
    if unpictured := len(marked) - len(shots) if marked else 0:
        notes.append(f"{unpictured} shots have markup but no image, and are left out.")
    if others := len(images) - len(pictured) if images else len(marks) - len(marked):
        notes.append(
            f"{others} files are strays, repeats or shots other than 1, 2, 3 and 5, and are left out."
        )
    pixels, found = (
        stacked(crops, kept.index) if images else (None, np.stack([points[n] for n in kept.index]))
    )
    return Faces(
        pixels,
        found if marked else from_68(found, "22"),
        kept,
        problems.source + " (part)" * part,
        None if marked else found,
        files=kept.index.to_numpy(str),
        notes=tuple(notes),
        origin="ar",
        problems=problems.table(labels),
    )


def _marks(files: Files) -> list[str]:
    return [name for name in files if name.lower().endswith(".pts")]


def _by_shot(names: Iterable[str]) -> dict[Shot, str]:
    """The images are called m-001-1 or F-01-1, and their markup m-001-01 or w-001-01."""
    shots: dict[Shot, str] = {}
    for name in sorted(names, key=lambda name: name.lower().endswith(PACKED)):
        if (match := NAME.search(name)) and int(match["shot"]) in EXPRESSIONS:
            sex = "m" if match["sex"] in "mM" else "w"
            shots.setdefault((f"{sex}-{int(match['person']):03d}", int(match["shot"])), name)
    return shots
