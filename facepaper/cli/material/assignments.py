"""The assignments, with their tags spelt out as nbgrader's cell metadata."""

from pathlib import Path

from facepaper.report.sources import Json, read_notebook, tags_of
from facepaper.support.locations import COURSE


def find_assignments() -> dict[str, Path]:
    """The shipped assignments, by their names in nbgrader: "A1" and so on."""
    return {path.name.partition("_")[0]: path for path in sorted(COURSE.glob("assignments/A*.ipynb"))}


def for_nbgrader(path: Path) -> Json:
    """The assignment as nbgrader's source. Its answers and tests cannot be deleted, nor its tests edited."""
    notebook = read_notebook(path)
    for cell in notebook["cells"]:
        theirs, points = bool({"solution", "written"} & set(tags_of(cell))), points_of(cell)
        if not (theirs or points):
            continue
        role: Json = {"solution": theirs, "locked": not theirs, "grade": points > 0, "task": False}
        role |= {"grade_id": cell["id"], "schema_version": 3} | ({"points": points} if points else {})
        cell["metadata"] |= {"nbgrader": role, "deletable": False, "editable": theirs}
    return notebook


def points_of(cell: Json) -> int:
    """What the cell is worth, by a tag such as ``points-3``."""
    return sum(int(tag.removeprefix("points-")) for tag in tags_of(cell) if tag.startswith("points-"))
