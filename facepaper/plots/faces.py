"""Faces with their landmarks."""

import math
import textwrap

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from facepaper.datasets.faces import Faces
from facepaper.plots.style import YELLOW


def draw_face(
    axes: Axes, image: np.ndarray | None, points: np.ndarray | None = None, size: float = 9
) -> None:
    """One face in pixel coordinates, y downwards. Markup without an image is drawn on an empty ground."""
    if image is None:
        axes.set_aspect("equal", adjustable="datalim")
        axes.yaxis.set_inverted(True)
    else:
        axes.imshow(image, cmap="gray", vmin=0, vmax=1)
    if points is not None:
        axes.scatter(points[:, 0], points[:, 1], s=size, color=YELLOW, edgecolors="black", linewidths=0.3)


def contact_sheet(faces: Faces, count: int = 20, points: bool = True, title: str | None = None) -> Figure:
    """``faces.examples(count)`` in a grid, each under its labels, for checking the landmarks by eye."""
    shown = faces.examples(count)
    rows = math.ceil(len(shown) / (5 if len(shown) <= 20 and len(shown) != 7 else 7))
    columns = math.ceil(len(shown) / rows)
    captions = [
        "\n".join(textwrap.wrap(", ".join(row), 22, max_lines=3))
        for row in shown.labels.astype(str).to_numpy()
    ]
    size = (max(1.6 * columns, 4.5), 0.6 + rows * (1.7 + 0.14 * max(text.count("\n") for text in captions)))
    figure, grid = plt.subplots(
        rows, columns, figsize=size, squeeze=False, subplot_kw={"xticks": [], "yticks": []}
    )
    for row, axes in enumerate(grid.flat):
        axes.set_axis_off()
        if row < len(shown):
            image = None if shown.images is None else shown.images[row]
            draw_face(axes, image, shown.landmarks[row] if points or image is None else None, size=6)
            axes.set_title(captions[row], fontsize=8, parse_math=False)
    figure.suptitle(title or f"{len(shown)} of {len(faces)} faces (this run: {faces.name})", parse_math=False)
    return figure
