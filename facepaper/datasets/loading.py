"""``load_faces``: tell what a source is, and hand it to its reader."""

import os
import posixpath
import zipfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from facepaper.datasets import ar, jaffe, measured, photos, pointing
from facepaper.datasets.faces import Faces
from facepaper.datasets.files import Files, clean_name, files_around, open_files
from facepaper.datasets.images import check_count, is_image
from facepaper.datasets.problems import Problems, passed_over

NAMES = ("rendered", "rendered-ar", "jaffe", *measured.NAMES)
Source = str | os.PathLike[str]

_TABLES = (".csv", ".tsv", ".txt")


def load_faces(source: Source = "rendered", *, accept_terms: bool = False) -> Faces:
    """Load one of ``NAMES``, or the folder, zip or labels CSV at a path.

    JAFFE, AR and Pointing'04 are known by their file names. Anything else is taken for the user's own
    photos, labelled by a labels.csv or by folders, as person/expression/photo. One ``ValueError`` lists every
    file that cannot be used. ``accept_terms`` accepts JAFFE's terms, so that "jaffe" may be downloaded.
    """
    if source in ("rendered", "rendered-ar"):
        from facepaper.datasets import rendered

        return rendered.expression_set() if source == "rendered" else rendered.ar_set()
    if source in measured.NAMES:
        return measured.load_measured(str(source))
    path = jaffe.jaffe_zip(accept_terms) if source == "jaffe" else _path(source)
    if path.is_file() and path.suffix.lower() in _TABLES:
        name = path.parent.name if path.stem.lower() == "labels" else path.stem
        return photos.read_listed(name, path, {}, [])
    with open_files(path) as files:
        return _read(path.name if path.is_dir() else path.stem, files)


def load_photos(paths: Source | Iterable[Source], like: Faces | None = None) -> Faces:
    """New photos without labels, for a trained model's ``predict``: one file, several, or a folder of them.

    ``like`` is the set that the model was trained on; the photos get its landmark scheme.
    """
    files: Files = {}
    names = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        path = path.expanduser()
        if path.is_dir():
            with open_files(path) as inside:
                found = {clean_name(f"{path}/{name}"): file for name, file in inside.items()}
            names += [name for name, file in found.items() if is_image(name, file)]
        else:
            names.append(clean_name(str(path)))
            found = {names[-1]: path}
        files |= found
    if not names:
        raise ValueError("There are no photos to load.")
    check_count("The list of photos", len(names))
    files = files_around(Path(), names) | files
    faces = photos.read_photos(files, pd.DataFrame(index=names), Problems("new photos"), {})
    if like is None:
        return faces
    if like.images is None:
        raise ValueError(f"{like.name} has no images, so a model trained on it cannot label a photo.")
    count = like.landmarks.shape[1]
    if faces.dense_landmarks is None:
        if faces.landmarks.shape[1] == count:
            return faces
    elif like.dense_landmarks is not None or like.origin == "ar":
        return faces.with_scheme(str(count))
    raise ValueError(
        f"{like.name} has {count} landmarks. Put a .pts file with the same points beside each new photo."
    )


def check_source(source: Source) -> None:
    """Raise ``ValueError`` unless ``source`` has a form that ``load_faces`` takes. No image is read."""
    if source == "jaffe":
        jaffe.check_terms()
    elif source not in NAMES:
        _path(source)


def _path(source: Source) -> Path:
    forms = f"Give one of {', '.join(NAMES)}, or the path of a folder, a zip or a labels CSV."
    if not isinstance(source, str | os.PathLike) or not str(source).strip():
        raise ValueError(f"{source!r} is not a face set. {forms}")
    path = Path(os.path.abspath(os.path.expanduser(source)))
    if not os.path.exists(path):
        raise ValueError(f"There is no face set, folder or file {str(source)!r}. {forms}")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise ValueError(f'{path.name} is a spreadsheet. Save it as "CSV UTF-8" and give that file.')
    if not (
        path.is_dir()
        or path.suffix.lower() in (".zip", *_TABLES)
        or (path.is_file() and zipfile.is_zipfile(path))
    ):
        raise ValueError(f"{path.name} is not a face set. {forms}")
    return path


def _read(name: str, files: Files) -> Faces:
    images = [path for path, file in files.items() if is_image(path, file)]
    check_count(name, len(images))
    if tables := [path for path in files if posixpath.basename(path).lower() == "labels.csv"]:
        table = min(tables, key=len)
        top = table[: -len("labels.csv")]
        if apart := [path for path in tables if not path.startswith(top)]:
            raise ValueError(f"{name} holds several sets ({table}, {', '.join(apart)}). Load one of them.")
        renamed = {path: posixpath.relpath(f"/{path}", f"/{top}") for path in files}
        inside = {renamed[path]: file for path, file in files.items()}
        return photos.read_listed(name, files[table], inside, [renamed[path] for path in images])
    if ar.is_ar(files, images):
        return ar.read_ar(files, images)
    for pattern, reader in ((jaffe.NAME, jaffe.read_jaffe), (pointing.NAME, pointing.read_pointing)):
        if len(known := list(filter(pattern.search, images))) > len(images) / 2:
            faces = reader(files, known)
            others = [path for path in images if not pattern.search(path)]
            return replace(
                faces, notes=faces.notes + passed_over(others, f"as they are not part of {faces.name}")
            )
    if not images:
        raise ValueError(f"{name} holds no images. (A zip inside it is not opened; give the zip's own path.)")
    return photos.read_folders(name, files, images)
