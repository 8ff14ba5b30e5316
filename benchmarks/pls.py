"""Fitting PLS. The answer compared is the matrix of coefficients."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from ikpls.numpy import PLS
from sklearn.cross_decomposition import PLSRegression

import facepaper as fp

# Samples, features, outputs and components
_TUNED = [
    (200, 1020, 17, 40),
    (500, 3000, 5, 15),
    (1500, 2400, 17, 40),
    (2000, 1020, 17, 40),
    (5000, 150, 8, 25),
]
_OTHERS = [(80, 700, 3, 10), (900, 1600, 30, 12), (20_000, 60, 4, 10)]


def ikpls(X: np.ndarray, Y: np.ndarray, m: int, algorithm: int = 1) -> PLS:
    return PLS(algorithm, scale_X=False, scale_Y=False).fit(X, Y, m)


def _case(n: int, p: int, q: int, m: int) -> tuple[Any, ...]:
    rng = np.random.default_rng(0)
    Y = np.eye(q)[rng.integers(q, size=n)]
    X = Y @ (rng.normal(size=(q, p)) * rng.uniform(0.1, 1, (q, 1))) + rng.normal(size=(n, p))
    X += rng.normal(size=(n, 60)) @ rng.normal(size=(60, p)) * 0.3  # shared variation, as between faces
    peers = {f"ikpls; algorithm {k}": partial(lambda k: ikpls(X, Y, m, k).B[-1], k) for k in (1, 2)}
    if n * p < 3e5:  # it is too slow on the rest
        peers["scikit-learn"] = lambda: (
            PLSRegression(m, scale=False, tol=1e-10, max_iter=5000).fit(X, Y).coef_.T
        )
    return (
        f"PLS fit, {n:,} x {p:,}, {q} outputs, {m} components",
        lambda: fp.NipalsPLS(m).fit(X, Y).coef_.T,
        peers,
        lambda a, b: np.linalg.norm(a - b) < 0.01 * np.linalg.norm(a),
    )


def cases() -> Iterator[tuple[Any, ...]]:
    for size in _TUNED + _OTHERS:
        yield _case(*size)
