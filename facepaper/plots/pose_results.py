"""Zhao's measured figures, drawn from score tables."""

from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from facepaper.experiments.pose_errors import ERRORS, FIGURE_4
from facepaper.experiments.pose_recognition import IMPROVED, TEST_SETS
from facepaper.plots.pose import METHOD
from facepaper.plots.style import GREEN, GREY
from facepaper.scores import details, headlines, parts, published, select


def _curve(ax: Axes, rows: pd.DataFrame, kind: str, colour: str, label: str) -> None:
    """The rows for parts of one kind as a line, in a band of one standard error."""
    rows = details(rows, kind).astype({kind: float}).sort_values(kind)
    x, y, spread = rows[[kind, "measured", "spread"]].to_numpy(float).T
    ax.plot(x, y, "o-", color=colour, label=label, ms=4)
    ax.fill_between(x, y - spread, y + spread, color=colour, alpha=0.2, lw=0)


def error_against_angle(scores: pd.DataFrame, dataset_name: str) -> None:
    """Section 2: both errors of one linear model, against the rotation from its centre."""
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.3))
    for ax, metric in zip(axes, ERRORS, strict=True):
        _curve(ax, select(scores, metric=metric), "angle", METHOD["ASPCM"], "mean ± standard error")
        ax.axvline(20, color=GREY, ls="--", label="published limit of one model")
        ax.set(xlabel="rotation from the group's centre (degrees)", ylabel=metric, ylim=(0, None))
    axes[0].legend(frameon=True, framealpha=1, edgecolor="none")
    figure.suptitle(f"Zhao section 2: ASPCM trained on the central group alone (this run: {dataset_name})")


def p_sweep(scores: pd.DataFrame, dataset_name: str) -> None:
    """Fig. 2: both errors against p, with the measured and the published minimum."""
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.4))
    for ax, item, metric in zip(axes, ("Fig. 2a", "Fig. 2b"), ERRORS, strict=True):
        _curve(ax, select(scores, item=item, metric=metric), "p", METHOD["CASPCM"], "mean ± standard error")
        if not np.isnan(best := select(headlines(scores), item=item)["measured"].item()):
            ax.axvline(best, color=METHOD["CASPCM"], ls=":", label=f"least in this run: {best:g}")
        printed = select(published(), paper="zhao2006", item=item)["published"].item()
        ax.axvline(printed, color=GREY, ls="--", label=f"least as published: {printed:g}")
        ax.set(title=f"Zhao {item}", xlabel="p (no unit)", ylabel=metric, ylim=(0, None))
        ax.legend(frameon=True, framealpha=1, edgecolor="none")
    figure.suptitle(f"Zhao Fig. 2: CASPCM on unseen views, 8 shape components (this run: {dataset_name})")


def component_sweep(scores: pd.DataFrame, dataset_name: str) -> None:
    """Fig. 4: the four errors against the number of shape components, with the published values at 8."""
    figure, grid = plt.subplots(2, 2, figsize=(9, 6), sharex=True, sharey="row")
    papers = select(published(), paper="zhao2006")
    titles = product(("analysis", "synthesis"), ("accuracy", "generalization"))
    for ax, (item, metric), title in zip(grid.flat, FIGURE_4.items(), titles, strict=True):
        rows = select(scores, item=item, metric=metric)
        for (method, colour), marker in zip(METHOD.items(), "Ds", strict=True):
            _curve(ax, select(rows, method=method), "components", colour, method)
            printed = select(papers, item=item, method=method)["published"].item()
            ax.plot(8, printed, marker, color=colour, mfc="none", ms=7, label=f"{method}, published")
        unit = rows["unit"].iloc[0]
        ax.set(title=f"Zhao {item}: {', '.join(title)}", ylabel=f"error ({unit})", yscale="log")
        ax.set_xticks(parts(rows, "components").index.astype(int))
        ax.yaxis.set_major_locator(plt.LogLocator(subs=(1, 2, 3, 5)))
        ax.yaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_minor_formatter("")
        errors = pd.concat([select(scores, unit=unit)["measured"], select(papers, unit=unit)["published"]])
        ax.set_ylim(max(0.7 * errors.min(), 0.05), 1.4 * errors.max())  # an exact fit has no logarithm
    for ax in grid[1]:
        ax.set_xlabel("shape components")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.suptitle(f"Zhao Fig. 4: errors on training and unseen views (this run: {dataset_name})")


def recognition_against_angle(scores: pd.DataFrame, source: str, people: int) -> None:
    """Table 1 by rotation. ``source`` says whose scores they are, such as "recorded: Pointing'04"."""
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.7), sharey=True)
    for ax, metric in zip(axes, TEST_SETS, strict=True):
        for method, colour in (METHOD | {IMPROVED: GREEN}).items():
            if method in scores["method"].to_numpy():
                _curve(ax, select(scores, method=method, metric=metric), "angle", colour, method)
        ax.axhline(100 / people, color="black", ls=":", lw=1, label="chance")
        ax.set(title=metric, xlabel="rotation from frontal (degrees)", ylim=(0, 103))
    axes[0].set_ylabel("recognized (%), ± standard error")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.suptitle(f"Zhao Table 1, by angle ({source})")
