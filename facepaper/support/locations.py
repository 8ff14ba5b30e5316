"""Where the shipped notebooks and data are, and where the cache goes."""

import os
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# A wheel carries these inside the package; a checkout has them beside it.
_ROOT = PACKAGE / "_shipped" if (PACKAGE / "_shipped").is_dir() else PACKAGE.parent
DATA = _ROOT / "data"
NOTEBOOKS = _ROOT / "notebooks"
COURSE = _ROOT / "course"
GLOSSARY = _ROOT / "docs" / "glossary.md"


def cache_folder() -> Path:
    """``FACEPAPER_CACHE``, or the system's usual place for a program's cache."""
    if moved := os.environ.get("FACEPAPER_CACHE"):
        return Path(moved).expanduser()
    import pooch

    return Path(pooch.os_cache("facepaper"))
