"""Separable filtering at a few points, on an image pyramid: the engine under ``gabor_jets``.

The widest wavelet covers 250 x 250 pixels, but holds only low frequencies. It can therefore be applied to
a blurred image of an eighth the size, with taps fitted to undo the blur. Every scale then costs one
32 x 32 patch, and the result differs from direct convolution by under 1e-3 of the largest magnitude.
"""

from collections.abc import Callable

import numpy as np
from numba import njit

_BLUR = np.array([1, 7, 21, 35, 35, 21, 7, 1], dtype=np.float32) / 128
_LEVELS = 4
_STEP = 2 ** (_LEVELS - 1)  # pixels of the image in one pixel of the coarsest level
_PATCH = 32
_BATCH = 16  # images converted to float32 at once
_REACH = (_PATCH // 2 + 4) * _STEP  # no pixel farther from a point than this can affect it


def coarse_taps(filters: Callable[[np.ndarray], np.ndarray], level: int) -> np.ndarray:
    """Taps on one pyramid level that act like ``filters(offsets)`` on the image, by least squares.

    Returns (position, filters, taps), with a set for each position of a point within a coarse pixel.
    """
    step = 2**level
    footprints = np.eye(_PATCH)  # row j: what coarse pixel j of the patch takes from each finer pixel
    for _ in range(level):
        spread = np.kron(footprints, [1, 0])[:, :-1]
        footprints = np.array([np.convolve(row, _BLUR) for row in spread])
    footprints = np.pad(footprints, [(0, 0), (_PATCH * step // 2,) * 2])  # room for the filters' tails
    offsets = np.arange(footprints.shape[1]) - 3 * (step - 1) - step * _PATCH
    # Match the response to each single pixel and, above all, to smooth shading, where cut tails would show.
    shading = np.vander(offsets / (4 * step), 3) * 10
    solve = np.linalg.pinv(np.hstack([footprints, footprints @ shading]))
    targets = np.array([filters(offsets - x % step) for x in range(_STEP)])
    return (np.concatenate([targets, targets @ shading], axis=-1) @ solve).astype(np.float32)


def magnitudes(images: np.ndarray, points: np.ndarray, taps: np.ndarray, mix: np.ndarray) -> np.ndarray:
    """(images, points, scales, orientations), from each scale's taps and the weights of their products."""
    out = np.full((*points.shape[:2], len(taps), mix.shape[1] // 2), np.nan, dtype=np.float32)
    as_given = max(images.shape[1:]) <= 2 * _REACH and not (
        images.shape[1] % _STEP or images.shape[2] % _STEP
    )
    count = _BATCH if as_given else 1
    for start in range(0, len(images), count):
        rows = slice(start, start + count)
        batch, where = (
            (images[rows], points[rows]) if as_given else _region_in_reach(images[start], points[start])
        )
        batch, where = np.require(batch, np.float32, ["C", "W"]), np.ascontiguousarray(where)
        if not _filter_each(batch, where, taps, mix, out[rows]):
            raise ValueError("The image holds NaN or infinite values.")
    return out


def _region_in_reach(image: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A batch of one image: cropped to what the points can see, and mirrored to a size that halves well."""
    if np.isnan(points).all(axis=0).any():
        return np.zeros((1, _STEP, _STEP)), points[None]
    size = np.array(image.shape)
    start = np.maximum((np.nanmin(points, axis=0)[::-1].astype(int) - _REACH) // _STEP * _STEP, 0)
    stop = (np.nanmax(points, axis=0)[::-1].astype(int) + _REACH) // _STEP * _STEP
    stop = np.where(size % _STEP, stop, np.minimum(stop, size))
    missing = [(0, length) for length in np.maximum(stop - size, 0)]
    region = np.pad(image[start[0] : stop[0], start[1] : stop[1]], missing, "symmetric")
    return region[None], points[None] - start[::-1]


@njit(cache=True, nogil=True, inline="always")
def _mirror(index: int, size: int) -> int:
    while not 0 <= index < size:
        index = -1 - index if index < 0 else 2 * size - 1 - index
    return index


@njit(cache=True, nogil=True)
def _mirror_sides(wide: np.ndarray) -> np.ndarray:
    """Fill the margins of half a patch to the left and right. Rows are mirrored as they are read."""
    half, width = _PATCH // 2, wide.shape[1] - _PATCH
    for x in range(half):
        left, right = half + _mirror(x - half, width), half + _mirror(width + x, width)
        for y in range(len(wide)):
            wide[y, x], wide[y, half + width + x] = wide[y, left], wide[y, right]
    return wide


@njit(cache=True, nogil=True)
def _with_margin(image: np.ndarray) -> np.ndarray:
    height, width = image.shape
    wide = np.empty((height, width + _PATCH), np.float32)
    brightness = image[0, 0]  # the wavelets ignore it, and float32 is more exact without it
    for y in range(height):
        source, target = image[y], wide[y, _PATCH // 2 :]
        for x in range(width):
            target[x] = source[x] - brightness
    return _mirror_sides(wide)


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc"})
def _halve(wide: np.ndarray) -> np.ndarray:
    """Blur an image that has a margin, and keep every second row and column."""
    height, width = len(wide), wide.shape[1] - _PATCH
    small = np.empty((height // 2, width // 2 + _PATCH), np.float32)
    line = np.empty(width + 6, np.float32)
    b0, b1, b2, b3 = _BLUR[0], _BLUR[1], _BLUR[2], _BLUR[3]
    start = _PATCH // 2 - 3
    for y in range(height // 2):
        r0, r7 = wide[_mirror(2 * y - 3, height), start:], wide[_mirror(2 * y + 4, height), start:]
        r1, r6 = wide[_mirror(2 * y - 2, height), start:], wide[_mirror(2 * y + 3, height), start:]
        r2, r5 = wide[_mirror(2 * y - 1, height), start:], wide[_mirror(2 * y + 2, height), start:]
        r3, r4 = wide[2 * y, start:], wide[2 * y + 1, start:]
        for x in range(width + 6):
            line[x] = (
                b0 * (r0[x] + r7[x]) + b1 * (r1[x] + r6[x]) + b2 * (r2[x] + r5[x]) + b3 * (r3[x] + r4[x])
            )
        for x in range(width // 2):
            total = np.float32(0)
            for tap in range(8):
                total += _BLUR[tap] * line[2 * x + tap]
            small[y, x + _PATCH // 2] = total
    return _mirror_sides(small)


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc"})
def _filter(
    image: np.ndarray, points: np.ndarray, taps: np.ndarray, mix: np.ndarray, out: np.ndarray
) -> bool:
    """Fill ``out`` for one image. False if the image is not finite."""
    scales, count, orientations = len(taps), taps.shape[2], out.shape[2]
    patch = np.empty((_PATCH, taps.shape[3]), np.float32)
    rows = np.empty((count, _PATCH), np.float32)
    products = np.zeros((len(points), count, count), np.float32)
    wide, level = _with_margin(image), 0
    for scale in range(scales):
        if scale > scales - _LEVELS:
            wide, level = _halve(wide), level + 1
        for p in range(len(points)):
            if np.isnan(points[p, 0] + points[p, 1]):
                products[p] = np.nan
                continue
            x, y = int(points[p, 0]), int(points[p, 1])
            for i in range(_PATCH):
                source = wide[_mirror((y >> level) - _PATCH // 2 + i, len(wide)), x >> level :]
                for j in range(patch.shape[1]):  # a constant here would be unrolled, not vectorized
                    patch[i, j] = source[j]
            np.dot(taps[scale, y % _STEP], patch, rows)
            np.dot(rows, taps[scale, x % _STEP].T, products[p])
        parts = np.dot(products.reshape(len(points), count * count), mix)  # real parts, then imaginary
        for p in range(len(points)):
            for u in range(orientations):
                out[p, scale, u] = np.sqrt(parts[p, u] ** 2 + parts[p, orientations + u] ** 2)
    return bool(np.isfinite(wide.sum()))


@njit(cache=True, nogil=True)
def _filter_each(
    images: np.ndarray, points: np.ndarray, taps: np.ndarray, mix: np.ndarray, out: np.ndarray
) -> bool:
    finite = True
    for i in range(len(images)):
        finite &= _filter(images[i], points[i], taps, mix, out[i])
    return finite
