"""Turn photo files into standard crops with landmarks: cached by content, in parallel, a few at a time."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np

from facepaper.datasets import detection
from facepaper.datasets.files import File, read
from facepaper.datasets.framing import SIZE, standard_face
from facepaper.datasets.images import AR_SIZE, decode, to_unit
from facepaper.datasets.problems import Problems
from facepaper.support.cache import cached
from facepaper.support.progress import progress

_MAX_WORKERS = 4  # each holds dlib's model and one photo: about 300 MB
_PHOTOS_PER_WORKER = 20  # fewer do not repay starting one


class Photo(NamedTuple):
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


def standardize(photos: list[Photo], problems: Problems) -> tuple[np.ndarray, list[np.ndarray]]:
    """Crops (n, SIZE, SIZE) and their points. Raises the ``problems`` so far together with its own."""
    images, points = np.empty((len(photos), SIZE, SIZE), np.float32), [np.empty(0)] * len(photos)
    for row, outcome in _outcomes(photos, problems):
        if isinstance(outcome, str):
            problems.add(photos[row].name, outcome)
        else:
            images[row], points[row] = to_unit(outcome[0]), outcome[1]
    problems.raise_if_any()
    return images, points


def _outcomes(photos: list[Photo], problems: Problems) -> Iterator[tuple[int, Outcome]]:
    rows, model = list(range(len(photos))), None
    if unmarked := [photo.name for photo in photos if photo.points is None]:
        try:
            model = detection.model_file()
        except (ImportError, OSError) as error:
            if len(unmarked) == len(photos):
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
        if points is None:
            points = detection.detector(job.model).landmarks(image)
        return standard_face(image, points, ar_markup)
    except ValueError as error:
        return str(error)
