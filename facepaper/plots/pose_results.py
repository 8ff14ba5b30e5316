"""Zhao's measured figures, drawn from score tables."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from facepaper.experiments.pose_errors import ERRORS, FIGURE_4
from facepaper.experiments.pose_recognition import TEST_SETS
from facepaper.plots.pose import METHOD
from facepaper.plots.style import GREY
from facepaper.scores import details, headlines, parts, published, select


def _curve(ax: Axes, rows: pd.DataFrame, kind: str, colour: str, label: str) -> None:
    """The details "<kind> <number>" as a line, in a band of one standard error."""
    rows = details(rows, kind).astype({kind: float}).sort_values(kind)
    x, y, spread = rows[[kind, "measured", "spread"]].to_numpy(float).T
    ax.plot(x, y, "o-", color=colour, label=label, ms=4)
    ax.fill_between(x, y - spread, y + spread, color=colour, alpha=0.2, lw=0)


def error_against_angle(scores: pd.DataFrame, dataset_name: str) -> None:
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.3))
    for ax, metric in zip(axes, ERRORS, strict=True):
        _curve(ax, select(scores, metric=metric), "angle", METHOD["ASPCM"], "mean ± standard error")
        ax.axvline(20, color=GREY, ls="--", label="published limit of one model")
        ax.set(xlabel="rotation from the group's centre (degrees)", ylabel=metric, ylim=(0, None))
    axes[0].legend(frameon=True, framealpha=1, edgecolor="none")
    figure.suptitle(f"Zhao section 2: ASPCM trained on the central group alone (this run: {dataset_name})")


def p_sweep(scores: pd.DataFrame, dataset_name: str) -> None:
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.4))
    for ax, item, metric in zip(axes, ("Fig. 2a", "Fig. 2b"), ERRORS, strict=True):
        _curve(ax, select(scores, item=item, metric=metric), "p", METHOD["CASPCM"], "mean ± standard error")
        if not np.isnan(best := select(headlines(scores), item=item)["measured"].item()):
            ax.axvline(best, color=METHOD["CASPCM"], ls=":", label=f"least in this run: {best:g}")
        printed = select(published(), paper="zhao2006", item=item)["published"].item()
        ax.axvline(printed, color=GREY, ls="--", label=f"least as published: {printed:g}")
        ax.set(title=f"Zhao {item}", xlabel="p (no unit)", ylabel=metric, ylim=(0, None))
        ax.legend(frameon=True, framealpha=1, edgecolor="none")
    figure.suptitle(f"CASPCM on unseen views, 8 shape components (this run: {dataset_name})")


def component_sweep(scores: pd.DataFrame, dataset_name: str) -> None:
    figure, grid = plt.subplots(2, 2, figsize=(9, 6), sharex=True, sharey="row")
    for ax, (item, metric) in zip(grid.flat, FIGURE_4.items(), strict=True):
        for (method, colour), marker in zip(METHOD.items(), "Ds", strict=True):
            _curve(ax, select(scores, item=item, method=method, metric=metric), "components", colour, method)
            printed = select(published(), paper="zhao2006", item=item, method=method)["published"].item()
            ax.plot(8, printed, marker, color=colour, mfc="none", ms=7, label=f"{method}, published")
        task, kind, _, unit = metric.split()
        ax.set(title=f"Zhao {item}: {task}, {kind}", ylabel=f"error {unit}", yscale="log")
        ax.set_xticks(parts(scores, "components", item=item).index.astype(int))
        ax.yaxis.set_major_locator(plt.LogLocator(subs=(1, 2, 3, 5)))
        ax.yaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_minor_formatter("")
    for row, unit in zip(grid, ("degrees", "pixels"), strict=True):
        shown = pd.concat([scores, published().rename(columns={"published": "measured"})])
        errors = shown.loc[shown["metric"].str.endswith(f"error ({unit})"), "measured"]
        row[0].set_ylim(max(0.7 * errors.min(), 0.05), 1.4 * errors.max())  # an exact fit has no logarithm
    for ax in grid[1]:
        ax.set_xlabel("shape components")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.suptitle(f"Errors on training views (left) and unseen views (right) (this run: {dataset_name})")


def recognition_against_angle(scores: pd.DataFrame, source: str, people: int) -> None:
    """``source`` says whose scores they are, such as "this run: rendered"."""
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.7), sharey=True)
    for ax, metric in zip(axes, TEST_SETS, strict=True):
        for method, colour in METHOD.items():
            _curve(ax, select(scores, method=method, metric=metric), "angle", colour, method)
        ax.axhline(100 / people, color="black", ls=":", lw=1, label="chance")
        ax.set(title=metric, xlabel="rotation from frontal (degrees)", ylim=(0, 103))
    axes[0].set_ylabel("recognized (%), ± standard error")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.suptitle(f"Zhao Table 1, by angle ({source})")
