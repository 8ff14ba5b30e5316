"""What the pose experiments read: people seen at known poses, one person at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import joblib
import numpy as np

from facepaper.support.parallel import run_all

R = TypeVar("R")
ANGLES = ("yaw", "pitch", "roll")
_MAX_THREADS = 8  # each holds one person's views


@dataclass(frozen=True, eq=False)
class Views:
    """One person at n poses. ``model.fit(*views)`` works, and ``views[rows]`` is a subset."""

    shapes: np.ndarray
    """(n, points, 2) in pixels, NaN where hidden."""
    jets: Any
    """(n, points, 30), NaN where hidden; None unless they were asked for."""
    poses: np.ndarray
    """(n, angles) in degrees."""

    def __iter__(self) -> Any:
        return iter((self.shapes, self.jets, self.poses))

    def __len__(self) -> int:
        return len(self.poses)

    def __getitem__(self, rows: Any) -> "Views":
        return Views(self.shapes[rows], None if self.jets is None else self.jets[rows], self.poses[rows])


class PoseSet:
    """Training and test views of several people. A person is given by a number: their place in ``people``."""

    name: str
    checksum: str
    people: list[str]
    angles: tuple[str, ...] = ANGLES
    """The name of each column of a pose."""
    centers: np.ndarray
    """(groups, angles): the centres of CASPCM's training groups."""
    notes: tuple[str, ...]
    """Where the views come from and how they were divided."""
    unmarked: int = 0
    """Test photos that are not among the probes because they have no landmarks."""

    def training(self, person: int, jets: bool = False) -> Views:
        raise NotImplementedError

    def unseen(self, person: int) -> Views:
        """Shapes that no model was trained on, at poses within the training groups."""
        raise NotImplementedError

    def exact(self, person: int) -> Views | None:
        """The views of ``unseen`` with the landmarks' true positions, where those are known."""
        return None

    def probes(self, person: int) -> tuple[Views, dict[str, np.ndarray]]:
        """Views to recognize, and which of them each named test range holds.

        The first range is the headline, and the last is the widest.
        """
        raise NotImplementedError

    def pictures(self, person: int, poses: np.ndarray) -> tuple[Any, Views]:
        """Images (None for bare markup) at or near ``poses``, and their views."""
        raise NotImplementedError

    def __repr__(self) -> str:
        groups = f"{len(self.centers)} training group{'s' * (len(self.centers) > 1)}"
        return (
            f"<Pose set {self.name!r}: {len(self.people)} people, {groups}, angles {', '.join(self.angles)}>"
        )

    def each_person(self, work: Callable[[int], R], description: str) -> list[R]:
        """``work(person)`` for everyone, in threads.

        The work is done in a random order, so that two runs that start together from an empty cache render
        different heads and then read each other's.
        """
        order = np.random.default_rng().permutation(len(self.people))
        results = run_all(work, order.tolist(), description, min(joblib.cpu_count(), _MAX_THREADS))
        return [results[place] for place in order.argsort()]
