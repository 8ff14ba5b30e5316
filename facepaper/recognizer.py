"""The method of Zhou 2009 as printed: section 4, steps 1 to 7."""

import numpy as np

from facepaper.datasets.faces import Faces
from facepaper.features import feature_blocks
from facepaper.kernels import monomial_kernel, unit_rows
from facepaper.kpca import Axes, Span, principal_axes, spanning_axes
from facepaper.model import Codes, GramModel
from facepaper.nipals import nipals


class SemanticCode:
    """One block of zeros with a single 1 for each label column, over the classes seen in training."""

    def __init__(self, codes: Codes) -> None:
        self.classes = {column: np.unique(values) for column, values in codes.items()}

    def vectors(self, codes: Codes) -> np.ndarray:
        """(n, total number of classes): eq. (7)."""
        return np.hstack([codes[column][:, None] == seen for column, seen in self.classes.items()]).astype(
            float
        )

    def labels(self, Y: np.ndarray) -> Codes:
        """The largest entry of each block: eq. (13)."""
        blocks = np.split(Y, np.cumsum([len(seen) for seen in self.classes.values()])[:-1], axis=1)
        return {
            column: seen[block.argmax(axis=1)]
            for (column, seen), block in zip(self.classes.items(), blocks, strict=True)
        }


def default_components(classes: int) -> int:
    """How many PLS components to use for a semantic vector of this length. The paper does not say.

    One component can separate about one class, so the count must grow with the number of classes. A second
    for each, and a few for small problems, refine the first.
    """
    return 2 * classes + 10


def fuse(blocks: list[np.ndarray]) -> np.ndarray:
    """Step 5: scale each block's rows to length 1 and join them, so that no block outweighs another."""
    return np.hstack([unit_rows(block) for block in blocks])


class Recognizer(GramModel):
    """Geometry and Gabor jets, fused by kernel PCA, regressed on all the label columns at once by PLS.

    ``n_components`` is the paper's m, by default set from the number of classes in the training faces.
    ``kpca_components`` is its m₁ and m₂, by default all. ``features`` may leave one of the two blocks out.
    """

    joint = True

    def __init__(
        self,
        degree: int = 6,
        n_components: int | None = None,
        kpca_components: int | None = None,
        features: str | tuple[str, ...] = ("geometry", "gabor"),
    ) -> None:
        self.degree = degree
        self.n_components = n_components
        self.kpca_components = kpca_components
        self.features = features

    def describe(self, faces: Faces) -> list[np.ndarray]:
        return feature_blocks(faces, self.features, cosines_only=True)  # step 1

    def gram(self, A: list[np.ndarray], B: list[np.ndarray]) -> np.ndarray:
        return np.array([monomial_kernel(a, b, self.degree) for a, b in zip(A, B, strict=True)])

    def _kernel_pca(self, K: np.ndarray) -> tuple[Axes | Span, np.ndarray]:
        return spanning_axes(K) if self.kpca_components is None else principal_axes(K, self.kpca_components)

    def learn(self, X: np.ndarray, codes: Codes) -> None:
        fits = [self._kernel_pca(K) for K in X]  # steps 2 to 4
        self.axes_ = [axes for axes, _ in fits]
        Z = fuse([coordinates for _, coordinates in fits])
        if not Z.size:
            raise ValueError("There is nothing to learn: the training faces are all the same.")
        self.code_ = SemanticCode(codes)
        Y = self.code_.vectors(codes)
        m = default_components(Y.shape[1]) if self.n_components is None else self.n_components
        self.z_mean_, self.y_mean_, R, C = nipals(Z, Y, m, precision=1e-8)  # a kernel halves the digits
        self.B_, self.n_components_ = R.T @ C, len(R)  # eq. (11)

    def semantic(self, X: np.ndarray) -> np.ndarray:
        """Step 6: the predicted semantic vectors, from kernels with the training faces."""
        Z = fuse([axes.project(K) for axes, K in zip(self.axes_, X, strict=True)])
        return (Z - self.z_mean_) @ self.B_ + self.y_mean_  # eq. (12)

    def decide(self, X: np.ndarray) -> Codes:
        return self.code_.labels(self.semantic(X))  # step 7
