"""Rebuild the model-labelled landmarks in this folder. Needs dlib.

python data/landmarks/make_landmarks.py jaffe FOLDER_OR_ZIP
python data/landmarks/make_landmarks.py astronaut
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from facepaper.datasets import detection, jaffe, shipped
from facepaper.datasets.astronaut import photograph
from facepaper.datasets.files import open_files, read
from facepaper.datasets.images import decode

Marked = Iterator[tuple[str, Image.Image, np.ndarray]]


def mark_astronaut(detector: detection.Detector, _: Path) -> Marked:
    yield "astronaut", photograph(), detector.landmarks(photograph())


def mark_jaffe(detector: detection.Detector, source: Path) -> Marked:
    with open_files(source) as files:
        for name, file in files.items():
            if match := jaffe.NAME.search(name):
                image = decode(read(file))
                yield match["number"], image, detector.landmarks(image)


def main() -> None:
    markers = {"astronaut": mark_astronaut, "jaffe": mark_jaffe}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dataset", choices=markers)
    parser.add_argument("source", type=Path, nargs="?", default=Path())
    arguments = parser.parse_args()
    marked = markers[arguments.dataset](detection.detector(detection.model_file()), arguments.source)
    rows = {key: np.r_[image.size, shipped.signature(image), points.ravel()] for key, image, points in marked}
    table = pd.DataFrame.from_dict(rows, orient="index", columns=shipped.COLUMNS).round(1)
    table.to_csv(shipped.FOLDER / shipped.TABLES[arguments.dataset], index_label="image", float_format="%g")


if __name__ == "__main__":
    main()
