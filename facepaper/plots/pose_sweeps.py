"""CASPCM's lead over ASPCM as one thing changes: the figures of notebook 14."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from facepaper.experiments.pose_recognition import LEAD, TEST_SETS, protocol_of
from facepaper.experiments.pose_sets.rendered import RANGES, Conditions, RenderedHeads
from facepaper.experiments.pose_sweeps import FEW, IN_GROUPS, MANY, like_photos, sweep_item
from facepaper.plots.faces import draw_face
from facepaper.plots.style import BLUE, COLOURS, GREY, ORANGE
from facepaper.scores import published, recorded, select

_AXES = {
    "shared_skin": "share of the skin that all heads have in common",
    "views": "training views in a group",
    "landmark_noise": "landmark noise (pixels)",
    "angle_error": "error in the angles (degrees)",
    "hidden": "share of landmarks lost",
    "p": "p (no unit)",
}


def skins(levels: tuple[float, ...], heads: int = 6) -> None:
    """The first heads from the front, with a row for each share of common skin."""
    figure, grid = plt.subplots(len(levels), heads, figsize=(1.3 * heads, 0.4 + 1.3 * len(levels)))
    for level, row in zip(levels, grid, strict=True):
        data = RenderedHeads(heads, conditions=Conditions(shared_skin=level))
        for person, ax in enumerate(row):
            draw_face(ax, data.pictures(person, np.zeros((1, 3)))[0][0])
            ax.set(xticks=[], yticks=[], frame_on=False)
        row[0].set_ylabel(f"{level:.0%} shared")
    figure.suptitle(
        "A harder gallery: each head keeps its shape and loses its own skin (this run: rendered heads)"
    )


def lead_by_range(scores: pd.DataFrame, source: str) -> None:
    """One sweep, with a curve for each test range, under the published lead."""
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True)
    for ax, metric in zip(axes, TEST_SETS, strict=True):
        for name, colour in zip(RANGES, COLOURS, strict=False):
            _lead(ax, select(scores, metric=metric, protocol=protocol_of(name)), colour, name)
        printed = select(published(), paper="zhao2006", metric=metric).set_index("method")["published"]
        ax.axhline(printed["CASPCM"] - printed["ASPCM"], color="black", ls="--", lw=1, label="published")
        ax.set_title(metric)
    _finish(figure, axes[:1], f"Zhao Table 1: CASPCM's lead in each test range ({source})")


def suspects(scores: pd.DataFrame, source: str) -> None:
    """The four sweeps toward photographs, within the training groups, over the lead on Pointing'04."""
    figure, grid = plt.subplots(2, 4, figsize=(10, 5.6), sharey=True, sharex="col")
    photos = select(recorded("pointing04"), item="Table 1", method=LEAD, protocol="test photos")
    for row, metric in zip(grid, TEST_SETS, strict=True):
        rows = select(scores, metric=metric, protocol=IN_GROUPS)
        _lead(row[0], select(rows, item=sweep_item("views", MANY)), GREY, "")
        row[0].set_xscale("log")
        row[0].set_xticks((10, 25, 60, 400), ("10", "25", "60", "400"))
        for ax, condition in zip(row[1:], ("landmark_noise", "angle_error", "hidden"), strict=True):
            for start, colour in ((MANY, BLUE), (FEW, ORANGE)):
                _lead(
                    ax,
                    select(rows, item=sweep_item(condition, start)),
                    colour,
                    f"{start.views} views a group",
                )
        lead = select(photos, metric=metric)["measured"].item()
        for ax in row:
            ax.axhline(lead, color="black", ls="--", lw=1, label="recorded: Pointing'04")
            ax.label_outer()
        row[0].set_title(metric, loc="left")
    _finish(
        figure, grid[:, 0], f"Zhao Table 1: what makes CASPCM lose, within the training groups ({source})"
    )


def lead_by_source(tables: Mapping[str, pd.DataFrame]) -> None:
    """One sweep from several runs, by their labels: on test photos, or within the training groups."""
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.8), sharey=True)
    for ax, metric in zip(axes, TEST_SETS, strict=True):
        for (label, scores), colour in zip(tables.items(), COLOURS, strict=False):
            rows = like_photos(scores)
            _lead(ax, select(rows, metric=metric), colour, label)
        ax.set_title(metric)
    _finish(figure, axes[:1], f"Zhao Table 1: CASPCM's lead against {rows['part'].iloc[0].replace('_', ' ')}")


def wild_fits(angles: np.ndarray, fits: Mapping[int, np.ndarray]) -> None:
    """For each number of views, the first 25 of some fitted curves (fits, angles)."""
    figure, axes = plt.subplots(1, len(fits), figsize=(9, 3.2), sharey=True)
    for ax, (views, curves) in zip(axes, fits.items(), strict=True):
        ax.axvspan(-15, 15, color="0.9", label="the model's own group")
        ax.axvline(30, color="black", ls="--", lw=1, label="its neighbour's centre")
        ax.plot(angles, curves[:25].T, color=BLUE, lw=0.8, alpha=0.6)
        ax.set(title=f"{views} views", xlabel="angle (degrees)", ylim=(-12, 12))
    axes[0].set_ylabel("error (multiples of the noise)")
    axes[-1].legend(loc="upper left")
    figure.suptitle("A local model is wild next door: 25 fits to made-up noise")


def _lead(ax: Axes, scores: pd.DataFrame, colour: str, label: str) -> None:
    rows = select(scores, method=LEAD).astype({"value": float}).sort_values("value")
    x, y, spread = rows[["value", "measured", "spread"]].to_numpy(float).T
    ax.errorbar(x, y, spread, fmt="o-", color=colour, label=label, ms=4, elinewidth=0.8)
    ax.axhline(0, color=GREY, lw=0.5)
    ax.set_xlabel(_AXES.get(part := rows["part"].iloc[0], part))


def _finish(figure: Figure, left: np.ndarray, title: str) -> None:
    for ax in left:
        ax.set_ylabel("CASPCM minus ASPCM\n(points, ± standard error)")
    handles, labels = figure.axes[-1].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=4 if max(map(len, labels)) < 30 else 2)
    figure.suptitle(title)
