"""Run code that touches users' files in a child process, where a hang or a crash costs one call.

Nothing inside a Dask worker can stop native code, and a worker that dies takes innocent tasks
with it. Each worker thread keeps one child alive between calls, as starting one is dear.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from patrec_dask.errors import PatrecError, UnreadableError

Result = TypeVar("Result")
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)
# glibc would hand each page's memory back to the kernel, and fault it in again for the next.
KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(2**28), "MALLOC_MMAP_THRESHOLD_": str(2**25)}


class _Child:
    def __init__(self) -> None:
        self.connection, theirs = Pipe()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,  # libtiff remarks on every odd tag
            env=os.environ
            | ONE_THREAD
            | KEEP_MEMORY
            | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
        theirs.close()

    def call(self, request: tuple[Any, ...], seconds: float) -> tuple[bool, Any]:
        self.connection.send(request)
        self.connection.recv()  # the function's module is imported, which is not the file's time
        if not self.connection.poll(seconds):
            raise TimeoutError
        outcome: tuple[bool, Any] = self.connection.recv()
        return outcome

    def stop(self) -> int:
        import psutil

        with suppress(psutil.NoSuchProcess):
            for helper in psutil.Process(self.process.pid).children(recursive=True):
                helper.kill()
        self.process.kill()
        self.connection.close()
        return self.process.wait()


_children: dict[int, _Child] = {}


def isolated(seconds: float, function: Callable[..., Result], *arguments: object) -> Result:
    """Call a function in the child. A crash is tried once more, as its cause may be another."""
    thread = threading.get_ident()
    for _ in range(2):
        child = _children[thread] = _children.get(thread) or _Child()
        try:
            succeeded, outcome = child.call((function, arguments, seconds), seconds)
        except TimeoutError:
            _children.pop(thread, child).stop()
            remedy = "if the file is sound, raise the setting page_seconds"
            raise UnreadableError(f"timed out after {seconds:g} seconds; {remedy}") from None
        except (EOFError, OSError):
            status = _children.pop(thread, child).stop()
            continue
        if succeeded:
            return outcome  # type: ignore[no-any-return]
        raise outcome
    cause = signal.Signals(-status).name if status < 0 else f"exit status {status}"
    raise UnreadableError(
        f"crashed its decoder ({cause}); it is damaged, or too large for the memory"
    )


def stop_children() -> None:
    while _children:
        _children.popitem()[1].stop()


def exit_with_parent() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it even if it is killed outright."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _serve(connection: Connection) -> None:
    while True:
        try:
            function, arguments, seconds = connection.recv()
        except EOFError:
            return
        connection.send(None)
        signal.alarm(int(seconds) + 5)  # ends even native code, should the parent be gone
        try:
            outcome = True, function(*arguments)
        except PatrecError as error:
            outcome = False, error
        except Exception as error:
            fault = f"a fault in patrec ({type(error).__name__}: {error}); please report it"
            outcome = False, UnreadableError(fault)
        signal.alarm(0)
        connection.send(outcome)


if __name__ == "__main__":
    exit_with_parent()
    _serve(Connection(int(sys.argv[1])))
