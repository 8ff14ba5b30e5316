"""Run independent jobs through joblib, on threads unless ``joblib.parallel_config`` says otherwise."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import ThreadpoolController

from facepaper.progress import progress

T = TypeVar("T")


@functools.cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (SciPy brings a BLAS of its own, which must be loaded to be found)

    return ThreadpoolController().select(user_api="blas")


def run_all(
    job: Callable[[Any], T], items: Sequence[Any], description: str, n_jobs: int | None = -1
) -> list[T]:
    """``job`` of each item, in order, with progress. Workers side by side get one BLAS thread each."""
    with _blas().limit(limits=1) if effective_n_jobs(n_jobs) > 1 else contextlib.nullcontext():
        results = Parallel(n_jobs, prefer="threads", return_as="generator")(map(delayed(job), items))
        return list(progress(results, description, total=len(items)))
