"""Find one face and its 68 landmarks with dlib."""

import contextlib
import functools
import hashlib
import importlib.util
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from facepaper.datasets.download import download, download_folder
from facepaper.datasets.framing import frame_of_face
from facepaper.datasets.schemes import MIRROR

MODEL_URL = "https://dlib.net/files/shape_predictor_68_face_landmarks.dat.bz2"
MODEL_SHA256 = "7d6637b8f34ddb0c1363e09a4628acb34314019ec3566fd66b80c04dda6980f5"
UNPACKED_SHA256 = "fbdc2cb80eb9aa7a758672cbfdda32ba6300efe9b6e6c7a299ff7e736b11b92f"

_BOX = 140  # around a face of the standard size; in a tighter box, the fit of a turned head shrinks
_NUDGES = np.array([[0, 0], [-5, -5], [5, -5], [-5, 5], [5, 5]])
# The longer side and the turn, in degrees, of each copy to search. dlib sees upright faces of 75 px and more.
_SEARCHES = ((400, 0), (800, 0), (400, 25), (400, -25), (800, 25), (800, -25), (1600, 0))
_OVERTURNED = ((500, 90), (500, -90), (500, 180))
_MARGIN = 24  # the finder misses a face that fills the picture
_SURE = 0.4  # patterns that only resemble a face score less


def model_file() -> Path:
    """dlib's 68-point model: the file that ``FACEPAPER_LANDMARK_MODEL`` names, or else a download."""
    if importlib.util.find_spec("dlib") is None:
        raise ImportError(
            "Photos without landmark files need dlib. Install it with `pip install dlib-bin` "
            "(facepaper's extra `photos`) or `conda install -c conda-forge dlib`."
        )
    if named := os.environ.get("FACEPAPER_LANDMARK_MODEL"):
        path = Path(named).expanduser()
        if not path.is_file():
            raise ValueError(f"FACEPAPER_LANDMARK_MODEL names {path}, which is not a file.")
        return path
    import pooch

    path = download_folder() / "shape_predictor_68_face_landmarks.dat"
    if not (path.is_file() and model_checksum(path) == UNPACKED_SHA256):
        path.unlink(missing_ok=True)
        otherwise = "Fetch and unpack it yourself, and set FACEPAPER_LANDMARK_MODEL to the .dat file."
        download(MODEL_URL, MODEL_SHA256, otherwise, pooch.Decompress(name=path.name))
    return path


def model_checksum(path: Path) -> str:
    """SHA-256 of the model file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Detector:
    """dlib's face finder (HOG) and its shape predictor."""

    def __init__(self, model: Path) -> None:
        import dlib

        self._dlib: Any = dlib
        self._finder = self._dlib.get_frontal_face_detector()
        try:
            with _plain_path(model) as path:
                self._predictor = self._dlib.shape_predictor(path)
            usable = len(self.predict(np.zeros((8, 8), np.uint8), np.zeros(2), 4)) == 68
        except RuntimeError:
            usable = False
        if not usable:
            raise OSError(f"{model} is not dlib's unpacked 68-point model (a .dat file of about 100 MB).")

    def landmarks(self, image: Image.Image) -> np.ndarray:
        """(68, 2) in the image's pixels. Raises ``ValueError`` unless there is exactly one face."""
        points, score = self._search(image, _SEARCHES)
        if score < _SURE and self._search(image, _OVERTURNED)[1] > _SURE:
            raise ValueError("shows a face that is sideways or upside down; turn it upright")
        if points is not None:
            if self._is_bystander(image, points):
                raise ValueError(
                    "shows a small face and, it seems, a larger head turned away; crop it to the subject"
                )
            image = _with_contrast(image, frame_of_face(points).crop(image))
            points = self.refine(image, points)[0]
            points, spread = self.refine(image, points)  # no longer depends on where the finder put its box
            if spread < (8 if score > _SURE else 3.5):  # on what is not a face, the answers scatter
                return points
        raise ValueError("shows no face that the detector can find (it needs both eyes in view)")

    def refine(self, image: Image.Image, points: np.ndarray) -> tuple[np.ndarray, float]:
        """Predict again on the standard crop, set upright, from five nudged boxes and their mirror images.

        Returns the mean of the ten answers, and their spread about it in pixels of the crop.
        """
        frame = frame_of_face(points)
        down = points[[8, 48, 54]].mean(axis=0) - points[36:48].mean(
            axis=0
        )  # from the eyes to mouth and chin
        middle = frame.apply(np.array([points[:, 0].mean(), points[17:, 1].mean()]))  # as the finder's box
        crop, turn_back = _turned(frame.crop(image), -np.degrees(np.arctan2(*down)), middle)
        mirrored, flip = np.ascontiguousarray(crop[:, ::-1]), lambda p: p * [-1, 1] + [len(crop) - 1, 0]
        centres = middle + _NUDGES
        answers = [self.predict(crop, centre, _BOX) for centre in centres]
        answers += [flip(self.predict(mirrored, flip(centre), _BOX))[MIRROR] for centre in centres]
        mean = np.mean(answers, axis=0)
        return frame.undo(turn_back(mean)), float(np.linalg.norm(answers - mean, axis=-1).mean())

    def predict(self, pixels: np.ndarray, centre: np.ndarray, side: float) -> np.ndarray:
        """The predictor's (68, 2) answer for one square box."""
        corners = np.rint([centre - side / 2, centre + side / 2]).astype(int).ravel().tolist()
        shape = self._predictor(pixels, self._dlib.rectangle(*corners))
        return np.array([(point.x, point.y) for point in shape.parts()], float)

    def find(self, pixels: np.ndarray, threshold: float = 0) -> list[tuple[np.ndarray, int, float]]:
        """The centre, side and score of each face, the surest first."""
        boxes, scores, _ = self._finder.run(pixels, 0, threshold)
        return [
            (np.array([box.dcenter().x, box.dcenter().y]), box.width(), score)
            for box, score in zip(boxes, scores, strict=True)
        ]

    def _is_bystander(self, image: Image.Image, points: np.ndarray) -> bool:
        """Whether a much larger head is in view. The finder scores a profile low, but above clutter."""
        if (width := np.ptp(points, axis=0).max()) > max(image.size) / 3:
            return False
        padded, size = _copy(image, 400)
        zoom, face = size[0] / image.width, points.mean(axis=0)
        aside = abs(face[0] / image.width - 0.5)
        for centre, side, score in self.find(padded, -1.1):
            centre, side_px = (centre - _MARGIN) / zoom, side / zoom
            if side_px > 1.5 * width and np.abs(centre - face).max() > 0.4 * side_px:
                more_central = abs(centre[0] / image.width - 0.5) < aside
                if score > (-0.3 if not more_central else -0.75 if aside < 0.2 else -1.1):
                    return True
        return False

    def _search(
        self, image: Image.Image, searches: tuple[tuple[int, int], ...]
    ) -> tuple[np.ndarray | None, float]:
        """Rough points and the finder's score. The copies have fixed sizes, so resolution does not matter."""
        points, best = None, 0.0
        for side, degrees in searches:
            if degrees and best > _SURE:
                continue
            padded, size = _copy(image, side)
            pixels, turn_back = _turned(padded, degrees, size / 2 + _MARGIN)
            found = self.find(pixels)
            if (count := sum(score > _SURE for *_, score in found)) > 1:
                raise ValueError(f"shows {count} faces; crop it to one")
            if found and found[0][2] > best:
                centre, width, best = found[0]
                points = (
                    turn_back(self.predict(pixels, centre, width)) - _MARGIN + 0.5
                ) * image.size / size - 0.5
            if found and best > _SURE and found[0][1] > 100:  # a second face nearly as large would have shown
                break
        return points, best


@contextlib.contextmanager
def _plain_path(file: Path) -> Iterator[str]:
    """A path to the file in ASCII, which is all that dlib opens on Windows: its name, from its own folder."""
    if str(file).isascii():
        yield str(file)
    elif file.name.isascii():
        with contextlib.chdir(file.parent):
            yield file.name
    else:
        raise OSError(f"dlib may be unable to open a file called {file.name}. Rename it with letters A to Z.")


def _copy(image: Image.Image, side: int) -> tuple[np.ndarray, np.ndarray]:
    """The picture with this longer side and a margin, and its size without the margin."""
    size = np.maximum(np.rint(np.multiply(image.size, side / max(image.size))), 1).astype(int)
    copy = image.resize(tuple(size), Image.Resampling.BILINEAR, reducing_gap=3)
    return np.pad(np.asarray(copy), _MARGIN, mode="edge"), size


def _with_contrast(image: Image.Image, face: np.ndarray) -> Image.Image:
    """The predictor compares grey differences with fixed thresholds, so it is shown a dim face brightened."""
    dark, light = np.percentile(face, [1, 99])
    if light - dark > 125:
        return image
    return image.point(np.interp(np.arange(256), [dark, light + 1], [20, 220]).round().tolist())


def _turned(
    pixels: np.ndarray, degrees: float, centre: np.ndarray
) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
    """The picture turned anticlockwise about ``centre``, and the map from its points back to the original."""
    turned = Image.fromarray(pixels).rotate(
        degrees, Image.Resampling.BILINEAR, center=tuple(centre + 0.5), fillcolor=128
    )
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.asarray(turned), lambda points: (points - centre) @ [[cos, sin], [-sin, cos]] + centre


detector = functools.cache(Detector)
"""One ``Detector`` for each model file and process."""
