"""The four subspace methods of Fig. 7, refitted from the pixels for one fold: the peers of facepaper's.

Each takes (n, pixels) training images, their class numbers by label column and (rows, pixels) test images,
and returns class numbers by label column. Each is as quick as plain NumPy allows: no pixels x pixels matrix,
the passes over the pixels in the input's own precision, and one such pass shared by the columns if possible.
They assume images in general position.
"""

import numpy as np
from scipy.linalg import eigh, solve
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

Codes = dict[str, np.ndarray]


def _dot_products(train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean = train.mean(axis=0)
    train = train - mean
    return (train @ train.T).astype(float), ((test - mean) @ train.T).astype(float)


def _eigenfaces(train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    K, K_test = _dot_products(train, test)
    values, vectors = eigh(K, driver="evd")
    values, vectors = values[::-1], vectors[:, ::-1]
    m = np.searchsorted(values.cumsum(), 0.95 * values.sum()) + 1
    axes = vectors[:, :m] / np.sqrt(values[:m])
    return K @ axes, K_test @ axes


def _averager(y: np.ndarray) -> np.ndarray:
    members = np.unique(y)[:, None] == y
    return members / members.sum(axis=1, keepdims=True)


def _fisher_neighbour(Z: np.ndarray, y: np.ndarray, Z_test: np.ndarray) -> np.ndarray:
    average = _averager(y)
    means = (average > 0).T @ (average @ Z)
    within, between = Z - means, means - Z.mean(axis=0)
    axes = eigh(between.T @ between, within.T @ within)[1][:, ::-1][:, : len(average) - 1]
    return y[cdist(Z_test @ axes, Z @ axes).argmin(axis=1)]


def pca(train: np.ndarray, codes: Codes, test: np.ndarray) -> Codes:
    Z, Z_test = _eigenfaces(train, test)
    nearest = cdist(Z_test, Z).argmin(axis=1)
    return {label: y[nearest] for label, y in codes.items()}


def pca_lda(train: np.ndarray, codes: Codes, test: np.ndarray) -> Codes:
    Z, Z_test = _eigenfaces(train, test)
    limits = {label: len(y) - len(set(y)) for label, y in codes.items()}
    return {label: _fisher_neighbour(Z[:, :m], codes[label], Z_test[:, :m]) for label, m in limits.items()}


def direct_lda(train: np.ndarray, codes: Codes, test: np.ndarray) -> Codes:
    mean = train.mean(axis=0)
    train, test = train - mean, test - mean
    averages = [_averager(y)[1:] for y in codes.values()]  # about the mean, one class mean is redundant
    means = csr_array(np.vstack(averages).astype(train.dtype)) @ train
    cuts = np.cumsum([len(average) for average in averages])[:-1]
    Z, Z_test = (np.split((images @ means.T).astype(float), cuts, axis=1) for images in (train, test))
    return {label: _fisher_neighbour(Z[k], y, Z_test[k]) for k, (label, y) in enumerate(codes.items())}


def null_space_lda(train: np.ndarray, codes: Codes, test: np.ndarray) -> Codes:
    K, K_test = _dot_products(train, test)
    answers = {}
    for label, y in codes.items():
        classes, firsts, numbers = np.unique(y, return_index=True, return_inverse=True)
        identity = np.eye(len(y))
        changes = np.delete(identity - identity[firsts[numbers]], firsts, axis=0)
        with_changes = changes @ K
        # Each class's common vector, as a combination of images: its first image less the part that varies.
        common = (
            identity[firsts]
            - solve(with_changes @ changes.T, with_changes[:, firsts], assume_a="pos").T @ changes
        )
        answers[label] = classes[((common @ K * common).sum(axis=1) - 2 * K_test @ common.T).argmin(axis=1)]
    return answers


PEERS = {"PCA": pca, "Direct LDA": direct_lda, "PCA+LDA": pca_lda, "Null-space LDA": null_space_lda}
