"""The ``facepaper`` command. Each subcommand imports what it needs only when it runs."""

import argparse
import io
import itertools
import os
import re
import sys
from collections.abc import Sequence

from facepaper import __version__
from facepaper.cli import course, lab, record, report


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # not every terminal can show a title's "·"
    words = sys.argv[1:] if argv is None else argv
    options = _parse(words)
    try:
        options.run(options)
    except (ValueError, OSError, RuntimeError) as error:
        print(f"facepaper: {error}{_split_path(words)}", file=sys.stderr)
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
        elif words[:1] == ["report"] and words[-1] == "-p" and "=" in word:
            words += word.split("=", 1)  # as the report's own messages write a parameter
        else:
            words.append(word)
    parser = _parser()
    options, others = parser.parse_known_args(words)
    if options.run is lab.run:
        options.for_jupyter = others
    elif options.run is report.run and not any(word.startswith("-") for word in others):
        options.notebooks = [*options.notebooks, *others]  # those named after an option
    elif others:
        hint = report.hint(words, others) if options.run is report.run else ""
        parser.error(f"unrecognized arguments: {' '.join(others)}{hint}{_split_path(words)}")
    return options


def _split_path(words: Sequence[str]) -> str:
    """A hint, if some of the words are one path that the shell has split."""
    for first, last in itertools.combinations(range(len(words)), 2):
        if os.path.exists(os.path.expanduser(path := " ".join(words[first : last + 1]))):
            return f'\nA path with a space needs quotes: "{path}"'
    return ""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="facepaper", description="A reproducible companion to Zhou et al. (2009) and Zhao et al. (2006)."
    )
    parser.add_argument("--version", action="version", version=f"facepaper {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in {"report": report, "lab": lab, "course": course, "record": record}.items():
        command = commands.add_parser(
            name,
            help=module.SUMMARY,
            description=module.SUMMARY,
            epilog=getattr(module, "EPILOG", ""),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        command.set_defaults(run=module.run)
        module.arguments(command)
    return parser
