"""What every notebook needs beside the science: its style, score tables, sliders and self-checks."""

import json
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from html import escape
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import display

from facepaper.notebook.checking import check
from facepaper.notebook.exercises import check_exercise
from facepaper.plots.style import use_style
from facepaper.report.score_tables import score_tables
from facepaper.scores import headlines, recorded_sets
from facepaper.support.versions import library_versions

__all__ = ["check", "check_exercise", "show_scores", "slider", "stamp", "start", "stop_if"]


def start() -> None:
    """Apply the plot style and the print options."""
    use_style()
    np.set_printoptions(precision=3, suppress=True, linewidth=100, legacy="1.25")  # 0.5, not np.float64(0.5)
    pd.set_option("display.precision", 3, "display.width", 120, "display.max_columns", 30)
    pd.set_option("display.max_colwidth", None, "display.html.use_mathjax", False)


def stamp(*datasets: Any) -> None:
    """Show the versions in use, and the checksum of each data set given.

    They are in the HTML form of the output alone, which nbval does not compare.
    """
    versions = library_versions()
    checksums = {data.name: data.checksum for data in datasets}
    parts = [f"{name} {number}" for name, number in versions.items()]
    parts += [f"data: {name}, SHA-256 {checksum[:12]}" for name, checksum in checksums.items()]
    html = f'<p class="tex2jax_ignore mathjax_ignore"><small>{escape(" · ".join(parts))}</small></p>'
    _display(html, "(versions)", versions=versions, checksums=checksums)


def show_scores(scores: pd.DataFrame, dataset: Any, recorded: str | Iterable[str] | None = None) -> None:
    """Show the headline scores beside the published ones, and hand every row to the report.

    ``dataset`` is what the scores were measured on: a name, or anything with ``name`` and ``checksum``,
    such as ``Faces``. ``recorded`` names one or more recorded runs to show as well, such as "jaffe". Where
    a method cannot run on a public set, for lack of its images, that set's recorded run is shown anyway.
    """
    name, origin = getattr(dataset, "name", dataset), getattr(dataset, "origin", "")
    names = [recorded] if isinstance(recorded, str) else list(recorded or ())
    if origin in recorded_sets() and origin not in names and headlines(scores)["measured"].isna().any():
        names.append(origin)
    tables = score_tables({name: scores}, filter(None, names))
    _display(
        "".join(table.html() for table in tables),
        "\n\n".join(table.text() for table in tables),
        scores=json.loads(scores.assign(dataset=name).to_json(orient="records", double_precision=6)),
        checksums={name: dataset.checksum} if hasattr(dataset, "checksum") else {},
    )


def slider(
    draw: Callable[..., Any], start: Mapping[str, Any] | None = None, **choices: Iterable[Any]
) -> None:
    """One slider for each argument of ``draw``, which makes a figure.

    With ``FACEPAPER_STATIC`` set, as in reports and tests, it draws once at the ``start`` values.
    """
    options = {name: list(values) for name, values in choices.items()}
    first = {name: values[0] for name, values in options.items()} | dict(start or {})
    for name, value in first.items():
        if value not in options.get(name, []):
            raise ValueError(f"The slider {name} cannot start at {value!r}, which is not one of its values.")

    def redraw(**values: Any) -> None:
        draw(**values)
        plt.show()

    if os.environ.get("FACEPAPER_STATIC"):
        redraw(**first)
        return
    import ipywidgets

    sliders = {
        name: ipywidgets.SelectionSlider(
            options=values,
            value=first[name],
            description=name.replace("_", " "),
            continuous_update=False,
            style={"description_width": "initial"},
        )
        for name, values in options.items()
    }
    display(ipywidgets.VBox([*sliders.values(), ipywidgets.interactive_output(redraw, sliders)]))


def stop_if(reason: str) -> None:
    """End the notebook here, without failing a report, if there is a reason why the rest does not apply."""
    if reason:
        print(f"The rest of this notebook does not apply. {reason}")
        warnings.filterwarnings("ignore", "To exit")  # IPython's advice for a terminal
        raise SystemExit(0)


def _display(html: str, text: str, **for_the_report: Any) -> None:
    display({"text/html": html, "text/plain": text}, metadata={"facepaper": for_the_report}, raw=True)
