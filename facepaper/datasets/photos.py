"""A user's own photos: join each to its labels and landmarks, and bring it to the standard size."""

import posixpath
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from facepaper.datasets import jaffe, markup
from facepaper.datasets.faces import Faces
from facepaper.datasets.files import File, Files, Finder, files_around
from facepaper.datasets.images import check_count
from facepaper.datasets.labels import checked, folder_labels, split_poses
from facepaper.datasets.problems import Problems, passed_over
from facepaper.datasets.schemes import from_68
from facepaper.datasets.standard import Photo, standardize
from facepaper.datasets.tables import read_table

_NOT_PHOTOS = (".pts", ".tem", ".txt", ".csv", ".md", ".json", ".xmp", ".aae")

Cells = dict[str, np.ndarray]
"""For each photo, the coordinates that a CSV file gives it, as text."""


def read_folders(name: str, files: Files, images: list[str]) -> Faces:
    """Photos labelled by the folders they are in."""
    problems = Problems(name)
    labels = checked(folder_labels(images, problems), problems)
    faces = read_photos(files, labels, problems, _landmarks_csv(files, images, problems))
    others = sorted(
        name for name in set(files) - set(images) if "/" in name and not name.lower().endswith(_NOT_PHOTOS)
    )
    return replace(faces, notes=faces.notes + passed_over(others, "as they are not images"))


def read_listed(name: str, labels_csv: File, files: Files, images: list[str]) -> Faces:
    """The photos that a labels CSV lists. ``files`` and ``images`` are named from the CSV's folder."""
    problems = Problems(name)
    with problems.fatal(labels_csv.name):
        table = read_table(labels_csv)
    check_count(name, len(table))
    if isinstance(labels_csv, Path):
        files = files_around(labels_csv.parent, table["file"]) | files
    table["file"] = _resolve(list(table["file"]), files, problems)
    for photo, lines in table[table["file"].duplicated(keep=False)].groupby("file").groups.items():
        problems.add(photo, f"is listed more than once, on lines {', '.join(map(str, lines))}")
    table = table.drop_duplicates("file")

    with problems.fatal(labels_csv.name):
        columns = markup.coordinate_columns(table)
        labels, poses = split_poses(table.drop(columns=columns).set_index("file"), problems)
        if labels.empty:
            raise ValueError("has no column of labels, such as person or expression")
    labels = checked(labels, problems)
    cells = markup.coordinate_cells(table) if columns else _landmarks_csv(files, list(labels.index), problems)
    unlisted = sorted(set(images) - set(labels.index))
    faces = read_photos(files, labels, problems, cells)
    return replace(
        faces,
        poses=poses,
        notes=faces.notes + passed_over(unlisted, f"as {labels_csv.name} does not list them"),
    )


def read_photos(files: Files, labels: pd.DataFrame, problems: Problems, cells: Cells) -> Faces:
    """The photos in the index of ``labels``. Those without landmarks of their own go to the detector."""
    find = Finder(files)
    photos = []
    for name in labels.index:
        if name in files:
            with problems.of(name):
                photos.append(Photo(name, files[name], _own_points(name, files, find, cells)))
    photos = _with_common_count(photos, problems)
    images, found = standardize(photos, problems)
    points = np.stack(found)
    dense = points if points.shape[1] == 68 else None

    notes = []
    if detected := sum(photo.points is None for photo in photos):
        notes.append(f"The landmarks of {detected} photos are model-labelled, by dlib's 68-point predictor.")
    if detected < len(photos):
        notes.append(f"The landmarks of {len(photos) - detected} photos came with them.")
    return Faces(
        images,
        points if dense is None else from_68(dense, "34"),
        labels.reset_index(drop=True).rename_axis(columns=None),
        problems.source,
        dense_landmarks=dense,
        files=np.array(list(labels.index)),
        display_limit=jaffe.DISPLAY_LIMIT if any(map(jaffe.NAME.search, labels.index)) else None,
        notes=tuple(notes),
    )


def _resolve(written: list[str], files: Files, problems: Problems) -> list[str]:
    """The files that a CSV's names stand for. A name that fits none is reported, and kept."""
    find = Finder((name for name in files if not name.lower().endswith(_NOT_PHOTOS)), folder_optional=True)
    names = list(written)
    for row, name in enumerate(written):
        with problems.of(name):
            if not (found := find(name)):
                raise ValueError("is missing")
            names[row] = found
    return names


def _landmarks_csv(files: Files, photos: list[str], problems: Problems) -> Cells:
    if not (name := next((name for name in files if name.lower() == "landmarks.csv"), None)):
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
    name = "its entry in the CSV"
    try:
        if any(cells.get(photo, ())):
            return markup.as_68(markup.points_of_cells(cells[photo]))
        for name, reader in beside:
            return markup.as_68(reader(files[name]))
    except ValueError as error:
        raise ValueError(f"{posixpath.basename(name)} {error}") from None
    if photo in cells and len(cells[photo]) == 0:
        raise ValueError("is not in landmarks.csv; add its points, or its name alone to have them detected")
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
