"""Gabor jets. Every peer works in float32, with its kernels made once and cut as short as 1e-3 allows."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, signal
from skimage import color, data, filters, transform

import facepaper as fp

RADII = {v: int(np.ceil(3.75 * 2**v)) for v in range(1, 6)}
BANK = {v: np.array([fp.gabor_kernel(v, u, r) for u in range(6)], np.complex64) for v, r in RADII.items()}
MATRICES = {v: np.vstack([k.real, k.imag]).reshape(12, -1).T.copy() for v, k in BANK.items()}


def _jets(image: np.ndarray, points: np.ndarray, scale: Callable[..., np.ndarray]) -> np.ndarray:
    """``scale(image, v, x, y)`` gives one scale's (6, points) magnitudes."""
    image = image - image.mean()
    return np.array([scale(image, v, *np.rint(points).astype(int).T) for v in RADII]).transpose(2, 0, 1)


def _patches(image: np.ndarray, v: int, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    windows = sliding_window_view(np.pad(image, RADII[v], "symmetric"), BANK[v].shape[1:])
    parts = windows[y, x].reshape(len(x), -1) @ MATRICES[v]
    return np.hypot(parts[:, :6], parts[:, 6:]).T


def _opencv(image: np.ndarray, v: int, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    kernels = MATRICES[v].T.reshape(12, *BANK[v].shape[1:])
    parts = [cv2.filter2D(image, -1, kernel, borderType=cv2.BORDER_REFLECT)[y, x] for kernel in kernels]
    return np.hypot(parts[:6], parts[6:])


@cache
def _spectra(v: int, shape: tuple[int, ...]) -> np.ndarray:
    return fft.fft2(BANK[v], shape)


def _fft(image: np.ndarray, v: int, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    padded = np.pad(image, RADII[v], "symmetric")
    shape = tuple(map(fft.next_fast_len, padded.shape))
    maps = fft.ifft2(fft.fft2(padded, shape, workers=-1) * _spectra(v, shape), overwrite_x=True, workers=-1)
    return np.abs(maps[:, y + 2 * RADII[v], x + 2 * RADII[v]])


@cache
def _skimage_kernel(v: int, u: int) -> np.ndarray:
    theta = np.pi * u / 6
    reach = 3.75 / max(abs(np.cos(theta)), abs(np.sin(theta)))  # its box shrinks as it turns
    wave, envelope = (
        filters.gabor_kernel(frequency, theta, sigma_x=2**v, sigma_y=2**v, n_stds=reach, dtype=np.complex64)
        for frequency in (0.5 / 2**v, 0)
    )
    return (2 * np.pi * (wave - np.exp(-(np.pi**2) / 2) * envelope)).astype(np.complex64)


def _skimage(image: np.ndarray, v: int, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Its kernels, applied by FFT: ``filters.gabor`` convolves directly, which is far slower at this size."""
    kernels = (_skimage_kernel(v, u) for u in range(6))
    return np.abs(
        [signal.fftconvolve(np.pad(image, len(k) // 2, "symmetric"), k, "valid")[y, x] for k in kernels]
    )


patch_jets = partial(_jets, scale=_patches)
PEERS = {"NumPy patches": _patches, "SciPy FFT": _fft, "OpenCV filter2D": _opencv, "scikit-image": _skimage}


def cases() -> Iterator[tuple[Any, ...]]:
    for height, width, count in ((256, 256, 34), (128, 128, 20), (483, 645, 68)):
        image = transform.resize(color.rgb2gray(data.astronaut()), (height, width)).astype(np.float32)
        points = np.random.default_rng(0).uniform(0.2, 0.8, (count, 2)) * (width, height)
        yield (
            f"Jets, {count} points, {width} x {height} px",
            partial(fp.gabor_jets, image, points),
            {name: partial(_jets, image, points, scale) for name, scale in PEERS.items()},
            lambda a, b: np.abs(a - b).max() < 1e-3 * a.max(),
        )
