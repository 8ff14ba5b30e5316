"""The one table shape for measured scores, and the published and recorded figures to set beside them."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from facepaper.locations import DATA

KEY = ["paper", "item", "method", "metric"]
RECORDED = DATA / "recorded"


class Score(NamedTuple):
    """One measured figure. Rates are in percent."""

    paper: str
    item: str
    method: str
    metric: str
    measured: float
    """NaN where the method does not apply to the data."""
    spread: float = np.nan
    """The standard error of ``measured``, where there is one."""
    detail: str = ""
    """Empty for a headline figure; otherwise which part of it, such as "fold 3" or "p 0.8"."""


def score_table(scores: Iterable[Score]) -> pd.DataFrame:
    return pd.DataFrame(list(scores), columns=Score._fields)


def headlines(scores: pd.DataFrame) -> pd.DataFrame:
    """The rows that stand for a whole experiment rather than a part of one."""
    return scores[scores["detail"] == ""]


def select(scores: pd.DataFrame, **wanted: str) -> pd.DataFrame:
    """The rows with these values, such as ``item="Table 1"``."""
    return scores[(scores[list(wanted)] == pd.Series(wanted)).all(axis=1)]


def details(scores: pd.DataFrame, kind: str) -> pd.DataFrame:
    """The rows with a detail such as "fold 3", and a column ``kind`` ("fold") that holds the rest ("3")."""
    rows = scores[scores["detail"].str.startswith(f"{kind} ")]
    return rows.assign(**{kind: rows["detail"].str.removeprefix(f"{kind} ")})


def parts(scores: pd.DataFrame, kind: str, by: str = "method", **wanted: str) -> pd.DataFrame:
    """Details such as "fold 1", "fold 2" as rows, with a column for each method (or ``by`` value)."""
    rows = details(select(scores, **wanted), kind)
    return rows.pivot_table("measured", kind, by, sort=False).rename_axis(columns=None)


def published() -> pd.DataFrame:
    """Every figure that the papers print: ``KEY`` and ``published``."""
    return pd.read_csv(DATA / "published.csv")


def recorded(dataset: str | None = None) -> pd.DataFrame:
    """Scores that this code measured on real data, with a ``dataset`` column; by default, of every set."""
    names = [dataset] if dataset else sorted(path.stem for path in RECORDED.glob("*.csv"))
    missing = {"measured": [""], "spread": [""]}  # nothing else is missing: JAFFE has a person called NA
    tables = [
        pd.read_csv(RECORDED / f"{name}.csv", keep_default_na=False, na_values=missing).assign(dataset=name)
        for name in names
    ]
    return pd.concat(tables, ignore_index=True) if tables else score_table([]).assign(dataset="")


def provenance(dataset: str) -> dict[str, Any]:
    """The seed, versions and input checksum of a recorded run."""
    return json.loads((RECORDED / f"{dataset}.json").read_text(encoding="utf-8"))
