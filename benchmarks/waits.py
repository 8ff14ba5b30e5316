"""What a person waits for, cold and warm, beside another checkout: ``python -m benchmarks.waits [OTHER]``.

Cold is a fresh install, with no cached result and nothing compiled. Each run is a new process.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil

_SCORE = "import facepaper as fp; fp.cross_validate(fp.Recognizer(), fp.load_faces({!r}))"
WORK = {
    "score": {
        f"First score, {name}": ["-c", _SCORE.format(name)] for name in ("jaffe-similarities", "rendered")
    },
    "report": {"All notebooks": ["-m", "facepaper", "report"]},
}


def measure(arguments: list[str], checkout: Path, caches: str) -> str:
    """Python's time with these arguments, and the most memory that all its processes held at once."""
    places = {"PYTHONPATH": str(checkout), "FACEPAPER_CACHE": caches, "NUMBA_CACHE_DIR": caches}
    peak, done = 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.25):
            with contextlib.suppress(psutil.Error):
                sizes = [process.memory_full_info() for process in psutil.Process().children(recursive=True)]
                peak = max(peak, sum(getattr(size, "pss", size.rss) for size in sizes))  # forks share pages

    threading.Thread(target=watch, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        run = subprocess.run(
            [sys.executable, *arguments], cwd=folder, env=os.environ | places, capture_output=True, text=True
        )
        seconds = time.perf_counter() - start
    done.set()
    if run.returncode:
        return f"failed: {(run.stdout + run.stderr).strip().splitlines()[-1][:60]}"
    return f"{seconds:.1f} s, {peak / 2**30:.1f} GB"


def main() -> None:
    """Print a row for each piece of work in each checkout."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", nargs="?", type=Path, help="another checkout, which this Python can run")
    parser.add_argument("--only", choices=WORK)
    options = parser.parse_args()
    checkouts = {"this one": Path(__file__).parents[1]}
    if options.other:
        if not (options.other / "facepaper").is_dir():
            parser.error(f"{options.other} is not a checkout of facepaper.")
        checkouts[str(options.other)] = options.other.resolve()
    for checkout in checkouts.values():  # as pip does
        subprocess.run([sys.executable, "-m", "compileall", "-q", checkout / "facepaper"])
    print("| Work | Checkout | Cold | Warm |\n|---|---|--:|--:|")
    for kind in [options.only] if options.only else WORK:
        for title, arguments in WORK[kind].items():
            for name, checkout in checkouts.items():
                with tempfile.TemporaryDirectory() as caches:
                    cold, warm = (measure(arguments, checkout, caches) for _ in range(2))
                print(f"| {title} | {name} | {cold} | {warm} |", flush=True)


if __name__ == "__main__":
    main()
