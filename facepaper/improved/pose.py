"""A better recognizer across pose, from Zhao's parts: jets at landmarks, and a model of each person.

1. Each view's jets are levelled, so the models need only the two angles of the viewing direction.
2. One model holds what everyone shares, and each person's only how they differ from it. Both are sums of
   overlapping bells fitted together with a ridge penalty, so that far from its views a model fades out.
3. Jets are compared after whitening, and by a measure that one spoiled landmark cannot dominate.
"""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted
from typing_extensions import override

from facepaper.aspcm import check_poses, check_shapes
from facepaper.datasets.angles import with_estimated_poses
from facepaper.datasets.faces import Faces
from facepaper.improved.pose_estimate import TurnEstimator, level, solid_shape
from facepaper.model import Codes, FaceModel
from facepaper.pose_recognizer import Match, Views, check_gallery, check_probe_views, views_of
from facepaper.rendering.camera import rotations

_WIDTH = 0.4  # of a bell, in radians
_SPACING = 0.3  # every training direction has a bell's centre within this many radians
_CONSTANT = 0.6  # the weight of the term that holds in every direction
_SHARED_RIDGE, _OWN_RIDGE = 0.3, 1.0
_SHRINKAGE = 0.2  # toward a round covariance, so that a few photos can be enough
_SAMPLE = 1000  # views that the pose estimate learns from
_BLOCK = 256  # probes at a time
_SIGNS = np.array([(1, 1, 1), (-1, 1, 1), (1, 1, -1), (-1, 1, -1)])


class PoseGallery(BaseEstimator):
    """The improved method on arrays, with the ``fit``, ``match`` and ``predict`` of ``PoseRecognizer``.

    A pose is yaw, then pitch, then roll; the later ones may be left out. Each may count either way round.
    """

    def fit(self, shapes: ArrayLike, jets: ArrayLike, poses: ArrayLike, people: ArrayLike) -> Self:
        """Learn from shapes (n, points, 2), jets (n, points, 30), poses (n, angles) and names (n,)."""
        (shapes, jets, poses), people = check_gallery(shapes, jets, poses, people)
        if poses.shape[1] > 3 or jets.shape[2] % 6:
            raise ValueError("Give up to three angles, yaw, pitch and roll, and jets with six orientations.")
        self.people_, owner = np.unique(people, return_inverse=True)
        self.n_angles_ = poses.shape[1]
        some = np.random.default_rng(0).permutation(len(poses))[:_SAMPLE]
        self.signs_ = min(_SIGNS, key=lambda signs: solid_shape(shapes[some], _turns(poses[some], signs))[1])
        turns = _turns(poses, self.signs_)
        self.estimator_ = TurnEstimator().fit(shapes[some], jets[some], turns[some])
        self.centres_ = _spread_out(turns[:, 2])

        # Every landmark is fitted apart, so arrays are (points, views, ...). A hidden landmark's row is 0.
        visible = ~np.isnan(shapes[..., :1]).transpose(1, 0, 2)
        bells, x = self._bells(turns), level(jets, turns).transpose(1, 0, 2) * visible
        counts = np.maximum(visible.sum(axis=1, keepdims=True, dtype=np.float32), 1)
        self.mean_ = x.sum(axis=1, keepdims=True) / counts
        x -= self.mean_
        self.shared_, x = _ridge(visible * bells, visible * x, _SHARED_RIDGE)
        own, scatter = [], np.zeros(())
        for person in range(len(self.people_)):
            rows = owner == person
            weights, missed = _ridge(visible[:, rows] * bells[rows], x[:, rows], _OWN_RIDGE)
            own.append(weights)
            scatter = scatter + missed.mT @ missed
        variances, axes = np.linalg.eigh(scatter / counts)
        variances = (1 - _SHRINKAGE) * variances + _SHRINKAGE * variances.mean(axis=1, keepdims=True)
        self.whiten_ = (axes / np.sqrt(np.maximum(variances, 1e-10))[:, None]).astype(np.float32)

        # ‖z - b W‖² = ‖z‖² - 2 (b ⊗ z)·W + (b ⊗ b)·W Wᵀ, so all people's distances are one matrix product.
        W = np.array(own) @ self.whiten_  # (people, points, bells, k)
        first, second = np.triu_indices(bells.shape[1])
        squares = (W @ W.mT)[..., first, second] * np.where(first == second, 1, 2).astype(np.float32)
        self.own_ = (
            np.concatenate([-2 * W.reshape(*W.shape[:2], -1), squares], axis=2).transpose(1, 2, 0).copy()
        )
        return self

    def match(self, shapes: ArrayLike, jets: ArrayLike, poses: ArrayLike | None = None) -> Match:
        """Compare probes with everyone: minus the mean of log(1 + distance²) over the visible landmarks."""
        check_is_fitted(self)
        probes = check_probe_views(check_shapes(shapes, len(self.own_)), jets, poses)
        if probes.jets.shape[2] != self.mean_.shape[2]:
            raise ValueError(f"Each jet must have {self.mean_.shape[2]} values, as in training.")
        if poses is not None:
            check_poses(poses, self.n_angles_)
        similarity = np.empty((len(probes), len(self.people_)))
        for start in range(0, len(probes), _BLOCK):
            similarity[start : start + _BLOCK] = self._similarity(probes[start : start + _BLOCK])
        return Match(similarity, np.ones(similarity.shape, bool))

    def predict(self, shapes: ArrayLike, jets: ArrayLike, poses: ArrayLike | None = None) -> np.ndarray:
        """The name (n,) of the most similar person. Without ``poses``, they are estimated."""
        best = self.match(shapes, jets, poses).similarity.argmax(axis=1)
        return self.people_[best]

    def _similarity(self, probes: Views) -> np.ndarray:
        shapes, jets, poses = probes
        turns = self.estimator_.predict(shapes, jets) if poses is None else _turns(poses, self.signs_)
        b, visible = self._bells(turns), ~np.isnan(shapes[..., :1]) & self.estimator_.seen_
        z = (level(jets, turns).transpose(1, 0, 2) - self.mean_ - b @ self.shared_) @ self.whiten_
        first, second = np.triu_indices(b.shape[1])
        pairs, total = b[:, first] * b[:, second], np.zeros((len(b), len(self.people_)), np.float32)
        for jet, own, shown in zip(z, self.own_, visible.transpose(1, 0, 2), strict=True):
            terms = np.hstack([(b[:, :, None] * jet[:, None]).reshape(len(b), -1), pairs])
            distances = terms @ own + np.square(jet).sum(axis=1, keepdims=True)
            total -= shown * np.log(1 + np.maximum(distances, 0))
        return total / np.maximum(visible.sum(axis=1), 1)

    def _bells(self, turns: np.ndarray) -> np.ndarray:
        """(n, 1 + centres): a constant, and how near each viewing direction is to each centre."""
        bells = np.exp((turns[:, 2] @ self.centres_.T - 1) / _WIDTH**2)
        bells /= np.linalg.norm(bells, axis=1, keepdims=True)
        return np.column_stack([np.full(len(turns), _CONSTANT), bells]).astype(np.float32)


class ImprovedPoseRecognizer(FaceModel):
    """Names people at any pose: ``fit(faces)``, then ``predict(faces)``, like ``Recognizer``.

    One photo of a person is enough to start with, and a hidden landmark is NaN. Training faces without
    ``poses`` need dlib's 68 points, from which they are estimated. New faces need none.
    ``use_poses=False`` estimates those of new faces even where they are given.
    """

    def __init__(self, use_poses: bool = True) -> None:
        self.use_poses = use_poses

    @override
    def describe(self, faces: Faces) -> Views:
        return views_of(with_estimated_poses(faces))

    @override
    def learn(self, X: Views, codes: Codes) -> None:
        self.galleries_ = {
            label: PoseGallery().fit(X.shapes, X.jets, X.poses, codes[label]) for label in codes
        }

    @override
    def decide(self, X: Views) -> Codes:
        poses = X.poses if self.use_poses else None
        return {label: gallery.predict(X.shapes, X.jets, poses) for label, gallery in self.galleries_.items()}

    @override
    def _test_input(self, faces: Faces) -> Views:
        return views_of(faces)


def _turns(poses: np.ndarray, signs: np.ndarray) -> np.ndarray:
    return rotations(np.pad(poses, ((0, 0), (0, 3 - poses.shape[1]))) * signs)


def _spread_out(directions: np.ndarray) -> np.ndarray:
    """Some of the unit vectors: the most central, then always the farthest from those taken."""
    taken = [directions[(directions @ directions.mean(axis=0)).argmax()]]
    while (nearest := (directions @ np.transpose(taken)).max(axis=1)).min() < np.cos(_SPACING):
        taken.append(directions[nearest.argmin()])
    return np.array(taken)


def _ridge(bells: np.ndarray, x: np.ndarray, penalty: float) -> tuple[np.ndarray, np.ndarray]:
    """The weights (points, bells, k) of a ridge regression for each landmark, and what they leave of x."""
    weights = np.linalg.solve(bells.mT @ bells + penalty * np.eye(bells.shape[2]), bells.mT @ x)
    weights = weights.astype(np.float32)
    return weights, x - bells @ weights
