"""Prefect's embedded server, for runs that have no server configured.

Prefect would start one by itself, but with no password, open to any web page on the machine,
and left running if the run is killed. This starts the same server without those faults.
"""

import gc
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from patrec_dask.archive.locations import without_secrets
from patrec_dask.errors import PatrecError

START_SECONDS = 180


@contextmanager
def prefect_server() -> Iterator[None]:
    """Within this, flows run on the configured server, or else on one of their own."""
    from prefect.settings import get_current_settings, temporary_settings

    if url := get_current_settings().api.url:
        _wait_for(url, patience=0)
        yield
        return
    home = Path(os.environ.get("PREFECT_HOME") or user_cache_path("patrec") / "prefect")
    home.mkdir(0o700, parents=True, exist_ok=True)
    # The client would send even its calls to this machine through a proxy, if one is set.
    os.environ["no_proxy"] = (
        f"127.0.0.1,{os.environ.get('no_proxy') or os.environ.get('NO_PROXY', '')}"
    )
    password = f"patrec:{secrets.token_urlsafe()}"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
        starting = FileLock(home / "starting.lock")  # two first starts would race on migrations
        starting.acquire()
        server = _start(listener, home, password)
    try:
        with temporary_settings({"api.url": url, "api.auth_string": password}):
            _import_meanwhile()
            _wait_for(url, START_SECONDS, server, home / "server.log")
            starting.release()
            try:
                yield
            finally:
                _flush()
    finally:
        server.kill()
        server.wait()


def _start(listener: socket.socket, home: Path, password: str) -> subprocess.Popen[bytes]:
    settings = {
        "PREFECT_HOME": str(home),
        "PREFECT_SERVER_API_AUTH_STRING": password,
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": "http://127.0.0.1",
        "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
    }
    with (home / "server.log").open("wb") as log:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(listener.fileno())],
            pass_fds=[listener.fileno()],
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )


def _import_meanwhile() -> None:
    import patrec_dask.flows.process_archive  # noqa: F401


def _wait_for(
    url: str,
    patience: float,
    server: subprocess.Popen[bytes] | None = None,
    log: Path | None = None,
) -> None:
    from prefect.client.orchestration import get_client

    deadline = time.monotonic() + patience
    with get_client(sync_client=True) as client:
        while error := client.api_healthcheck():
            if time.monotonic() > deadline or (server and server.poll() is not None):
                remedy = f"see {log}" if server else "start it, or unset PREFECT_API_URL"
                raise PatrecError(
                    f"No Prefect server answers at {without_secrets(url)} ({error}); {remedy}."
                )
            time.sleep(0.1)


def _flush() -> None:
    """Let Prefect send its last events and logs, which would otherwise wait for a dead server."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    with suppress(TimeoutError):
        EventsWorker.drain_all(timeout=3)
        APILogWorker.drain_all(timeout=3)


def _serve(descriptor: int) -> None:
    from patrec_dask.stages.runtime.isolation import exit_with_parent

    exit_with_parent()
    gc.set_threshold(100_000)  # its start makes millions of objects that all stay
    import uvicorn
    from prefect.server.api.server import create_app

    class Server(uvicorn.Server):
        def handle_exit(self, *_: object) -> None:
            """The run must still be able to report that it was interrupted."""

    app = create_app(ephemeral=True, final=True)
    Server(uvicorn.Config(app, log_level="error")).run([socket.socket(fileno=descriptor)])


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
