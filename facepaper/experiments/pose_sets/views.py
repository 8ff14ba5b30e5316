"""What the pose experiments read: people seen at known poses, one person at a time."""

from collections.abc import Callable
from typing import Any, TypeVar

import joblib
import numpy as np

from facepaper.pose_recognizer import Views
from facepaper.support.parallel import run_all

R = TypeVar("R")
ANGLES = ("yaw", "pitch", "roll")
_MAX_THREADS = 8  # each holds one person's views


class PoseSet:
    """Training and test views of several people. A person is given by a number: their place in ``people``."""

    name: str
    checksum: str
    origin: str = ""
    """The public set that the views are from, as in ``Faces``."""
    people: list[str]
    angles: tuple[str, ...] = ANGLES
    """The name of each column of a pose."""
    centers: np.ndarray
    """(groups, angles): the centres of CASPCM's training groups."""
    notes: tuple[str, ...]
    """Where the views come from and how they were divided."""
    settings: dict[str, Any]
    """What made the set, for the ``settings`` of its scores."""
    unmarked: int = 0
    """Test photos that are not among the probes because they have no landmarks."""

    def training(self, person: int, jets: bool = False) -> Views:
        """The views that a person's models learn from, with their jets if asked for."""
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
        """``work(person)`` for everyone, in threads."""
        return self.each_group(lambda people: work(people[0]), 1, description)

    def each_group(self, work: Callable[[range], R], size: int, description: str) -> list[R]:
        """``work(people)`` for everyone, ``size`` people at a time, in threads."""
        groups = [range(len(self.people))[start : start + size] for start in range(0, len(self.people), size)]
        return run_all(work, groups, description, min(joblib.cpu_count(), _MAX_THREADS))
