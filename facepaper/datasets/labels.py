"""The label columns of a user's photos, however given: their names, their poses and their checks."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from facepaper.datasets.problems import Problems
from facepaper.datasets.tables import number

_ANGLES = ("yaw|pan", "pitch|tilt", "roll")
_HEADINGS = {
    "person": r"(person|subject|participant|identity|individual)([ _-]?(id|name))?",
    "expression": r"(facial[ _-]?)?(expression|emotion)",
}


def heading(text: str) -> str:
    """A column's name here: in lower case, with "Subject" as person and "emotion" as expression."""
    text = text.strip().lower()
    return next((name for name, forms in _HEADINGS.items() if re.fullmatch(forms, text)), text)


def with_usual_headings(table: pd.DataFrame) -> pd.DataFrame:
    """The columns under their ``heading``, unless two would then be called alike."""
    names = Counter(map(heading, table))
    return table.rename(columns=lambda name: heading(name) if names[heading(name)] == 1 else name)


def label_columns(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """A table's labels and angles, with person and expression first, and the columns that say nothing."""
    empty = list(table.columns[(table == "").all()])
    if needed := set(_HEADINGS) & set(empty):
        raise ValueError(f"has nothing in its column {min(needed)!r}; fill it in or delete it")
    labels = split_poses(table.drop(columns=empty), Problems(""))[0]
    if labels.empty:
        raise ValueError("has no column of labels, such as person or expression")
    constant = [column for column in labels if labels[column].nunique() == 1 and column not in _HEADINGS]
    idle = empty + (constant if len(constant) < labels.shape[1] else [])
    order = sorted(table.columns.drop(idle), key=lambda column: (column != "person", column != "expression"))
    return table[order], idle


def split_poses(table: pd.DataFrame, problems: Problems) -> tuple[pd.DataFrame, np.ndarray | None]:
    """The label columns, and the columns yaw, pitch and roll as (n, angles) degrees, if there are any."""
    found = [
        [
            column
            for column in table
            if re.fullmatch(rf"({angle})([ _]*[(\[]?(angle|deg|degrees|°)[)\]]?)?", column)
        ]
        for angle in _ANGLES
    ]
    columns = [column for group in found for column in group]
    if not columns:
        return table, None
    if any(len(group) != 1 for group in found[: len(columns)]):
        raise ValueError(
            f"has the angles {', '.join(columns)}; give yaw, or yaw and pitch, or yaw, pitch and roll"
        )
    poses = np.zeros((len(table), len(columns)))
    for (row, angle), text in np.ndenumerate(table[columns].to_numpy(object)):
        with problems.of(table.index[row], f"its {columns[angle]} column "):
            poses[row, angle] = number(text)
            if abs(poses[row, angle]) > 180:
                raise ValueError(f"has {text}, but angles are in degrees from -180 to 180")
    return table.drop(columns=columns), poses


def checked(labels: pd.DataFrame, problems: Problems) -> pd.DataFrame:
    """The labels with plain spaces. Every photo needs each label, and every class one spelling."""
    labels = labels.map(lambda value: " ".join(value.split()))
    for column in labels:
        counts = Counter(map(str.casefold, labels[column]))
        rare = sum(count for value, count in counts.items() if count == 1 or not value)
        if rare > max(20, 0.9 * len(labels)):  # remarks or serial numbers, rather than bad photos
            with problems.fatal(f"the column {column!r}"):
                raise ValueError("counts as a label, but its values are missing or all differ")
        usual = {value.casefold(): value for value, _ in reversed(Counter(labels[column]).most_common())}
        for name, value in labels[column].items():
            if not value:
                problems.add(name, f"has no {column}")
            elif value != (spelling := usual[value.casefold()]):
                problems.add(name, f"has {column} {value!r} and others {spelling!r}; spell them alike")
    return labels


def note_lone_photos(labels: pd.DataFrame, problems: Problems) -> None:
    """A class needs two photos: to learn and to test. Leaving one photo out may leave another alone."""
    while True:
        rest = problems.usable(labels) if problems.skip else labels
        lone = [
            (name, f"is the only photo with {column} {value!r}; each class needs at least two")
            for column in rest
            for name, value in rest[column][~rest[column].str.casefold().duplicated(keep=False)].items()
            if value
        ]
        problems.found += lone
        if not (lone and problems.skip):
            return
