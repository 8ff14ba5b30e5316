"""Writes the files of a report folder."""

import base64
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

import jinja2
import nbformat

from facepaper import scores
from facepaper.report.pages import notebook_html
from facepaper.report.results import results_of, scoreboard, write_csv
from facepaper.report.run import Run

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("facepaper.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_notebook(folder: Path, run: Run, path: Path, notebook: nbformat.NotebookNode) -> None:
    folder.mkdir(exist_ok=True)
    nbformat.write(notebook, folder / path.name)
    body = notebook_html(notebook, run.titles)
    _render("notebook.html", folder / f"{path.stem}.html", run=run, stem=path.stem, body=body)


def write_summary(folder: Path, run: Run, pdf: bool) -> None:
    results, record = results_of(run), run.record()
    write_csv(results, folder / "results.csv")
    board = scoreboard(results)
    shown = sorted({dataset for row in board for _, dataset in row["recorded"]})
    users: dict[tuple[str, str, bool], list[str]] = {}
    for path, given in run.values.items():
        for name, value in record["parameters"][path.stem].items():
            users.setdefault((name, str(value), name in given), []).append(path.stem)
    _render(
        "index.html",
        folder / "index.html",
        run=run,
        stem="index",
        record=record,
        board=board,
        parameters=sorted(users.items(), key=lambda pair: not pair[0][2]),
        provenance={dataset: scores.provenance(dataset) for dataset in shown},
        pdf=pdf,
    )
    if pdf:
        _write_pdf(folder, ["index", *run.titles])


def write_comparison(folder: Path, runs: Sequence[Run], pdf: bool) -> None:
    from facepaper.report import comparison

    results = comparison.all_results(runs)
    write_csv(results, folder / "results.csv")
    figures = comparison.measurements(results)
    _render(
        "comparison.html",
        folder / "index.html",
        settings={run.name: comparison.settings_of(run) for run in runs},
        figures=figures,
        plot=base64.b64encode(comparison.plot(figures, runs)).decode(),
        pdf=pdf,
    )
    if pdf:
        _write_pdf(folder, ["index"])


def _write_pdf(folder: Path, stems: Sequence[str]) -> None:
    from facepaper.report.pdf import write_pdf

    write_pdf([folder / f"{stem}.html" for stem in stems], folder / "report.pdf")


def _render(template: str, path: Path, **values: Any) -> None:
    path.write_text(_TEMPLATES.get_template(template).render(today=date.today(), **values), encoding="utf-8")
