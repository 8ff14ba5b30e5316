"""Find the table that labels a folder's photos, whatever it is called."""

import posixpath
import re
from contextlib import suppress

from facepaper.datasets.files import Files, Finder
from facepaper.datasets.labels import heading
from facepaper.datasets.problems import some
from facepaper.datasets.tables import OTHER_SPREADSHEETS, TABLES, read_table, table_text

_LOOKED_AT = 30  # tables, the shallowest first: some tools write one for every photo


def table_names(files: Files) -> list[str]:
    """The spreadsheets among the files, and the text files at the top, the shallowest first."""
    tables = [name for name in files if name.lower().endswith(TABLES + OTHER_SPREADSHEETS)]
    tables = [name for name in tables if not (name.lower().endswith(".txt") and "/" in name)]
    return sorted(tables, key=lambda name: (name.count("/"), name.lower().endswith(".txt"), name))


def landmarks_table(files: Files) -> str | None:
    """The table at the top whose name starts with "landmarks", if there is one."""
    found = [name for name in table_names(files) if re.fullmatch(r"landmarks[^/]*(?<!txt)", name.lower())]
    if len(found) > 1 and "landmarks.csv" not in map(str.lower, found):
        raise ValueError(f"There are several tables of landmarks ({some(found)}). Keep one.")
    return min(found, key=lambda name: name.lower() != "landmarks.csv", default=None)


def labels_table(source: str, files: Files, images: list[str]) -> str | None:
    """labels.csv; or else the one table that lists most photos with their labels. Any doubt is an error."""
    tables = [name for name in table_names(files) if name != landmarks_table(files) or not images]
    if usual := [name for name in tables if posixpath.basename(name).lower() == "labels.csv"]:
        top = usual[0][: -len("labels.csv")]
        if apart := [name for name in usual if not name.startswith(top)]:
            raise ValueError(f"{source} holds several sets ({usual[0]}, {some(apart)}). Load one of them.")
        return usual[0]
    doubts = {name: _doubt(name, files, images) for name in tables[:_LOOKED_AT] if images}
    doubts = {name: doubt for name, doubt in doubts.items() if doubt is not None}
    sure = [name for name, doubt in doubts.items() if not doubt]
    if len(sure) == 1 or not doubts:
        return next(iter(sure), None)
    lines = [f"  {name}: {doubt or 'lists them with labels'}" for name, doubt in doubts.items()]
    raise ValueError(
        "\n".join([f"{source} holds tables that may be about its photos:", *lines])
        + "\nSave the one with the labels as labels.csv, and one with points as landmarks.csv. To take the "
        'labels from the folders instead, give a pattern such as pattern="{person}/{expression}/*".'
    )


def _doubt(name: str, files: Files, images: list[str]) -> str | None:
    """None if the table is not about the photos, "" if it is their labels, and otherwise what is unclear."""
    called_labels = "label" in posixpath.basename(name).lower()
    try:
        table = read_table(files[name])
    except ValueError as error:
        if name.lower().endswith(".txt") or (str(error) == "is empty" and not called_labels):
            return None
        with suppress(ValueError):
            text = table_text(files[name])
            if not any(posixpath.basename(image) in text for image in images[:: len(images) // 50 + 1]):
                return str(error) if re.match(r"labels\b", posixpath.basename(name).lower()) else None
        return str(error)
    find, listed = Finder(images, folder_optional=True), 0
    for written in set(table["file"]):
        listed += bool(find.matches(posixpath.basename(written)))
    if not (listed or called_labels):
        return None
    if called_labels and listed:
        return ""
    if listed <= len(images) / 2:
        return f"lists only {listed} of the {len(images)} photos"
    return "" if {"person", "expression"} & set(map(heading, table)) else "has no column person or expression"
