"""The ``facepaper`` command. Each subcommand imports what it needs only when it runs."""

import argparse
import logging
import re
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from facepaper import __version__

_RECORDED = ("jaffe", "london", "ar-markup", "pointing04")
_EXAMPLES = """examples:
  facepaper report                              every notebook, on the embedded faces
  facepaper report 05 -p dataset jaffe.zip      one notebook, on your copy of JAFFE
  facepaper report 05 --list                    its parameters
  facepaper report 05 --grid grid.yml           every combination of the values in a file
"""


def main(argv: Sequence[str] | None = None) -> int:
    options = _parse(sys.argv[1:] if argv is None else argv)
    try:
        options.run(options)
    except (ValueError, OSError, RuntimeError) as error:
        print(f"facepaper: {error}", file=sys.stderr)
        return 2 if isinstance(error, ValueError) else 1
    except KeyboardInterrupt:
        print("facepaper: interrupted.", file=sys.stderr)
        return 130
    return 0


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    words: list[str] = []
    for word in argv:  # the 8890 of `lab --port 8890` is not the folder
        if words[:1] == ["lab"] and re.fullmatch(r"--(port|ip|browser|\w+\.\w+)", words[-1]):
            words[-1] += f"={word}"
        else:
            words.append(word)
    parser = _parser()
    options, others = parser.parse_known_args(words)
    if options.run is _lab:
        options.for_jupyter = others
    elif options.run is _report and not any(word.startswith("-") for word in others):
        options.notebooks = [*options.notebooks, *others]  # those named after an option
    elif others:
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    return options


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="facepaper", description="A reproducible companion to Zhou et al. (2009) and Zhao et al. (2006)."
    )
    parser.add_argument("--version", action="version", version=f"facepaper {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: object, name: str, summary: str, epilog: str = "") -> argparse.ArgumentParser:
        layout = argparse.RawDescriptionHelpFormatter
        added = commands.add_parser(
            name, help=summary, description=summary, epilog=epilog, formatter_class=layout, allow_abbrev=False
        )
        added.set_defaults(run=run)
        return added

    add = command(_report, "report", "run notebooks and write a report", _EXAMPLES).add_argument
    add("notebooks", nargs="*", metavar="NOTEBOOK", help="a number such as 05, or an .ipynb (default: all)")
    add(
        "-p",
        dest="parameters",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter in the notebooks that have it; write a list as 1,2,3",
    )
    add("--out", type=Path, default="report", metavar="DIR", help="the folder to write (default: report)")
    add("--pdf", action="store_true", help="also write report.pdf")
    add("--grid", type=Path, metavar="FILE.yml", help="run and compare every combination of parameters")
    add("--jobs", type=int, metavar="N", help="notebooks to run at once (default: one for each core)")
    add("--list", action="store_true", help="show the notebooks and their parameters, and run nothing")

    passed_on = "Other options, such as --no-browser or --port 8890, go to JupyterLab."
    add = command(_lab, "lab", "copy the notebooks if needed, and open JupyterLab", passed_on).add_argument
    add(
        "folder",
        nargs="?",
        type=Path,
        default="facepaper-notebooks",
        metavar="DIR",
        help="default: %(default)s",
    )

    add = command(_course, "course", "write the student's and the instructor's notebooks").add_argument
    add("folder", type=Path, metavar="DIR", help="gets the folders student and instructor")

    add = command(_record, "record", "measure on real data and write the recorded results").add_argument
    for dataset in _RECORDED:
        add(f"--{dataset}", dest=dataset, type=Path, metavar="PATH")
    return parser


def _report(options: argparse.Namespace) -> None:
    from facepaper.report import make_report
    from facepaper.report.parameters import describe
    from facepaper.report.sources import find_notebooks

    if options.list:
        print(describe(find_notebooks(options.notebooks)))
        return
    parameters: dict[str, str] = {}
    for name, value in options.parameters:
        if parameters.setdefault(name, value) != value:
            raise ValueError(f"{name} is given twice. To compare its values, use --grid.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # tidy up as after Ctrl-C
    logging.getLogger("asyncio").disabled = True  # or it prints a traceback of the interrupted cell
    index = make_report(
        options.notebooks, parameters, options.out, grid=options.grid, pdf=options.pdf, jobs=options.jobs
    )
    print(f"Wrote {index}")


def _lab(options: argparse.Namespace) -> None:
    from facepaper.lab import open_lab

    open_lab(options.folder.expanduser(), options.for_jupyter)


def _course(options: argparse.Namespace) -> None:
    from facepaper.course import write_course

    written, kept = write_course(options.folder.expanduser())
    for path in kept:
        print(f"Kept {path}, which differs from the original. Delete it to get a fresh copy.")
    print(f"Wrote {len(written)} notebooks to {options.folder}. Hand out only {options.folder / 'student'}.")


def _record(options: argparse.Namespace) -> None:
    paths = {dataset: path.expanduser() for dataset in _RECORDED if (path := getattr(options, dataset))}
    if not paths:
        raise ValueError(f"Name at least one data set: {', '.join(f'--{name} PATH' for name in _RECORDED)}.")
    from facepaper.datasets.loading import check_source
    from facepaper.recording import record

    for path in paths.values():
        check_source(path)
    for dataset, path in paths.items():
        record(dataset, path)
        print(f"Recorded {dataset}")
