"""Time each case beside its peers, and check that they agree: ``python -m benchmarks``."""

import argparse
import os
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import joblib
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from benchmarks import folds, jets, pls, pose

MODULES = {"jets": jets, "pls": pls, "folds": folds, "pose": pose}


def fastest(work: Callable[[], Any], clock: Callable[[], float]) -> tuple[float, Any]:
    """The best time in half a second of repeats, or of one run that is longer than two, and the answer."""
    time.sleep(0.2)  # the last contender's BLAS threads spin for a while
    times: list[float] = []
    while sum(times[1:]) < 0.5 and sum(times) < 2:
        start = clock()
        answer = work()
        times.append(clock() - start)
    return min(times), answer


def main() -> None:
    """Print a table, with a row for each case."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(MODULES), help=f"of {list(MODULES)} (default: all)")
    parser.add_argument("--cpu", action="store_true", help="CPU time on one core, for a busy machine")
    options = parser.parse_args()
    if unknown := set(options.names) - set(MODULES):
        parser.error(f"Choose from {', '.join(MODULES)}, not {unknown.pop()}.")
    clock = time.process_time if options.cpu else time.perf_counter
    if options.cpu:
        os.environ["LOKY_MAX_CPU_COUNT"] = "1"
        threadpool_limits(1)
    warnings.simplefilter("ignore", ConvergenceWarning)  # the answers are checked below
    print(f"Cores: {joblib.cpu_count()}\n\n| Work | facepaper | Fastest peer | Ratio | Other peers |")
    print("|---|--:|---|--:|---|")
    for name in options.names:
        for title, ours, peers, agree, *share in MODULES[name].cases():
            (our_time, answer), ratios = fastest(ours, clock), {}
            for peer, theirs in peers.items():
                seconds, their_answer = fastest(theirs, clock)
                if not agree(answer, their_answer):
                    sys.exit(f"{title}: {peer} gives another answer.")
                ratio = seconds / our_time / (share[0] if share else 1)  # it may do a share of equal folds
                peer = peer.partition("; ")[0]  # of two ways to run one peer, the faster counts
                ratios[peer] = min(ratio, ratios.get(peer, ratio))
            best, *rest = sorted(ratios, key=ratios.__getitem__)
            took = f"{our_time:.1f} s" if our_time > 1 else f"{1000 * our_time:.3g} ms"
            others = ", ".join(f"{peer} {ratios[peer]:.0f}×" for peer in rest)
            print(f"| {title} | {took} | {best} | {ratios[best]:.1f}× | {others} |", flush=True)


main()
