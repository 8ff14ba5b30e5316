"""Measurements that stand in for a set's images, where those may not be shipped."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False, repr=False)
class Stored:
    """Arrays measured on a whole set, and which of its images are meant. ``stored[rows]`` is a subset."""

    arrays: Mapping[str, np.ndarray]
    """Each has a row for every image of the whole set; a similarity has a column for each too."""
    landmarks: np.ndarray
    """(all images, points, 2): where they were measured."""
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, rows=self.rows[rows])

    def of(self, name: str) -> np.ndarray:
        """These images' rows of an array."""
        return self.arrays[name][self.rows]

    def between(self, name: str, other: "Stored") -> np.ndarray:
        """(these images, the other's images) of a similarity."""
        return self.of(name)[:, other.rows]

    def holds(self, name: str, landmarks: np.ndarray) -> bool:
        """Whether the array exists, and was measured at these landmarks."""
        return name in self.arrays and np.array_equal(self.landmarks[self.rows], landmarks, equal_nan=True)

    @property
    def checksum(self) -> str:
        """SHA-256 of the arrays and the rows."""
        digest = hashlib.sha256(self.rows.astype(np.int64).tobytes())
        for name in sorted(self.arrays):
            digest.update(np.ascontiguousarray(self.arrays[name]).data)
        return digest.hexdigest()
