"""The course's files. nbval's run tries each check on its solution and on the blank."""

import ast
import json
import re

import nbformat
import numpy as np
import pytest

from facepaper import cli
from facepaper.cli.course import blank, student_copy
from facepaper.cli.lab import copy_notebooks
from facepaper.notebook.checking import check
from facepaper.report.parameters import parameters_of
from facepaper.report.sources import find_notebooks, read_notebook, source_of, tags_of

every_notebook = pytest.mark.parametrize("path", find_notebooks(), ids=lambda path: path.stem)


def test_a_blank_keeps_only_the_name_of_the_answer():
    assert blank("helper = 3\nanswer = helper + 1") == "answer = ...  # your answer here"
    assert blank('def f(x, n=2):\n    """Raise x to n."""\n    return x**n').splitlines() == [
        "def f(x, n=2):",
        '    """Raise x to n."""',
        "    return ...  # your answer here",
    ]
    with pytest.raises(ValueError, match="must end with"):
        blank("print(3)")


@pytest.mark.parametrize(
    ("answer", "expected"),
    [(1 + 1e-9, 1), ([1, 2], np.array([1.0, 2.0])), (" Gabor", "gabor"), ({2, 1}, {1, 2}), (np.nan, np.nan)],
)
def test_a_right_answer_passes(capsys, answer, expected):
    check(answer, expected)
    assert capsys.readouterr().out == "Correct.\n"


@pytest.mark.parametrize(
    ("answer", "expected", "message"),
    [
        (..., 77, "still blank"),
        ([..., ...], [77, 77], "still blank"),
        (None, 77, "return missing"),
        ([1, 2], 77, r"shape \(2,\), but should be a single value"),
        ([[1], [2, 3]], 77, "differ in length"),
        ("many", 77, "numbers"),
        (np.nan, 77, "not the right value"),
        ([1, 2], [1, 77], r"1 of 2 values are wrong; the first is at \[1\]"),
        ("yes", "no", "not the right value"),
    ],
)
def test_a_wrong_answer_is_told_what_is_wrong_but_not_the_answer(answer, expected, message):
    with pytest.raises(AssertionError, match=f"{message}.*Hint: Count them") as failure:
        check(answer, expected, hint="Count them.")
    assert "77" not in str(failure.value)


@every_notebook
def test_a_student_copy_has_no_solutions_or_outputs(path):
    student = nbformat.reads(student_copy(path).decode(), 4)
    nbformat.validate(student)
    for ours, theirs in zip(read_notebook(path)["cells"], student.cells, strict=True):
        assert (theirs.source != source_of(ours)) == ("solution" in tags_of(ours))
        assert not theirs.get("outputs")


def names(source, context):
    nodes = ast.walk(ast.parse(source))
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, context)}


@every_notebook
def test_each_exercise_has_a_check_that_needs_no_other_part_of_a_solution(path):
    cells = read_notebook(path)["cells"]
    order = "".join(tag[0] for cell in cells for tag in tags_of(cell))
    assert re.fullmatch("p(esc){2,}", order), "one parameters cell, then exercise, solution, check"
    removed, known = set(), set()
    for cell in (cell for cell in cells if cell["cell_type"] == "code"):
        source = source_of(cell)
        if "solution" in tags_of(cell):
            removed |= names(source, ast.Store)
            source = blank(source)
        known |= names(source, ast.Store) | set(
            re.findall(r"\w+", " ".join(re.findall("lambda (.*?):", source)))
        )
        if "check" in tags_of(cell):
            assert not names(source, ast.Load) & (removed - known)


@every_notebook
def test_defaults_pass_their_own_rules(path):
    for parameter in parameters_of(path).values():
        assert parameter.convert(parameter.default) == parameter.default


@every_notebook
def test_a_committed_notebook_holds_no_warnings_or_paths_and_its_links_work(path):
    for cell in read_notebook(path)["cells"]:
        for link in re.findall(r"\]\((?!https?:|#)([^)#\s]+\.\w+)", source_of(cell)):
            assert path.with_name(link).suffix == ".ipynb"
            assert path.with_name(link).is_file()
        for output in cell.get("outputs", []):
            assert output.get("name") != "stderr"
            text = json.dumps([output.get("text"), output.get("data", {}).get("text/plain")])
            assert not re.search(r"(?<![\w.])/\w+/\w+/", text)


def test_course_and_lab_never_overwrite_edits(tmp_path, capsys):
    shipped = find_notebooks()
    assert cli.main(["course", str(tmp_path / "course")]) == 0
    assert len(copy_notebooks(tmp_path / "lab")) == len(shipped)
    folders = [tmp_path / name for name in ("course/student", "course/instructor", "lab")]
    for folder in folders:
        (folder / shipped[0].name).write_text("my work")
        (folder / shipped[1].name).unlink()
    assert cli.main(["course", str(tmp_path / "course")]) == 0
    assert capsys.readouterr().out.count("Kept") == 2
    assert copy_notebooks(tmp_path / "lab") == [tmp_path / "lab" / shipped[1].name]
    for folder in folders:
        assert (folder / shipped[0].name).read_text() == "my work"
        assert (folder / shipped[1].name).is_file()


def test_lab_puts_no_solutions_into_a_students_folder(tmp_path):
    cli.main(["course", str(tmp_path)])
    (tmp_path / "student" / find_notebooks()[-1].name).unlink()
    assert copy_notebooks(tmp_path / "student") == copy_notebooks(tmp_path) == []
