import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.conftest import require

BIN = Path(sys.executable).parent


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.3)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


def require_root():
    require(os.geteuid() == 0, "this needs root")


class Processes:
    """Starts programs, each with a log, and ends them and their children after the test."""

    def __init__(self, folder):
        self.folder, self.started = folder, []

    def start(self, *command, environment=(), **options):
        with (self.folder / f"{len(self.started)}.log").open("w") as log:
            options = {"stdout": log, "stderr": log, "stdin": subprocess.DEVNULL} | options
            process = subprocess.Popen(
                [*map(str, command)], env=os.environ | dict(environment), **options
            )
        self.started.append(process)
        return process

    def end(self, process):
        with suppress(psutil.NoSuchProcess):
            for own in [parent := psutil.Process(process.pid), *parent.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    own.kill()
        process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in reversed(self.started):
            if process.poll() is None:
                self.end(process)


@pytest.fixture
def processes(tmp_path):
    with Processes(tmp_path) as own:
        yield own
