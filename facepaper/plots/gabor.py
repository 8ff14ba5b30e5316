"""Wavelets, their responses and jets."""

from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from skimage.transform import resize

from facepaper.gabor import ORIENTATIONS, SCALES, gabor_kernel, gabor_maps
from facepaper.plots.faces import draw_face


def _signed(ax: Axes, values: np.ndarray) -> None:
    radius, top = len(values) // 2, np.abs(values).max()
    ax.imshow(values, cmap="RdBu_r", vmin=-top, vmax=top, extent=(-radius, radius, radius, -radius))


def wavelet_parts(parts: dict[str, np.ndarray]) -> None:
    """Square arrays side by side: red is positive, blue negative."""
    figure, axes = plt.subplots(1, len(parts), figsize=(2.2 * len(parts), 2.6), sharey=True)
    for ax, (title, values) in zip(axes, parts.items(), strict=True):
        _signed(ax, values)
        ax.set(title=title, xlabel="x (px)")
    axes[0].set_ylabel("y (px)")
    figure.suptitle("Zhou eq. (6), piece by piece (red is positive, blue negative)")


def _bank(tile: Callable[[int, int], np.ndarray], title: str, **colours: Any) -> Axes:
    """One picture with a row for each scale and a column for each orientation, each row on its own scale."""
    rows = [np.hstack([tile(v, u) for u in ORIENTATIONS]) for v in SCALES]
    ax = plt.subplots(figsize=(7, 6))[1]
    ax.imshow(np.vstack([row / np.abs(row).max() for row in rows]), extent=(-0.5, 5.5, 5.5, 0.5), **colours)
    ax.set_xticks(ORIENTATIONS, [f"{u} ({30 * u}°)" for u in ORIENTATIONS])
    ax.set_yticks(SCALES, [f"{v} ({2 ** (v + 1)} px)" for v in SCALES])
    ax.set(title=title, xlabel="orientation u (direction of the wave)", ylabel="scale v (wavelength)")
    return ax


def wavelet_bank() -> None:
    """The wavelets' real parts. A tile is three wavelengths wide, so the finest are magnified most."""

    def tile(v: int, u: int) -> np.ndarray:
        pixels = gabor_kernel(v, u, 3 * 2**v).real
        return resize(pixels, (193, 193), order=0)

    title = "Zhou Fig. 2: the 30 wavelets (real part; red is positive, each bar is 8 px)"
    ax = _bank(tile, title, cmap="RdBu_r", vmin=-1, vmax=1)
    for v in SCALES:
        ax.plot([-0.45, -0.45 + 8 / (6 * 2**v + 1)], [v + 0.44] * 2, color="black", solid_capstyle="butt")


def response_bank(maps: np.ndarray, name: str) -> None:
    """The magnitudes of an image's convolution with each wavelet."""
    _bank(lambda v, u: maps[v - 1, u], f"Zhou Fig. 2: magnitudes, bright is strong ({name})", vmax=0.6)


def one_response(image: np.ndarray, scale: int, orientation: int, name: str) -> None:
    """The image, one wavelet close up, and the magnitude of their convolution."""
    figure, axes = plt.subplots(1, 3, figsize=(8, 3.2))
    draw_face(axes[0], image)
    radius = 3 * 2**scale
    _signed(axes[1], gabor_kernel(scale, orientation, radius).real)
    axes[2].imshow(gabor_maps(image, (scale,), (orientation,))[0, 0])
    for ax, title in zip(
        axes, (name, f"⊗ wavelet v = {scale}, u = {orientation}", "= magnitude"), strict=True
    ):
        ax.set(title=title, xlabel="x (px)")
    axes[0].set_ylabel("y (px)")
    figure.suptitle(f"One wavelet's response at every pixel ({name})")


def jets_at(image: np.ndarray, points: np.ndarray, jets: np.ndarray, name: str) -> None:
    """A face with a few numbered points, and the jet of each."""
    figure, axes = plt.subplots(1, len(points) + 1, figsize=(9, 2.7))
    draw_face(axes[0], image, points, size=25)
    axes[0].set(xlabel="x (px)", ylabel="y (px)")
    for number, (ax, point, jet) in enumerate(zip(axes[1:], points, jets, strict=True), start=1):
        axes[0].annotate(
            str(number), point, (4, 4), textcoords="offset points", color="yellow", weight="bold"
        )
        shown = ax.imshow(jet, cmap="viridis", vmin=0, vmax=jets.max(), extent=(-0.5, 5.5, 5.5, 0.5))
        ax.set(title=f"jet at point {number}", xlabel="orientation u", ylabel="scale v")
        ax.set(xticks=ORIENTATIONS, yticks=SCALES)
    figure.colorbar(shown, label="magnitude", shrink=0.7)
    figure.suptitle(f"The jets at {len(points)} landmarks ({name})")
