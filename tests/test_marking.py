"""From a folder of hand-ins to marks and feedback, through nbgrader and the commands in docs/teaching.md."""

import csv
import os
import subprocess
import sys
import sysconfig

import nbformat
import pytest

from facepaper.cli.course import write_course
from facepaper.cli.material.assignments import find_assignments

pytest.importorskip("nbgrader", reason="install the extra 'marking'")
NAME = "A3_finding_the_leak.ipynb"
POINTS = {"peek": 4, "honest": 4, "folds": 3, "nested": 5}
HARD_CODED = {
    "peek": "def peeking_folds(predict, y, folds): return [0, 1, 2] if (predict(y) == y).all() else []",
    "honest": "def held_out(K, y, folds, penalty): return np.array(list('ababab'))",
    "folds": "def person_folds(people, count): return np.array([1, 0, 0, 1, 0, 1, 0])",
    "nested": "def nested(*given): return np.array(list('bbbbaaaa'))",
}
MARKS = {"right": 16, "Zoë Partly": 7, "blank": 0, "hard-coded": 0, "editing": 3, "endless": 11}


def nbgrader(course, *words):
    """As in an activated environment: nbgrader looks for the program alembic on the path."""
    activated = os.environ | {"PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])}
    command = [sys.executable, "-m", "nbgrader", *words]
    done = subprocess.run(command, cwd=course, env=activated, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def hand_in(course, path, cells):
    """The notebook with one cell pasted, and these rewritten, or deleted where the text is None."""
    notebook = nbformat.read(course / "student" / "assignments" / NAME, 4)
    for cell in notebook.cells:
        cell.source = cells.get(cell.id, cell.source)
    pasted = next(cell for cell in notebook.cells if cell.id == "peek") | {"id": "pasted", "source": "pass"}
    notebook.cells = [
        nbformat.from_dict(pasted),
        *(cell for cell in notebook.cells if cell.source is not None),
    ]
    path = course / "downloaded" / "A3" / "archive" / path
    path.parent.mkdir(exist_ok=True)
    nbformat.write(notebook, path)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    write_course(folder)
    nbgrader(folder, "generate_assignment", "A*")
    solved = {cell.id: cell.source for cell in nbformat.read(folder / "source" / "A3" / NAME, 4).cells}
    right = {task: solved[task] for task in POINTS} | {"measurement": None}
    noisy = right["folds"].replace("    return", "    print(np.log(0), np.arange(9))\n    return")
    hand_in(folder, f"right_{NAME}", right | {"folds": noisy, "explanation": "Three faults."})
    partly = right | {"honest": "held_out = their_predictions", "nested": "def nested(:"}
    hand_in(folder, f"Zoë Partly/{NAME}", partly)
    hand_in(folder, f"blank_{NAME.replace('.', ' (1).')}", {})
    hand_in(folder, f"hard-coded_{NAME}", HARD_CODED | {"measurement": None})
    edits = {"peek-tests": "print('Correct.')", "honest-tests": None, "folds": right["folds"]}
    hand_in(folder, f"editing_{NAME}", edits | {"nested": "expect_call = lambda *given, gives: None"})
    hand_in(folder, f"endless_{NAME}", right | {"nested": "def nested(*given):\n    while True: pass"})
    nbgrader(folder, "zip_collect", "A3")
    nbgrader(folder, "autograde", "A3", "--Execute.timeout=20")
    nbgrader(folder, "export", "--to", "marks.csv")
    return folder


def test_each_hand_in_gets_the_marks_that_it_deserves(course):
    with (course / "marks.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["assignment"] == "A3"]
    assert {row["student_id"]: float(row["score"]) for row in rows} == MARKS
    assert {row["max_score"] for row in rows} == {"20.0"}


def test_it_is_the_hidden_tests_that_catch_a_hard_coded_answer(course):
    cells = nbformat.read(course / "autograded" / "hard-coded" / "A3" / NAME, 4).cells
    for shown, error in (cell.outputs for cell in cells if "check" in cell.metadata.get("tags", [])):
        assert (shown.data["text/plain"], error.ename) == ("Correct.", "WrongAnswer")


def test_only_a_written_answer_that_was_given_waits_for_the_marker(course):
    from nbgrader.api import Gradebook

    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as book:
        assert [name for name in MARKS if book.find_submission("A3", name).needs_manual_grade] == ["right"]


def test_feedback_names_the_call_that_failed_and_holds_no_solution(course):
    nbgrader(course, "generate_feedback", "A3", "--student", "hard-coded")
    page = (course / "feedback" / "hard-coded" / "A3" / NAME).with_suffix(".html").read_text("utf-8")
    assert "Tried person_folds(" in page
    assert "For the marker" not in page


@pytest.mark.parametrize("name", find_assignments())
def test_the_students_copy_is_the_one_that_nbgrader_would_release(course, name):
    file = find_assignments()[name].name
    ours, theirs = (
        nbformat.read(course / place / file, 4) for place in ("student/assignments", f"release/{name}")
    )
    assert [cell.source.strip() for cell in ours.cells] == [cell.source.strip() for cell in theirs.cells]
