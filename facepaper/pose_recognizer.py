"""Recognition across pose, with one pose model for each person (Zhao et al., section 3.3).

Each person's model synthesizes that person's jets at the probe's pose, and the best likeness wins.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from facepaper.aspcm import ASPCM, check_jets, check_poses, check_shapes, check_views
from facepaper.caspcm import CASPCM
from facepaper.datasets.faces import Faces
from facepaper.datasets.measured import stand_in
from facepaper.gabor import gabor_jets
from facepaper.model import pixels_of

_BLOCK = 2048  # probes at a time, which bounds the memory for synthesized jets


@dataclass(frozen=True, eq=False)
class Views:
    """Faces at n poses. ``model.fit(*views)`` works, and ``views[rows]`` is a subset."""

    shapes: np.ndarray
    """(n, points, 2) in pixels, NaN where hidden."""
    jets: Any
    """(n, points, 30), NaN where hidden; None unless they were asked for."""
    poses: Any
    """(n, angles) in degrees; None for probes whose poses are not known."""

    def __iter__(self) -> Any:
        return iter((self.shapes, self.jets, self.poses))

    def __len__(self) -> int:
        return len(self.shapes)

    def __getitem__(self, rows: Any) -> "Views":
        return Views(self.shapes[rows], *(None if a is None else a[rows] for a in (self.jets, self.poses)))

    @classmethod
    def joined(cls, parts: Iterable["Views"]) -> "Views":
        """Several sets of views, each with jets and poses, end to end."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def views_of(faces: Faces) -> Views:
    """The faces' landmarks, poses and jets: those that are shipped, or else those of the images."""
    shapes = np.asarray(faces.landmarks, float)
    if stored := stand_in(faces, "jets"):
        jets = stored.of("jets").astype(np.float32, order="C")
    else:
        jets = gabor_jets(pixels_of(faces), shapes)
    return Views(shapes, jets.reshape(*shapes.shape[:2], 30), faces.poses)


class Match(NamedTuple):
    """Every probe against every person's model: arrays of (probes, people)."""

    similarity: np.ndarray
    converged: np.ndarray
    """False where that model's pose estimate did not settle, and its best fit was used."""


class PoseRecognizer(BaseEstimator):
    """Fits a copy of ``model``, an ``ASPCM`` or a ``CASPCM``, to each person."""

    def __init__(self, model: ASPCM | CASPCM) -> None:
        self.model = model

    def fit(self, shapes: ArrayLike, jets: ArrayLike, poses: ArrayLike, people: ArrayLike) -> Self:
        """The arrays of ``ASPCM.fit``, and the name (n,) of the person in each view."""
        views, people = check_gallery(shapes, jets, poses, people)
        models = {}
        for person in np.unique(people).tolist():
            try:
                models[person] = clone(self.model).fit(*views[people == person])
            except ValueError as error:
                raise ValueError(f"Person {person!r}: {error}") from None
        return self.enrol(models)

    def enrol(self, models: Mapping[Any, ASPCM | CASPCM]) -> Self:
        """Use models that are already fitted, by name, so that all the views need never be in memory."""
        if not models:
            raise ValueError("There is nobody to recognize: no models were given.")
        self.people_, self.models_ = np.array(list(models)), list(models.values())
        return self

    def match(self, shapes: ArrayLike, jets: ArrayLike, poses: ArrayLike | None = None) -> Match:
        """Compare probes with everyone. Without ``poses``, each model estimates them from the shapes."""
        check_is_fitted(self)
        shapes, jets, poses = check_probe_views(shapes, jets, poses)
        size = len(shapes), len(self.models_)
        match = Match(np.empty(size), np.ones(size, bool))
        for start in range(0, len(shapes), _BLOCK):
            block = slice(start, start + _BLOCK)
            probes = np.where(np.isnan(shapes[block, :, :1]), np.nan, jets[block])
            lengths = _lengths(probes)
            for person, model in enumerate(self.models_):
                if poses is None:
                    at, match.converged[block, person] = model.analyze(shapes[block], return_converged=True)
                else:
                    at = poses[block]
                match.similarity[block, person] = _mean_cosine(probes, lengths, model.synthesize(at)[1])
        return match

    def predict(self, shapes: ArrayLike, jets: ArrayLike, poses: ArrayLike | None = None) -> np.ndarray:
        """The name (n,) of the most similar person."""
        best = self.match(shapes, jets, poses).similarity.argmax(axis=1)
        return self.people_[best]


def check_gallery(
    shapes: ArrayLike, jets: ArrayLike, poses: ArrayLike, people: ArrayLike
) -> tuple[Views, np.ndarray]:
    """The arguments of a recognizer's ``fit`` as arrays, or a ``ValueError`` that says what is wrong."""
    views, people = Views(*check_views(shapes, jets, poses)), np.asarray(people)
    if people.shape != (len(views),):
        raise ValueError(f"people must have shape ({len(views)},), not {people.shape}.")
    if views.jets is None:
        raise ValueError("Recognition compares jets, so it cannot be fitted without them.")
    if len(views) < 2:
        raise ValueError(f"There is nobody to tell apart: it takes at least two views, not {len(views)}.")
    return views, people


def check_probe_views(shapes: ArrayLike, jets: ArrayLike, poses: ArrayLike | None) -> Views:
    """Likewise for the arguments of ``match``."""
    shapes = check_shapes(shapes)
    jets = check_jets(jets, shapes)
    poses = None if poses is None else check_poses(poses)
    if poses is not None and len(poses) != len(shapes):
        raise ValueError(f"There are {len(shapes)} shapes but {len(poses)} poses.")
    if (blind := np.isnan(shapes[..., 0]).all(axis=1)).any():
        raise ValueError(f"Shape {blind.argmax()} shows no landmark, so there is nothing to compare.")
    return Views(shapes, jets, poses)


def _lengths(jets: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("npk,npk->np", jets, jets))


def _mean_cosine(probes: np.ndarray, lengths: np.ndarray, jets: np.ndarray | None) -> np.ndarray:
    """Over the landmarks that both show. A jet of zeros resembles nothing."""
    if jets is None or jets.shape != probes.shape:
        made = "none" if jets is None else jets.shape[1:]
        raise ValueError(f"The probes have jets of shape {probes.shape[1:]}, but a model makes {made}.")
    cosines = np.einsum("npk,npk->np", probes, jets) / np.maximum(lengths * _lengths(jets), 1e-30)
    return np.nansum(cosines, axis=1) / np.maximum(np.sum(~np.isnan(cosines), axis=1), 1)
