"""A run's scores as ``results.csv`` and as the scoreboard."""

import csv
from pathlib import Path
from typing import Any

import pandas as pd

from facepaper import scores
from facepaper.report.run import Run
from facepaper.score_text import as_text

COLUMNS = ["paper", "item", "dataset", "method", "metric", "published", "measured", "spread", "detail"]


def results_of(run: Run) -> pd.DataFrame:
    """Headline rows first; they alone carry a published figure."""
    table = pd.DataFrame(run.scores(), columns=[name for name in COLUMNS if name != "published"])
    table = table.astype({"measured": float, "spread": float}).drop_duplicates()
    table = table.merge(
        scores.published()[[*scores.KEY, "published"]].assign(detail=""),
        how="left",
        on=[*scores.KEY, "detail"],
    )
    return table.sort_values("detail", key=lambda detail: detail != "", kind="stable")[COLUMNS]


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text is quoted, and gets a leading apostrophe where a spreadsheet would take it for a formula."""

    def inert(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value

    table.map(inert).to_csv(path, index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")


def scoreboard(results: pd.DataFrame) -> list[dict[str, Any]]:
    """A row for each headline figure of the run, or for each published one if the run has none."""
    published = {
        tuple(row[:-1]): f"{row[-1]:g}" for row in scores.published()[[*scores.KEY, "published"]].to_numpy()
    }
    recorded, live = _by_key(scores.recorded()), _by_key(results)
    in_paper_order = [key for key in published if key in live or not live]
    return [
        dict(zip(scores.KEY, key, strict=True))
        | {"published": published.get(key), "recorded": recorded.get(key, []), "live": live.get(key, [])}
        for key in dict.fromkeys([*in_paper_order, *live])
    ]


def _by_key(table: pd.DataFrame) -> dict[Any, list[tuple[str, str]]]:
    groups = scores.headlines(table).groupby(scores.KEY, sort=False)
    return {key: list(zip(as_text(rows), rows["dataset"], strict=True)) for key, rows in groups}
