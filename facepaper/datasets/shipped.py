"""The model-labelled landmarks in data/landmarks, and a check that they belong to the image at hand."""

from contextlib import suppress

import numpy as np
import pandas as pd
from PIL import Image

from facepaper.datasets.files import File, read
from facepaper.datasets.images import decode
from facepaper.support.locations import DATA

FOLDER = DATA / "landmarks"
TABLES = {"jaffe": "jaffe.csv", "pointing04": "pointing04.csv.gz", "astronaut": "astronaut.csv"}
COLUMNS = [
    "width",
    "height",
    "grey0",
    "grey1",
    "grey2",
    "grey3",
    *(f"{a}{i}" for i in range(68) for a in "xy"),
]
CREDIT = "Landmarks are model-labelled, by dlib's 68-point predictor."


def signature(image: Image.Image) -> np.ndarray:
    """The mean grey of each quarter. Resizing and recompression keep it; cropping and flipping do not."""
    return np.asarray(image.convert("F").resize((2, 2), Image.Resampling.BOX)).ravel()


class ShippedLandmarks:
    """The points of one of ``TABLES``, by the key of each image."""

    def __init__(self, dataset: str) -> None:
        table = pd.read_csv(FOLDER / TABLES[dataset], index_col="image", dtype={"image": str})
        self._rows = dict(zip(table.index, table[COLUMNS].to_numpy(float), strict=True))

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, key: str) -> bool:
        return key in self._rows

    def points(self, key: str, image: Image.Image) -> np.ndarray | None:
        """(68, 2) in this copy's pixels, or None unless it is the original, perhaps resized."""
        if key not in self:
            return None
        size, greys, points = np.split(self._rows[key], [2, 6])
        zoom = image.size / size
        if np.abs(signature(image) - greys).max() > 1.5 or abs(zoom[0] / zoom[1] - 1) > 0.02:
            return None
        return points.reshape(68, 2) * zoom + (zoom - 1) / 2

    def owns(self, files: dict[str, File]) -> bool:
        """Whether these files, by key, are the originals. Most of a sample must be."""
        keys, found = [key for key in files if key in self], []
        for key in keys[:: len(keys) // 7 + 1]:
            with suppress(ValueError):  # the reader will name a broken file
                found.append(self.points(key, decode(read(files[key]), files[key].name)) is not None)
        return sum(found) > len(found) / 2

    def resembles(self, image: Image.Image) -> bool:
        """Whether it is any of the originals, under whatever name."""
        greys = np.array([row[2:6] for row in self._rows.values()])
        return bool((np.abs(greys - signature(image)).max(axis=1) < 0.5).any())
