import re
from pathlib import Path

import pytest

from facepaper.scores import headlines, recorded

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "data/README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_api_examples_run():
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text("utf-8"), re.S):
        exec(code, names)
    assert names["jets"].shape == (34, 5, 6)
    assert list(names["predicted"]) == ["person", "expression"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", ["README.md", "docs/results.md"])
def test_quoted_figures_are_recorded_ones(page):
    scores = headlines(recorded())
    known = {f"{rate:.1f} ± {error:.1f}" for rate, error in scores[["measured", "spread"]].to_numpy()}
    quoted = set(re.findall(r"\d+\.\d ± \d+\.\d", (ROOT / page).read_text("utf-8")))
    assert quoted
    assert quoted <= known
