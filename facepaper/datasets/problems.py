"""Gather everything that is wrong with a collection, so that one message can list it all."""

from collections.abc import Iterator
from contextlib import contextmanager


class Problems:
    def __init__(self, source: str) -> None:
        self.source = source
        self.found: list[tuple[str, str]] = []

    def add(self, file: str, cause: str) -> None:
        self.found.append((file, cause))

    @contextmanager
    def of(self, file: str) -> Iterator[None]:
        """Note a ``ValueError`` as this file's problem, and carry on."""
        try:
            yield
        except ValueError as error:
            self.add(file, str(error))

    def raise_if_any(self) -> None:
        if lines := [f"  {file}: {cause}" for file, cause in sorted(set(self.found))]:
            raise ValueError("\n".join([f"Cannot load {self.source}. Mend or remove:", *lines]))


def passed_over(names: list[str], reason: str) -> tuple[str, ...]:
    """A note on files that are not part of a set, or no note if there are none."""
    if not names:
        return ()
    more = f" and {len(names) - 10} more" if len(names) > 10 else ""
    return (f"Not loaded, {reason}: {', '.join(names[:10])}{more}.",)
