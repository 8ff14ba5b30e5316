"""The method of Zhou 2009 as printed: section 4, steps 1 to 7."""

from collections.abc import Sequence

import numpy as np
from joblib import effective_n_jobs
from typing_extensions import override

from facepaper.datasets.faces import Faces
from facepaper.fast.folds import SharedKernels
from facepaper.fast.pls import fit_pls
from facepaper.features import feature_blocks
from facepaper.kernels import monomial_kernel, unit_rows
from facepaper.kpca import Axes, Span, principal_axes, spanning_axes
from facepaper.model import Codes, FoldPredictor, GramModel, gram_blocks
from facepaper.support.arguments import require_count
from facepaper.support.parallel import one_blas_thread, run_all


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

    @override
    def describe(self, faces: Faces) -> list[np.ndarray]:
        return feature_blocks(faces, self.features, cosines_only=True)  # step 1

    @override
    def gram(self, A: list[np.ndarray], B: list[np.ndarray]) -> np.ndarray:
        return np.array([monomial_kernel(a, b, self.degree) for a, b in zip(A, B, strict=True)])

    def _kernel_pca(self, K: np.ndarray) -> tuple[Axes | Span, np.ndarray]:
        return spanning_axes(K) if self.kpca_components is None else principal_axes(K, self.kpca_components)

    def _components(self, classes: int) -> int:
        if self.n_components is None:
            return default_components(classes)
        require_count("n_components", self.n_components)
        return self.n_components

    @override
    def learn(self, X: np.ndarray, codes: Codes) -> None:
        fits = [self._kernel_pca(K) for K in X]  # steps 2 to 4
        self.axes_ = [axes for axes, _ in fits]
        Z = fuse([coordinates for _, coordinates in fits])
        if not Z.size:
            raise ValueError("There is nothing to learn: the training faces are all the same.")
        self.code_ = SemanticCode(codes)
        Y = self.code_.vectors(codes)
        self.y_mean_ = Y.mean(axis=0)
        m = self._components(Y.shape[1])
        self.z_mean_, R, C = fit_pls(Z, Y - self.y_mean_, m, precision=1e-8)  # a kernel halves the digits
        self.B_, self.n_components_ = R.T @ C, len(R)  # eq. (11)

    def semantic(self, X: np.ndarray) -> np.ndarray:
        """Step 6: the predicted semantic vectors, from kernels with the training faces."""
        Z = fuse([axes.project(K) for axes, K in zip(self.axes_, X, strict=True)])
        return (Z - self.z_mean_) @ self.B_ + self.y_mean_  # eq. (12)

    @override
    def decide(self, X: np.ndarray) -> Codes:
        return self.code_.labels(self.semantic(X))  # step 7

    # That is the whole method. What follows only makes its cross-validation quicker, by fast/folds.py.

    @override
    def fold_predictor(self, faces: Faces, codes: Codes) -> FoldPredictor:
        steps = ("splitter", "_kernel_pca", "learn", "semantic", "decide")
        overridden = any(getattr(type(self), step) is not getattr(Recognizer, step) for step in steps)
        if overridden or self.kpca_components is not None:
            return super().fold_predictor(faces, codes)
        code = SemanticCode(codes)
        with one_blas_thread():
            X = self.describe(faces)
            K = self.gram(X, X)
            shared = SharedKernels(K, code.vectors(codes), self._components)
            if not (shared.independent and _agrees(shared, K, codes)):
                return self._fold_by_fold(gram_blocks(K), codes)

        def together(tests: Sequence[np.ndarray]) -> list[Codes]:
            answers = shared.answers(tests, [len(seen) for seen in code.classes.values()])
            return [
                self._one_fold(gram_blocks(K), codes, test) if Y is None else code.labels(Y)
                for test, Y in zip(tests, answers, strict=True)
            ]

        def predict(tests: Sequence[np.ndarray], n_jobs: int | None = -1) -> list[Codes]:
            batches = shared.batches(tests, effective_n_jobs(n_jobs))
            return [answer for batch in run_all(together, batches, "Folds", n_jobs) for answer in batch]

        return predict


def _agrees(shared: SharedKernels, K: np.ndarray, codes: Codes) -> bool:
    """Whether the shortcut does what the steps above do, on a short trial. They may have been edited."""
    quick = shared.semantic([np.array([0])], m=2)[0]
    if np.isnan(quick).any():
        return False
    trial = Recognizer(n_components=2)
    trial.learn(K[:, 1:, 1:], {label: values[1:] for label, values in codes.items()})
    plain, decided = trial.semantic(K[:, :2, 1:]), trial.decide(K[:, :2, 1:])
    same_rule = all(np.array_equal(decided[label], best) for label, best in trial.code_.labels(plain).items())
    return same_rule and np.allclose(plain, quick[:2, np.isfinite(quick[0])], rtol=0, atol=1e-7)
