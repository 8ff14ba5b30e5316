"""The record that every reader and rendered set returns."""

import hashlib
import weakref
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from facepaper.datasets.arrays import as_labels, check_points, grey_images
from facepaper.datasets.schemes import from_68
from facepaper.datasets.stored import Stored

_hashed: dict[int, dict[bytes, Any]] = {}
"""For each frozen array, by its id: the state of a checksum after each set of labels and then its pixels."""


def frozen(images: np.ndarray) -> np.ndarray:
    """A view that cannot be made writable, so that it needs hashing only once. Keep no other reference."""
    view = np.asarray(np.ascontiguousarray(images).data.toreadonly())
    _hashed[id(view)] = {}
    weakref.finalize(view, _hashed.pop, id(view))
    return view


@dataclass(frozen=True, eq=False, repr=False)
class Faces:
    """Face images with their landmarks and labels. ``faces[rows]`` is a subset."""

    images: np.ndarray | None
    """(n, height, width) grey values in [0, 1], read-only if loaded. None where only markup exists."""
    landmarks: np.ndarray
    """(n, points, 2): x then y, in 0-based pixels."""
    labels: pd.DataFrame
    """One row for each image and one column for each thing to recognize."""
    name: str = "faces"
    dense_landmarks: np.ndarray | None = None
    """(n, 68, 2) in dlib's order, where known."""
    poses: np.ndarray | None = None
    """(n, angles) in degrees, where known: yaw, pitch and perhaps roll."""
    files: np.ndarray | None = None
    """(n,) the name of each image in its source."""
    display_limit: int | None = None
    """How many of the images their licence lets a publication show."""
    notes: tuple[str, ...] = ()
    """What a reader should know of the set, such as who placed its landmarks."""
    origin: str = ""
    """The public set that these faces are from: "jaffe", "ar" or "pointing04". Empty for any other."""
    copies: np.ndarray | None = None
    """(n,) a number for each photo, shared by copies of one picture. Those always go into the same fold."""
    stored: Stored | None = None
    """What was measured on the images, if they are absent."""
    problems: pd.DataFrame | None = None
    """The files that were left out as unusable: file, cause and their labels."""

    def __post_init__(self) -> None:
        given: dict[str, Any] = {
            field: np.asarray(values) for field, values in self._arrays().items() if field != "images"
        }
        given["labels"] = as_labels(self.labels)
        if self.images is not None:
            given["images"] = grey_images(self.images)
        if len(given.get("copies", ())) != len(self):  # photos were added since, so they are found afresh
            given["copies"] = None
        for field, values in given.items():
            object.__setattr__(self, field, values)
        check_points(self.landmarks, self.dense_landmarks, self.images)
        for field, values in {**self._arrays(), "labels": self.labels}.items():
            if len(values) != len(self):
                raise ValueError(
                    f"There are {len(self)} sets of landmarks but {len(values)} rows of {field}."
                )

    def _arrays(self) -> dict[str, Any]:
        fields = ("images", "landmarks", "dense_landmarks", "poses", "files", "copies")
        return {field: getattr(self, field) for field in fields if getattr(self, field) is not None}

    def __len__(self) -> int:
        return len(self.landmarks)

    def __getitem__(self, rows: Any) -> "Faces":
        rows = np.atleast_1d(np.arange(len(self))[rows])
        subset = {field: np.asarray(values)[rows] for field, values in self._arrays().items()}
        changes: dict[str, Any] = {**subset, "labels": self.labels.iloc[rows].reset_index(drop=True)}
        return replace(self, **changes, stored=None if self.stored is None else self.stored[rows])

    def __repr__(self) -> str:
        classes = "".join(f", {count} x {column}" for column, count in self.labels.nunique().items())
        return f"<Faces {self.name!r}: {len(self)} faces, {self.landmarks.shape[1]} landmarks{classes}>"

    @property
    def checksum(self) -> str:
        """SHA-256 of the pixels, points, poses, labels and copies as they are now."""
        digest = hashlib.sha256(self.labels.to_csv(index=False, lineterminator="\n").encode())
        arrays, known = self._arrays(), _hashed.get(id(self.images), {})
        if self.images is not None:
            if (start := digest.digest() + str(self.images.shape).encode()) not in known:
                known[start] = _fed(digest, "images", self.images)
            digest = known[start].copy()
        for field in ("landmarks", "dense_landmarks", "poses", "copies"):
            if field in arrays and (field != "copies" or len(set(arrays[field])) < len(self)):
                _fed(digest, field, arrays[field] if field != "copies" else pd.factorize(arrays[field])[0])
        if self.stored is not None:
            digest.update(self.stored.checksum.encode())
        return digest.hexdigest()

    def with_labels(self, *columns: str) -> "Faces":
        """The same faces with only these label columns."""
        if missing := [column for column in columns if column not in self.labels]:
            raise ValueError(f"{self.name} has no label {missing[0]!r}; it has {', '.join(self.labels)}.")
        return replace(self, labels=self.labels[list(columns)])

    def with_scheme(self, scheme: str) -> "Faces":
        """The same faces with the landmarks of another scheme: "22", "34" or "68"."""
        if self.dense_landmarks is None:
            raise ValueError(f"{self.name} has only its own {self.landmarks.shape[1]} points, not dlib's 68.")
        return replace(self, landmarks=from_68(self.dense_landmarks, str(scheme)))

    def examples(self, count: int) -> "Faces":
        """Up to ``count`` varied faces to show.

        Every call returns the start of one fixed order, cut at ``display_limit``, so all the figures of a
        report together stay within the licence.
        """
        return self[self.example_rows(count)]

    def example_rows(self, count: int) -> list[int]:
        """The rows that ``examples`` shows."""
        labels = [list(enumerate(row)) for row in self.labels.to_numpy()]
        shown: Counter[Any] = Counter()
        chosen: list[int] = []
        for _ in range(min(count, len(self), self.display_limit or count)):
            rest = (row for row in range(len(self)) if row not in chosen)
            chosen.append(min(rest, key=lambda row: sum(shown[label] for label in labels[row])))
            shown.update(labels[chosen[-1]])
        return chosen


def _fed(digest: Any, field: str, values: np.ndarray) -> Any:
    values = np.ascontiguousarray(values)
    digest.update(f"{field} {values.shape} {values.dtype}".encode())
    digest.update(values.data)
    return digest
