"""From the user's request to a finished report. Everything that can be refused is refused first."""

import contextlib
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from facepaper.report.folder import check_destination, publish
from facepaper.report.grid import read_grid
from facepaper.report.run import Run
from facepaper.report.sources import find_notebooks


def make_report(
    notebooks: Iterable[str | Path] = (),
    parameters: Mapping[str, Any] | None = None,
    out: str | Path = "report",
    *,
    grid: str | Path | None = None,
    pdf: bool = False,
    jobs: int | None = None,
) -> Path:
    """Do what ``facepaper report`` does, and return the path of ``index.html``."""
    if jobs is not None and jobs < 1:
        raise ValueError(f"jobs must be at least 1, not {jobs}.")
    out, paths, parameters = Path(out).expanduser(), find_notebooks(notebooks), dict(parameters or {})
    combinations = read_grid(Path(grid).expanduser(), paths) if grid else [{}]
    if both := parameters.keys() & combinations[0].keys():
        raise ValueError(f"{', '.join(sorted(both))} is set both in the grid and by -p.")
    runs = [
        Run.checked(f"run-{number:02d}" if grid else "", paths, parameters, varied)
        for number, varied in enumerate(combinations, 1)
    ]
    summaries = ["index.html", "results.csv", *["report.pdf"] * pdf]
    names = summaries + [path.stem + suffix for path in paths for suffix in (".ipynb", ".html")]
    check_destination(out, {*summaries, *(Path(run.name, name).as_posix() for run in runs for name in names)})

    from facepaper.report import writing
    from facepaper.report.execution import Job, execute_all

    # A notebook that has none of the varied parameters runs once for the whole grid.
    wanted = [Job(path, values) for run in runs for path, values in run.values.items()]
    distinct = list({repr(job): job for job in wanted}.values())
    with tempfile.TemporaryDirectory(prefix="facepaper-report-") as scratch:
        draft = Path(scratch)
        with contextlib.closing(execute_all(distinct, jobs)) as finished:
            for job, notebook in finished:
                for run in runs:
                    if run.values[job.path] == job.parameters:
                        run.collect(job.path, notebook)
                        writing.write_notebook(draft / run.name, run, job.path, notebook)
        for run in runs:
            writing.write_summary(draft / run.name, run, pdf)
        if grid:
            writing.write_comparison(draft, runs, pdf)
        publish(draft, out, [run.record() for run in runs])
    return out / "index.html"
