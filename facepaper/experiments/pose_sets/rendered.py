"""Rendered heads in place of Zhao's ATR heads, at the paper's scale. Only landmarks and jets are kept."""

import functools
import hashlib
from dataclasses import astuple, dataclass, fields, replace

import numpy as np
from typing_extensions import override

from facepaper.experiments.pose_sets.views import PoseSet
from facepaper.gabor import gabor_jets
from facepaper.pose_recognizer import Views
from facepaper.rendering.camera import render_poses
from facepaper.rendering.head import Head, random_head
from facepaper.rendering.paint import Looks
from facepaper.scores import settings_text
from facepaper.support.cache import cached

CENTERS = np.array(
    [[0, 0, 0], [30, 0, 0], [-30, 0, 0], [0, 30, 0], [0, -30, 0], [0, 0, 30], [0, 0, -30]], float
)
GROUP_REACH = 15  # degrees from the centre, in each angle
TEST_REACH = 50
MAX_HEADS = 1000
RANGES = ("ball of radius 50°", "training groups", "cube of ±50°")
# Of dlib's 68: the face's edge, chin, brow ends, nose tip, nostrils, eye corners and mouth corners.
LANDMARKS = [0, 2, 4, 8, 12, 14, 16, 17, 21, 22, 26, 30, 31, 35, 36, 39, 42, 45, 48, 54]
_BATCH = 400  # images in memory at once: 26 MB


@dataclass(frozen=True)
class Conditions:
    """How the heads are photographed. The defaults are the paper's scale, with nothing spoiled."""

    views: int = 400
    """Training views in each group."""
    probes: int = 800
    """Test views of each head, in each test range."""
    shared_skin: float = 0
    """From 0 to 1: how far each head's skin, brows, eyes and hair colour are blended into the first's."""
    landmark_noise: float = 0
    """The standard deviation of a marking error on each axis, in pixels. The jets move with it."""
    angle_error: float = 0
    """The standard deviation of each true angle about the stated one, in degrees."""
    hidden: float = 0
    """The share of landmarks that go missing at random, beside those that the head itself hides."""

    def __post_init__(self) -> None:
        limits = ((7, 10_000), (1, 10_000), (0, 1), (0, 10), (0, 30), (0, 0.6))
        for field, value, (low, high) in zip(fields(self), astuple(self), limits, strict=True):
            kinds, kind = (int, "whole number") if field.type is int else (int | float, "number")
            if not isinstance(np.asarray(value).item(), kinds) or not low <= value <= high:
                raise ValueError(f"{field.name} must be a {kind} from {low} to {high}, not {value!r}.")


class RenderedHeads(PoseSet):
    """The first ``heads`` of one fixed series of people. ``seed`` draws each one's poses."""

    centers = CENTERS

    def __init__(self, heads: int = 20, seed: int = 0, conditions: Conditions | None = None) -> None:
        if not isinstance(heads, int | np.integer) or not 1 <= heads <= MAX_HEADS:
            raise ValueError(f"heads must be a whole number from 1 to {MAX_HEADS}, not {heads!r}.")
        self.seed, self.conditions = seed, conditions or Conditions()
        changed = {key: at for key, at in vars(self.conditions).items() if at != getattr(Conditions, key)}
        self.settings = {"heads": heads, "seed": seed} | changed
        self.name = f"{heads} rendered head{'s' * (heads > 1)}{', other conditions' * bool(changed)}"
        self.people = [f"head {number + 1}" for number in range(heads)]
        self.notes = (
            f"Each head has {self.conditions.views} training views within {GROUP_REACH}° of each of "
            f"{len(CENTERS)} centres, and {self.conditions.probes} test views in each test range.",
            f"Its {len(LANDMARKS)} landmarks are mesh vertices, rounded to whole pixels and hidden by depth.",
            *([f"These conditions differ from the paper's: {settings_text(**changed)}."] if changed else []),
        )
        # The pixels follow from these and from the code, which the cache and the version stamp cover.
        self.checksum = hashlib.sha256(f"{heads} heads, seed {seed}, {self.conditions}".encode()).hexdigest()

    @override
    def training(self, person: int, jets: bool = False) -> Views:
        middles = CENTERS.repeat(self.conditions.views, axis=0)
        spread = self._random(person, 0).uniform(-GROUP_REACH, GROUP_REACH, middles.shape)
        return _marked(self._views(person, middles + spread, 2), jets)

    @override
    def unseen(self, person: int) -> Views:
        return _marked(self.exact(person), jets=False)

    @override
    def exact(self, person: int) -> Views:
        poses, ranges = self._test_poses(person)
        return self._views(person, poses[ranges["training groups"]], 3)

    @override
    def probes(self, person: int) -> tuple[Views, dict[str, np.ndarray]]:
        poses, ranges = self._test_poses(person)
        inner = ranges["training groups"]  # the views of ``unseen``, which are rendered only once
        views = Views.joined([self.exact(person), self._views(person, poses[~inner], 4)])
        ranges = {name: np.concatenate([held[inner], held[~inner]]) for name, held in ranges.items()}
        return _marked(views, jets=True), ranges

    @override
    def pictures(self, person: int, poses: np.ndarray) -> tuple[np.ndarray, Views]:
        poses = np.asarray(poses, float)
        images, shapes = _photograph(person, self.conditions.shared_skin, poses)
        return images, _marked(Views(shapes, None, poses), jets=False)

    def _random(self, person: int, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, person, purpose])

    def _test_poses(self, person: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Each range takes the first poses that fall in it from one uniform stream, so they share views."""
        count = self.conditions.probes  # the groups take 19% of the stream
        stream = self._random(person, 1).uniform(-TEST_REACH, TEST_REACH, (10 * count + 200, 3))
        ball = np.linalg.norm(stream, axis=1) <= TEST_REACH
        groups = (np.abs(stream[:, None] - CENTERS) <= GROUP_REACH).all(axis=2).any(axis=1)
        inside = np.array([ball, groups, np.ones_like(ball)])
        taken = inside & (inside.cumsum(axis=1) <= count)
        used = taken.any(axis=0)
        return stream[used], dict(zip(RANGES, taken[:, used], strict=True))

    def _views(self, person: int, poses: np.ndarray, purpose: int) -> Views:
        """The head as it is photographed when asked for these poses."""
        given, rng, points = self.conditions, self._random(person, purpose), (len(poses), len(LANDMARKS))
        true = poses + given.angle_error * rng.normal(size=poses.shape)
        slips = given.landmark_noise * rng.normal(size=(*points, 2))
        shapes, jets = _measure(person, float(given.shared_skin), true, slips if slips.any() else None)
        lost = rng.random(points) < given.hidden
        lost[(lost | np.isnan(shapes[..., 0])).all(axis=1)] = False  # a view keeps something to compare
        shapes[lost] = jets[lost] = np.nan
        return Views(shapes, jets, poses)


def _marked(views: Views, jets: bool) -> Views:
    """As a person would mark them. Exact landmarks leave only numerical dust in the later components."""
    return Views(np.rint(views.shapes), views.jets if jets else None, views.poses)


@functools.lru_cache(maxsize=8)
def _head(person: int, shared_skin: float) -> Head:
    head = random_head(person)
    if not shared_skin:
        return head
    pairs = zip(head.looks, _head(0, 0).looks, strict=True)
    return replace(head, looks=Looks(*(own + shared_skin * (first - own) for own, first in pairs)))


def _photograph(person: int, shared_skin: float, poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    images, points, visible = render_poses(_head(person, shared_skin), poses)
    return images, np.where(visible[:, LANDMARKS, None], points[:, LANDMARKS], np.nan)


@cached
def _measure(
    person: int, shared_skin: float, poses: np.ndarray, slips: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Shapes and jets. Jets add little to the cost of an image, so they are taken while it is at hand."""
    shapes = np.empty((len(poses), len(LANDMARKS), 2))
    jets = np.empty((len(poses), len(LANDMARKS), 30), np.float32)
    for start in range(0, len(poses), _BATCH):
        rows = slice(start, start + _BATCH)
        images, shapes[rows] = _photograph(person, shared_skin, poses[rows])
        if slips is not None:
            shapes[rows] = (shapes[rows] + slips[rows]).clip(0, images.shape[1] - 1)
        jets[rows] = gabor_jets(images, shapes[rows]).reshape(jets[rows].shape)
    return shapes, jets
