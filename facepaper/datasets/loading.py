"""``load_faces``: tell what a source is, and hand it to its reader."""

import os
from pathlib import Path

from facepaper.datasets import jaffe
from facepaper.datasets.faces import Faces
from facepaper.datasets.files import open_files

NAMES = ("rendered", "rendered-ar", "jaffe")
Source = str | os.PathLike[str]


def check_source(source: Source) -> None:
    if source == "jaffe":
        jaffe.check_terms()
    if source not in NAMES and not (str(source) and Path(source).expanduser().exists()):
        raise ValueError(f"{source!r} is neither one of {', '.join(NAMES)} nor a folder, zip or labels CSV.")


def load_faces(source: Source = "rendered", *, accept_terms: bool = False) -> Faces:
    if source in NAMES[:2]:
        from facepaper.rendering import sets

        return sets.expression_set() if source == "rendered" else sets.ar_set()
    path = jaffe.jaffe_zip(accept_terms) if source == "jaffe" else Path(source).expanduser()
    check_source(path)
    with open_files(path) as files:
        return jaffe.read_jaffe({name: file for name, file in files.items() if jaffe.NAME.search(name)})
