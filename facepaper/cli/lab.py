"""``facepaper lab``: JupyterLab on the user's own copy of the notebooks."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from facepaper.cli.course import STUDENT_MARK, write_new
from facepaper.report.sources import find_notebooks

SUMMARY = "copy the notebooks if needed, and open JupyterLab"
EPILOG = "Other options, such as --no-browser or --port 8890, go to JupyterLab."


def arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    add(
        "folder",
        nargs="?",
        type=Path,
        default="facepaper-notebooks",
        metavar="DIR",
        help="default: %(default)s",
    )


def run(options: argparse.Namespace) -> None:
    """Carry the command out."""
    open_lab(options.folder.expanduser(), options.for_jupyter)


def copy_notebooks(folder: Path) -> list[Path]:
    """Copy the notebooks that ``folder`` lacks. A course folder gets none: they hold the solutions."""
    present = [*folder.glob("*.ipynb"), *folder.glob("student/*.ipynb")]
    if any(STUDENT_MARK.encode() in path.read_bytes() for path in present):
        return []
    return write_new({folder / path.name: path.read_bytes() for path in find_notebooks()})[0]


def open_lab(folder: Path, jupyter_options: Sequence[str] = ()) -> None:
    if copied := copy_notebooks(folder):
        print(f"Copied {len(copied)} notebooks to {folder}", flush=True)
    from jupyterlab.labapp import LabApp

    from facepaper.report.own_kernel import ENCRYPTION, absolute_settings

    os.environ.update(absolute_settings())
    os.chdir(folder)
    first = min(Path().glob("*.ipynb"), default=None)
    LabApp.launch_instance(
        [
            f"--ServerApp.root_dir={Path.cwd()}",
            "--ServerApp.kernel_spec_manager_class=facepaper.report.own_kernel.OwnKernelOnly",
            f"--MappingKernelManager.transport_encryption={ENCRYPTION}",
            *([str(first)] if first else []),
            *jupyter_options,
        ]
    )
