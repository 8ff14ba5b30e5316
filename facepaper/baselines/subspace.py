"""The rivals of Zhou's Fig. 7: four subspaces of the grey values, each with the nearest neighbour.

Every axis that they learn is a combination of training images, so they need only the images' dot products.
Where a method asks for a subspace and no particular axes in it, a Cholesky factor replaces the eigenvectors.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import cholesky, lapack
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from typing_extensions import override

from facepaper.datasets.faces import Faces
from facepaper.kpca import Axes, principal_axes, spanning_axes
from facepaper.model import Codes, GramModel, pixels_of

Rule = Callable[[np.ndarray], np.ndarray]
"""From (rows, n) dot products with the training images to the training image that each row is nearest."""

_CHUNK = 4096  # pixels converted to float64 at a time
_NOTHING = 1e-9  # a variance this small a share of the total counts as none


def _averager(y: np.ndarray) -> csr_array:
    """(classes, n): takes one row for each image to one mean row for each class."""
    return csr_array((1 / np.bincount(y)[y], (y, np.arange(len(y)))))


def _sphere(Z: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The (m, m) map after which the scatter within classes is the identity.

    A little total scatter is added, so a direction in which no class varies weighs much, not infinitely.
    """
    within = Z - (_averager(y) @ Z)[y]
    scatter = within.T @ within + _NOTHING * (Z.T @ Z)
    return lapack.dtrtri(cholesky(scatter))[0] if len(scatter) else scatter


def _nearest(project: Callable[[np.ndarray], np.ndarray], gallery: np.ndarray) -> Rule:
    return lambda K: cdist(project(K), gallery, "sqeuclidean").argmin(axis=1)


class _Subspace(GramModel):
    @override
    def describe(self, faces: Faces) -> np.ndarray:
        return pixels_of(faces)

    def gram(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        """Dot products in float64, about mid-grey: no method here depends on the origin."""
        if A.shape[1:] != B.shape[1:]:
            raise ValueError(f"The model was trained on images of {B.shape[1:]} pixels, not {A.shape[1:]}.")
        K, same = np.zeros((len(A), len(B))), A is B
        A, B = A.reshape(len(A), -1), B.reshape(len(B), -1)
        for start in range(0, A.shape[1], _CHUNK):
            a = A[:, start : start + _CHUNK] - np.float64(0.5)
            K += a @ (a if same else B[:, start : start + _CHUNK] - np.float64(0.5)).T
        if not np.isfinite(K).all():
            raise ValueError("The images contain NaN or infinite grey values.")
        return K

    def fit_rules(self, K: np.ndarray, columns: list[np.ndarray]) -> list[Rule]:
        """One rule for each label column, whose classes are numbered without gaps."""
        raise NotImplementedError

    @override
    def learn(self, X: np.ndarray, codes: Codes) -> None:
        self.codes_ = codes
        self.rules_ = self.fit_rules(X, [np.unique(y, return_inverse=True)[1] for y in codes.values()])

    @override
    def decide(self, X: np.ndarray) -> Codes:
        return {label: y[rule(X)] for (label, y), rule in zip(self.codes_.items(), self.rules_, strict=True)}


class PCA(_Subspace):
    """Eigenfaces (Turk and Pentland): the fewest principal axes that hold this share of the ``variance``."""

    def __init__(self, variance: float = 0.95) -> None:
        self.variance = variance

    def leading_axes(self, K: np.ndarray) -> tuple[Axes, np.ndarray]:
        """The axes that are kept, and the training images' coordinates on them."""
        if not 0 < self.variance <= 1:
            raise ValueError(f"variance is a share, above 0 and at most 1, not {self.variance!r}.")
        (means, A, values), Z = principal_axes(K)
        m = np.searchsorted(values.cumsum(), self.variance * values.sum()) + 1
        return Axes(means, A[:, :m], values[:m]), Z[:, :m]

    @override
    def fit_rules(self, K: np.ndarray, columns: list[np.ndarray]) -> list[Rule]:
        axes, Z = self.leading_axes(K)
        return [_nearest(axes.project, Z)] * len(columns)


class PCALDA(PCA):
    """Fisherfaces (Belhumeur et al.): PCA, then Fisher's c - 1 directions for c classes.

    PCA keeps at most n - c axes, the rank of the scatter within classes, unless that is under c - 1.
    """

    @override
    def fit_rules(self, K: np.ndarray, columns: list[np.ndarray]) -> list[Rule]:
        axes, Z = self.leading_axes(K)
        return [self._rule(axes, Z, y) for y in columns]

    @staticmethod
    def _rule(axes: Axes, Z: np.ndarray, y: np.ndarray) -> Rule:
        Z = Z[:, : max(len(y) - y.max() - 1, y.max())]
        sphere = _sphere(Z, y)
        means = _averager(y) @ Z @ sphere
        span, _ = spanning_axes(means @ means.T)  # once sphered, Fisher's directions span the class means
        onto_means = sphere @ means.T
        gallery = span.project(Z @ onto_means)
        return _nearest(lambda K: span.project(axes.project(K)[:, : len(sphere)] @ onto_means), gallery)


class DirectLDA(_Subspace):
    """Yu and Yang: keep the span of the class means, then sphere the scatter within classes there."""

    @override
    def fit_rules(self, K: np.ndarray, columns: list[np.ndarray]) -> list[Rule]:
        return [self._rule(K, y) for y in columns]

    @staticmethod
    def _rule(K: np.ndarray, y: np.ndarray) -> Rule:
        average = _averager(y)
        with_means = (average @ K).T  # (n, classes)
        span, _ = spanning_axes(average @ with_means)
        Z = span.project(with_means)
        Z_mean = Z.mean(axis=0)
        sphere = _sphere(Z - Z_mean, y)
        return _nearest(lambda K: span.project((average @ K.T).T) @ sphere, Z @ sphere)


class NullSpaceLDA(_Subspace):
    """Chen et al.: discard every direction in which a class varies, and keep what separates the classes.

    Each class shrinks to one point there, so any one of its images stands for it. The method's last step, a
    PCA of those points, cannot change which of them is nearest.
    """

    @override
    def fit_rules(self, K: np.ndarray, columns: list[np.ndarray]) -> list[Rule]:
        return [self._rule(K, y) for y in columns]

    @staticmethod
    def _rule(K: np.ndarray, y: np.ndarray) -> Rule:
        firsts = np.unique(y, return_index=True)[1]

        def with_changes(K: np.ndarray) -> np.ndarray:
            """Dot products with each training image's difference from the first of its class."""
            return K - K.take(firsts[y], axis=1)

        within, _ = spanning_axes(with_changes(with_changes(K).T))
        lengths, discarded = K[firsts, firsts], within.project(with_changes(K[firsts]))

        def distances(K: np.ndarray) -> np.ndarray:
            """Squared, in the null space, less each row's own squared length."""
            inside = cdist(within.project(with_changes(K)), discarded, "sqeuclidean")
            return lengths - 2 * K[:, firsts] - inside  # Pythagoras

        if len(firsts) > 1 and np.ptp(distances(K[firsts[:1]])) <= _NOTHING * K.diagonal().max():
            raise ValueError(
                "Null-space LDA finds no direction that separates the classes and is constant within them. "
                "It needs more pixels than images, and no image repeated under different labels."
            )
        return lambda K: firsts[distances(K).argmin(axis=1)]
