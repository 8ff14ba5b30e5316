"""Zhao et al. (2006), section 3.3: Table 1, in each test range and against the angle of rotation."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from facepaper.aspcm import ASPCM
from facepaper.caspcm import CASPCM
from facepaper.experiments.pose_errors import PAPER, UNSETTLED, angle_bins, both_models
from facepaper.experiments.pose_sets.rendered import RANGES
from facepaper.experiments.pose_sets.views import ANGLES, PoseSet
from facepaper.improved.pose import PoseGallery
from facepaper.pose_recognizer import PoseRecognizer, Views
from facepaper.scores import Score, details, score_table, select, settings_text
from facepaper.support.cache import cached
from facepaper.support.statistics import pooled_error

TEST_SETS = ("recognition with pose estimated", "recognition with pose known")
LEAD = "CASPCM minus ASPCM"
IMPROVED = "Improved"
WITH_UNMARKED = "no landmarks counts as wrong"
PROBES = ("all methods", "number of probes")
_MOST_VIEWS = 700  # of one person, for the improved recognizer, which holds everyone's at once
_PROBES_AT_ONCE = 500  # people with fewer are tested together, since each call of a model has a fixed cost

Trials = dict[tuple[str, str], np.ndarray]
"""For each method and metric, a value in percent for each probe."""


@cached
def table_1(data: PoseSet, p: float = 1.0, components: int = 8) -> pd.DataFrame:
    """Rates of CASPCM and ASPCM over all probes, in percent, with the standard error across people.

    The headline is the set's first test range. Only the fitted models and a few people's probes for each
    thread are in memory.
    """
    _require_two(data)

    def learn(person: int) -> dict[str, ASPCM | CASPCM]:
        training = data.training(person, jets=True)
        return {method: model.fit(*training) for method, model in both_models(data, p, components).items()}

    gallery = data.each_person(learn, "Learning each person")
    recognizers = {
        method: PoseRecognizer(model).enrol({person: own[method] for person, own in enumerate(gallery)})
        for method, model in both_models(data, p, components).items()
    }

    def test(person: np.ndarray, probes: Views) -> Trials:
        trials = {}
        for method, recognizer in recognizers.items():
            for metric, known in zip(TEST_SETS, (None, probes.poses), strict=True):
                match = recognizer.match(probes.shapes, probes.jets, known)
                trials[method, metric] = 100.0 * (match.similarity.argmax(axis=1) == person)
                if method == "CASPCM" and known is None:
                    trials[method, UNSETTLED] = 100 * (~match.converged).mean(axis=1)
        return trials | {(LEAD, name): trials["CASPCM", name] - trials["ASPCM", name] for name in TEST_SETS}

    return score_table(_rates(data, test, settings_text(p=p, components=components, **data.settings)))


@cached
def improved_table_1(data: PoseSet) -> pd.DataFrame:
    """The same table for the improved recognizer, which learns from at most 700 views of each person."""
    _require_two(data)
    three_angles = np.eye(3)[[ANGLES.index(angle) for angle in data.angles]]

    def some_views(person: int) -> Views:
        views = data.training(person, jets=True)
        return views[np.arange(0, len(views), -(-len(views) // _MOST_VIEWS))]

    each = data.each_person(some_views, "Learning each person")
    shapes, jets, poses = Views.joined(each)
    people = np.arange(len(each)).repeat([len(views) for views in each])
    gallery = PoseGallery().fit(shapes, jets, poses @ three_angles, people)

    def test(person: np.ndarray, probes: Views) -> Trials:
        return {
            (IMPROVED, metric): 100.0 * (gallery.predict(probes.shapes, probes.jets, known) == person)
            for metric, known in zip(TEST_SETS, (None, probes.poses @ three_angles), strict=True)
        }

    rates = _rates(data, test, settings_text(**data.settings))
    return score_table(score for score in rates if score.method == IMPROVED)


def by_range(scores: pd.DataFrame) -> pd.DataFrame:
    """Table 1 with a column for each test range."""
    rows = details(select(scores, item="Table 1"), "range")
    table = rows.pivot_table("measured", ["metric", "method"], "range", sort=False)
    return table.loc[[*TEST_SETS, UNSETTLED, PROBES[1]]].rename_axis(columns=None)


def by_angle(scores: pd.DataFrame) -> pd.DataFrame:
    """Each method's rates, and the number of probes, with a row for each angle of rotation."""
    rows = details(select(scores, item="Table 1"), "angle")
    rows = rows.assign(degrees=rows["angle"].astype(int))
    table = rows.pivot_table("measured", "degrees", ["metric", "method"], sort=False)
    return table[[*TEST_SETS, PROBES[1]]].sort_index()


def protocol_of(test_range: str) -> str:
    """The protocol of the scores in a test range."""
    return f"test views in the {test_range}" if test_range in RANGES else test_range


def _require_two(data: PoseSet) -> None:
    if len(data.people) < 2:
        raise ValueError(f"Recognition needs at least two people, and {data.name} has one.")


def _rates(data: PoseSet, test: Callable[[np.ndarray, Views], Trials], settings: str) -> Iterator[Score]:
    """Run ``test`` on probes and their people, and pool its trials by range, by angle and by person."""

    def totals(people: range) -> list[pd.DataFrame]:
        views, ranges = zip(*map(data.probes, people), strict=True)
        owner = np.repeat(people, [len(own) for own in views])
        trials = pd.DataFrame(test(owner, Views.joined(views)) | {PROBES: np.ones(len(owner))})
        return [
            pd.DataFrame(_parts(own.poses, held, data.people[person]), dtype=float).T
            @ trials[owner == person].reset_index(drop=True)
            for person, own, held in zip(people, views, ranges, strict=True)
        ]

    together = max(1, _PROBES_AT_ONCE // max(1, len(data.unseen(0))))
    sums = pd.concat(chain(*data.each_group(totals, together, "Recognizing")))  # by person and part
    sums = sums[sums[PROBES] > 0]
    row = partial(Score, PAPER, "Table 1", settings=settings)
    for (part, value, protocol), rows in sums.groupby(level=[0, 1, 2], sort=False):
        probes, where = rows.pop(PROBES), {"part": part, "value": value, "protocol": protocol}
        for (method, metric), total in rows.items():
            if part == "range" or (method != LEAD and metric != UNSETTLED):
                rate, unit = total.sum() / probes.sum(), "points" if method == LEAD else "%"
                yield row(method, metric, rate, pooled_error(total, probes), unit=unit, **where)
        if part:
            yield row(*PROBES, probes.sum(), unit="count", **where)
    if data.unmarked:
        found = sums.xs("").sum()
        count = found.pop(PROBES) + data.unmarked
        row = partial(row, part="range", value=WITH_UNMARKED, protocol="all test photos")
        for (method, metric), total in found.items():
            if metric != UNSETTLED:
                yield row(method, metric, total / count, unit="points" if method == LEAD else "%")
        yield row(*PROBES, count, unit="count")


def _parts(
    poses: np.ndarray, ranges: dict[str, np.ndarray], person: str
) -> dict[tuple[str, ...], np.ndarray]:
    """Which of one person's probes each score covers, by its part, value and protocol."""
    words = {name: protocol_of(name) for name in ranges}
    first, last, angles = next(iter(ranges)), list(ranges)[-1], angle_bins(poses, 10)
    return {
        ("", "", words[first]): ranges[first],
        **{("range", name, words[name]): held for name, held in ranges.items()},
        **{("angle", f"{at:g}", words[last]): ranges[last] & (angles == at) for at in np.unique(angles)},
        ("person", str(person), words[first]): ranges[first],
    }
