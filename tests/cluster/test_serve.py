"""`patrec serve`, with its own server, in a real browser."""

import re
import shutil
import subprocess
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from typing import NamedTuple

import httpx
import psutil
import pytest
import yaml
from playwright.sync_api import expect

from tests.cluster.conftest import BIN, Processes, until
from tests.pages import ROOT, SAMPLE, small_archive


class Served(NamedTuple):
    page: str
    password: str
    api: httpx.Client
    process: subprocess.Popen

    def deployment(self, name):
        return self.api.get(f"/deployments/name/process-archive/{name}").json()

    def start(self, archive, out, **settings):
        parameters = {"archive": str(archive), "out": str(out), "settings": settings}
        path = f"/deployments/{self.deployment('process-archive')['id']}/create_flow_run"
        return self.api.post(path, json={"parameters": parameters}).json()["id"]

    def state(self, run):
        return self.api.get(f"/flow_runs/{run}").json()["state_name"]

    def end_of(self, run):
        return until(
            lambda: (
                (own := self.api.get(f"/flow_runs/{run}").json())["end_time"] and own["state_name"]
            )
        )


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Its schedule falls due once, within the next minute and a half."""
    folder, soon = tmp_path_factory.mktemp("served"), datetime.now(UTC) + timedelta(seconds=90)
    standing = small_archive(folder / "archive", 1), "--out", folder / "out", "--timezone", "utc"
    environment = {"PREFECT_HOME": str(folder / "prefect"), "PREFECT_API_URL": ""}
    with Processes(folder) as processes:
        command = (
            BIN / "patrec",
            "serve",
            *standing,
            "--cron",
            f"{soon.minute} {soon.hour} * * *",
            "--port",
            0,
        )
        process = processes.start(
            *command, environment=environment, stdout=subprocess.PIPE, text=True
        )
        said = process.stdout.readline() + process.stdout.readline()
        page, password = (
            re.search(r"http\S+", said)[0],
            (folder / "prefect" / "password").read_text(),
        )
        assert password not in said
        api = httpx.Client(
            base_url=page.split("/v2")[0] + "/api",
            auth=tuple(password.split(":")),
            trust_env=False,
            timeout=30,
        )
        yield Served(page, password, api, process)


@pytest.fixture
def page(browser, served):
    page = browser.new_page(viewport={"width": 1200, "height": 1300})
    page.goto(served.page)
    page.fill("input[type=password]", served.password)
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="nightly")).to_be_visible(timeout=30_000)
    return page


def test_it_is_closed_to_strangers_and_to_other_sites(served):
    assert served.api.post("/flows/filter", auth=None).status_code == 401
    for headers in ({"Origin": "http://other.example"}, {"Host": "other.example"}):
        assert served.api.post("/flows/filter", headers=headers).status_code == 403
    assert len(served.api.post("/flows/filter").json()) == 5
    sockets = [
        s
        for own in psutil.Process(served.process.pid).children(True)
        for s in own.net_connections()
    ]
    assert {s.laddr.ip for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}


def test_a_run_is_started_from_its_form_and_ends_with_its_artifacts(page, served, tmp_path):
    archive = shutil.copytree(SAMPLE, tmp_path / "archive")
    (archive / "<img src=x>[a](b).png").write_bytes(b"no picture")
    page.goto(f"{served.page}/deployment/{served.deployment('process-archive')['id']}/run")
    page.get_by_role("textbox", name="archive").fill(str(archive))
    page.get_by_role("textbox", name="out", exact=True).fill(str(tmp_path / "out"))
    page.get_by_role("tab", name="Settings").click()
    expect(page.get_by_text("The formats to write.")).to_be_visible()
    page.screenshot(path=tmp_path / "form.png")
    with page.expect_response(lambda response: "create_flow_run" in response.url) as answer:
        page.get_by_role("button", name="Submit").click()
    run = answer.value.json()["id"]

    def artifacts():
        return served.api.post(
            "/artifacts/filter", json={"flow_runs": {"id": {"any_": [run]}}}
        ).json()

    link = until(
        lambda: [own["data"] for own in artifacts() if "Dask dashboard" in str(own["data"])]
    )[0]
    assert (
        httpx.get(re.search(r"http[^)]+", link)[0], trust_env=False, timeout=30).status_code == 200
    )
    assert served.end_of(run) == "SomePagesFailed"
    assert {own["type"] for own in artifacts()} >= {"progress", "table", "image"}
    assert (
        "lifeboat" in (tmp_path / "out" / "txt" / "harbour" / "annual-report.pdf.txt").read_text()
    )

    page.goto(served.page.replace("deployments", f"runs/flow-run/{run}"))
    expect(page.get_by_text("SomePagesFailed").first).to_be_visible(timeout=30_000)
    page.get_by_role("tab", name="Artifacts").click()
    expect(page.get_by_text("The atlas")).to_be_visible(timeout=30_000)
    page.screenshot(path=tmp_path / "run.png")


def test_the_schedule_fires(page, served, tmp_path):
    nightly = served.deployment("nightly")
    assert nightly["global_concurrency_limit"]["limit"] == 1
    begun = {
        "deployments": {"id": {"any_": [nightly["id"]]}},
        "flow_runs": {"start_time": {"is_null_": False}},
    }
    (run,) = until(lambda: served.api.post("/flow_runs/filter", json=begun).json())
    assert (served.end_of(run["id"]), run["auto_scheduled"]) == ("Completed", True)
    page.goto(served.page.replace("deployments", "runs"))
    expect(page.get_by_text(run["name"])).to_be_visible(timeout=30_000)
    page.screenshot(path=tmp_path / "runs.png")


def test_cancel_stops_the_work_and_the_next_run_carries_on(run, served, tmp_path):
    archive, out = small_archive(tmp_path / "archive", 1), tmp_path / "out"
    for number in range(300):
        shutil.copy(archive / "p1.png", archive / f"{number}.png")
    started = served.start(archive, out, workers=1)
    until(lambda: [*out.glob("store.zarr/shards/*/zarr.json")])
    served.api.post(f"/flow_runs/{started}/set_state", json={"state": {"type": "CANCELLING"}})
    assert served.end_of(started) == "Cancelled"
    assert 0 < run(archive, out).summary["pages"]["reused"] < 301


@pytest.fixture
def notices(served):
    """What the automation in deploy/ sends to a webhook of our own."""
    heard = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            heard.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        Thread(target=server.serve_forever).start()
        kind = served.api.get("/block_types/slug/custom-webhook").json()["id"]
        of_kind = {"block_schemas": {"block_type_id": {"any_": [kind]}}}
        block = {
            "name": "hook",
            "block_type_id": kind,
            "block_schema_id": served.api.post("/block_schemas/filter", json=of_kind).json()[0][
                "id"
            ],
            "data": {
                "name": "hook",
                "url": f"http://127.0.0.1:{server.server_port}",
                "json_data": {"text": "{{body}}"},
            },
        }
        automation = yaml.safe_load((ROOT / "deploy" / "notify_of_failure.yaml").read_text())
        automation["actions"][0]["block_document_id"] = served.api.post(
            "/block_documents/", json=block
        ).json()["id"]
        served.api.post("/automations/", json=automation).raise_for_status()
        yield heard
        server.shutdown()


def test_a_run_whose_process_dies_is_crashed_and_told_of(served, notices, tmp_path):
    run = served.start(SAMPLE, tmp_path / "out")
    (lease,) = until(
        lambda: [path for path in tmp_path.glob("out/.patrec/leases/*") if path.read_text()]
    )
    (own,) = (
        p
        for p in psutil.Process(served.process.pid).children(True)
        if f'"pid": {p.pid},' in lease.read_text()
    )
    own.kill()
    assert served.end_of(run) == "Crashed"
    assert "ended as Crashed" in until(lambda: notices, 60)[0]


def test_it_stops_cleanly(served):
    children = psutil.Process(served.process.pid).children(recursive=True)
    served.process.terminate()
    assert served.process.wait(60) == 0
    until(lambda: not any(own.is_running() and own.status() != "zombie" for own in children), 20)
