"""Every figure in the tables of docs/zhao2006.md, against the recorded row that it quotes."""

import re

import pytest
from quoted import ROOT, doc_table, figure

from facepaper.experiments.pose_errors import EXACT, FIGURE_4
from facepaper.experiments.pose_recognition import LEAD, TEST_SETS
from facepaper.scores import published, select

HEADS, PHOTOS = "rendered-heads", "pointing04"
MODELS = ("CASPCM", "ASPCM")
BALL, GROUPS, CUBE = "ball of radius 50°", "training groups", "cube of ±50°"


def printed(**key):
    return f"{select(published(), paper='zhao2006', **key)['published'].item():g}"


def errors():
    def both(item, metric, dataset, detail=""):
        return " / ".join(
            figure(dataset, "{:.2f}", detail, item=item, metric=metric, method=m) for m in MODELS
        )

    rows = {}
    for item, metric in FIGURE_4.items():
        paper = " / ".join(printed(item=item, method=method) for method in MODELS)
        rows[f"{item}, {metric}"] = [paper, both(item, metric, HEADS), both(item, metric, PHOTOS)]
    rows["Fig. 4d, against unrounded landmarks"] = [
        "",
        both("Fig. 4d", FIGURE_4["Fig. 4d"], HEADS, EXACT),
        "",
    ]
    return rows


def other_figures():
    rows = {}
    for task in ("analysis", "synthesis"):
        metric = f"best p for {task}"
        found = [figure(dataset, "{:g}", metric=metric) for dataset in (HEADS, PHOTOS)]
        rows[f"Fig. 2, {metric}"] = [printed(metric=metric), *found]
    for side in ("within 20°", "beyond 20°"):
        metric = f"synthesis error (pixels), {side}"
        found = [figure(dataset, "{:.2f}", metric=metric) for dataset in (HEADS, PHOTOS)]
        rows[f"One linear model's {metric}"] = ["", *found]
    return rows


def recognition(metric):
    def row(dataset, name):
        key = {"item": "Table 1", "metric": metric, "detail": f"range {name}"}
        rate, lead = ("{:.1f}", "{:+.1f}") if "landmarks" in name else ("{:.1f} ± {:.1f}", "{:+.1f} ± {:.1f}")
        return [
            figure(dataset, lead if m == LEAD else rate, method=m, **key) for m in (*MODELS, LEAD, "Improved")
        ]

    ours, rival = (printed(metric=metric, method=method) for method in MODELS)
    return {
        "Published": [ours, rival, f"{float(ours) - float(rival):+.1f}", ""],
        **{f"Rendered, {name}": row(HEADS, name) for name in (BALL, GROUPS, CUBE)},
        "Pointing'04": row(PHOTOS, "test photos"),
        "Pointing'04, unmarked photos as errors": row(PHOTOS, "no landmarks counts as wrong"),
    }


def swept(item, detail, dataset=HEADS, method=LEAD):
    form = "{:+.1f}" if method == LEAD else "{:.1f}"
    return " / ".join(figure(dataset, form, detail, item=item, method=method, metric=m) for m in TEST_SETS)


def skins():
    item, rows = "Sweep: shared_skin, 400 views a group", {}
    for level in ("0", "0.5", "1"):
        rates = [swept(item, f"shared_skin {level}, {GROUPS}", method=method) for method in MODELS]
        rows[level] = rates + [swept(item, f"shared_skin {level}, {name}") for name in (GROUPS, BALL, CUBE)]
    return rows


def suspects():
    def row(condition, level):
        return [
            swept(f"Sweep: {condition}, {n} views a group", f"{condition} {level}, {GROUPS}")
            for n in (60, 15)
        ]

    clean = [swept("Sweep: views", f"views {count}, {GROUPS}") for count in (60, 15, 10)]
    rows = {"Nothing": clean}
    rows |= {f"Landmark noise of {level} px": [*row("landmark_noise", level), ""] for level in (1, 2)}
    rows |= {f"Angle error of {level}°": [*row("angle_error", level), ""] for level in (3, 6)}
    return rows | {f"{level:.0%} more landmarks hidden": [*row("hidden", level), ""] for level in (0.15, 0.3)}


def widths():
    sets = {"Pointing'04": (PHOTOS, "test photos"), "Heads with 15 views and 2 px of noise": (HEADS, GROUPS)}
    return {
        title: [swept("Sweep: p", f"p {p:g}, {name}", dataset) for p in (0.35, 0.5, 0.7, 1, 1.4)]
        for title, (dataset, name) in sets.items()
    }


TABLES = {
    "CASPCM / ASPCM": errors,
    "Other figures": other_figures,
    "Pose estimated (%)": lambda: recognition(TEST_SETS[0]),
    "Pose known (%)": lambda: recognition(TEST_SETS[1]),
    "Shared skin": skins,
    "Spoiled by": suspects,
    "Lead against p": widths,
}


@pytest.mark.parametrize("heading", TABLES)
def test_each_quoted_figure_is_its_recorded_row(heading):
    assert doc_table("docs/zhao2006.md", heading) == TABLES[heading]()


@pytest.mark.parametrize("page", ["docs/zhao2006.md", "docs/rendering.md"])
def test_the_examples_run(page):
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S):
        exec(code, names)
    assert len(names["data"].people) == 3
