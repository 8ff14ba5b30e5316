"""``facepaper lab``: JupyterLab on the user's own copy of the notebooks."""

import os
from collections.abc import Sequence
from pathlib import Path

from facepaper.course import STUDENT_MARK, write_new
from facepaper.report.sources import find_notebooks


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

    from facepaper.own_kernel import ENCRYPTION, absolute_settings

    os.environ.update(absolute_settings())
    os.chdir(folder)
    first = min(Path().glob("*.ipynb"), default=None)
    LabApp.launch_instance(
        [
            f"--ServerApp.root_dir={Path.cwd()}",
            "--ServerApp.kernel_spec_manager_class=facepaper.own_kernel.OwnKernelOnly",
            f"--MappingKernelManager.transport_encryption={ENCRYPTION}",
            *([str(first)] if first else []),
            *jupyter_options,
        ]
    )
