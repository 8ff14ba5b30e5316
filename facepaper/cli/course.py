"""``facepaper course``: the student's notebooks are generated from the ones that hold the solutions."""

import argparse
import ast
import json
from collections.abc import Mapping
from pathlib import Path

from facepaper.report.sources import find_notebooks, read_notebook, source_of, tags_of

STUDENT_MARK = "facepaper_student_copy"
SUMMARY = "write the student's and the instructor's notebooks"


def arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="gets the folders student and instructor")


def run(options: argparse.Namespace) -> None:
    """Carry the command out."""
    written, kept = write_course(options.folder.expanduser())
    for path in kept:
        print(f"Kept {path}, which differs from the original. Delete it to get a fresh copy.")
    print(f"Wrote {len(written)} notebooks to {options.folder}. Hand out only {options.folder / 'student'}.")


def write_course(folder: Path) -> tuple[list[Path], list[Path]]:
    """Fill ``folder/student`` and ``folder/instructor``. Returns what ``write_new`` does."""
    files = {}
    for path in find_notebooks():
        files[folder / "student" / path.name] = student_copy(path)
        files[folder / "instructor" / path.name] = path.read_bytes()
    return write_new(files)


def write_new(files: Mapping[Path, bytes]) -> tuple[list[Path], list[Path]]:
    """Write the files that do not exist. Returns those, and the existing ones that hold something else."""
    written, kept = [], []
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with path.open("xb") as file:
                file.write(content)
            written.append(path)
        except FileExistsError:
            if path.read_bytes() != content:
                kept.append(path)
    return written, kept


def student_copy(path: Path) -> bytes:
    """The notebook with a blank for each solution, and without outputs, which could give answers away."""
    notebook = read_notebook(path)
    notebook["metadata"][STUDENT_MARK] = True
    for cell in notebook["cells"]:
        if "solution" in tags_of(cell):
            cell.update(source=blank(source_of(cell)), metadata={"tags": ["answer"]})
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode() + b"\n"


def blank(solution: str) -> str:
    """What a student sees of a solution cell: the name that its last statement defines."""
    gap = "...  # your answer here"
    match ast.parse(solution).body:
        case [*_, ast.Assign(targets=[ast.Name(id=name)])]:
            return f"{name} = {gap}"
        case [*_, ast.Assign(targets=[ast.Tuple(elts=names)])]:
            return "\n".join(f"{ast.unparse(name)} = {gap}" for name in names)
        case [*_, ast.FunctionDef() as function]:
            function.body = function.body[:1] if ast.get_docstring(function) else []
            return f"{ast.unparse(function)}\n    return {gap}"
    raise ValueError(f"A solution must end with `name = ...` or a `def`, unlike this one:\n{solution}")
