"""The versions that a result depends on: for the cache's key, a notebook's stamp and a recorded run."""

import contextlib
import platform
from importlib.metadata import PackageNotFoundError, version

_LIBRARIES = (
    "facepaper", "numpy", "scipy", "pandas", "scikit-learn", "scikit-image", "numba", "pillow", "matplotlib",
)  # fmt: skip


def library_versions() -> dict[str, str]:
    """Python's version, and that of each library that can change a number or a figure."""
    versions = {"Python": platform.python_version()}
    for name in _LIBRARIES:
        with contextlib.suppress(PackageNotFoundError):  # not every system has numba
            versions[name] = version(name)
    return versions
