"""Pictures of a subspace: its axes as images, and the faces as points in it."""

import matplotlib.pyplot as plt
import numpy as np

from facepaper.plots.style import COLOURS


def eigenface_strip(mean: np.ndarray, axes: np.ndarray, shares: np.ndarray, dataset_name: str) -> None:
    """The mean image and the first five of the (pixels, m) axes, each with its share of the variance."""
    figure, panels = plt.subplots(1, 6, figsize=(9, 2.1))
    panels[0].imshow(mean, vmin=0, vmax=1)
    panels[0].set_title("mean face")
    for number, (panel, axis) in enumerate(zip(panels[1:], axes.T, strict=False)):
        panel.imshow(axis.reshape(mean.shape), vmin=-np.abs(axis).max(), vmax=np.abs(axis).max())
        panel.set_title(f"axis {number + 1}: {shares[number]:.0%}")
    for panel in panels:
        panel.set_axis_off()
    figure.suptitle(f"Eigenfaces and their shares of the variance (this run: {dataset_name})")


def class_scatter(
    Z: np.ndarray, y: np.ndarray, Z_test: np.ndarray, y_test: np.ndarray, title: str, first_axis: int = 1
) -> None:
    """Training images as dots and test images as crosses, on the first two columns, for a few classes."""
    _, ax = plt.subplots(figsize=(7, 3.8))
    Z, Z_test = (np.pad(points, ((0, 0), (0, 2))) for points in (Z, Z_test))  # a subspace may have one axis
    for name, colour in zip(np.unique(y), COLOURS, strict=False):
        ax.scatter(
            Z[y == name, 0],
            Z[y == name, 1],
            22,
            color=colour,
            edgecolors="black",
            lw=0.3,
            label=name,
            zorder=2,
        )
        ax.scatter(Z_test[y_test == name, 0], Z_test[y_test == name, 1], 22, color=colour, marker="x", lw=1.2)
    ax.set(
        title=title, xlabel=f"axis {first_axis} (grey value)", ylabel=f"axis {first_axis + 1} (grey value)"
    )
    ax.legend(title="● training   × test", loc="upper left", bbox_to_anchor=(1, 1))
