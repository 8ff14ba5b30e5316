"""Rendered heads in place of Zhao's ATR heads, at the paper's scale. Only landmarks and jets are kept."""

import functools
import hashlib

import numpy as np

from facepaper.experiments.pose_sets.views import PoseSet, Views
from facepaper.gabor import gabor_jets
from facepaper.rendering.camera import render_poses
from facepaper.rendering.head import random_head
from facepaper.support.cache import cached

CENTERS = np.array(
    [[0, 0, 0], [30, 0, 0], [-30, 0, 0], [0, 30, 0], [0, -30, 0], [0, 0, 30], [0, 0, -30]], float
)
GROUP_REACH = 15  # degrees from the centre, in each angle
TEST_REACH = 50
VIEWS_PER_GROUP = 400
PROBES = 800  # for each head, in each test range
MAX_HEADS = 1000
RANGES = ("ball of radius 50°", "training groups", "cube of ±50°")
# Of dlib's 68: the face's edge, chin, brow ends, nose tip, nostrils, eye corners and mouth corners.
LANDMARKS = [0, 2, 4, 8, 12, 14, 16, 17, 21, 22, 26, 30, 31, 35, 36, 39, 42, 45, 48, 54]
_BATCH = 400  # images in memory at once: 26 MB
_head = functools.lru_cache(maxsize=8)(random_head)


class RenderedHeads(PoseSet):
    """The first ``heads`` of one fixed series of people. ``seed`` draws each one's poses."""

    name = "rendered"
    centers = CENTERS

    def __init__(self, heads: int = 20, seed: int = 0) -> None:
        if not isinstance(heads, int | np.integer) or not 1 <= heads <= MAX_HEADS:
            raise ValueError(f"heads must be a whole number from 1 to {MAX_HEADS}, not {heads!r}.")
        self.seed = seed
        self.people = [f"head {number + 1}" for number in range(heads)]
        self.notes = (
            f"Each head has {VIEWS_PER_GROUP} training views within {GROUP_REACH}° of each of {len(CENTERS)} "
            f"centres, and {PROBES} test views in each test range.",
            f"Its {len(LANDMARKS)} landmarks are mesh vertices, rounded to whole pixels and hidden by depth.",
        )
        # The pixels follow from these and from the code, which the cache and the version stamp cover.
        self.checksum = hashlib.sha256(f"{heads} heads, seed {seed}".encode()).hexdigest()

    def training(self, person: int, jets: bool = False) -> Views:
        middles = CENTERS.repeat(VIEWS_PER_GROUP, axis=0)
        spread = np.random.default_rng([self.seed, person, 0]).uniform(
            -GROUP_REACH, GROUP_REACH, middles.shape
        )
        return _marked(_views(person, middles + spread), jets)

    def unseen(self, person: int) -> Views:
        return _marked(self.exact(person), jets=False)

    def exact(self, person: int) -> Views:
        poses, ranges = self._test_poses(person)
        return _views(person, poses[ranges["training groups"]])

    def probes(self, person: int) -> tuple[Views, dict[str, np.ndarray]]:
        poses, ranges = self._test_poses(person)
        inner = ranges["training groups"]  # the views of ``unseen``, which are rendered only once
        parts = zip(_views(person, poses[inner]), _views(person, poses[~inner]), strict=True)
        ranges = {name: np.concatenate([held[inner], held[~inner]]) for name, held in ranges.items()}
        return _marked(Views(*map(np.concatenate, parts)), jets=True), ranges

    def pictures(self, person: int, poses: np.ndarray) -> tuple[np.ndarray, Views]:
        poses = np.asarray(poses, float)
        images, shapes = _photograph(person, poses)
        return images, _marked(Views(shapes, None, poses), jets=False)

    def _test_poses(self, person: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Each range takes the first poses that fall in it from one uniform stream, so they share views."""
        rng = np.random.default_rng([self.seed, person, 1])
        stream = rng.uniform(-TEST_REACH, TEST_REACH, (10 * PROBES + 200, 3))  # the groups take 19% of it
        ball = np.linalg.norm(stream, axis=1) <= TEST_REACH
        groups = (np.abs(stream[:, None] - CENTERS) <= GROUP_REACH).all(axis=2).any(axis=1)
        inside = np.array([ball, groups, np.ones_like(ball)])
        taken = inside & (inside.cumsum(axis=1) <= PROBES)
        used = taken.any(axis=0)
        return stream[used], dict(zip(RANGES, taken[:, used], strict=True))


def _marked(views: Views, jets: bool) -> Views:
    """As a person would mark them. Exact landmarks leave only numerical dust in the later components."""
    return Views(np.rint(views.shapes), views.jets if jets else None, views.poses)


def _photograph(person: int, poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    images, points, visible = render_poses(_head(person), poses)
    return images, np.where(visible[:, LANDMARKS, None], points[:, LANDMARKS], np.nan)


def _views(person: int, poses: np.ndarray) -> Views:
    """Batch by batch in a random order, so that two runs that want the same head share the work."""
    starts = np.random.default_rng().permutation(range(0, len(poses), _BATCH))
    batches = {start: _batch(person, poses[start : start + _BATCH]) for start in starts}
    shapes, jets = map(np.concatenate, zip(*(batches[start] for start in sorted(starts)), strict=True))
    return Views(shapes, jets, poses)


@cached
def _batch(person: int, poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Shapes and jets. Jets add little to the cost of an image, so they are taken while it is at hand."""
    images, shapes = _photograph(person, poses)
    return shapes, gabor_jets(images, shapes).reshape(len(poses), len(LANDMARKS), -1)
