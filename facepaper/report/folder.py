"""Changes a report all at once, and touches no file that a report did not write.

``report.json`` lists the report's files with their checksums: that is how a later run knows its own.
"""

import contextlib
import hashlib
import json
import os
import shutil
import sys
import uuid
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

MANIFEST = "report.json"
_FORMAT = "facepaper report 1"


def check_destination(out: Path, names: Iterable[str]) -> None:
    """Refuse a folder in which these files cannot be written, or would replace somebody else's."""
    own = _own_files(out)
    paths = [out / name for name in [*names, MANIFEST] if name not in own]
    if taken := [str(path) for path in paths if os.path.lexists(path)]:
        raise ValueError(
            f"The report would overwrite what no earlier report wrote: {', '.join(taken)}. "
            "Choose another folder with --out."
        )
    for folder in {out, *(path.parent for path in paths)}:
        nearest = next(path for path in [folder, *folder.absolute().parents] if os.path.lexists(path))
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise ValueError(f"Cannot write the report: {nearest} is not a folder that you can write to.")


def publish(draft: Path, out: Path, runs: Any, keep: Collection[str] = (), aside: str = "") -> None:
    """Put the files of ``draft`` in place of the report in ``out``: all of them, or none.

    The earlier files named in ``keep`` stay. With ``aside``, the earlier report moves whole into that folder.
    """
    earlier = _own_files(out)
    files = {
        path.relative_to(draft).as_posix(): _checksum(path) for path in draft.rglob("*") if path.is_file()
    }
    kept = {name: earlier.pop(name) for name in {*keep} - files.keys() if name in earlier}
    manifest = {"format": _FORMAT, "runs": runs, "files": dict(sorted((files | kept).items()))}
    (draft / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")
    check_destination(out, files)
    # On out's disk, where a move cannot half fail. Windows would hand mkdtemp's privacy on to the files.
    scratch = out / f".facepaper-{uuid.uuid4().hex}"
    moves, edited = [], []
    for name, written in earlier.items():
        path, place = out / name, (out / aside if aside else scratch / "old") / name
        if not aside and name != MANIFEST and (now := _checksum(path)) != written:
            place = path.with_stem(f"{path.stem}.edited-{now[:8]}")
            edited.append(f"{path} has been edited; keeping it as {place.name}")
        moves.append((path, place))
    try:
        for name in [MANIFEST, *files]:
            (scratch / "new" / name).parent.mkdir(parents=True, exist_ok=True)
            moves.append((shutil.copyfile(draft / name, scratch / "new" / name), out / name))
        _move_all(moves)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    for message in edited:
        print(message, file=sys.stderr)
    for folder in sorted(
        {out / parent for name in earlier for parent in Path(name).parents[:-1]}, reverse=True
    ):
        with contextlib.suppress(OSError):
            folder.rmdir()  # a run of an earlier grid, if it is now empty


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    begun = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            begun.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.replace(source)
        raise


def earlier_runs(out: Path) -> list[Any]:
    """What the report in ``out`` says of its runs, if there is one."""
    return _manifest(out)["runs"]


def intact_files(out: Path) -> set[str]:
    """The files of the report in ``out`` that are as they were written."""
    return {name for name, written in _own_files(out).items() if _checksum(out / name) == written}


def _manifest(out: Path) -> dict[str, Any]:
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        manifest = json.loads((out / MANIFEST).read_bytes())
        if manifest["format"] == _FORMAT:
            return {"runs": manifest["runs"], "files": manifest["files"] | {MANIFEST: ""}}
    return {"runs": [], "files": {}}


def _own_files(out: Path) -> dict[str, str]:
    """The files of the earlier report that are still there, with the checksums they were written with."""
    return {
        name: checksum
        for name, checksum in _manifest(out)["files"].items()
        if (out / name).is_file() and out.resolve() in (out / name).resolve().parents
    }


def _checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
