import json
import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from report_files import contents, page, pdf_text, rows_of
from small_notebooks import cell, prose, scoring_notebook, write_notebook

from facepaper import cli
from facepaper.report import kernel_server, make_report
from facepaper.report.pages import parse
from facepaper.report.pdf import write_pdf
from facepaper.report.refresh import refresh

LABEL = '=1+1 <script>alert("{x}")</script> $a$ \\n 表情'
SECOND = """
import os, sys
from IPython.display import Markdown, display
display(Markdown(f"Label: {label}"))
print(label)
import beside
print("kernel", sys.executable, os.environ["OPENBLAS_NUM_THREADS"])
"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Made with an awkward label, in an awkward folder, while the registered python3 kernel is broken."""
    home = tmp_path_factory.mktemp("report") / "a {b} 表"
    first = scoring_notebook(home / "first.ipynb")
    second = write_notebook(home / "second.ipynb", cell("label = ''", "parameters"), cell(SECOND))
    (home / "beside.py").touch()  # a notebook can import from its own folder
    (home / "kernels" / "python3").mkdir(parents=True)
    broken = {"argv": ["no-such-python"], "display_name": "Broken", "language": "python"}
    (home / "kernels" / "python3" / "kernel.json").write_text(json.dumps(broken))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUPYTER_PATH", str(home))
        patch.setenv("LOKY_MAX_CPU_COUNT", "2")
        patch.setenv("OPENBLAS_NUM_THREADS", "64")
        make_report([first, second], {"label": LABEL, "degree": "3"}, home / "out", pdf=True, jobs=2)
    return home / "out"


def test_the_folder_holds_what_the_docs_say(report):
    pages = {f"{stem}.{kind}" for stem in ("first", "second") for kind in ("html", "ipynb")}
    exports = {name for name in contents(report) if name.startswith(("figures/", "tables/"))}
    assert set(contents(report)) - exports == pages | {
        "index.html",
        "results.csv",
        "report.json",
        "report.pdf",
    }
    pdf = (report / "report.pdf").read_bytes()
    assert pdf.startswith(b"%PDF")
    assert len(re.findall(rb"/Type\s*/Page\b", pdf)) >= 3


def test_results_keep_published_and_measured_apart(report):
    headline, not_applicable, fold = rows_of(report / "results.csv")
    assert " ".join(headline).startswith("paper item dataset method metric published measured spread detail")
    assert (headline["notebook"], headline["param_degree"], headline["param_ps"]) == ("first", 3, "[1, 1.5]")
    assert (fold["part"], fold["value"], headline["protocol"], fold["unit"]) == ("fold", "1", "ten-fold", "%")
    assert (headline["published"], headline["measured"], headline["spread"]) == (98.08, 83, 1.5)
    assert (fold["published"], fold["measured"], fold["detail"]) == ("", 70, "fold 1")
    assert not_applicable["measured"] == ""


def test_the_index_has_scores_parameters_versions_and_checksum(report):
    index = page(report, "index")
    assert re.search(r'"this-run">83\.0 ± 1\.5.*?"published">98\.08<', index)
    assert "<b>degree=3</b>" in index
    for text in ("not applicable", "c0ffee" * 8, "scikit-learn", 'href="first.html"', "01 · Scores"):
        assert text in index


def test_pages_need_no_network_and_link_to_each_other(report):
    first = page(report, "first")
    assert "<mfrac>" in first
    assert 'src="data:image/svg+xml' in first
    assert 'id="hide-code"' in first
    assert re.search(r'href="second.html">next</a> <a data-notebook="third">absent', first)
    assert not re.search(r'(src|href)="(https?:|//)', first)


def test_a_label_stays_text(report):
    for name in ("index", "first", "second"):
        assert page(report, name).count("<script") == 1  # our own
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
    assert re.search(r"data:image/svg.*82\.0 ± 1\.5.*84\.0 ± 1\.5", page(out, "index"), re.S)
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


def test_a_dask_cluster_can_run_a_report(tmp_path):
    distributed = pytest.importorskip("distributed", reason="install the extra 'dask'")
    import joblib

    source = "import os; print('worker', os.environ['WORKER'])"
    paths = [write_notebook(tmp_path / f"{name}.ipynb", cell(source)) for name in "ab"]
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.Client(**options) as client, joblib.parallel_config(backend="dask"):
        workers = set(client.run(lambda: os.environ.setdefault("WORKER", str(os.getpid()))).values())
        out = make_report(paths, out=tmp_path / "out").parent
    assert {re.search(r"worker (\d+)", page(out, name))[1] for name in "ab"} <= workers


def test_a_notebook_that_does_not_apply_says_so_everywhere(tmp_path, capsys):
    stop = cell("from facepaper.notebook import stop_if\nstop_if('')\nstop_if('Only ' + 'one person.')")
    notebook = write_notebook(tmp_path / "early.ipynb", stop, prose("See the figure."), cell("1 / 0"))
    out = make_report([notebook], out=tmp_path / "out").parent
    assert "Did not apply: early. Only one person." in capsys.readouterr().err
    for name in ("early", "index"):
        assert re.search("Did not apply.*Only one person", page(out, name))
    assert not re.search("To exit|See the figure", page(out, "early"))
    assert 'class="scores' not in page(out, "index")


def test_a_copy_from_a_report_keeps_its_values_and_obeys_an_edit(report, tmp_path):
    text = (report / "first.ipynb").read_text(encoding="utf-8")
    assert "degree = 6" not in text
    (tmp_path / "first_mine.ipynb").write_text(text.replace("degree = 3", "degree = 9"), encoding="utf-8")
    out = make_report([report / "first.ipynb", tmp_path / "first_mine.ipynb"], out=tmp_path / "out").parent
    rows = [row for row in rows_of(out / "results.csv") if row["published"]]
    found = [(row["notebook"], row["param_degree"], row["measured"]) for row in rows]
    assert found == [("first", 3, 83), ("first_mine", 9, 89)]
    assert "01 · Scores (first_mine.ipynb)" in page(out, "first")


def test_the_pdf_has_linked_contents_and_whole_short_tables(tmp_path):
    rows = "".join(f"<tr><td>row {number}</td></tr>" for number in range(12))
    for name, filler in (("one", 36), ("two", 0)):
        body = f"<h1>Page {name}</h1>{'<p>A line.</p>' * filler}<table>{rows}</table>"
        (tmp_path / f"{name}.html").write_text(f"<main>{body}</main>")
    write_pdf([tmp_path / "one.html", tmp_path / "two.html"], tmp_path / "both.pdf")
    sheets = pdf_text(tmp_path / "both.pdf").split("\f")
    assert re.search(r"Contents.*Page one.*Page two", sheets[0], re.S)
    assert [sheet.count("row ") for sheet in sheets[:4]] == [0, 0, 12, 12]
    assert b"/Link" in (tmp_path / "both.pdf").read_bytes()


def test_figures_and_tables_are_exported_under_the_papers_numbers(report):
    assert "<svg" in (report / "figures/first-zhou-fig-5-power-0.svg").read_text()
    assert (report / "figures/first-zhou-fig-5-power-0.pdf").read_bytes().startswith(b"%PDF")
    table = (report / "tables/first-zhou-fig-5.tex").read_text(encoding="utf-8")
    assert r"PLSR & 83.0 \textpm{} 1.5 & 98.08 \\" in table
    assert r'("\{x\}")\textless{}/script\textgreater{} \$a\$ \textbackslash{}n' in table


def test_the_plain_papermill_command_of_the_docs_runs(tmp_path):
    root = Path(__file__).parents[1]
    docs = (root / "docs" / "reports.md").read_text(encoding="utf-8")
    _, notebook, output, *options = shlex.split(re.search(r"^papermill .*", docs, re.M)[0])
    command = [sys.executable, "-m", "papermill", root / notebook, output, *options]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    cells = json.loads((tmp_path / output).read_bytes())["cells"]
    shown = [
        "".join(out.get("data", {}).get("text/plain", "")) for c in cells for out in c.get("outputs", [])
    ]
    assert "degree = 3" in "".join("".join(made["source"]) for made in cells)
    assert any("Figure" in text for text in shown)


@pytest.mark.parametrize("forked", {False, kernel_server.CAN_FORK})
def test_each_kernel_starts_afresh_in_its_notebooks_folder(tmp_path, monkeypatch, forked):
    monkeypatch.setattr(kernel_server, "CAN_FORK", forked)
    source = """import os, numpy as np, matplotlib.pyplot as plt
assert not hasattr(np, "touched")
np.touched = open("drawn", "w").write(str(np.random.rand()))
plt.plot([1, 2])"""
    paths = [write_notebook(tmp_path / name / f"{name}.ipynb", cell(source)) for name in "ab"]
    out = make_report(paths, out=tmp_path / "out", jobs=1).parent
    assert (tmp_path / "a" / "drawn").read_text() != (tmp_path / "b" / "drawn").read_text()
    assert (out / "figures" / "a-figure.svg").exists()
    assert not [child for child in psutil.Process().children() if "kernel_server" in str(child.cmdline())]


def test_cached_frames_follow_the_data_that_they_draw(tmp_path):
    source = """import matplotlib.pyplot as plt
from facepaper.notebook import slider
heights = [1, last]
slider(lambda index: plt.plot([0, heights[index]]), index=[0, 1])"""
    notebook = write_notebook(tmp_path / "a.ipynb", cell("last = 2", "parameters"), cell(source))
    (tmp_path / "grid.yml").write_text("last: [2, 3]")
    out = make_report([notebook], out=tmp_path / "out", grid=tmp_path / "grid.yml", jobs=1).parent
    two, three = (parse(page(out / run, "a")).template.find_all("img") for run in ("run-01", "run-02"))
    assert two[0] == three[0]
    assert two[1] != three[1]
