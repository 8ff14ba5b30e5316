"""Gather everything that is wrong with a collection, so that one message can list it all."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


class Problems:
    def __init__(self, source: str) -> None:
        self.source = source
        self.found: list[tuple[str, str]] = []

    def add(self, file: str, cause: str) -> None:
        self.found.append((file, cause))

    @contextmanager
    def of(self, file: str, prefix: str = "") -> Iterator[None]:
        """Note a ``ValueError`` as this file's problem, and carry on."""
        try:
            yield
        except ValueError as error:
            self.add(file, prefix + str(error))

    @contextmanager
    def fatal(self, file: str) -> Iterator[None]:
        """Like ``of``, for a file without which nothing more can be checked."""
        try:
            yield
        except ValueError as error:
            self.add(file, str(error))
            raise self._error() from None

    def raise_if_any(self) -> None:
        if self.found:
            raise self._error()

    def _error(self) -> ValueError:
        lines = [f"  {file}: {cause}" for file, cause in sorted(set(self.found))]
        return ValueError("\n".join([f"Cannot load {self.source}. Mend or remove:", *lines]))


def passed_over(names: list[str], reason: str) -> tuple[str, ...]:
    """Warn of any files that are not part of a set, and return the same text as a note."""
    if not names:
        return ()
    more = f" and {len(names) - 20} more" if len(names) > 20 else ""
    note = f"Not loaded, {reason}: {', '.join(names[:20])}{more}."
    warnings.warn_explicit(note, UserWarning, "facepaper", 0)
    return (note,)
