"""Bars and curves of score tables, with published, recorded and live figures kept apart."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from facepaper.plots.style import COLOURS, KIND
from facepaper.scores import headlines, parts, provenance, published, recorded, select

_AUTHORS = {"zhou2009": "Zhou", "zhao2006": "Zhao"}


def sources(scores: pd.DataFrame, dataset_name: str, recorded_name: str | None) -> dict[str, pd.DataFrame]:
    """The live scores and, if named, the recorded ones, each under the label that a figure must show."""
    tables = {f"this run: {dataset_name}": scores}
    if recorded_name:
        tables[f"recorded: {provenance(recorded_name)['dataset']}"] = recorded(recorded_name)
    return tables


def compare_bars(
    scores: pd.DataFrame,
    item: str,
    metric: str,
    dataset_name: str,
    recorded_name: str | None = None,
    chance: float | None = None,
    ax: Axes | None = None,
) -> None:
    """One group of bars for each method, with standard errors. ``chance`` is this run's, in percent."""
    tables = {
        label: headlines(table) for label, table in sources(scores, dataset_name, recorded_name).items()
    }
    tables["published"] = published().rename(columns={"published": "measured"}).assign(spread=np.nan)
    tables = {
        label: table.query(
            "item == @item and metric == @metric", local_dict={"item": item, "metric": metric}
        ).set_index("method")
        for label, table in tables.items()
    }
    tables = {label: table for label, table in tables.items() if len(table)}
    methods = list(dict.fromkeys(method for table in tables.values() for method in table.index))
    ax = ax or plt.subplots(figsize=(7.5, 1.3 + 0.19 * len(methods) * max(len(tables), 2)))[1]
    height = 0.82 / max(len(tables), 1)
    for place, (label, table) in enumerate(tables.items()):
        y = np.array([methods.index(method) for method in table.index]) + (place + 0.5) * height - 0.41
        values, errors = table["measured"].to_numpy(float), table["spread"].fillna(0).to_numpy(float)
        ax.barh(
            y, values, height, xerr=errors, color=KIND[label.split(":")[0]], label=label, error_kw={"lw": 0.8}
        )
        for row, value, error in zip(y, values, errors, strict=True):
            text, x = (
                ("not applicable", 0)
                if np.isnan(value)
                else (f"{value:.4g}" if label == "published" else f"{value:.1f}", value + error)
            )
            ax.text(x + 1, row, text, va="center", fontsize=8)
    if chance is not None:
        ax.axvline(chance, color="black", ls=":", lw=1, label="chance in this run")
    ax.set_yticks(range(len(methods)), methods)
    ax.set(
        xlim=(0, 110),
        ylim=(len(methods) - 0.5, -0.5),
        xlabel=f"{metric} (%), ± standard error",
        title=f"{_AUTHORS[scores['paper'].iloc[0]]} {item}",
    )
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))


def fold_bars(tables: dict[str, pd.DataFrame]) -> None:
    """Zhou's Fig. 5 for each of ``sources``, with the published mean for expression."""
    mean = select(published(), item="Fig. 5", metric="expression accuracy")["published"].item()
    figure, axes = plt.subplots(1, len(tables), figsize=(9, 3.5), sharey=True, squeeze=False)
    metrics = list(
        dict.fromkeys(m for table in tables.values() for m in select(table, item="Fig. 5")["metric"])
    )
    legend: dict[str, Any] = {}
    for ax, (label, table) in zip(axes[0], tables.items(), strict=True):
        folds = parts(table, "fold", "metric", item="Fig. 5")
        colours = [COLOURS[metrics.index(metric) % len(COLOURS)] for metric in folds]
        folds.plot.bar(ax=ax, rot=0, width=0.8, color=colours, legend=False, title=label)
        ax.axhline(mean, color="black", ls="--", lw=1, label=f"published mean for expression, {mean}")
        ax.set(ylabel="accuracy (%)", ylim=(0, 103))
        legend |= dict(zip(*ax.get_legend_handles_labels()[::-1], strict=True))
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=3)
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
    """A dot for each seed's ten-fold accuracy, for each of ``sources``."""
    ax = plt.subplots(figsize=(7.5, 2.2))[1]
    for row, (label, table) in enumerate(tables.items()):
        rates = parts(table, "seed", item="Fig. 5", metric=metric).to_numpy().ravel()
        ax.plot(rates, row + np.linspace(-0.2, 0.2, len(rates)), "o", color=KIND[label.split(":")[0]])
    for mean in published().query("item == 'Fig. 5' and metric == @metric")["published"]:
        ax.axvline(mean, color="black", ls="--", lw=1, label="published")
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    ax.set_yticks(range(len(tables)), list(tables))
    ax.set(title="Zhou Fig. 5: the mean over folds, for ten shuffles", xlabel=f"{metric} (%)")
    ax.set_ylim(len(tables) - 0.5, -0.5)


def ablation_curves(tables: dict[str, pd.DataFrame], units: dict[str, str]) -> None:
    """A panel for each thing varied (the keys of ``units``): both protocols, for each of ``sources``."""
    figure, axes = plt.subplots(1, len(units), figsize=(9, 3.6), sharey=True, squeeze=False)
    legend: dict[str, Any] = {}
    for ax, (varied, unit) in zip(axes[0], units.items(), strict=True):
        for label, table in tables.items():
            groups = select(headlines(table), item=f"Ablation: {varied}").groupby("metric", sort=False)
            for (metric, rows), style in zip(groups, ("o-", "s--"), strict=False):
                colour = KIND[label.split(":")[0]]
                line = ax.errorbar(
                    rows["method"], rows["measured"], rows["spread"], fmt=style, color=colour, ms=4, lw=1
                )
                legend[f"{label}, {str(metric).rpartition(', ')[2]}"] = line
        ax.set(xlabel=f"{varied} {unit}".strip(), ylim=(0, 102))
    axes[0, 0].set_ylabel("accuracy (%), ± standard error")
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=2)
    figure.suptitle("Zhou's method with one thing changed")
