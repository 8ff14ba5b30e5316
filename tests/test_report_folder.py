"""A new run loses nothing that is in its folder."""

import errno
import json
import shutil
import zipfile
from pathlib import Path

import pytest
from report_files import contents, page, rows_of
from small_notebooks import cell, scoring_notebook, write_notebook

from facepaper import cli
from facepaper.report import folder, make_report


def headlines(out):
    rows = [row for row in rows_of(out / "results.csv") if row["published"]]
    return [(row["notebook"], row["item"], row["param_degree"], row["measured"]) for row in rows]


def test_a_new_run_replaces_its_own_pages_and_keeps_the_rest(tmp_path):
    a, b, c = (scoring_notebook(tmp_path / f"{name}.ipynb") for name in ("a", "b", "second"))
    out = make_report([a, b], {"degree": 2}, tmp_path / "out", pdf=True).parent
    before = contents(out)
    make_report([b, c], {"degree": 5}, out)
    after = contents(out)
    assert headlines(out) == [("a", "Fig. 5", 2, 82), ("b", "Fig. 5", 5, 85), ("second", "Fig. 5", 5, 85)]
    assert before.keys() <= after.keys()
    assert all(after[name] == before[name] for name in before if name == "a.ipynb" or "/a-" in name)
    assert after["report.pdf"] != before["report.pdf"]
    assert "<b>degree=2</b>" in page(out, "a")
    assert 'href="second.html">next</a>' in page(out, "a")
    assert page(out, "a").count("<h1") == page(out, "a").count('class="slider"') == 1
    assert json.loads(after["report.json"])["files"].keys() == after.keys() - {"report.json"}


@pytest.fixture
def old(tmp_path):
    """What release 0.1.0 wrote for `facepaper report first.ipynb second.ipynb -p degree 2`."""
    with zipfile.ZipFile(Path(__file__).with_name("report-0.1.0.zip")) as archive:
        archive.extractall(tmp_path / "old")
    return tmp_path / "old"


def edit(path, before, after):
    path.write_text(path.read_text(encoding="utf-8").replace(before, after), encoding="utf-8")
    return path.read_bytes()


@pytest.mark.parametrize("name", ["first.html", "first.ipynb", "second.ipynb", "results.csv"])
def test_a_folder_of_0_1_0_with_an_edited_file_takes_a_new_run(old, tmp_path, name):
    notebook = shutil.copy(old / "second.ipynb", tmp_path)
    edited = edit(old / name, "lab faces", "our faces" if name != "first.ipynb" else "lab faces ")
    before = contents(old)
    make_report([notebook], {"degree": 7}, old)
    after = contents(old)
    assert before.keys() <= after.keys()
    assert edited in after.values()
    assert after["first.ipynb"] == before["first.ipynb"]
    assert headlines(old) == [("first", "Table 1", 2, 82), ("second", "Table 2", 7, 87)]
    kept, new = (row for row in rows_of(old / "results.csv") if row["detail"] == "fold 1")
    assert (kept["part"], kept["value"], kept["measured"], new["notebook"]) == ("fold", "1", 70, "second")
    assert "82.0 ± 1.5" in page(old, "first")
    assert "The first notebook" in page(old, "index")


def test_scores_of_0_1_0_outlive_a_notebook_that_was_run_again(old, tmp_path):
    results = (old / "results.csv").read_bytes()
    edit(old / "first.ipynb", '"measured": 82.0', '"measured": 99.0')
    make_report([write_notebook(tmp_path / "new.ipynb", cell("1"))], out=old)
    assert headlines(old) == [("second", "Table 2", 2, 82)]
    assert (old / "results.earlier.csv").read_bytes() == results


def test_a_grid_and_a_plain_report_set_each_other_aside(old, tmp_path):
    before = contents(old)
    notebook = write_notebook(tmp_path / "a.ipynb", cell("n = 1", "parameters"))
    (tmp_path / "grid.yml").write_text("n: [1, 2]")
    for _ in range(2):  # the same grid again replaces itself
        make_report([notebook], out=old, grid=tmp_path / "grid.yml")
    assert contents(old / "earlier-1") == before
    grid = {name: content for name, content in contents(old).items() if not name.startswith("earlier-1")}
    make_report([notebook], out=old)
    assert contents(old / "earlier-2") == grid
    assert 'href="earlier-2/index.html"' in page(old, "index")


def test_a_full_disk_gets_a_plain_message_and_changes_nothing(old, tmp_path, monkeypatch, capsys):
    before, copy = contents(old), shutil.copyfile

    def full(source, target):
        if old in Path(target).parents:
            raise OSError(errno.ENOSPC, "No space left on device")
        return copy(source, target)

    monkeypatch.setattr(shutil, "copyfile", full)
    assert cli.main(["report", str(write_notebook(tmp_path / "a.ipynb")), "--out", str(old)]) == 1
    assert "Cannot write the report: No space left on device." in capsys.readouterr().err
    assert contents(old) == before


def publish(out, **files):
    draft = out.parent / f"draft-{len(list(out.parent.iterdir()))}"
    draft.mkdir()
    for name, text in files.items():
        (draft / name).write_text(text)
    folder.publish(draft, out, [])


def test_a_new_report_replaces_only_its_own_unedited_files(tmp_path):
    out = tmp_path / "out"
    publish(out, index="old", stale="old", edited="old")
    (out / "notes").write_text("mine")
    (out / "edited").write_text("mine too")
    publish(out, index="new", edited="new")
    found = contents(out)
    del found["report.json"]
    assert found.pop(next(out.glob("edited.edited-*")).name) == b"mine too"
    assert found == {"index": b"new", "edited": b"new", "notes": b"mine"}


@pytest.mark.parametrize("name", ["index.html", "report.json", "a.ipynb"])
def test_somebody_elses_file_is_refused_before_anything_runs(tmp_path, name):
    notebook = write_notebook(tmp_path / "a.ipynb", cell("raise SystemError"))
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("mine")
    with pytest.raises(ValueError, match=name):
        make_report([notebook], out=tmp_path / "out")
    with pytest.raises(ValueError, match="not a folder"):
        make_report([notebook], out=tmp_path / "out" / name)
    assert contents(tmp_path / "out") == {name: b"mine"}


@pytest.mark.parametrize("moves_that_work", range(6))
def test_an_interrupt_among_the_last_moves_restores_the_earlier_report(
    tmp_path, monkeypatch, moves_that_work
):
    out = tmp_path / "out"
    publish(out, index="old", stale="old")
    before, replace, count = contents(out), Path.replace, iter(range(99))

    def interrupted(source, target):
        if next(count) == moves_that_work:
            raise KeyboardInterrupt
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        publish(out, index="new", fresh="new")
    assert contents(out) == before
