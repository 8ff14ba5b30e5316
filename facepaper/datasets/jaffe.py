"""The Japanese Female Facial Expression set: its file names, its terms and its download."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from facepaper.datasets.download import download, download_folder
from facepaper.datasets.faces import Faces
from facepaper.datasets.files import Files, read
from facepaper.datasets.framing import SIZE
from facepaper.datasets.images import decode, to_unit
from facepaper.datasets.problems import Problems
from facepaper.datasets.schemes import from_68
from facepaper.datasets.shipped import CREDIT, ShippedLandmarks
from facepaper.datasets.standard import Photo, standardize

URL = "https://zenodo.org/records/14974867/files/jaffe.zip"
SHA256 = "6da27f5954f969c6f65d782911834dd66827ec3580e79b95073eb6cb93de5c3b"
DISPLAY_LIMIT = 10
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
    accepted = accepted is True or os.environ.get("FACEPAPER_ACCEPT_JAFFE_TERMS", "").lower() in (
        "yes",
        "true",
        "1",
    )
    if not accepted and not (download_folder() / "jaffe.zip").is_file():
        raise ValueError(TERMS)


def jaffe_zip(accept_terms: bool) -> Path:
    check_terms(accept_terms)
    return download(URL, SHA256, "Fetch it in a browser, and give load_faces the path of the zip.")


def read_jaffe(files: Files, images: list[str]) -> Faces:
    """In order of image number, the one part of a name that all copies agree on."""
    problems, shipped = Problems("JAFFE"), ShippedLandmarks("jaffe")
    found: dict[int, tuple[re.Match[str], Image.Image]] = {}
    for match in filter(None, map(NAME.search, images)):
        with problems.of(match.string):
            image = decode(read(files[match.string]))
            first, first_image = found.setdefault(int(match["number"]), (match, image))
            if first_image.tobytes() != image.tobytes():
                raise ValueError(f"has the same number as {first.string}, but other pixels")
    matches, pictures = zip(*(found[number] for number in sorted(found)), strict=True) if found else ((), ())

    pixels, points = np.empty((len(found), SIZE, SIZE), np.float32), np.empty((len(found), 68, 2))
    altered = []
    for row, (match, image) in enumerate(zip(matches, pictures, strict=True)):
        if image.width == image.height:
            image = image.resize((SIZE, SIZE), Image.Resampling.LANCZOS)
        if (known := shipped.points(str(int(match["number"])), image)) is None:
            altered.append(row)
        else:
            pixels[row], points[row] = to_unit(np.asarray(image)), known.clip(0, SIZE - 1)
    names = np.array([match.string for match in matches])
    crops, detected = standardize([Photo(name, files[name]) for name in names[altered]], problems)
    pixels[altered], points[altered] = crops, np.reshape(detected, (-1, 68, 2))

    notes = ["JAFFE: Lyons, Kamachi and Gyoba. For non-commercial research; not to be passed on.", CREDIT]
    if resized := sum(image.size != (SIZE, SIZE) for image in pictures):
        notes.append(f"{resized} images were not {SIZE} x {SIZE}, as the originals are, and were resampled.")
    if altered:
        notes.append(f"{len(altered)} images differ from the originals, so their faces were detected afresh.")
    labels = pd.DataFrame(
        [(match["person"].upper(), EXPRESSIONS[match["expression"].upper()]) for match in matches],
        columns=["person", "expression"],
    )
    return Faces(
        pixels, from_68(points, "34"), labels, "JAFFE", points,
        files=names, display_limit=DISPLAY_LIMIT, notes=tuple(notes), origin="jaffe",
    )  # fmt: skip
