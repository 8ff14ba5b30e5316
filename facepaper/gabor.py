"""Gabor wavelets: Zhou 2009, section 3.2 and eq. (6).

The paper does not say what lies beyond an image's border. Here the image continues as its mirror image.
"""

import functools
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from facepaper.fast import pyramid

SIGMA = np.pi
SCALES = (1, 2, 3, 4, 5)  # v: the wave vector has length π / 2ᵛ
ORIENTATIONS = (0, 1, 2, 3, 4, 5)  # u: it points at the angle πu / 6
MAX_RADIUS = 1024  # pixels from a wavelet's centre to its edge


def gabor_kernel(
    scale: float, orientation: float, radius: int | None = None, *, sigma: float = SIGMA
) -> np.ndarray:
    """The complex wavelet ψ for v = ``scale`` and u = ``orientation``, indexed [y, x].

    By default it reaches five standard deviations of its envelope.
    """
    radius = _radius(scale, sigma) if radius is None else radius
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    k, phi = np.pi / 2.0**scale, np.pi * orientation / 6
    z2, k_dot_z = x**2 + y**2, k * (x * np.cos(phi) + y * np.sin(phi))
    s2 = sigma**2
    return k**2 / s2 * np.exp(-(k**2) * z2 / (2 * s2)) * (np.exp(1j * k_dot_z) - np.exp(-s2 / 2))  # eq. (6)


def gabor_maps(
    image: ArrayLike,
    scales: Sequence[float] = SCALES,
    orientations: Sequence[float] = ORIENTATIONS,
    *,
    sigma: float = SIGMA,
) -> np.ndarray:
    """Fig. 2: the magnitude of the image convolved with each ψ, (scales, orientations, height, width)."""
    from scipy.signal import fftconvolve

    scales, orientations = _checked(scales, orientations, sigma)
    image = np.asarray(image, dtype=float)
    if image.ndim != 2:
        raise ValueError(f"The image must be grey, with shape (height, width), not {image.shape}.")

    def magnitude(psi: np.ndarray) -> np.ndarray:
        return np.abs(fftconvolve(np.pad(image, len(psi) // 2, "symmetric"), psi, "valid"))

    return np.array([[magnitude(gabor_kernel(v, u, sigma=sigma)) for u in orientations] for v in scales])


def gabor_jets(
    image: ArrayLike,
    points: ArrayLike,
    scales: Sequence[float] = SCALES,
    orientations: Sequence[float] = ORIENTATIONS,
    *,
    sigma: float = SIGMA,
) -> np.ndarray:
    """The maps' values at the given (x, y) points only: (points, scales, orientations), as float32.

    Each point is rounded to its nearest pixel; a NaN point (a hidden landmark) has a NaN jet. A stack of
    images (n, height, width) with points (n, points, 2) gives (n, points, scales, orientations). The paper's
    wavelets, or some of them, take the shortcut of ``fast/pyramid.py``.
    """
    image, points = np.asarray(image), np.rint(np.asarray(points, dtype=float))
    if image.ndim == 2 and points.ndim == 2:
        return gabor_jets(image[None], points[None], scales, orientations, sigma=sigma)[0]
    scales, orientations = _checked(scales, orientations, sigma)
    hidden, pixels = _pixels(image, points)
    papers = {*scales} <= {*pyramid.SCALES} and {*orientations} <= {*pyramid.ORIENTATIONS}
    if papers and sigma == pyramid.SIGMA and _pyramid_agrees(gabor_kernel):
        v, u = np.array(scales, int), np.array(orientations, int)
        jets = pyramid.jets(image, pixels, v.max()).take(v - 1, axis=2).take(u, axis=3)
    else:
        jets = np.stack([_direct_jets(image, pixels, v, orientations, sigma) for v in scales], axis=2)
    jets[hidden] = np.nan
    return jets


@functools.cache
def _pyramid_agrees(formula: Callable[..., np.ndarray]) -> bool:
    """Whether the shortcut fits eq. (6) as it stands above, which may have been edited. Tried once."""
    noise, points = np.random.default_rng(0).random((1, 96, 96)), np.array([[[40, 51], [5, 80]]])
    for v, quick in zip(pyramid.SCALES, np.moveaxis(pyramid.jets(noise, points), 2, 0), strict=True):
        plain = _direct_jets(noise, points, v, list(pyramid.ORIENTATIONS), pyramid.SIGMA)
        if not np.abs(quick - plain).max() <= 2e-3 * plain.max():
            return False
    return True


def _direct_jets(
    images: np.ndarray, points: np.ndarray, v: float, orientations: list[float], sigma: float
) -> np.ndarray:
    """(images, points, orientations): each wavelet of one scale times the pixels around each point."""
    psi = np.array([gabor_kernel(v, u, sigma=sigma)[::-1, ::-1] for u in orientations])  # convolution flips
    side, parts = psi.shape[1], np.concatenate([psi.real, psi.imag]).reshape(2 * len(psi), -1)
    jets = np.empty((*points.shape[:2], len(psi)), np.float32)
    for image, its_points, its_jets in zip(images, points, jets, strict=True):
        if not np.isfinite(image).all():
            raise ValueError("The image holds NaN or infinite values.")
        padded = np.pad(image.astype(float), side // 2, "symmetric")
        for (x, y), jet in zip(its_points, its_jets, strict=True):
            jet[:] = np.hypot(*np.split(parts @ padded[y : y + side, x : x + side].ravel(), 2))
    return jets


def _radius(v: float, sigma: float) -> int:
    if not 0 < sigma < np.inf:
        raise ValueError(f"sigma must be a positive number, not {sigma!r}.")
    if not v <= np.log2(MAX_RADIUS / (5 * sigma / np.pi)):
        raise ValueError(f"Scale {v:g} with sigma {sigma:g} makes a wavelet reach over {MAX_RADIUS} pixels.")
    return int(np.ceil(5 * sigma / np.pi * 2.0**v))


def _checked(scales: ArrayLike, orientations: ArrayLike, sigma: float) -> tuple[list[float], list[float]]:
    v, u = np.asarray(scales, dtype=float), np.asarray(orientations, dtype=float)
    for name, values in {"scales": v, "orientations": u}.items():
        if values.ndim != 1 or not len(values) or not np.isfinite(values).all():
            raise ValueError(f"{name} must list their values, such as (1, 2, 3), not {values.tolist()}.")
    _radius(v.max(), sigma)
    return v.tolist(), u.tolist()


def _pixels(images: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which points are hidden, and all the points as integers, with the hidden put near the rest."""
    if images.ndim != 3 or points.ndim != 3 or points.shape[::2] != (len(images), 2):
        raise ValueError(
            "Give a grey image (height, width) with points (points, 2), or a stack of each; "
            f"got shapes {images.shape} and {points.shape}."
        )
    height, width = images.shape[1:]
    if (outside := (points < 0) | (points >= (width, height))).any():
        x, y = points[outside.any(axis=-1)][0]
        raise ValueError(f"The point x={x:g}, y={y:g} lies outside the {width} x {height} image.")
    stand_in = np.fmax.reduce(points, axis=1, keepdims=True, initial=0)
    return np.isnan(points[..., 0] + points[..., 1]), np.where(np.isnan(points), stand_in, points).astype(int)
