"""Table 1 with one thing changed at a time, to find why our lead for CASPCM differs from the paper's."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from facepaper.experiments.pose_recognition import TEST_SETS, WITH_UNMARKED, table_1
from facepaper.experiments.pose_sets.rendered import Conditions, RenderedHeads
from facepaper.experiments.pose_sets.views import PoseSet
from facepaper.scores import details, settings_text

MANY, FEW = Conditions(views=60, probes=60), Conditions(views=15, probes=60)
"""Where the sweeps start. Pointing'04 has about 15 photos in a group."""
LEVELS: dict[str, tuple[float, ...]] = {
    "shared_skin": (0, 0.5, 0.75, 1),
    "views": (10, 15, 25, 60, 150),
    "landmark_noise": (0, 1, 2),
    "angle_error": (0, 3, 6),
    "hidden": (0, 0.15, 0.3),
}
P_LEVELS = (0.35, 0.5, 0.7, 1.0, 1.4)


def sweep(
    condition: str, levels: Iterable[float], start: Conditions = MANY, heads: int = 20, seed: int = 0
) -> pd.DataFrame:
    """Rendered heads at each level of one of the ``Conditions``, with the others as in ``start``."""
    if condition not in vars(start):
        raise ValueError(f"There is no condition {condition!r}; choose from {', '.join(vars(start))}.")
    others = {name: value for name, value in vars(start).items() if value and name != condition}
    item = f"Sweep: {condition}" + ("" if condition == "views" else f", {start.views} views a group")
    sets = {
        level: RenderedHeads(heads, seed, replace(start, **{condition: level}))  # type: ignore[arg-type]
        for level in levels
    }
    scores = _by_level(item, condition, {level: table_1(data) for level, data in sets.items()})
    return scores.assign(settings=scores["settings"] + ", " + settings_text(**others))


def p_sweep(data: PoseSet, levels: Iterable[float] = P_LEVELS) -> pd.DataFrame:
    """Any set at each width of CASPCM's weights."""
    return _by_level("Sweep: p", "p", {p: table_1(data, p) for p in levels})


def recorded_sweeps(seed: int = 0) -> pd.DataFrame:
    """Every sweep of notebook 14, on 20 heads."""
    tables = [
        sweep("shared_skin", LEVELS["shared_skin"], Conditions(views=100, probes=100), seed=seed),
        sweep("views", LEVELS["views"], seed=seed),
    ]
    for condition in ("landmark_noise", "angle_error", "hidden"):
        tables += [sweep(condition, LEVELS[condition], start, seed=seed) for start in (MANY, FEW)]
    return pd.concat(tables, ignore_index=True)


def _by_level(item: str, part: str, tables: dict[float, pd.DataFrame]) -> pd.DataFrame:
    """Each table's rates and leads in each test range, which the protocol names."""
    if not tables:
        raise ValueError(f"Give at least one level of {part}.")
    rows = pd.concat([details(table, "range").assign(value=f"{at:g}") for at, table in tables.items()])
    rows = rows[rows["metric"].isin(TEST_SETS) & (rows["range"] != WITH_UNMARKED)]
    detail = f"{part} " + rows["value"] + ", " + rows.pop("range")
    return rows.assign(item=item, part=part, detail=detail).reset_index(drop=True)
