"""``facepaper course``: a folder to teach from, hand out and mark in."""

import argparse
from pathlib import Path

from facepaper.cli.material.assignments import find_assignments, for_nbgrader
from facepaper.cli.material.copies import as_bytes, student_copy
from facepaper.cli.material.files import write_new
from facepaper.cli.material.room import missing_pdfs
from facepaper.report.sources import find_notebooks, read_notebook
from facepaper.support.locations import COURSE, GLOSSARY

SUMMARY = "write a course: notebooks, assignments, hand-outs and slides"


def arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="gets the folders student, instructor and source")


def run(options: argparse.Namespace) -> None:
    """Carry the command out."""
    folder = options.folder.expanduser()
    written, kept = write_course(folder)
    for path in kept:
        print(f"Kept {path}, which differs from this version's. Delete it to get a fresh copy.")
    print(f"Wrote {len(written)} files to {folder}. Hand out only {folder / 'student'}.")


def write_course(folder: Path) -> tuple[list[Path], list[Path]]:
    """Write the files that ``folder`` lacks. Returns those, and existing ones that hold something else."""
    student, instructor = folder / "student", folder / "instructor"
    files = {}
    for path in find_notebooks():
        files[student / path.name] = as_bytes(student_copy(read_notebook(path)))
        files[instructor / path.name] = path.read_bytes()
    for name, path in find_assignments().items():
        source = for_nbgrader(path)
        files[folder / "source" / name / path.name] = as_bytes(source)
        files[student / "assignments" / path.name] = as_bytes(student_copy(source))
    files[folder / "nbgrader_config.py"] = (COURSE / "nbgrader_config.py").read_bytes()
    files[student / GLOSSARY.name] = GLOSSARY.read_bytes()
    written = write_new(files)
    written += write_new(missing_pdfs(student / "handouts", instructor / "slides"))
    for name in find_assignments():
        (folder / "downloaded" / name / "archive").mkdir(parents=True, exist_ok=True)  # for the hand-ins
    return written, [path for path, content in files.items() if path.read_bytes() != content]
