"""Starts kernels by forking one process that has imported the libraries, which saves each two seconds.

Only Linux forks safely. Each kernel is still a process of its own, in which no notebook has run.
"""

import contextlib
import gc
import importlib
import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence

import psutil

from facepaper.support.locations import PACKAGE

CAN_FORK = sys.platform == "linux"
_LIBRARIES = (
    "ipykernel.kernelapp", "ipykernel.debugger", "pandas.io.formats.html", "matplotlib.pyplot",
    "matplotlib.backends.backend_agg", "matplotlib.backends.backend_svg", "scipy.stats", "scipy.ndimage",
    "sklearn.svm", "sklearn.ensemble", "sklearn.pipeline", "skimage.transform._warps", "numba",
)  # fmt: skip
_servers: dict[str, subprocess.Popen[str]] = {}
_lock = threading.Lock()


class ForkedKernel(psutil.Process):
    """What Jupyter needs of a ``Popen``."""

    stdin = stdout = stderr = None

    def poll(self) -> int | None:
        """None while it runs."""
        return None if self.is_running() else 1


def server_for(environment: Mapping[str, str]) -> subprocess.Popen[str]:
    """The server with this environment, which libraries read as they are imported. It starts at once."""
    key = repr(environment)
    with _lock:
        if key not in _servers or _servers[key].poll() is not None:
            _servers[key] = subprocess.Popen(
                [sys.executable, "-m", __name__],
                cwd=PACKAGE.parent,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                env={**environment, "PYDEVD_DISABLE_FILE_VALIDATION": "1"},
                start_new_session=True,
            )
        return _servers[key]


def fork(
    server: subprocess.Popen[str], arguments: Sequence[str], folder: str, settings: Mapping[str, str]
) -> ForkedKernel:
    """A new kernel, with ipykernel's ``arguments`` and further ``settings`` in its environment."""
    assert server.stdin and server.stdout
    with _lock:
        print(json.dumps([arguments, folder, settings]), file=server.stdin, flush=True)
        if not (pid := server.stdout.readline()):
            raise RuntimeError("The process that starts kernels has ended.")
    return ForkedKernel(int(pid))


def stop_servers() -> None:
    """End the servers that this process started."""
    while _servers:
        with contextlib.suppress(BrokenPipeError), _servers.popitem()[1] as server:
            server.kill()


def _serve() -> None:
    del sys.path[: not sys.flags.safe_path]  # this folder: each kernel adds its own
    os.environ["JPY_PARENT_PID"] = str(os.getpid())  # kernels end when this does, and this with its input
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for name in _LIBRARIES:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    gc.freeze()  # or each kernel's collector would walk through the libraries, and so copy them
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # leave no zombies
    for line in sys.stdin:
        if pid := os.fork():
            print(pid, file=answers, flush=True)
        else:
            answers.close()
            return _become_kernel(*json.loads(line))


def _become_kernel(arguments: list[str], folder: str, settings: dict[str, str]) -> None:
    import numpy as np
    from ipykernel import kernelapp

    os.setsid()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.chdir(folder)
    os.environ.update(settings)
    np.random.seed()  # noqa: NPY002  (or all kernels would draw the same "random" numbers)
    kernelapp.launch_new_instance(arguments)


if __name__ == "__main__":
    _serve()
