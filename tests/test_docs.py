"""The pages' examples run, their links lead somewhere, and each quoted figure is its own recorded row."""

import re

import matplotlib.pyplot as plt
import pytest
from quoted import ROOT, doc_table, figure

from facepaper.experiments.ablations import FUSION, GREY, JOINTLY, NETWORK, OWN_MEAN
from facepaper.experiments.ar import AS_NEUTRAL, GEOMETRY_ONLY, METHODS
from facepaper.experiments.zhou import OVER_SHUFFLES
from facepaper.scores import details, headlines, parts, published, recorded, select
from facepaper.verdicts import verdicts

PAGES = [ROOT / "README.md", ROOT / "data/README.md", *sorted(ROOT.glob("docs/*.md"))]
RESULTS, RATE, EXPRESSION = "docs/results.md", "{:.1f}", "expression accuracy"
BOTH_LABELS = ("person accuracy", EXPRESSION)
BOTH_PROTOCOLS = (f"{EXPRESSION}, ten-fold", f"{EXPRESSION}, new people")


def examples(page):
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S):
        exec(code, names)
    return names


def test_the_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = examples("docs/api.md")
    plt.close()
    assert names["jets"].shape == (34, 5, 6)
    assert list(names["predicted"]) == ["person", "expression"]
    assert (tmp_path / "mine.pdf").read_bytes().startswith(b"%PDF")
    examples("README.md")
    assert "134 of 213" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def test_the_readme_quotes_the_verdicts():
    judged = {row.claim.split(":")[0]: row for row in verdicts().itertuples()}
    rows = doc_table("README.md", "Zhou's claim") | doc_table("README.md", "Zhao's claim")
    assert len(rows) == 9
    for claim, (claimed, figures, dataset, verdict) in rows.items():
        row = judged[claim]
        assert (dataset, verdict) == (row.dataset, row.verdict)
        assert figures.replace("°", "") in row[4]
        assert not claimed or float(claimed.rstrip("°")) == pytest.approx(row.published)


def test_the_readme_quotes_our_recognizers():
    pose = {"item": "Table 1", "metric": "recognition with pose estimated"}
    assert list(doc_table("README.md", "Our recognizers, recorded ± standard error").values()) == [
        [figure("jaffe", item="Improved, new people", method=method) for method in ("PLSR", "Improved")],
        [figure("rendered-heads", method=method, **pose) for method in ("CASPCM", "Improved")],
        [figure("pointing04", method=method, **pose) for method in ("CASPCM", "Improved")],
    ]


def test_the_shuffles():
    for label, cells in doc_table(RESULTS, "Over 1,000 shuffles").items():
        key = {"item": "Fig. 5", "metric": f"{label.lower()} accuracy"}
        claimed, rows = select(published(), **key)["published"].item(), select(recorded("jaffe"), **key)
        summary, counts = parts(rows, "shuffles")[OVER_SHUFFLES], details(rows, "rate")
        assert cells == [
            f"{claimed:g}",
            figure("jaffe", RATE, method=OVER_SHUFFLES, **key),
            *map(RATE.format, summary[["sd", "least", "most"]]),
            f"{counts['measured'][counts['rate'].astype(float) >= claimed].sum():.0f}",
        ]


def test_tables_1_and_2():
    def cell(item, method, table):
        rows = select(table, paper="zhou2009", item=item).query("method == @method")
        if "published" in rows:
            return "".join(map("{:.2f}".format, rows["published"]))
        return figure("jaffe", item=item, method=method) if len(rows) else ""

    ours = headlines(recorded("jaffe"))
    columns = [
        ("Table 1", published()),
        ("Table 1", ours),
        ("Table 2", published()),
        ("Table 2", ours),
        (OWN_MEAN, ours),
    ]
    methods = ours[ours["item"].isin(["Table 1", "Table 2"])]["method"].unique()
    assert doc_table(RESULTS, "Method") == {
        name: [cell(item, name, table) for item, table in columns] for name in methods
    }


def test_the_variants():
    variants = {
        "Geometry alone": ("Ablation: features", "geometry"),
        "Jets alone": (FUSION, "jets alone"),
        "Grey values": (GREY, "grey values"),
        "Each label": (JOINTLY, "each label separately"),
        "Aligned": ("Ablation: features", "aligned, both"),
        "22": ("Ablation: landmarks", "22"),
        "68": ("Ablation: landmarks", "68"),
        "1 px": ("Ablation: added marking error", "1"),
        "Kernel degree 24": ("Ablation: kernel degree", "24"),
        "α": ("Ablation: reading", "α unscaled"),
        "The test kernel not": ("Ablation: reading", "test kernel not centred"),
        "The test kernel centred": ("Ablation: reading", "test fold centred on itself"),
        "Nearest": ("Protocols", "Nearest pixels"),
    }
    for (row, cells), (start, (item, method)) in zip(
        doc_table(RESULTS, "Variant").items(), variants.items(), strict=True
    ):
        assert row.startswith(start)
        assert cells == [figure("jaffe", RATE, item=item, method=method, metric=m) for m in BOTH_PROTOCOLS]


def test_our_recognizer_and_the_network():
    for row, cells in doc_table(RESULTS, "Expression").items():
        dataset = "jaffe" if row.startswith("JAFFE") else "london-dinov2"
        key = {"item": NETWORK, "metric": BOTH_PROTOCOLS["new people" in row]}
        assert cells == [figure(dataset, method=method, **key) for method in ("PLSR", "Improved", "DINOv2")]
    keys = [
        (form, {"item": "Improved, ten-fold", "method": method, "metric": metric})
        for metric in BOTH_LABELS
        for form, method in ((RATE, "Improved"), ("{:+.1f}", "Improved minus PLSR"))
    ]
    assert list(doc_table(RESULTS, "The improved recognizer").values()) == [
        [figure(dataset, form, **key) for dataset in ("jaffe", "london")]
        for form, key in [*keys, (RATE, {"method": "Person-centred"})]
    ]


def test_figure_7():
    def cells(dataset, method, detail=""):
        return [figure(dataset, RATE, detail, item="Fig. 7", method=method, metric=m) for m in BOTH_LABELS]

    assert doc_table(RESULTS, "On London") == {
        name: cells("london", name) for name in METHODS if name != GEOMETRY_ONLY
    }
    assert doc_table(RESULTS, 'On AR\'s markup, "left light" as') == {
        "A fourth class": cells("ar-markup", GEOMETRY_ONLY),
        "Neutral": cells("ar-markup", GEOMETRY_ONLY, AS_NEUTRAL),
    }
