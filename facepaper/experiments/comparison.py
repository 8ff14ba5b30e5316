"""Several methods on the same folds, with a fair test of their differences."""

import html
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from facepaper.baselines.adapters import as_model
from facepaper.datasets.copies import copy_groups
from facepaper.datasets.faces import Faces
from facepaper.datasets.labels import with_usual_headings
from facepaper.evaluation import Result, assign_folds, cross_validate, protocol_name
from facepaper.support import statistics
from facepaper.support.progress import progress

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLUMNS = ["method", "label", "rate", "low", "high", "right", "of", "lead", "lead_low", "lead_high", "p"]


def compare(
    methods: Mapping[str, Any], faces: Faces, protocol: Any = "10-fold", seed: int = 0
) -> "Comparison":
    """Cross-validate each named method on the same folds, and test it against the first.

    The methods and protocols are those that ``cross_validate`` takes.
    """
    if not isinstance(methods, Mapping) or not methods:
        raise ValueError('Give the methods by name, such as {"PLSR": Recognizer(), "mine": SVC()}.')
    models = {str(name): as_model(method) for name, method in methods.items()}
    faces = replace(faces, copies=copy_groups(faces))  # found once for all methods
    # A splitter with no seed of its own would deal other folds to each method.
    folds = protocol if isinstance(protocol, str) else assign_folds(faces, protocol, seed)
    results = {name: cross_validate(models[name], faces, folds, seed) for name in progress(models, "Methods")}
    named = {name: replace(result, protocol=protocol_name(protocol)) for name, result in results.items()}
    return Comparison(named, faces)


def verdict_of(leads: pd.Series, p: pd.Series) -> np.ndarray:
    """What each lead shows, given its p-value."""
    cases = {"": p.isna(), "no clear difference": p > statistics.LEVEL, "better": leads > 0}
    return np.select(list(cases.values()), list(cases), "worse")


class Comparison:
    """The results of several methods on the same folds of ``faces``.

    ``table`` has a row for each method and label, in percent: ``rate`` with its 95% interval from ``low`` to
    ``high``, the counts ``right`` and ``of``, and the ``lead`` over the first method with its interval. ``p``
    allows for all the table's comparisons, and ``verdict`` reads it. ``unit`` says what counts as one piece
    of evidence: the person or, where the set names fewer than two, the photo.
    """

    def __init__(self, results: Mapping[str, Result], faces: Faces, labels: Iterable[str] = ()) -> None:
        self.results, self.dataset = dict(results), faces.name
        self.first, reference = next(iter(self.results.items()))
        self.protocol = reference.protocol
        if not all(np.array_equal(result.fold, reference.fold) for result in self.results.values()):
            raise ValueError("Only results on the same folds can be compared.")
        people = with_usual_headings(faces.labels).get("person")  # or "Subject", in a user's own table
        if people is not None and people.nunique() > 1:
            self.unit, units = "person", people.to_numpy()
        else:
            self.unit, units = "photo", copy_groups(faces)
        self.sizes = pd.Series(units).groupby(units).size()
        self.right = {name: result.correct.groupby(units).sum() for name, result in self.results.items()}
        rows = [
            self._row(name, label)
            for label in labels or faces.labels
            for name in results
            if label in self.right[name]
        ]
        table = pd.DataFrame(rows, columns=_COLUMNS)
        table["p"] = statistics.holm(table["p"])
        self.table = table.assign(verdict=verdict_of(table["lead"], table["p"]))

    def _row(self, name: str, label: str) -> tuple[Any, ...]:
        right, first = self.right[name][label], self.right[self.first].get(label)
        rate, lead = statistics.rate(right, self.sizes), statistics.Estimate(np.nan, np.nan, np.nan)
        if name != self.first and first is not None:
            lead = statistics.lead(right - first, self.sizes)
        percent = 100 * np.array([rate[:3], lead[:3]])
        return name, label, *percent[0], right.sum(), self.sizes.sum(), *percent[1], lead.p

    def plot(self) -> "Figure":
        """Each rate with its interval, in a panel for each label. ``savefig`` writes it as PDF or SVG."""
        import matplotlib.pyplot as plt

        panels, methods = self.table.groupby("label", sort=False), list(self.results)
        size = (3.2 + 3 * len(panels), 1.4 + 0.45 * len(methods))
        with plt.rc_context({"text.parse_math": False}):
            figure, axes = plt.subplots(
                1, len(panels), figsize=size, sharey=True, squeeze=False, layout="constrained"
            )
            for ax, (label, rows) in zip(axes[0], panels, strict=True):
                y = rows["method"].map(methods.index).to_numpy()
                ax.hlines(y, rows["low"], rows["high"])
                ax.plot(rows["rate"], y, "o")
                for rate, row in zip(rows["rate"], y, strict=True):
                    ax.text(rate, row - 0.15, f"{rate:.1f}", ha="center", va="bottom", fontsize=8)
                ax.set_xlabel(f"{label} accuracy (%), 95% interval")
            axes[0, 0].set(yticks=range(len(methods)), yticklabels=methods, ylim=(len(methods) - 0.5, -0.7))
            figure.suptitle(f"Methods on the same folds, {self.protocol} (this run: {self.dataset})")
        return figure

    def to_markdown(self) -> str:
        """The table as a reader wants it, in Markdown."""
        text = self._text()
        rows = [
            [re.sub(r"([\\|*_`<>\[\]$&])", r"\\\1", cell) for cell in row]
            for row in [list(text), *text.values]
        ]
        rows.insert(1, ["---"] * len(rows[0]))
        return "".join(f"| {' | '.join(row)} |\n" for row in rows)

    def to_latex(self) -> str:
        """The same as a ``tabular``, which needs the package booktabs."""
        style = self._text().style.hide().format(escape="latex").format_index(escape="latex", axis=1)
        return style.to_latex(hrules=True, column_format="llrrrrl")

    def _text(self) -> pd.DataFrame:
        headings = [
            "Method",
            "Label",
            "Accuracy, % (95% interval)",
            "Right",
            f"Lead over {self.first}",
            "p",
            "Verdict",
        ]
        rows = [
            [
                " ".join(row.method.split()),
                str(row.label),
                f"{row.rate:.1f} ({row.low:.1f} to {row.high:.1f})",
                f"{row.right} of {row.of}",
                f"{row.lead:+.1f} ({row.lead_low:+.1f} to {row.lead_high:+.1f})" if row.verdict else "",
                f"{row.p:.2g}" if row.verdict else "",
                row.verdict,
            ]
            for row in self.table.itertuples()
        ]
        return pd.DataFrame(rows, columns=headings)

    def _caption(self) -> str:
        unit = f"The unit of evidence is the {self.unit}; there are {len(self.sizes)}."
        return f"This run: {self.dataset}, {self.protocol}. {unit}"

    def __repr__(self) -> str:
        return f"{self._text().to_string(index=False)}\n{self._caption()}"

    def _repr_html_(self) -> str:
        style = self._text().style.hide().format(escape="html").format_index(escape="html", axis=1)
        style.set_table_attributes('class="dataframe tex2jax_ignore mathjax_ignore"')
        return style.set_uuid("comparison").set_caption(html.escape(self._caption())).to_html()
