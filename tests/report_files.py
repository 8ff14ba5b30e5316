"""Reading a report folder back."""

import csv
import shutil
import subprocess

import pytest


def contents(out):
    return {path.relative_to(out).as_posix(): path.read_bytes() for path in out.rglob("*") if path.is_file()}


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, quoting=csv.QUOTE_NONNUMERIC))


def page(report, name):
    return (report / f"{name}.html").read_text(encoding="utf-8")


def pdf_text(path):
    if not shutil.which("pdftotext"):
        pytest.skip("put Poppler's pdftotext on PATH")
    return subprocess.run(["pdftotext", path, "-"], capture_output=True, encoding="utf-8", check=True).stdout
