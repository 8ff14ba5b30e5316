"""Tell a public set from photos that are only named like it, and let the user's labels and points win."""

import posixpath
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from facepaper.datasets import ar, jaffe, photos, pointing
from facepaper.datasets.choosing import landmarks_table
from facepaper.datasets.faces import Faces
from facepaper.datasets.files import Files
from facepaper.datasets.folders import check_people, folder_labels, holds_expressions, is_split
from facepaper.datasets.patterns import ask_for_pattern
from facepaper.datasets.problems import Problems, passed_over, some


class _Public(NamedTuple):
    title: str
    name: Callable[[str], object]
    """Whether a path is named as the set's files are."""
    labels: Callable[[list[str]], pd.DataFrame]
    """What the names say, indexed by file."""
    is_genuine: Callable[[Files, list[str]], bool]
    read: Callable[[Files, list[str], bool], Faces]


_SETS = (
    _Public("JAFFE", jaffe.NAME.search, jaffe.labels_of, jaffe.is_genuine, jaffe.read_jaffe),
    _Public(
        "Pointing'04", pointing.NAME.search, pointing.labels_of, pointing.is_genuine, pointing.read_pointing
    ),
    _Public("AR", ar.NAME.search, ar.labels_of, ar.is_genuine, ar.read_ar),
)


def read_public(files: Files, images: list[str], problems: Problems) -> Faces | None:
    """The faces, if most photos are named as a public set's are. None leaves them to the folders."""
    if not images:
        return ar.read_ar(files, [], problems.skip) if ar.has_markup(files) else None
    for public in _SETS:
        if len(named := list(filter(public.name, images))) > len(images) / 2:
            return _read(public, files, images, named, problems)
    return None


def _read(
    public: _Public, files: Files, images: list[str], named: list[str], problems: Problems
) -> Faces | None:
    genuine, labels = public.is_genuine(files, named), public.labels(named)
    once = labels.index[~labels.index.map(posixpath.basename).duplicated()] if genuine else labels.index
    levels = pd.DataFrame([dict(enumerate(name.split("/")[:-1])) for name in once], once).fillna("")
    varied = [
        levels[level] for level in levels if levels[level].nunique() > 1 and not is_split(levels[level])
    ]
    if genuine:
        varied = [level for level in varied if not _only_stores(level, labels)]
        if varied and not any(map(holds_expressions, varied)):
            doubt = (
                f"these are photos of {public.title}, but the folders {some(varied[0].unique(), 3)} are not"
            )
            raise ask_for_pattern(problems.source, f"{doubt} its people or expressions", labels.index[0])
    marked = landmarks_table(files) or any(name.lower().endswith((".pts", ".tem")) for name in files)
    if genuine and not varied and (not marked or (public.title == "AR" and ar.has_markup(files))):
        faces = public.read(files, named, problems.skip)
    elif (not genuine and public.title == "AR") or (varied and len(named) < len(images)):
        return None  # anyone might call a photo f-01-2, and mean no smile by it
    else:
        if varied:
            labels = folder_labels(list(labels.index), problems)[0].combine_first(labels)[labels.columns]
        faces = photos.read_labelled(files, labels, problems)
        if varied:
            check_people(faces)
        else:
            faces = replace(faces, notes=(*faces.notes, "The labels are read from the file names."))
        named = list(labels.index)
    others = sorted(set(images) - set(named))
    return replace(faces, notes=faces.notes + passed_over(others, "as they are not named like the rest"))


def _only_stores(level: pd.Series, labels: pd.DataFrame) -> bool:
    """Whether folders add nothing to a set's labels: they repeat one, or are numbered discs or the sexes."""
    pairs = (pd.crosstab(level, labels[column]) > 0 for column in labels)
    if any((pair.sum(axis=0) == 1).all() and (pair.sum(axis=1) == 1).all() for pair in pairs):
        return True
    return (
        not holds_expressions(level) and level.str.contains(r"(?i)\d|^$|^(?:(?:wo)?men|(?:fe)?males?)$").all()
    )
