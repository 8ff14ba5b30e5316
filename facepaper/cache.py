"""A disposable disk cache, keyed by the content of the arguments and of the code that uses them."""

import ast
import contextlib
import functools
import hashlib
import inspect
import pickle
import shutil
import tempfile
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import joblib

from facepaper.locations import DATA, PACKAGE, cache_folder

P = ParamSpec("P")
R = TypeVar("R")

_LIBRARIES = ("numpy", "scipy", "pandas", "numba", "pillow", "scikit-learn", "scikit-image")


def cached(function: Callable[P, R]) -> Callable[P, R]:
    """Keep a pure function's results on disk.

    An argument counts by its ``checksum`` attribute if it has one, and otherwise by its content. A path
    counts by its spelling alone, so pass a checksum of the file with it. A damaged entry is recomputed,
    and a cache that cannot be written is done without.
    """

    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        call = inspect.signature(function).bind(*args, **kwargs)
        call.apply_defaults()
        key = joblib.hash({name: getattr(value, "checksum", value) for name, value in call.arguments.items()})
        home = cache_folder() / "results" / f"{function.__module__}.{function.__name__}"
        entry = home / _code_checksum(function.__module__) / key
        with contextlib.suppress(OSError), entry.open("rb") as file:
            checksum, content = file.read(32), file.read()
            if checksum == hashlib.sha256(content).digest():
                return pickle.loads(content)
        result = function(*args, **kwargs)
        with contextlib.suppress(OSError):
            _store(entry, result)
        return result

    return wrapper


def _store(entry: Path, result: Any) -> None:
    content = pickle.dumps(result, protocol=5)
    entry.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=entry.parent) as scratch:
        draft = Path(scratch, entry.name)
        with draft.open("wb") as file:
            file.writelines([hashlib.sha256(content).digest(), content])
        draft.replace(entry)  # atomic: a reader sees the whole entry or none
    for other_code in entry.parent.parent.iterdir():
        if other_code != entry.parent:
            shutil.rmtree(other_code, ignore_errors=True)


@functools.cache
def _code_checksum(module: str) -> str:
    """Covers the module, every facepaper module it reaches by import, the shipped data and the libraries."""
    sources, pending = set(), [module]
    while pending:
        path = PACKAGE.parent.joinpath(*pending.pop().split(".")).with_suffix(".py")
        if path not in sources and path.is_file():
            sources.add(path)
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.ImportFrom) and str(node.module).startswith("facepaper"):
                    pending += [str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)]
    data = [path for path in DATA.rglob("*") if path.is_file() and path.parent.name != "recorded"]
    digest = hashlib.sha256(" ".join(map(version, _LIBRARIES)).encode())
    for path in sorted(sources) + sorted(path for path in data if path.suffix not in (".md", ".py", ".pyc")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:20]
