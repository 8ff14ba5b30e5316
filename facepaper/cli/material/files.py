"""Writes files that people go on to edit: never over an existing one, and never in part."""

import os
from collections.abc import Mapping
from pathlib import Path


def write_new(files: Mapping[Path, bytes]) -> list[Path]:
    """Write the files that do not exist, and return their paths."""
    new = [path for path in files if not os.path.lexists(path)]
    for path in new:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{path.name}.{os.getpid()}")
        try:
            partial.write_bytes(files[path])
            partial.rename(path)
        except OSError as error:
            raise OSError(
                f"Could not write {path}: {error.strerror}. Mend that and run this again."
            ) from None
        finally:
            partial.unlink(missing_ok=True)
    return new
