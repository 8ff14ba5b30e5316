"""Replaces a report as a whole, and touches no file that a report did not write.

``report.json`` lists the report's files with their checksums: that is how a later run knows its own.
"""

import contextlib
import hashlib
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable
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


def publish(draft: Path, out: Path, runs: Any) -> None:
    """Put the files of ``draft`` in place of the report in ``out``: all of them, or none."""
    files = {
        path.relative_to(draft).as_posix(): _checksum(path) for path in draft.rglob("*") if path.is_file()
    }
    manifest = {"format": _FORMAT, "runs": runs, "files": dict(sorted(files.items()))}
    (draft / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")
    check_destination(out, files)
    out.mkdir(parents=True, exist_ok=True)
    earlier = _own_files(out)
    with tempfile.TemporaryDirectory(dir=out, prefix=".facepaper-") as scratch:
        new = shutil.copytree(draft, Path(scratch, "new"))  # on out's disk, where a move cannot half fail
        moves = []
        for name, written in earlier.items():
            path, place = out / name, Path(scratch, "old", name)
            if name != MANIFEST and (now := _checksum(path)) != written:
                place = path.with_stem(f"{path.stem}.edited-{now[:8]}")
                print(f"{path} has been edited; keeping it as {place.name}", file=sys.stderr)
            moves.append((path, place))
        _move_all(moves + [(new / name, out / name) for name in [MANIFEST, *files]])
    for folder in {(out / name).parent for name in earlier} - {out}:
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


def _own_files(out: Path) -> dict[str, str]:
    """The files of the earlier report that are still there, with the checksums they were written with."""
    try:
        manifest = json.loads((out / MANIFEST).read_bytes())
        listed = manifest["files"] | {MANIFEST: ""} if manifest["format"] == _FORMAT else {}
    except (OSError, ValueError, KeyError, TypeError):
        return {}
    return {
        name: checksum
        for name, checksum in listed.items()
        if (out / name).is_file() and out.resolve() in (out / name).resolve().parents
    }


def _checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
