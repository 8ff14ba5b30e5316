"""The Japanese Female Facial Expression set: its file names, its terms and its download."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from facepaper.datasets.download import download, download_folder
from facepaper.datasets.faces import Faces
from facepaper.datasets.files import Files, read
from facepaper.datasets.framing import SIZE
from facepaper.datasets.images import decode
from facepaper.datasets.measured import load_measured
from facepaper.datasets.problems import Problems
from facepaper.datasets.schemes import from_68
from facepaper.datasets.shipped import CREDIT, ShippedLandmarks
from facepaper.datasets.standard import Photo, stacked, standardize

URL = "https://zenodo.org/records/14974867/files/jaffe.zip"
SHA256 = "6da27f5954f969c6f65d782911834dd66827ec3580e79b95073eb6cb93de5c3b"
COUNT, DISPLAY_LIMIT = 213, 10
ABOUT = "JAFFE: Lyons, Kamachi and Gyoba. For non-commercial research; not to be passed on."
EXPRESSIONS = {
    "AN": "anger", "DI": "disgust", "FE": "fear", "HA": "happiness",
    "NE": "neutral", "SA": "sadness", "SU": "surprise",
}  # fmt: skip
NAME = re.compile(
    rf"(?:^|/)(?P<person>[A-Z]{{2}})[._-](?P<expression>{'|'.join(EXPRESSIONS)})\d[._-](?P<number>\d+)(\.\w+)*$",
    re.IGNORECASE,
)
TERMS = f"""\
JAFFE is not in the cache, and is downloaded only once you accept its terms. In short:
  - it is for non-commercial scientific research;
  - it may not be passed on or posted, and a publication may show at most {DISPLAY_LIMIT} of its images;
  - credit Lyons, Kamachi and Gyoba (arXiv:2009.05938) and Lyons (arXiv:2107.13998).
Read them in full at {URL.split("/files")[0]}.
To accept, call load_faces("jaffe", accept_terms=True), or set FACEPAPER_ACCEPT_JAFFE_TERMS=yes.
If you have a copy already, give its path instead, such as ./jaffe or jaffe.zip."""


def check_terms(accepted: bool = False) -> None:
    """State the terms in a ``ValueError``, unless they are accepted or the zip is here already."""
    accepted = accepted is True or os.environ.get("FACEPAPER_ACCEPT_JAFFE_TERMS", "").lower() in (
        "yes",
        "true",
        "1",
    )
    if not accepted and not (download_folder() / "jaffe.zip").is_file():
        raise ValueError(TERMS)


def jaffe_zip(accept_terms: bool) -> Path:
    """The cached zip, downloaded if need be."""
    check_terms(accept_terms)
    return download(URL, SHA256, "Fetch it in a browser, and give load_faces the path of the zip.")


def labels_of(names: list[str]) -> pd.DataFrame:
    """Person and expression from names such as KA.AN1.39.tiff, indexed by file."""
    matches = filter(None, map(NAME.search, names))
    rows = {m.string: (m["person"].upper(), EXPRESSIONS[m["expression"].upper()]) for m in matches}
    return pd.DataFrame(list(rows.values()), list(rows), ["person", "expression"])


def is_genuine(files: Files, names: list[str]) -> bool:
    """Whether files with JAFFE's names also have its pixels."""
    matches = filter(None, map(NAME.search, reversed(names)))
    return ShippedLandmarks("jaffe").owns(
        {str(int(match["number"])): files[match.string] for match in matches}
    )


def is_among(files: Files, names: list[str]) -> bool:
    """Whether a user's own set holds JAFFE's faces, renamed or altered, to which its terms then apply."""
    if named := _identities(names):
        originals = _identities(np.asarray(load_measured("jaffe-similarities").files))
        if len(named & originals) > len(named) / 2:
            return True
    shipped, found = ShippedLandmarks("jaffe"), 0
    for name in names[:: len(names) // 12 + 1]:
        with suppress(ValueError):
            if len(content := read(files[name])) < 400_000:  # a larger one would be slow, and is not JAFFE's
                image = decode(content, name)
                found += image.width == image.height and shipped.resembles(image)
    return found >= min(2, len(names))


def _identities(names: Iterable[str]) -> set[tuple[str, str, int]]:
    matches = filter(None, map(NAME.search, names))
    return {(match["person"].upper(), match["expression"].upper(), int(match["number"])) for match in matches}


def read_jaffe(files: Files, images: list[str], skip: bool = False) -> Faces:
    """In order of image number, the one part of a name that all copies agree on."""
    problems, shipped = Problems("JAFFE", skip), ShippedLandmarks("jaffe")
    found: dict[int, tuple[str, Image.Image]] = {}
    for match in filter(None, map(NAME.search, images)):
        with problems.of(match.string):
            image = decode(read(files[match.string]), match.string)
            first, first_image = found.setdefault(int(match["number"]), (match.string, image))
            if first_image.tobytes() != image.tobytes():
                raise ValueError(f"has the same number as {first}, but other pixels")
    crops, altered = {}, []
    for number, (name, image) in found.items():
        if image.width == image.height:
            image = image.resize((SIZE, SIZE), Image.Resampling.LANCZOS)
        if (known := shipped.points(str(number), image)) is None:
            altered.append(Photo(name, files[name]))
        else:
            crops[name] = np.asarray(image), known.clip(0, SIZE - 1)
    crops |= standardize(altered, problems)
    labels = labels_of([*(found[number][0] for number in sorted(found)), *dict(problems.found)])

    title, notes = "JAFFE", [ABOUT, CREDIT, *problems.settle(labels)]
    table, labels = problems.table(labels), problems.usable(labels)
    if resized := sum(image.size != (SIZE, SIZE) for _, image in found.values()):
        notes.append(f"{resized} images were not {SIZE} x {SIZE}, as the originals are, and were resampled.")
    if other := sum(photo.name in crops for photo in altered):
        title = "JAFFE (altered)"
        notes.append(f"{other} images differ from the originals, so their faces were detected afresh.")
    elif len(labels) < COUNT:
        title = "JAFFE (part)"
        notes.insert(1, f"This is a part of JAFFE: {len(labels)} of its {COUNT} images.")
    pixels, points = stacked(crops, labels.index)
    return Faces(
        pixels, from_68(points, "34"), labels, title, points, files=labels.index.to_numpy(str),
        display_limit=DISPLAY_LIMIT, notes=tuple(notes), origin="" if other else "jaffe", problems=table,
    )  # fmt: skip
