"""The time and memory of ``facepaper report``, on an empty cache and on a full one.

``python -m benchmarks.report [ARGUMENT ...]`` passes its arguments on to the command.
"""

import contextlib
import os
import sys
import tempfile
import time

import psutil


def measure(arguments: list[str], cache: str) -> str:
    """Forked kernels share memory and are never waited for, so the processes are sampled as they run."""
    command = [sys.executable, "-m", "facepaper", "report", *arguments]
    began, cpu, peak = time.perf_counter(), {}, 0
    report = psutil.Popen(command, env=os.environ | {"FACEPAPER_CACHE": cache})
    while report.poll() is None:
        with contextlib.suppress(psutil.Error):
            processes = [report, *report.children(recursive=True)]
            cpu |= {process.pid: sum(process.cpu_times()[:2]) for process in processes}
            sizes = [process.memory_full_info() for process in processes]
            peak = max(peak, sum(getattr(size, "pss", size.rss) for size in sizes))
        time.sleep(0.25)
    if report.returncode:
        sys.exit(report.returncode)
    seconds = time.perf_counter() - began
    return f"{seconds:.0f} s, {sum(cpu.values()):.0f} s of CPU, {peak / 2**30:.1f} GB at most"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for state in ("cold", "warm"):
            print(f"{state}: {measure([*sys.argv[1:], '--out', f'{scratch}/{state}'], f'{scratch}/cache')}")
