"""The ``facepaper`` command. Each subcommand imports what it needs only when it runs."""

import argparse
import re
import sys
from collections.abc import Sequence

from facepaper import __version__
from facepaper.cli import course, lab, record, report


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
    if options.run is lab.run:
        options.for_jupyter = others
    elif options.run is report.run and not any(word.startswith("-") for word in others):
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
