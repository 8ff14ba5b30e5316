"""A user's own photos: join each to its labels and landmarks, and bring it to the standard size."""

import posixpath
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from facepaper.datasets import jaffe, markup
from facepaper.datasets.choosing import landmarks_table
from facepaper.datasets.copies import with_copies
from facepaper.datasets.faces import Faces
from facepaper.datasets.files import File, Files, Finder, files_around
from facepaper.datasets.folders import check_people, folder_labels
from facepaper.datasets.images import check_count
from facepaper.datasets.labels import (
    checked,
    label_columns,
    note_lone_photos,
    split_poses,
    with_usual_headings,
)
from facepaper.datasets.patterns import Pattern
from facepaper.datasets.problems import Problems, passed_over
from facepaper.datasets.schemes import from_68
from facepaper.datasets.standard import Photo, stacked, standardize
from facepaper.datasets.tables import TABLES, read_table

NOT_PHOTOS = (".pts", ".tem", ".md", ".json", ".xmp", ".aae", *TABLES)

Cells = dict[str, np.ndarray]
"""For each photo, the coordinates that a table gives it, as text."""


def read_folders(files: Files, images: list[str], problems: Problems) -> Faces:
    """Photos labelled by the folders they are in."""
    labels, pattern = folder_labels(images, problems)
    faces = read_labelled(files, labels, problems)
    check_people(faces)
    return replace(faces, notes=(f"The folders were read as {pattern}.", *faces.notes))


def read_matching(pattern: str, files: Files, images: list[str], problems: Problems) -> Faces:
    """Photos labelled by the parts of their paths that a pattern names."""
    labels = Pattern(pattern).labels(images, problems)
    faces = read_labelled(files, labels, problems)
    others = sorted(set(images) - set(labels.index))
    return replace(faces, notes=faces.notes + passed_over(others, f"as they do not match {pattern}"))


def read_listed(listing: File, files: Files, images: list[str], problems: Problems) -> Faces:
    """The photos that a table of labels lists. ``files`` and ``images`` are named from the table's folder."""
    with problems.fatal(listing.name):
        table = with_usual_headings(read_table(listing))
    check_count(problems.source, len(table))
    if isinstance(listing, Path):
        files = files_around(listing.parent, table["file"]) | files
    table["file"] = _resolve(list(table["file"]), files, problems)
    for photo, lines in table[table["file"].duplicated(keep=False)].groupby("file").groups.items():
        problems.add(photo, f"is listed more than once, on lines {', '.join(map(str, lines))}")
    table = table.drop_duplicates("file")

    with problems.fatal(listing.name):
        columns = markup.coordinate_columns(table)
        labels, idle = label_columns(table.drop(columns=columns).set_index("file"))
    faces = read_labelled(files, labels, problems, markup.coordinate_cells(table) if columns else None)
    notes = passed_over(idle, f"as columns of {listing.name} that are empty or never vary")
    notes += passed_over(sorted(set(images) - set(labels.index)), f"as {listing.name} does not list them")
    return replace(faces, notes=faces.notes + notes)


def read_labelled(files: Files, table: pd.DataFrame, problems: Problems, cells: Cells | None = None) -> Faces:
    """The photos in the index of ``table``, whose columns are labels and perhaps angles."""
    labels, poses = split_poses(table, problems)
    labels = checked(labels, problems)
    if cells is None:
        cells = _listed_points(files, list(labels.index), problems)
    faces = read_photos(files, labels, problems, cells)
    return with_copies(replace(faces, poses=None if poses is None else poses[labels.index.isin(faces.files)]))


def read_photos(files: Files, labels: pd.DataFrame, problems: Problems, cells: Cells) -> Faces:
    """The photos in the index of ``labels``. Those without landmarks of their own go to the detector."""
    find = Finder(files)
    photos = []
    for name in labels.index:
        if name in files:
            with problems.of(name):
                photos.append(Photo(name, files[name], _own_points(name, files, find, cells)))
    photos = _with_common_count(photos, problems)
    crops = standardize(photos, problems)
    note_lone_photos(labels, problems)
    left_out, kept = problems.settle(labels), problems.usable(labels)
    images, points = stacked(crops, kept.index)
    dense = points if points.shape[1] == 68 else None

    notes = []
    if from_jaffe := jaffe.is_among(files, list(kept.index)):
        notes.append(f"Some of these photos seem to be from {jaffe.ABOUT}")
    if detected := sum(photo.points is None and photo.name in kept.index for photo in photos):
        notes.append(f"The landmarks of {detected} photos are model-labelled, by dlib's 68-point predictor.")
    if detected < len(kept):
        notes.append(f"The landmarks of {len(kept) - detected} photos came with them.")
    return Faces(
        images,
        points if dense is None else from_68(dense, "34"),
        kept.rename_axis(columns=None),
        problems.source,
        dense_landmarks=dense,
        files=kept.index.to_numpy(str),
        display_limit=jaffe.DISPLAY_LIMIT if from_jaffe else None,
        notes=(*notes, *left_out),
        problems=problems.table(labels),
    )


def _resolve(written: list[str], files: Files, problems: Problems) -> list[str]:
    """The files that a CSV's names stand for. A name that fits none is reported, and kept."""
    find = Finder((name for name in files if not name.lower().endswith(NOT_PHOTOS)), folder_optional=True)
    names = list(written)
    for row, name in enumerate(written):
        with problems.of(name):
            if not (found := find(name)):
                raise ValueError("is missing")
            names[row] = found
    return names


def _listed_points(files: Files, photos: list[str], problems: Problems) -> Cells:
    if not (name := landmarks_table(files)):
        return {}
    find, cells = Finder(photos, folder_optional=True), {}
    with problems.fatal(name):
        for written, values in markup.coordinate_cells(read_table(files[name])).items():
            if photo := find(written):
                if photo in cells:
                    raise ValueError(f"lists {photo} under two spellings")
                cells[photo] = values
    for photo in set(photos) - set(cells):
        cells[photo] = np.array([])
    return cells


def _own_points(photo: str, files: Files, find: Finder, cells: Cells) -> np.ndarray | None:
    """From the CSV, or else from a file beside the photo."""
    beside = (
        (name, reader)
        for suffix, reader in ((".pts", markup.read_pts), (".tem", markup.read_tem))
        for stem in (photo, posixpath.splitext(photo)[0])
        if (name := find(stem + suffix))
    )
    name = "its entry in the table"
    try:
        if any(cells.get(photo, ())):
            return markup.as_68(markup.points_of_cells(cells[photo]))
        for name, reader in beside:
            return markup.as_68(reader(files[name]))
    except ValueError as error:
        raise ValueError(f"{posixpath.basename(name)} {error}") from None
    if photo in cells and len(cells[photo]) == 0:
        raise ValueError(
            f"is not in {landmarks_table(files)}; add its points, or its name alone to have them detected"
        )
    return None


def _with_common_count(photos: list[Photo], problems: Problems) -> list[Photo]:
    """Report and leave out the photos whose number of points is not that of most."""
    counts = Counter(len(photo.points) for photo in photos if photo.points is not None)
    common = max(counts, key=lambda count: (counts[count], count == 68), default=68)
    if common != 68 and counts[common] < len(photos) - counts.total():
        common = 68  # most photos are left to the detector
    fitting = []
    for photo in photos:
        count = 68 if photo.points is None else len(photo.points)
        if count < 3:
            problems.add(photo.name, f"has {count} landmarks; at least 3 are needed")
        elif count == common:
            fitting.append(photo)
        elif photo.points is None:
            problems.add(
                photo.name,
                f"has no landmarks, and the detector cannot give the {common} that the others have",
            )
        else:
            problems.add(photo.name, f"has {count} landmarks, and the other photos {common}")
    return fitting
