"""Turn photo files into standard crops with landmarks: cached by content, in parallel, a few at a time."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
from PIL import Image

from facepaper.datasets import detection, placement
from facepaper.datasets.files import File, read
from facepaper.datasets.framing import SIZE, standard_face
from facepaper.datasets.images import AR_SIZE, decode, to_unit
from facepaper.datasets.problems import Problems
from facepaper.support.cache import cached
from facepaper.support.progress import progress

_MAX_WORKERS = 4  # each holds dlib's model and one photo: about 300 MB
_PHOTOS_PER_WORKER = 20  # fewer do not repay starting one


class Photo(NamedTuple):
    """One image file, with the landmarks that came with it."""

    name: str
    file: File
    points: np.ndarray | None = None
    """In the photo's pixels. None leaves them to the detector."""
    ar_markup: bool = False
    """Whether the points are FGnet's 22, placed on AR's original frame."""


class _Job(NamedTuple):
    checksum: str
    """Of the file, of its extension, which can decide how it is read, and of the model if it is needed."""
    content: bytes | None = None
    """None only asks whether the answer is in the cache."""
    name: str = ""
    model: Path | None = None


Outcome = tuple[np.ndarray, np.ndarray] | str
"""The crop and its points, or the cause of failure."""
Crops = dict[str, tuple[np.ndarray, np.ndarray]]


def standardize(photos: list[Photo], problems: Problems) -> Crops:
    """The uint8 crop and the points of each photo that can be used, by name. The others are ``problems``."""
    crops = {}
    for row, outcome in _outcomes(photos, problems):
        if isinstance(outcome, str):
            problems.add(photos[row].name, outcome)
        else:
            crops[photos[row].name] = outcome
    _check_as_a_set(
        [photo for photo in photos if photo.points is not None and not photo.ar_markup], crops, problems
    )
    return crops


def stacked(crops: Crops, names: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
    """The images (n, SIZE, SIZE) in [0, 1] and the points (n, points, 2) of these crops."""
    pixels, points = zip(*(crops[name] for name in names), strict=True)
    images = np.empty((len(pixels), SIZE, SIZE), np.float32)
    for row, crop in enumerate(pixels):
        images[row] = to_unit(crop)
    return images, np.stack(points)


def _check_as_a_set(marked: list[Photo], crops: Crops, problems: Problems) -> None:
    """A mistake in all the landmarks shows clearly in only some photos. The rest must not pass."""
    passed = [photo for photo in marked if photo.name in crops]
    shared = sum(cause.startswith(placement.OFF_THE_FACE) for _, cause in problems.found) > max(
        2, len(marked) / 5
    )
    sample = passed[:: len(passed) // 18 + 1]
    if sample and len(crops[sample[0].name][1]) == 68:
        fits = [
            placement.fit(Image.fromarray(crops[photo.name][0]), crops[photo.name][1]) for photo in sample
        ]
        shared = float(np.median(fits)) < placement.NO_FIT and (
            shared or _share_an_error([(read(photo.file), photo.name, photo.points) for photo in sample])
        )
    for photo in passed if shared else ():
        problems.add(
            photo.name, f"{placement.OFF_THE_FACE}, as in the whole set; were the photos resized or cropped?"
        )


@cached
def _share_an_error(photos: list[tuple[bytes, str, Any]]) -> bool:
    return placement.share_an_error([(decode(content, name), points) for content, name, points in photos])


def _outcomes(photos: list[Photo], problems: Problems) -> Iterator[tuple[int, Outcome]]:
    rows, model = list(range(len(photos))), None
    if unmarked := [photo.name for photo in photos if photo.points is None]:
        try:
            model = detection.model_file()
        except (ImportError, OSError) as error:
            if len(unmarked) > len(photos) / 2:
                raise
            for name in unmarked:  # a forgotten landmark file is the likelier mistake
                problems.add(name, f"has no landmarks. {str(error).splitlines()[0]}")
            rows = [row for row in rows if photos[row].points is not None]
    model_checksum = detection.model_checksum(model) if model else ""

    def jobs(chosen: list[int]) -> Iterator[tuple[int, _Job]]:
        for row in chosen:
            with problems.of(photos[row].name):
                content = read(photos[row].file)
                checksum = hashlib.sha256(content).hexdigest() + Path(photos[row].name).suffix.lower()
                checksum += model_checksum * (photos[row].points is None)
                yield row, _Job(checksum, content, photos[row].name, model)

    new = []
    for row, job in progress(jobs(rows), "Reading photos", len(rows)):
        try:
            yield row, _outcome(_Job(job.checksum), photos[row].points, photos[row].ar_markup)
        except LookupError:
            new.append(row)
    workers = max(1, min(joblib.cpu_count(), _MAX_WORKERS, len(new) // _PHOTOS_PER_WORKER))
    tasks = (
        joblib.delayed(_work)(row, job, photos[row].points, photos[row].ar_markup) for row, job in jobs(new)
    )
    parallel = joblib.Parallel(workers, return_as="generator", batch_size=1, idle_worker_timeout=5)
    yield from progress(parallel(tasks), "Finding faces", len(new))


def _work(row: int, job: _Job, points: np.ndarray | None, ar_markup: bool) -> tuple[int, Outcome]:
    return row, _outcome(job, points, ar_markup)


@cached
def _outcome(job: _Job, points: np.ndarray | None, ar_markup: bool) -> Outcome:
    if job.content is None:
        raise LookupError
    try:
        image = decode(job.content, job.name)
        if ar_markup and image.size != AR_SIZE:
            raise ValueError(
                f"is {image.width} x {image.height}, but AR's markup is for the 768 x 576 originals"
            )
        if image.getextrema()[1] < 16:  # type: ignore[operator]
            raise ValueError(
                "is nearly black; if it is 16-bit colour that uses only 10 or 12 bits, export it in 8"
            )
        if points is None:
            points = detection.detector(job.model).landmarks(image)
            return standard_face(image, points)
        placement.check_shape(points)
        outcome = standard_face(image, points, ar_markup)
        if not ar_markup:
            placement.check_placement(image, points)
        return outcome
    except ValueError as error:
        return str(error)
