"""Labels and poses of a user's photos, from folder names or from the columns of a CSV file."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from facepaper.datasets.problems import Problems
from facepaper.datasets.tables import number

LAYOUTS = (
    "Sort them into folders as person/expression/photo, or add a labels.csv with file and label columns."
)
_ANGLES = ("yaw|pan", "pitch|tilt", "roll")
_EXPRESSION = re.compile(
    r"(ang(er|ry)|contempt|disgust|fear|happ|neutral|sad(ness)?$|smil|surpris)", re.IGNORECASE
)


def folder_labels(names: list[str], problems: Problems) -> pd.DataFrame:
    """Labels indexed by file name: person/expression/photo, or one level of folders for one label."""
    folders = {name: name.split("/")[:-1] for name in names}
    depth = Counter(map(len, folders.values())).most_common(1)[0][0]
    if depth == 0:
        raise ValueError(f"The photos in {problems.source} have no labels. {LAYOUTS}")
    for name in names:
        if len(folders[name]) != depth:
            problems.add(name, f"is not {depth} folders deep as most photos are, so its labels are unclear")
            del folders[name]
    labels = pd.DataFrame(list(folders.values()), list(folders))
    while labels.shape[1] > 2 and labels.iloc[:, 0].nunique() == 1:  # a folder around the whole set
        labels = labels.iloc[:, 1:]
    if labels.shape[1] > 2:
        raise ValueError(
            f"The photos in {problems.source} lie {depth} folders deep, as {labels.index[0]}. {LAYOUTS}"
        )
    # Folders called happy and sad are not people, at whichever level they are.
    shares = [np.mean([bool(_EXPRESSION.match(name)) for name in labels[level].unique()]) for level in labels]
    columns = (
        ["expression", "person"] if shares[0] >= 0.5 and sum(shares[1:]) < 0.5 else ["person", "expression"]
    )
    return labels.set_axis(columns[: labels.shape[1]], axis=1).sort_index(axis=1, ascending=False)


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
    """The labels with plain spaces. Every class needs one spelling, and two photos: to learn and to test."""
    labels = labels.map(lambda value: " ".join(value.split()))
    for column in labels:
        counts = Counter(map(str.casefold, labels[column]))
        usual = {value.casefold(): value for value, _ in reversed(Counter(labels[column]).most_common())}
        found = {}
        for name, value in labels[column].items():
            if not value:
                found[name] = f"has no {column}"
            elif value != usual[value.casefold()]:
                found[name] = (
                    f"has {column} {value!r} and others {usual[value.casefold()]!r}; spell them alike"
                )
            elif counts[value.casefold()] == 1:
                found[name] = f"is the only photo with {column} {value!r}; each class needs at least two"
        if len(found) > max(20, 0.9 * len(labels)):  # remarks or serial numbers, rather than bad photos
            found = {f"the column {column!r}": "counts as a label, but its values are missing or all differ"}
        for name, cause in found.items():
            problems.add(name, cause)
    return labels
