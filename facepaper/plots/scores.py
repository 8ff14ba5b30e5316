"""Bars and curves of score tables, with published, recorded and live figures kept apart."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from facepaper.plots.style import KIND
from facepaper.scores import (
    AUTHORS,
    PUBLISHED,
    RECORDED_RUN,
    THIS_RUN,
    details,
    headlines,
    parts,
    provenance,
    recorded,
    select,
    side_by_side,
)  # fmt: skip


def sources(scores: pd.DataFrame, dataset_name: str, recorded_name: str | None) -> dict[str, pd.DataFrame]:
    """The live scores and, if named, the recorded ones, each under the label that a figure must show."""
    tables = {f"{THIS_RUN}: {dataset_name}": scores.assign(kind=THIS_RUN)}
    if recorded_name:
        label = f"{RECORDED_RUN}: {provenance(recorded_name)['dataset']}"
        tables[label] = recorded(recorded_name).assign(kind=RECORDED_RUN)
    return tables


def compare_bars(
    scores: pd.DataFrame,
    item: str,
    metric: str,
    dataset_name: str,
    recorded_name: str | None = None,
    chance: float | None = None,
    ax: Axes | None = None,
    published: bool = False,
) -> None:
    """One group of bars for each method, with standard errors. ``chance`` is this run's, in percent.

    The paper's bars are drawn beside a recorded run, or where ``published`` asks for them.
    """
    paper = select(scores, item=item)["paper"].iloc[0]
    rows = side_by_side({dataset_name: scores}, [recorded_name] if recorded_name else [])
    rows = select(rows, paper=paper, item=item, metric=metric)
    rows = rows if published or recorded_name else rows[rows["kind"] != PUBLISHED]
    rows = rows.sort_values("kind", ascending=False, kind="stable")  # this run, recorded, published
    # On the recorded set itself, one bar serves where the two runs agree, or where only one has a figure.
    rows = rows[~rows.round({"measured": 2}).duplicated(["dataset", "method", "measured"])]
    rows = rows[rows["measured"].notna() | ~rows.duplicated(["dataset", "method"], keep=False)]
    groups, order = rows.groupby("method")["kind"], [*select(scores, item=item)["method"], *rows["method"]]
    methods = [name for name in dict.fromkeys(order) if name in groups.groups]
    height = 0.82 / groups.size().max()
    place = rows["method"].map(methods.index) + height * (
        groups.cumcount() - (groups.transform("size") - 1) / 2
    )
    ax = ax or plt.subplots(figsize=(7.5, 1.3 + 0.19 * len(methods) * max(groups.size().max(), 2)))[1]
    for source, table in rows.groupby("source", sort=False):
        kind, y = table["kind"].iloc[0], place[table.index]
        values, errors = table["measured"].to_numpy(float), table["spread"].fillna(0).to_numpy(float)
        ax.barh(y, values, height, xerr=errors, color=KIND[kind], label=source, error_kw={"lw": 0.8})
        for row, value, error in zip(y, values, errors, strict=True):
            text = f"{value:.4g}" if kind == PUBLISHED else f"{value:.1f}"
            text, x = ("cannot run on this set", 0) if np.isnan(value) else (text, value + error)
            ax.text(x + 1, row, text, va="center", fontsize=8)
    if chance is not None:
        ax.axvline(chance, color="black", ls=":", lw=1, label="chance in this run", zorder=0)
    ax.set_yticks(range(len(methods)), methods)
    ax.set(xlim=(0, 110), ylim=(len(methods) - 0.5, -0.5), title=f"{AUTHORS[paper]} {item}")
    ax.set_xlabel(f"{metric} (%), ± standard error")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _published_line(ax: Axes, tables: dict[str, pd.DataFrame], metric: str, across: bool) -> None:
    """Fig. 5's published mean, if a recorded run is shown."""
    if any((table["kind"] == RECORDED_RUN).any() for table in tables.values()):
        for mean in side_by_side({}).query("item == 'Fig. 5' and metric == @metric")["measured"]:
            line = ax.axhline if across else ax.axvline
            line(mean, color="black", ls="--", lw=1, label=f"published {metric}, {mean:g}")


def fold_bars(tables: dict[str, pd.DataFrame]) -> None:
    """Zhou's Fig. 5 for each of ``sources``. Colour tells the source, as everywhere, and shade the label."""
    panels: dict[str, pd.DataFrame] = {}
    for source, table in tables.items():
        folds = parts(table, "fold", "metric", item="Fig. 5").round(2)
        if not any(map(folds.equals, panels.values())):  # a recorded run that this one repeats is left out
            panels[source] = folds
    figure, axes = plt.subplots(1, len(panels), figsize=(9, 3.9), sharey=True, squeeze=False)
    for ax, (source, folds) in zip(axes[0], panels.items(), strict=True):
        table = tables[source]
        colours = [
            to_rgba(KIND[table["kind"].iloc[0]], alpha)
            for alpha in np.linspace(1, 0.35, folds.shape[1])[::-1]
        ]
        folds.plot.bar(ax=ax, rot=0, width=0.8, color=colours, title=source)
        _published_line(ax, tables, "expression accuracy", across=True)
        ax.set(ylabel="accuracy (%)", ylim=(0, 103))
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2)
    figure.suptitle("Zhou Fig. 5: accuracy in each of ten folds")


def heat_map(table: pd.DataFrame, title: str, unit: str, top: float | None = None) -> None:
    """A table of numbers as colours, with the numbers written in where they fit."""
    rows, columns = table.shape
    size = (min(3.6 + 0.5 * columns, 9), min(1.7 + 0.36 * rows, 7))
    figure, ax = plt.subplots(figsize=size)
    top = top or table.max(axis=None)
    figure.colorbar(ax.imshow(table, cmap="Blues", vmin=0, vmax=top, aspect="auto"), label=unit)
    ax.set(title=title, xlabel=table.columns.name, ylabel=table.index.name)
    if max(rows, columns) <= 20:
        ax.set_xticks(range(columns), table.columns, rotation=35, ha="right")
        ax.set_yticks(range(rows), table.index)
        for (row, column), value in np.ndenumerate(table.to_numpy()):
            colour = "white" if value > 0.6 * top else "black"
            ax.text(column, row, f"{value:.0f}", ha="center", va="center", color=colour, fontsize=9)


def seed_spread(tables: dict[str, pd.DataFrame], metric: str) -> None:
    """How often each ten-fold accuracy came up among the shuffles, for each of ``sources``."""
    ax = plt.subplots(figsize=(7.5, 3))[1]
    for (source, table), marker in zip(tables.items(), "os", strict=False):
        rows = details(table.query("item == 'Fig. 5' and metric == @metric"), "rate")
        if len(rows):
            rates, shuffles = rows["rate"].astype(float), rows["measured"].sum()
            colour, shares = KIND[rows["kind"].iloc[0]], 100 * rows["measured"] / shuffles
            ax.plot(rates, shares, marker, color=colour, label=f"{source}, {shuffles:,.0f} shuffles")
            ax.vlines(rates, 0, shares, color=colour, alpha=0.4)
    _published_line(ax, tables, metric, across=False)
    ax.set(title="Zhou Fig. 5: the same experiment, shuffled again", ylim=(0, None))
    ax.set(xlabel=f"ten-fold {metric} (%)", ylabel="shuffles with this score (%)")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))


def ablation_curves(tables: dict[str, pd.DataFrame], units: dict[str, str]) -> None:
    """A panel for each thing varied (the keys of ``units``): both protocols, for each of ``sources``."""
    figure, axes = plt.subplots(1, len(units), figsize=(9, 3.6), sharey=True, squeeze=False)
    legend: dict[str, Any] = {}
    for ax, (varied, unit) in zip(axes[0], units.items(), strict=True):
        for order, (source, table) in enumerate(tables.items()):
            groups = select(headlines(table), item=f"Ablation: {varied}").groupby("protocol", sort=False)
            for (protocol, rows), form in zip(groups, ("o-", "s--"), strict=False):
                style = {
                    "fmt": form,
                    "color": KIND[rows["kind"].iloc[0]],
                    "ms": 4 + 3 * order,
                    "zorder": 3 - order,
                }
                line = ax.errorbar(rows["method"], rows["measured"], rows["spread"], lw=1, **style)
                legend[f"{source}, {protocol}"] = line
        ax.set(xlabel=f"{varied} {unit}".strip(), ylim=(0, 102))
    axes[0, 0].set_ylabel("accuracy (%), ± standard error")
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=2)
    figure.suptitle(f"Zhou's method with one thing changed: {', '.join(units)}")
