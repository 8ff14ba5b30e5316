"""The table and the plot that compare the runs of a grid."""

import io
import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from facepaper import scores
from facepaper.plots.style import KIND, use_style
from facepaper.report.results import results_of
from facepaper.report.run import Run
from facepaper.score_text import as_text

_PANELS = 8


def settings_of(run: Run) -> dict[str, str]:
    return {name: value if isinstance(value, str) else ", ".join(value) for name, value in run.varied.items()}


def all_results(runs: Sequence[Run]) -> pd.DataFrame:
    """Every run's results, with the run and the varied parameters in further columns."""
    tables = []
    for run in runs:
        typed = {name: value for values in run.values.values() for name, value in values.items()}
        columns = {
            f"param_{name}": typed[name] if isinstance(typed[name], int | float) else text
            for name, text in settings_of(run).items()
        }
        tables.append(results_of(run).assign(run=run.name, **columns))
    return pd.concat(tables, ignore_index=True)


def measurements(results: pd.DataFrame) -> list[tuple[Any, pd.DataFrame]]:
    """Each headline figure's rows, by run. Figures that the grid changed come first, published ones first."""
    groups = scores.headlines(results).groupby(scores.KEY, sort=False)
    found = [
        (key, rows.assign(text=as_text(rows)).drop_duplicates("run").set_index("run")) for key, rows in groups
    ]
    return sorted(
        found, key=lambda pair: (pair[1]["measured"].nunique() < 2, pair[1]["published"].isna().all())
    )


def plot(figures: Sequence[tuple[Any, pd.DataFrame]], runs: Sequence[Run]) -> bytes:
    """A PNG with one panel for each of the first measurements, and one line in it for each run."""
    figures = [(key, rows) for key, rows in figures if rows["measured"].notna().any()][:_PANELS]
    if not figures:
        return b""
    columns = min(len(figures), 2)
    lines = -(-len(figures) // columns)
    labels = [", ".join(f"{name} {text[-24:]}" for name, text in settings_of(run).items()) for run in runs]
    height = min(0.22 * len(runs), 30) + 1.4
    with mpl.rc_context():
        use_style()
        figure = Figure(figsize=(9, lines * height + 0.3))
        panels = figure.subplots(lines, columns, sharey=True, squeeze=False).ravel()
        for axes, ((paper, item, method, metric), rows) in zip(panels, figures, strict=False):
            title = f"{paper} {item}: {method} (this run: {', '.join(rows['dataset'].unique())})"
            published, rows = rows["published"].iloc[0], rows.reindex([run.name for run in runs])
            style: dict[str, Any] = {
                "fmt": "o",
                "color": KIND["this run"],
                "label": "this run ± standard error",
            }
            axes.errorbar(rows["measured"], range(len(runs)), xerr=rows["spread"].fillna(0), **style)
            if not np.isnan(published):
                axes.axvline(published, color=KIND["published"], linestyle="--", label="published")
            axes.set(title=textwrap.fill(title, 48), xlabel=textwrap.fill(metric, 44))
            axes.grid(axis="y", alpha=0.3)
        for axes in panels[len(figures) :]:
            axes.remove()
        panels[0].set(yticks=range(len(runs)), yticklabels=labels, ylim=(len(runs) - 0.5, -0.5))
        legend = {
            name: line
            for axes in figure.axes
            for line, name in zip(*axes.get_legend_handles_labels(), strict=True)
        }
        figure.legend(legend.values(), legend, loc="outside upper right", ncols=2)
        png = io.BytesIO()
        figure.savefig(png, format="png", dpi=110)
    return png.getvalue()
