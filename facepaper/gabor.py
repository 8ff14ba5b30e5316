"""Gabor wavelets: Zhou 2009, eq. (6).

The envelope of eq. (6) is round, so each wavelet is a product of a wave along x and a wave along y, less a
small multiple of the bare envelope. ``_wave`` defines those factors, and kernels, maps and jets all come
from it. Beyond its border an image continues as its mirror image.
"""

import functools

import numpy as np
from numpy.typing import ArrayLike

from facepaper.fast import pyramid

SIGMA = np.pi
SCALES = (1, 2, 3, 4, 5)  # v
ORIENTATIONS = (0, 1, 2, 3, 4, 5)  # u
_ENVELOPE_SHARE = np.exp(-(SIGMA**2) / 2)  # the term that makes eq. (6) blind to brightness


def _wavenumber(v: float) -> float:
    return np.pi / 2**v


def _direction(u: float) -> tuple[float, float]:
    return np.cos(np.pi * u / 6), np.sin(np.pi * u / 6)


def _wave(v: float, share: float, x: np.ndarray) -> np.ndarray:
    """The factor of eq. (6) along one axis, which carries ``share`` of the wave vector."""
    k = _wavenumber(v)
    return k / SIGMA * np.exp(-(k**2) * x**2 / (2 * SIGMA**2)) * np.exp(1j * k * share * x)


def gabor_kernel(scale: float, orientation: float, radius: int | None = None) -> np.ndarray:
    """The complex wavelet for v = ``scale`` and u = ``orientation``, indexed [y, x].

    By default it reaches five standard deviations of its envelope.
    """
    radius = int(np.ceil(5 * SIGMA / _wavenumber(scale))) if radius is None else radius
    x = np.arange(-radius, radius + 1)
    along_x, along_y = (_wave(scale, share, x) for share in _direction(orientation))
    envelope = _wave(scale, 0, x)
    return np.outer(along_y, along_x) - _ENVELOPE_SHARE * np.outer(envelope, envelope)  # eq. (6)


def gabor_maps(
    image: ArrayLike, scales: tuple[float, ...] = SCALES, orientations: tuple[float, ...] = ORIENTATIONS
) -> np.ndarray:
    """Magnitudes at every pixel, (scales, orientations, height, width): Zhou's Fig. 2."""
    from scipy.signal import fftconvolve

    image = np.asarray(image, dtype=float)
    if image.ndim != 2:
        raise ValueError(f"The image must be grey, with shape (height, width), not {image.shape}.")

    def magnitude(kernel: np.ndarray) -> np.ndarray:
        return np.abs(fftconvolve(np.pad(image, len(kernel) // 2, "symmetric"), kernel, "valid"))

    return np.array([[magnitude(gabor_kernel(v, u)) for u in orientations] for v in scales])


def gabor_jets(image: ArrayLike, points: ArrayLike) -> np.ndarray:
    """Magnitudes at the given (x, y) points only: (points, 5 scales, 6 orientations).

    Each point is rounded to its nearest pixel; a NaN point (a hidden landmark) has a NaN jet. A stack of
    images (n, height, width) with points (n, points, 2) gives (n, points, 5, 6).
    """
    image, points = np.asarray(image), np.rint(np.asarray(points, dtype=float))
    if image.ndim == 2 and points.ndim == 2:
        return gabor_jets(image[None], points[None])[0]
    if image.ndim != 3 or points.ndim != 3 or points.shape[::2] != (len(image), 2):
        raise ValueError(
            "Give a grey image (height, width) with points (points, 2), or a stack of each; "
            f"got shapes {image.shape} and {points.shape}."
        )
    height, width = image.shape[1:]
    if (outside := (points < 0) | (points >= (width, height))).any():
        x, y = points[outside.any(axis=-1)][0]
        raise ValueError(f"The point x={x:g}, y={y:g} lies outside the {width} x {height} image.")
    return pyramid.magnitudes(image, points, *_separable_bank())


@functools.cache
def _separable_bank() -> tuple[np.ndarray, np.ndarray]:
    """All 30 wavelets as sums of products of a few real 1-D filters.

    The six directions use only four shares of the wave vector, up to sign. Their real and imaginary parts
    are eight real filters, and each wavelet is a weighted sum of the 8 x 8 products of a y and an x filter.
    """
    shares = np.array([_direction(u)[0] for u in (3, 2, 1, 0)])

    def filters(v: int, x: np.ndarray) -> np.ndarray:
        waves = np.array([_wave(v, share, x) for share in shares])
        return np.concatenate([waves.real, waves.imag])

    def weights(share: float) -> np.ndarray:
        which = np.isclose(shares, abs(share))
        return np.concatenate([which, which * np.copysign(1, share) * 1j])

    envelope = _ENVELOPE_SHARE * np.outer(weights(0), weights(0))
    mix = np.array([np.outer(weights(y), weights(x)) - envelope for x, y in map(_direction, ORIENTATIONS)])
    # Scale 2 has an envelope of 4 px. Each wider one is read from the image halved once more.
    taps = [pyramid.coarse_taps(functools.partial(filters, v), level=max(v - 2, 0)) for v in SCALES]
    return np.array(taps), np.concatenate([mix.real, mix.imag]).reshape(12, 64).T.astype(
        np.float32, order="C"
    )
