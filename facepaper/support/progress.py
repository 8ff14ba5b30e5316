"""Progress bars that appear only when the work turns out to be slow."""

import os
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Wrap ``items`` in a bar. Reports and stored outputs (``FACEPAPER_STATIC``) get none."""
    if os.environ.get("FACEPAPER_STATIC"):
        return items
    return tqdm(items, desc=description, total=total, delay=1.5, leave=False)
