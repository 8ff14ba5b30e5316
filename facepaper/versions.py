"""The versions that a result depends on."""

import platform
from importlib.metadata import version

_LIBRARIES = ("facepaper", "numpy", "scipy", "pandas", "scikit-learn", "scikit-image", "matplotlib")


def library_versions() -> dict[str, str]:
    return {"Python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
