"""Table 1 with one thing changed at a time, to find why our lead for CASPCM differs from the paper's."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from facepaper.experiments.pose_recognition import LEAD, TEST_SETS, WITH_UNMARKED, protocol_of, table_1
from facepaper.experiments.pose_sets.rendered import Conditions, RenderedHeads
from facepaper.experiments.pose_sets.views import PoseSet
from facepaper.scores import details, select

MANY, FEW = Conditions(views=60, probes=60), Conditions(views=15, probes=60)
"""Where the sweeps start. Pointing'04 has about 15 photos in a group."""
PHOTO_LIKE = replace(FEW, landmark_noise=2)
"""One of the conditions under which CASPCM loses about as much as on Pointing'04."""
LEVELS: dict[str, tuple[float, ...]] = {
    "shared_skin": (0, 0.5, 1),
    "views": (10, 15, 25, 60, 400),
    "landmark_noise": (0, 1, 2),
    "angle_error": (0, 3, 6),
    "hidden": (0, 0.15, 0.3),
}
P_LEVELS = (0.35, 0.5, 0.7, 1.0, 1.4)
IN_GROUPS = protocol_of("training groups")
"""The protocol that is like Pointing'04's, whose test photos repeat the training poses."""


def sweep(
    condition: str, levels: Iterable[float], start: Conditions = MANY, heads: int = 20, seed: int = 0
) -> pd.DataFrame:
    """Rendered heads at each level of one of the ``Conditions``, with the others as in ``start``."""
    if condition not in vars(start):
        raise ValueError(f"There is no condition {condition!r}; choose from {', '.join(vars(start))}.")

    def at(level: Any) -> pd.DataFrame:
        return table_1(RenderedHeads(heads, seed, replace(start, **{condition: level})))

    return _by_level(sweep_item(condition, start), condition, {level: at(level) for level in sorted(levels)})


def sweep_item(condition: str, start: Conditions) -> str:
    """The item under which a sweep's scores stand."""
    return f"Sweep: {condition}" + ("" if condition == "views" else f", {start.views} views a group")


def p_sweep(data: PoseSet, levels: Iterable[float] = P_LEVELS) -> pd.DataFrame:
    """Any set at each width of CASPCM's weights."""
    return _by_level("Sweep: p", "p", {p: table_1(data, p) for p in levels})


def recorded_sweeps(seed: int = 0) -> pd.DataFrame:
    """Every sweep of notebook 14, on 20 heads."""
    tables = [
        sweep("shared_skin", LEVELS["shared_skin"], Conditions(probes=100), seed=seed),
        sweep("views", LEVELS["views"], seed=seed),
        p_sweep(RenderedHeads(20, seed, PHOTO_LIKE)),
    ]
    for condition in ("landmark_noise", "angle_error", "hidden"):
        tables += [sweep(condition, LEVELS[condition], start, seed=seed) for start in (MANY, FEW)]
    return pd.concat(tables, ignore_index=True)


def sweep_table(scores: pd.DataFrame, protocol: str = "", source: str = "") -> pd.DataFrame:
    """Sweeps' rates and leads, with a row for each level: in every test range, or under one protocol.

    ``source`` says whose scores they are, such as "recorded: 20 rendered heads".
    """
    rows = select(scores, protocol=protocol) if protocol else scores
    index = ["item" if protocol else "protocol", "value"]
    table = rows.pivot_table("measured", index, ["metric", "method"], sort=False).map(_as_printed)
    return table[list(TEST_SETS)].rename_axis(index=[None, "level"], columns=[source or None, None])


def like_photos(scores: pd.DataFrame) -> pd.DataFrame:
    """The rows for probes at familiar poses: test photos, or views within the training groups."""
    return scores[scores["protocol"].isin([IN_GROUPS, "test photos"])]


def leads(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """CASPCM's lead ``like_photos`` in one sweep, with a column for each level and rows for each run."""
    each = {
        source: select(like_photos(scores), method=LEAD).pivot_table("measured", "metric", ["part", "value"])
        for source, scores in tables.items()
    }
    return pd.concat(each).map(_as_printed).rename_axis(index=[None, "lead (points)"], columns=[None, None])


def _by_level(item: str, part: str, tables: dict[float, pd.DataFrame]) -> pd.DataFrame:
    """Each table's rates and leads in each test range, which the protocol names."""
    if not tables:
        raise ValueError(f"Give at least one level of {part}.")
    rows = pd.concat([details(table, "range").assign(value=f"{at:g}") for at, table in tables.items()])
    rows = rows[rows["metric"].isin(TEST_SETS) & (rows["range"] != WITH_UNMARKED)]
    detail = f"{part} " + rows["value"] + ", " + rows.pop("range")
    return rows.assign(item=item, part=part, detail=detail).reset_index(drop=True)


def _as_printed(figure: float) -> float:
    """Rates often end in 5, which pandas would round another way than the pages do."""
    return round(float(figure), 1)
