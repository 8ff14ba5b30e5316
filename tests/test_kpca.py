import numpy as np
import pytest
from sklearn import decomposition

import facepaper as fp
from facepaper.kpca import principal_axes, spanning_axes


def test_kernel_is_equation_14():
    x, y = np.array([1.0, 2, -3]), np.array([4.0, -5, 6])
    printed = (x @ y) ** 3 / (np.sqrt((x @ x) ** 3) * np.sqrt((y @ y) ** 3))
    np.testing.assert_allclose(fp.monomial_kernel([x], [y, x, 0 * x], degree=3), [[printed, 1, 0]])
    assert fp.monomial_kernel(np.ones((2, 2), np.float32)).dtype == np.float64


@pytest.mark.parametrize(
    ("X", "Y", "degree", "message"),
    [([[1, 2]], [[1]], 2, "features"), ([[np.nan]], None, 2, "finite"), ([[1]], None, 1.5, "degree")],
)
def test_kernel_refuses_bad_input(X, Y, degree, message):
    with pytest.raises(ValueError, match=message):
        fp.monomial_kernel(X, Y, degree)


@pytest.mark.parametrize("degree", [1, 3, 6])
def test_matches_scikit_learn_up_to_sign(degree):
    X = np.random.default_rng(degree).random((50, 12))
    unit = X / np.linalg.norm(X, axis=1, keepdims=True)
    oracle = decomposition.KernelPCA(8, kernel="poly", degree=degree, gamma=1, coef0=0).fit(unit[:40])
    model = fp.KernelPCA(degree, 8).fit(X[:40])
    ours, theirs = model.transform(X), oracle.transform(unit)
    np.testing.assert_allclose(ours * np.sign((ours * theirs).sum(0)), theirs, atol=1e-9)
    np.testing.assert_allclose(model.eigenvalues_, oracle.eigenvalues_)


def test_components_stop_at_the_rank():
    X = np.random.default_rng(0).random((6, 20))
    model = fp.KernelPCA(n_components=50).fit(np.vstack([X, X, 2 * X]))
    assert model.transform(X).shape == (6, 5)
    with pytest.raises(ValueError, match="all the samples are the same"):
        fp.KernelPCA().fit(np.ones((5, 3)))


@pytest.mark.parametrize(("features", "degree", "offset"), [(30, 6, 0), (4, 1, 0), (3, 2, 0), (68, 6, 50)])
def test_spanning_axes_are_a_rotation_of_the_principal_ones(features, degree, offset):
    X = np.random.default_rng(0).random((45, features)) + offset
    X[1] = X[0] if degree < 6 else X[1]
    K = fp.monomial_kernel(X, X[:40], degree)
    (axes, Z), (span, L) = principal_axes(K[:40]), spanning_axes(K[:40])
    assert Z.shape == L.shape
    np.testing.assert_allclose(Z @ Z.T, L @ L.T, atol=1e-11)
    A, B = axes.project(K), span.project(K)
    np.testing.assert_allclose(A @ A.T, B @ B.T, atol=1e-9)
    np.testing.assert_allclose(A @ Z.T, B @ L.T, atol=1e-11)
