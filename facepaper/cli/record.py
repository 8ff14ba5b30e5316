"""``facepaper record``: write ``data/recorded/`` and ``data/measured/``."""

import argparse
from pathlib import Path

SUMMARY = "measure on real data and write the recorded results"
_FROM_A_PATH = ("jaffe", "london", "london-dinov2", "ar-markup", "pointing04")


def arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    for dataset in _FROM_A_PATH:
        parser.add_argument(f"--{dataset}", dest=dataset, type=Path, metavar="PATH")
    parser.add_argument(
        "--rendered-heads", action="store_true", help="Zhao's experiments at the paper's scale"
    )


def run(options: argparse.Namespace) -> None:
    """Carry the command out."""
    paths = {dataset: path.expanduser() for dataset in _FROM_A_PATH if (path := getattr(options, dataset))}
    if not paths and not options.rendered_heads:
        choices = ", ".join(f"--{name} PATH" for name in _FROM_A_PATH)
        raise ValueError(f"Name at least one data set: {choices} or --rendered-heads.")
    from facepaper.datasets.loading import check_source
    from facepaper.experiments.recording import record

    for path in paths.values():
        check_source(path)
    for dataset in [*paths, *["rendered-heads"] * options.rendered_heads]:
        record(dataset, paths.get(dataset))
        print(f"Recorded {dataset}")
