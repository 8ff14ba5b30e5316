"""CASPCM analysis: the default solver against the printed iteration, batched over the same probes."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from facepaper.caspcm import CASPCM
from facepaper.experiments.pose_sets.rendered import RenderedHeads

Case = tuple[str, Callable[[], np.ndarray], dict[str, Callable[[], np.ndarray]], Callable[..., bool]]


def cases() -> Iterator[Case]:
    """One head's model meets the probes of all heads, in the ball of radius 50°, as it does in Table 1."""
    data = RenderedHeads()
    training = data.training(0)
    ours, printed = (CASPCM(data.centers, solver=solver).fit(*training) for solver in ("secant", "printed"))

    def probes(person: int) -> np.ndarray:
        views, ranges = data.probes(person)
        return views.shapes[next(iter(ranges.values()))]

    shapes = np.concatenate(data.each_person(probes, "Rendering probes"))
    for some in (shapes, shapes[::16]):
        peers = {"the printed iteration, batched": partial(_analyze, printed, some)}
        yield f"CASPCM analysis, {len(some):,} probes", partial(_analyze, ours, some), peers, _agree


def _analyze(model: CASPCM, shapes: np.ndarray) -> np.ndarray:
    return model.analyze(shapes, return_converged=True)[0]


def _agree(ours: np.ndarray, theirs: np.ndarray) -> bool:
    return bool(np.abs(ours - theirs).mean() <= 0.05)
