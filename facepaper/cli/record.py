"""``facepaper record``: write ``data/recorded/``."""

import argparse
from pathlib import Path

SUMMARY = "measure on real data and write the recorded results"
_RECORDED = ("jaffe", "london", "ar-markup", "pointing04")


def arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    for dataset in _RECORDED:
        add(f"--{dataset}", dest=dataset, type=Path, metavar="PATH")


def run(options: argparse.Namespace) -> None:
    """Carry the command out."""
    paths = {dataset: path.expanduser() for dataset in _RECORDED if (path := getattr(options, dataset))}
    if not paths:
        raise ValueError(f"Name at least one data set: {', '.join(f'--{name} PATH' for name in _RECORDED)}.")
    from facepaper.datasets.loading import check_source
    from facepaper.experiments.recording import record

    for path in paths.values():
        check_source(path)
    for dataset, path in paths.items():
        record(dataset, path)
        print(f"Recorded {dataset}")
