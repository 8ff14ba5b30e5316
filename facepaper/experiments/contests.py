"""Run Zhou's methods against each other, and write the results as rows of a score table."""

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from facepaper.baselines.classifiers import SETTINGS, TooFewExamples
from facepaper.datasets.faces import Faces
from facepaper.evaluation import BY_GROUP, BY_IMAGE, BY_PERSON, Result, cross_validate, main_label
from facepaper.experiments.comparison import Comparison, verdict_of
from facepaper.model import NeedsPixels
from facepaper.scores import Score, details, score_table, settings_text
from facepaper.support.cache import cached
from facepaper.support.progress import progress

PAPER = "zhou2009"
IN_WORDS = {
    "10-fold": "ten-fold",
    BY_PERSON: "new people",
    BY_GROUP: "new people",
    BY_IMAGE: "one image left out",
}
PAPER_DEGREES = {"10-fold": 6, BY_GROUP: 3}
"""The paper's two protocols, with its kernel degree for each. On JAFFE, each group is one person."""
_UNITS = {"low": "%", "high": "%", "right": "count", "of": "count", "p": ""}
_UNITS |= dict.fromkeys(["lead", "lead_low", "lead_high"], "points")

_remembered = cached(cross_validate)


def result_of(model: Any, faces: Faces, protocol: str, seed: int) -> Result | None:
    """``cross_validate``, once for each distinct run. None if the faces lack what the model needs."""
    with contextlib.suppress(NeedsPixels, TooFewExamples):
        return _remembered(model, faces, protocol, seed)
    return None


def blank_score(item: str, method: str, metric: str, model: Any, protocol: str, **settings: Any) -> Score:
    """A row that says what was run, and has no figure yet."""
    own = getattr(model, "model", model).get_params(deep=False)
    own = {name: value for name, value in own.items() if isinstance(value, int | float)}
    text = settings_text(**SETTINGS.get(method, {}), **own, **settings)
    return Score(PAPER, item, method, metric, np.nan, protocol=IN_WORDS[protocol], settings=text)


def measured(blank: Score, result: Result | None, label: str) -> Score:
    """The row with a result's accuracy and its standard error, if there is one."""
    if result is None or label not in result.accuracy:
        return blank
    return blank._replace(measured=100 * result.accuracy[label], spread=100 * result.standard_error[label])


def part_scores(headline: Score, part: str, values: pd.Series) -> list[Score]:
    """A row under the headline for each of the values, by its index."""
    return [
        headline._replace(measured=value, spread=np.nan, part=part, value=str(name))
        for name, value in values.items()
    ]


def comparison_scores(comparison: Comparison, label: str, headline: Score) -> list[Score]:
    """Under a method's headline: its row of the comparison's table, and its accuracy on each person."""
    method, table = headline.method, comparison.table.set_index(["method", "label"])
    if (method, label) not in table.index:
        return []
    scores = part_scores(headline, "comparison", table.loc[(method, label), list(_UNITS)].dropna())
    scores = [score._replace(unit=_UNITS[score.value]) for score in scores]
    by_person = 100 * comparison.right[method][label] / comparison.sizes
    return scores + (part_scores(headline, "person", by_person) if comparison.unit == "person" else [])


def contest(
    item: str,
    models: Mapping[str, Any],
    faces: Faces,
    protocol: str,
    seed: int,
    label: str = "",
    metric: str = "",
) -> pd.DataFrame:
    """Every model on the same folds, tested against the first. Those that do not apply get NaN.

    They compete on one label. Only a model that learns all labels at once is given the others.
    """
    label = label or main_label(faces)
    alone = faces.with_labels(*dict.fromkeys([label, *["person"] * (protocol != "10-fold")]))
    results = {
        name: result_of(model, faces if model.joint else alone, protocol, seed)
        for name, model in progress(list(models.items()), item)
    }
    first = next(iter(models))
    # Without the first model there is no contest: running it again raises the reason.
    results[first] = results[first] or cross_validate(models[first], faces, protocol, seed)
    comparison = Comparison({name: result for name, result in results.items() if result}, faces, [label])
    scores, seeded = [], {} if protocol == BY_PERSON else {"seed": seed}
    for name, result in results.items():
        blank = blank_score(item, name, metric or f"{label} accuracy", models[name], protocol, **seeded)
        scores.append(headline := measured(blank, result, label))
        scores += comparison_scores(comparison, label, headline)
    return score_table(scores)


def standings(runs: Mapping[str, pd.DataFrame], *items: str) -> pd.DataFrame:
    """The leads in these contests, as text. ``runs`` maps a label, such as "recorded: JAFFE", to scores."""
    rows = pd.concat(runs, names=["source", None]).reset_index(level=0)
    rows = details(rows[rows["item"].isin(items)], "comparison")
    table = rows.pivot_table("measured", ["source", "metric", "method"], "comparison", sort=False)
    table = table.reindex(columns=["lead", "lead_low", "lead_high", "p"]).dropna()
    # Where a live row repeats a recorded one, the latter stays: its p allows for the rivals that need pixels.
    same = (
        table.drop(columns="p")
        .round(3)
        .reset_index()
        .duplicated(["metric", "method", "lead", "lead_low"], keep="last")
    )
    table = table[~same.to_numpy()]
    columns = {
        "lead, points (95% interval)": [
            f"{a:+.1f} ({b:+.1f} to {c:+.1f})" for a, b, c, _ in table.to_numpy()
        ],
        "p": [f"{p:.3f}" if p >= 0.001 else "< 0.001" for p in table["p"]],
        "verdict": verdict_of(table["lead"], table["p"]),
    }
    return pd.DataFrame(columns, table.index)
