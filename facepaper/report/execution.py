"""Executes notebooks through papermill, several at once."""

import os
import sys
import tempfile
import time
import weakref
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import papermill
import psutil
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from tqdm import tqdm

from facepaper.report.own_kernel import ENCRYPTION, OwnKernelOnly, absolute_settings, thread_limits

# The longest notebooks start first, so that no core idles at the end. 08 to 10 wait for a while, because
# they find the rendered heads in the cache once 11 has made them.
_FIRST = ("11", "07", "12", "05", "06", "13", "04", "03", "10", "09", "08")
_MEMORY_PER_KERNEL = 700 * 2**20
_kernels: weakref.WeakSet[Any] = weakref.WeakSet()


class NotebookFailed(RuntimeError):
    """A cell raised an exception, or its kernel died."""


class Job(NamedTuple):
    path: Path
    parameters: dict[str, Any]

    def __str__(self) -> str:
        return " ".join([self.path.stem, *(f"{name}={value}" for name, value in self.parameters.items())])


def execute_all(
    jobs: Sequence[Job], workers: int | None = None
) -> Generator[tuple[Job, NotebookNode], None, None]:
    """Yield each job with its executed notebook as it finishes. The first failure stops the rest."""
    cores = joblib.cpu_count()
    if workers is None:
        fitting = psutil.virtual_memory().available // _MEMORY_PER_KERNEL
        workers = min(joblib.effective_n_jobs(-1), max(fitting, 1))
    workers = min(workers, len(jobs))
    rank = {number: place for place, number in enumerate(_FIRST)}
    jobs = sorted(jobs, key=lambda job: rank.get(job.path.name[:2], len(rank)))
    tqdm.write(f"Running {len(jobs)} notebook{'s' * (len(jobs) > 1)}, {workers} at a time", sys.stderr)
    # Threads are enough, since each only waits for its kernel. Nothing is queued, to start after a failure.
    parallel = joblib.Parallel(
        workers, prefer="threads", batch_size=1, pre_dispatch="n_jobs", return_as="generator_unordered"
    )
    try:
        finished = parallel(joblib.delayed(_execute)(job, max(cores // workers, 1)) for job in jobs)
        for count, (job, notebook, seconds) in enumerate(finished, 1):
            tqdm.write(f"[{count}/{len(jobs)}] {job} ({seconds:.0f} s)", sys.stderr)
            yield job, notebook
    finally:
        for process in list(_kernels):
            process.kill()


def _execute(job: Job, threads: int) -> tuple[Job, NotebookNode, float]:
    started = time.perf_counter()
    with tempfile.TemporaryDirectory(prefix="facepaper-kernel-", ignore_cleanup_errors=True) as scratch:
        try:
            notebook = papermill.execute_notebook(
                str(job.path).replace("{", "{{").replace("}", "}}"),  # papermill formats its paths
                None,
                job.parameters,
                kernel_name="python3",
                language="python",
                kernel_manager_class=_kernel_manager(job.path.parent, Path(scratch), threads),
                shutdown_kernel="immediate",
                coalesce_streams=True,
                record_timing=False,
                progress_bar={"desc": job.path.stem, "leave": False, "disable": None},
            )
        except papermill.PapermillExecutionError as error:
            cause = f"{error.ename}: {error.evalue}"
            source = "".join(f"\n    {line}" for line in error.source.splitlines())
            raise NotebookFailed(f"{job} failed in cell {error.exec_count}:{source}\n{cause}") from None
        except DeadKernelError:
            raise NotebookFailed(f"{job} failed: its kernel died, perhaps for lack of memory.") from None
    notebook.metadata.papermill.input_path = job.path.name
    return job, notebook, time.perf_counter() - started


def _kernel_manager(folder: Path, scratch: Path, threads: int) -> type[AsyncKernelManager]:
    """Starts this Python in ``folder``, untouched by the user's IPython and matplotlib settings."""
    settings = absolute_settings() | thread_limits(threads)
    settings |= {
        "FACEPAPER_STATIC": "1",
        "IPYTHONDIR": str(scratch),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    }

    class Manager(AsyncKernelManager):
        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            self.kernel_spec_manager = OwnKernelOnly()
            self.transport_encryption = ENCRYPTION
            self.connection_file = str(scratch / "connection.json")
            await super().start_kernel(**options, cwd=str(folder), env=os.environ | settings)
            _kernels.add(self.provisioner.process)  # type: ignore[union-attr]

    return Manager
