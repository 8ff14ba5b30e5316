"""A notebook with a blank for each solution: the student's copy, and the lab's, which folds the solution."""

import ast
import json
import re
from pathlib import Path

from facepaper.report.sources import Json, read_notebook, source_of, tags_of

STUDENT_MARK = "facepaper_student_copy"
# An assignment's markers and stubs are nbgrader's, which knows an unanswered question by its exact text.
_SOLUTION = re.compile(r"^( *)### BEGIN SOLUTION\n.*?### END SOLUTION", re.S | re.M)
_HIDDEN = re.compile(r"\n### BEGIN HIDDEN TESTS\n.*?### END HIDDEN TESTS", re.S)
_UNANSWERED = "YOUR ANSWER HERE"


def student_copy(notebook: Json) -> Json:
    """Without solutions, hidden tests and outputs, any of which could give an answer away."""
    cells = [_without_output(_unsolved(cell)) for cell in notebook["cells"]]
    return notebook | {"cells": cells, "metadata": notebook["metadata"] | {STUDENT_MARK: True}}


def lab_copy(path: Path) -> Json:
    """For a reader on their own: the outputs stay, and each solution is folded under its check."""
    notebook, cells, solution = read_notebook(path), [], {}
    for cell in notebook["cells"]:
        tags = tags_of(cell)
        cells.append(_without_output(_unsolved(cell)) if {"solution", "check"} & set(tags) else cell)
        if "solution" in tags:
            solution = cell
        elif "check" in tags:
            cells.append(_folded(solution))
    return notebook | {"cells": cells}


def as_bytes(notebook: Json) -> bytes:
    """The notebook's file."""
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode() + b"\n"


def blank(solution: str) -> str:
    """What a student sees of a solution: all but its marked parts, or else just the name that it defines."""
    if _SOLUTION.search(solution):
        return _SOLUTION.sub(r"\1# YOUR CODE HERE\n\1raise NotImplementedError()", solution)
    gap = "...  # your answer here"
    match ast.parse(solution).body:
        case [*_, ast.Assign(targets=[ast.Name(id=name)])]:
            return f"{name} = {gap}"
        case [*_, ast.FunctionDef() as function]:
            function.body = function.body[:1] if ast.get_docstring(function) else []
            return f"{ast.unparse(function)}\n    return {gap}"
    raise ValueError(f"A solution must end with `name = ...` or a `def`, unlike this one:\n{solution}")


def _unsolved(cell: Json) -> Json:
    source, tags = source_of(cell), tags_of(cell)
    if "solution" in tags:
        source, tags = blank(source), ["answer"]
    elif "written" in tags:
        source = _UNANSWERED
    elif not {"check", "measure"} & set(tags):
        return cell
    if {"answer", "measure"} & set(tags):
        tags = [*tags, "raises-exception"]  # Jupyter's Run All goes on after an error in such a cell
    return cell | {"source": _HIDDEN.sub("", source), "metadata": cell["metadata"] | {"tags": tags}}


def _without_output(cell: Json) -> Json:
    return cell | {"outputs": [], "execution_count": None} if cell["cell_type"] == "code" else cell


def _folded(solution: Json) -> Json:
    code = f"```python\n{source_of(solution)}\n```"
    return {
        "cell_type": "markdown",
        "id": f"{solution['id']}-folded",
        "metadata": {"tags": ["folded-solution"]},
        "source": f"<details><summary>Solution</summary>\n\n{code}\n\n</details>",
    }
