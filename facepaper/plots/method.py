"""Pictures of the steps of Zhou's method: landmarks, kernels, components, and the whole system."""

from itertools import cycle, pairwise, product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from facepaper.datasets.faces import Faces
from facepaper.plots.faces import draw_face
from facepaper.plots.style import BLUE, COLOURS, GREEN, GREY, ORANGE


def landmark_schemes(face: Faces) -> None:
    """Zhou's Fig. 1, for one face that has dlib's 68 points."""
    figure, axes = plt.subplots(1, 2, figsize=(7, 4))
    for ax, letter, scheme in zip(axes, "ab", ("34", "22"), strict=True):
        draw_face(
            ax, None if face.images is None else face.images[0], face.with_scheme(scheme).landmarks[0], 22
        )
        ax.set(
            title=f"({letter}) {scheme} points",
            xlabel="x (px)",
            ylabel="y (px)",
            xlim=(38, 218),
            ylim=(245, 55),
        )
    figure.suptitle(f"Zhou Fig. 1: landmarks ({face.name})")


def scatter_by_class(ax: Axes, points: np.ndarray, classes: pd.Series) -> None:
    """(n, 2) or (n, k, 2) points, with a colour and a marker for each class. Many classes get no legend."""
    styles = cycle(product("o^sD", (*COLOURS[:6], "black")))
    handles = []
    for name, (marker, colour) in zip(np.unique(classes), styles, strict=False):
        x, y = points[classes == name].reshape(-1, 2).T
        handles.append(ax.scatter(x, y, s=14, marker=marker, color=colour, linewidths=0))
    if len(handles) <= 12:
        ax.legend(
            handles, np.unique(classes), loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, handletextpad=0
        )


def shapes_by_class(shapes: np.ndarray, classes: pd.Series, title: str) -> None:
    """One shape for each class, drawn over each other."""
    ax = plt.subplots(figsize=(5.6, 4.4))[1]
    scatter_by_class(ax, shapes, classes)
    ax.set(title=title, xlabel="x (px)", ylabel="y (px)", aspect="equal")
    ax.invert_yaxis()


def components(Z: np.ndarray, faces: Faces, title: str) -> None:
    """The first two columns of Z, once for each of the first two label columns."""
    labels = list(faces.labels)[:2]
    figure, axes = plt.subplots(1, len(labels), figsize=(9, 3.3), squeeze=False)
    for ax, label in zip(axes[0], labels, strict=True):
        scatter_by_class(ax, Z[:, :2], faces.labels[label])
        ax.locator_params(nbins=5)
        ax.set(title=f"marked by {label}", xlabel="component 1", ylabel="component 2")
    figure.suptitle(f"{title} (this run: {faces.name})")


def kernels(matrices: dict[str, np.ndarray], title: str) -> None:
    """Kernel matrices side by side, each on a colour scale of its own."""
    # Automatic layout would be too slow for a slider.
    figure, axes = plt.subplots(1, len(matrices), figsize=(8, 3.3), layout="none")
    for ax, (name, K) in zip(axes, matrices.items(), strict=True):
        shown = ax.imshow(K, cmap="viridis", interpolation="nearest")
        figure.colorbar(shown, ax.inset_axes((1.04, 0, 0.05, 1)), label="similarity", ticks=MaxNLocator(4))
        ax.set_title(name, y=1)
        ax.set(xlabel="image number", ylabel="image number", xticks=(0, len(K) - 1), yticks=(0, len(K) - 1))
    figure.suptitle(title)
    figure.subplots_adjust(0.06, 0.15, 0.9, 0.82, 0.4)


def semantic_bars(predicted: pd.Series, truth: pd.Series, title: str) -> None:
    """A predicted semantic vector, indexed by (label, class), with the true classes marked."""
    labels = list(predicted.index.unique(0))
    widths = [min(len(predicted[label]), 12) + 2 for label in labels]
    figure, axes = plt.subplots(
        1, len(labels), figsize=(8, 3), sharey=True, squeeze=False, width_ratios=widths
    )
    for ax, label in zip(axes[0], labels, strict=True):
        block = predicted[label]
        ax.bar(
            range(len(block)), block, color=[ORANGE if name == truth[label] else BLUE for name in block.index]
        )
        ax.set_xlabel(label)
        if len(block) <= 20:
            ax.set_xticks(range(len(block)), block.index, rotation=45, ha="right")
    axes[0, 0].set_ylabel("entry of ŷ")
    figure.suptitle(f"{title}; the true classes are orange")


def system_diagram() -> None:
    """Zhou's Fig. 3, drawn from the description in section 4."""
    boxes = {
        "image": (0, 1.5, "face\nimage", GREY),
        "points": (1.25, 2, "landmark\ncoordinates x¹", BLUE),
        "jets": (1.25, 1, "Gabor jets x²\neq. (6)", BLUE),
        "kpca1": (2.8, 2, "kernel PCA z¹\neq. (10), (14)", ORANGE),
        "kpca2": (2.8, 1, "kernel PCA z²\neq. (10), (14)", ORANGE),
        "fuse": (4.2, 1.5, "normalize\nand join: z", ORANGE),
        "labels": (4.2, 0.3, "training labels\nas y, eq. (7)", GREY),
        "pls": (5.55, 1.5, "PLS gives ŷ\neq. (11), (12)", GREEN),
        "person": (6.9, 2, "person\neq. (13)", GREEN),
        "expression": (6.9, 1, "expression\neq. (13)", GREEN),
    }
    paths = (
        "image points kpca1 fuse pls person",
        "image jets kpca2 fuse",
        "points jets",
        "labels pls expression",
    )
    ax = plt.subplots(figsize=(9.5, 3.2))[1]
    patches = {
        name: ax.text(
            x,
            y,
            text,
            ha="center",
            va="center",
            bbox={"boxstyle": "round", "fc": colour + "30", "ec": colour},
        )
        for name, (x, y, text, colour) in boxes.items()
    }
    for names in map(str.split, paths):
        for a, b in pairwise(names):
            arrow = {
                "arrowstyle": "->",
                "patchA": patches[a].get_bbox_patch(),
                "patchB": patches[b].get_bbox_patch(),
            }
            ax.annotate("", boxes[b][:2], boxes[a][:2], arrowprops=arrow)
    for x, text, colour in (
        (1.25, "1. features", BLUE),
        (3.4, "2. fusion", ORANGE),
        (6.2, "3. recognition", GREEN),
    ):
        ax.text(x, 2.6, text, ha="center", color=colour, weight="bold")
    ax.set(xlim=(-0.4, 7.4), ylim=(-0.1, 2.9), title="Zhou Fig. 3: the whole system")
    ax.set_axis_off()
