"""Time each case and check that both sides agree. Name modules, such as ``jets``, to run only those."""

import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import joblib
from sklearn.exceptions import ConvergenceWarning

from benchmarks import folds, jets, pls, pose


def fastest(work: Callable[[], Any]) -> tuple[float, Any]:
    """The best time in half a second of repeats, or of one run that is longer than two, and the answer."""
    time.sleep(0.2)  # the last contender's BLAS threads spin for a while
    times: list[float] = []
    while sum(times[1:]) < 0.5 and sum(times) < 2:
        start = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - start)
    return min(times), answer


def main(words: list[str]) -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)  # the answers are checked below
    print(
        f"{joblib.cpu_count()} cores\n\n| Work | facepaper | Peer | Its time | Ratio |\n|---|--:|---|--:|--:|"
    )
    for module in (jets, pls, folds, pose):
        if words and module.__name__.rpartition(".")[2] not in words:
            continue
        for title, ours, peers, agree, *share in module.cases():
            our_time, answer = fastest(ours)
            for name, peer in peers.items():
                seconds, their_answer = fastest(peer)
                if not agree(answer, their_answer):
                    sys.exit(f"{title}: {name} gives another answer.")
                seconds /= share[0] if share else 1  # a slow peer may do only a share of equal folds
                times = f"{1000 * our_time:,.2f} ms | {name} | {1000 * seconds:,.1f} ms"
                print(f"| {title} | {times} | {seconds / our_time:.1f} |", flush=True)


main(sys.argv[1:])
