import csv
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from small_notebooks import cell, prose, scoring_notebook, write_notebook

from facepaper import cli
from facepaper.report import folder, make_report
from facepaper.report.refresh import refresh

LABEL = '=1+1 <script>alert("{x}")</script> $a$ \\n 表情'
SECOND = """
import os, sys
from IPython.display import Markdown, display
display(Markdown(f"Label: {label}"))
print(label)
print("kernel", sys.executable, os.environ["OPENBLAS_NUM_THREADS"])
"""


def contents(out):
    return {path.relative_to(out).as_posix(): path.read_bytes() for path in out.rglob("*") if path.is_file()}


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, quoting=csv.QUOTE_NONNUMERIC))


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Made with an awkward label, in an awkward folder, while the registered python3 kernel is broken."""
    home = tmp_path_factory.mktemp("report") / "a {b} 表"
    first = scoring_notebook(home / "first.ipynb")
    second = write_notebook(home / "second.ipynb", cell("label = ''", "parameters"), cell(SECOND))
    (home / "kernels" / "python3").mkdir(parents=True)
    broken = {"argv": ["no-such-python"], "display_name": "Broken", "language": "python"}
    (home / "kernels" / "python3" / "kernel.json").write_text(json.dumps(broken))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUPYTER_PATH", str(home))
        patch.setenv("LOKY_MAX_CPU_COUNT", "2")
        patch.setenv("OPENBLAS_NUM_THREADS", "64")
        make_report([first, second], {"label": LABEL, "degree": "3"}, home / "out", pdf=True, jobs=2)
    return home / "out"


def page(report, name):
    return (report / f"{name}.html").read_text(encoding="utf-8")


def test_the_folder_holds_what_the_docs_say(report):
    pages = {f"{stem}.{kind}" for stem in ("first", "second") for kind in ("html", "ipynb")}
    assert set(contents(report)) == pages | {"index.html", "results.csv", "report.json", "report.pdf"}
    pdf = (report / "report.pdf").read_bytes()
    assert pdf.startswith(b"%PDF")
    assert len(re.findall(rb"/Type\s*/Page\b", pdf)) >= 3


def test_results_keep_published_and_measured_apart(report):
    headline, not_applicable, fold = rows_of(report / "results.csv")
    assert list(headline)[:7] == ["paper", "item", "dataset", "method", "metric", "published", "measured"]
    assert (headline["published"], headline["measured"], headline["spread"]) == (98.08, 83, 1.5)
    assert (fold["published"], fold["measured"], fold["detail"]) == ("", 70, "fold 1")
    assert not_applicable["measured"] == ""


def test_the_index_has_scores_parameters_versions_and_checksum(report):
    index = page(report, "index")
    assert re.search(r'"published">98\.08<.*?"live">83\.0 ± 1\.5', index, re.S)
    assert re.search(r"degree</td><td[^>]*>3</td><td><b>set for this run", index)
    for text in ("not applicable", "c0ffee" * 8, "scikit-learn", 'href="first.html"', "01 · Scores"):
        assert text in index


def test_pages_need_no_network_and_link_to_each_other(report):
    first = page(report, "first")
    assert "<mfrac>" in first
    assert 'src="data:image/png' in first
    assert 'id="hide-code"' in first
    assert '<a href="second.html">next</a> absent' in first
    assert not re.search(r'(src|href)="(https?:|//)', first)


def test_a_label_stays_text(report):
    for name in ("index", "first", "second"):
        assert "<script" not in page(report, name)
        assert "&lt;script&gt;" in page(report, name)
    assert rows_of(report / "results.csv")[0]["dataset"] == f"'{LABEL}"
    printed = json.loads((report / "second.ipynb").read_bytes())["cells"][-1]["outputs"][-1]["text"]
    assert printed[0] == f"{LABEL}\n"


def test_the_kernel_is_this_python_with_its_share_of_the_threads(report):
    assert f"kernel {sys.executable} 1<" in page(report, "second")


def test_a_grid_runs_and_compares_every_combination(tmp_path, capsys):
    first, same = scoring_notebook(tmp_path / "first.ipynb"), write_notebook(tmp_path / "b.ipynb", cell("1"))
    (tmp_path / "grid.yml").write_text("degree: [2, 4]\nlabel: [007]")
    out = make_report([first, same], out=tmp_path / "out", grid=tmp_path / "grid.yml", pdf=True).parent
    assert "[3/3]" in capsys.readouterr().err  # b has no varied parameter, and runs once
    rows = [row for row in rows_of(out / "results.csv") if row["published"]]
    found = [(row["run"], row["param_degree"], row["param_label"], row["measured"]) for row in rows]
    assert found == [("run-01", 2, "007", 82), ("run-02", 4, "007", 84)]
    assert re.search(r"data:image/png.*82\.0 ± 1\.5.*84\.0 ± 1\.5", page(out, "index"), re.S)
    assert {"run-01/b.html", "run-02/b.html", "run-02/index.html", "report.pdf"} <= set(contents(out))


@pytest.mark.parametrize(
    ("source", "cause"),
    [("raise KeyError('no nose')", "KeyError: 'no nose'"), ("import os; os._exit(1)", "kernel died")],
)
def test_a_failure_names_its_cause_and_leaves_the_earlier_report(report, tmp_path, capsys, source, cause):
    before = contents(report)
    broken = write_notebook(tmp_path / "broken.ipynb", cell(source))
    assert cli.main(["report", str(broken), "--out", str(report)]) == 1
    assert re.search(f"broken failed.*{cause}", capsys.readouterr().err, re.S)
    assert contents(report) == before


@pytest.mark.skipif(os.name == "nt", reason="uses a POSIX pipe and signal")
def test_an_interrupt_stops_the_kernels_and_leaves_the_earlier_report(report, tmp_path):
    before = contents(report)
    os.mkfifo(tmp_path / "pipe")
    source = "import os, time\nwith open('pipe', 'w') as pipe: pipe.write(str(os.getpid()))\ntime.sleep(600)"
    slow, quick = write_notebook(tmp_path / "a.ipynb", cell(source)), write_notebook(tmp_path / "b.ipynb")
    command = [sys.executable, "-m", "facepaper", "report", slow, quick, "--jobs=2", "--out", report]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        kernel = psutil.Process(int((tmp_path / "pipe").read_text()))
        process.send_signal(signal.SIGTERM)
        assert "Traceback" not in process.communicate(timeout=120)[1]
    assert process.returncode == 130
    assert not kernel.is_running() or kernel.status() == psutil.STATUS_ZOMBIE
    assert contents(report) == before


def test_refreshed_notebooks_hold_outputs_but_no_times_or_paths(tmp_path):
    path = write_notebook(tmp_path / "a.ipynb", prose("# A"), cell("print(6 * 7)", "check"))
    refresh([path])
    notebook = json.loads(path.read_bytes())
    assert notebook["cells"][1]["outputs"][0]["text"] == ["42\n"]
    assert [made["metadata"] for made in notebook["cells"]] == [{}, {"tags": ["check"]}]
    assert set(notebook["metadata"]) == {"kernelspec", "language_info"}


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


def test_a_dask_cluster_can_run_a_report(tmp_path):
    distributed = pytest.importorskip("distributed", reason="install the extra 'dask'")
    import joblib

    source = "import os; print('parent', os.getppid())"
    paths = [write_notebook(tmp_path / f"{name}.ipynb", cell(source)) for name in "ab"]
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.Client(**options) as client, joblib.parallel_config(backend="dask"):
        workers = set(client.run(os.getpid).values())
        out = make_report(paths, out=tmp_path / "out").parent
    assert {int(re.search(r"parent (\d+)", page(out, name))[1]) for name in "ab"} <= workers


def test_a_notebook_that_does_not_apply_says_why_and_the_report_is_written(tmp_path):
    stop = cell("from facepaper.notebook import stop_if\nstop_if('')\nstop_if('Only ' + 'one person.')")
    notebook = write_notebook(tmp_path / "early.ipynb", cell("n = 1", "parameters"), stop, cell("1 / 0"))
    page = (make_report([notebook], out=tmp_path / "out").parent / "early.html").read_text("utf-8")
    assert "does not apply. Only one person." in page
    assert "To exit" not in page
