"""The charts of the two front pages. They are narrow, so that a phone can show them whole."""

import io
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from facepaper.plots.style import KIND, use_style
from facepaper.report.pages import data_address

_WIDTH = 4.8
_CLAIM_AXES = {"%": "rate (%)", "points": "lead over the rival (percentage points)"}


def claims_chart(claims: pd.DataFrame) -> str:
    """Published against measured, for those rows of ``verdicts`` that are rates or leads."""
    figures = ["published", "measured"]
    drawn = claims[claims["unit"].isin(_CLAIM_AXES)].dropna(subset=figures).drop_duplicates(figures)
    panels = [(unit, rows) for unit in _CLAIM_AXES if len(rows := drawn[drawn["unit"] == unit])]
    if not panels:
        return ""
    with _style():
        figure = Figure(figsize=(_WIDTH, 0.4 * len(drawn) + 0.6 * len(panels) + 0.4))
        heights = [len(rows) for _, rows in panels]
        for axes, (unit, rows) in zip(
            figure.subplots(len(panels), height_ratios=heights, squeeze=False).flat, panels, strict=True
        ):
            y = np.arange(len(rows))
            axes.hlines(y, rows["low"], rows["high"], KIND["recorded"], lw=2)
            axes.plot(
                rows["measured"], y, "o", color=KIND["recorded"], label="recorded, with its 95% interval"
            )
            axes.plot(rows["published"], y, "D", color="black", mfc="none", ms=6, label="published")
            for place, row in enumerate(rows.itertuples()):
                text = textwrap.shorten(f"{row.paper}: {row.claim} ({row.dataset})", 78, placeholder="…")
                style = {"fontsize": 8.5, "bbox": {"color": "white", "pad": 0}}
                axes.text(
                    0, place - 0.3, text, transform=axes.get_yaxis_transform(), in_layout=False, **style
                )
            if unit == "points":
                axes.axvline(0, color="black", ls=":", lw=1, zorder=0)
            axes.set(xlabel=_CLAIM_AXES[unit], yticks=[], ylim=(len(rows) - 0.6, -0.7))
            axes.spines["left"].set_visible(False)
        figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
        return _address(figure)


def grid_chart(settings: pd.DataFrame, means: pd.DataFrame, best: int | None, label: str) -> str:
    """The mean score against the first of the ``settings``, with a line for each choice of the others."""
    across, *others = settings
    is_number = pd.api.types.is_numeric_dtype(settings[across]) and settings[across].dtype != bool
    x = settings[across] if is_number else settings[across].astype(str).str[-18:]
    lines = settings[others].apply(lambda row: ", ".join(f"{n}={v}" for n, v in row.items()), axis=1)
    with _style():
        figure = Figure(figsize=(_WIDTH, 3))
        axes = figure.subplots()
        for name, rows in means.groupby(lines if others else np.full(len(means), "this run"), sort=False):
            order = x[rows.index].sort_values().index if is_number else rows.index
            values, errors = rows.loc[order, "measured"], rows.loc[order, "spread"].fillna(0)
            axes.errorbar(
                x[order], values, errors, fmt="o-" if is_number else "o", ms=4, capsize=3, label=name
            )
        if best is not None:
            axes.plot([x[best]], means["measured"][best], "o", color="black", mfc="none", ms=13, label="best")
        if is_number and x.nunique() <= 8:
            axes.set_xticks(x.unique(), [f"{value:g}" for value in x.unique()])
        axes.set(xlabel=across, ylabel=f"{textwrap.fill(label, 32)}\n± standard error")
        axes.margins(0.1)
        if len(axes.containers) <= 8:
            figure.legend(loc="outside upper center", ncols=3)
        return _address(figure)


@contextmanager
def _style() -> Iterator[None]:
    with mpl.rc_context({"svg.hashsalt": "facepaper"}):
        use_style()
        yield


def _address(figure: Figure) -> str:
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None})
    return data_address("image/svg+xml", file.getvalue())
