"""Numba, with a cache on disk only where one can be written."""

import functools
from collections.abc import Callable
from typing import Any

try:
    from numba import njit
except ModuleNotFoundError:
    raise ImportError("Rendering needs numba. On an Intel Mac, that needs Python 3.13 or older.") from None


def compiled(**options: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Like ``njit(cache=True, nogil=True, **options)``, but it also runs from a read-only or full disk."""

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        uncached = njit(function, nogil=True, **options)
        try:
            current = njit(function, nogil=True, cache=True, **options)
        except RuntimeError:  # numba found no folder to write to
            return uncached

        @functools.wraps(function)
        def run(*arguments: Any) -> None:
            nonlocal current
            try:
                current(*arguments)
            except OSError:  # from the cache, before the function ran
                current = uncached
                current(*arguments)

        return run

    return decorate
