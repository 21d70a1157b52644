"""The labelling pages, in a real browser against the real command."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect

from patrec_dask.store.labels import Labels
from patrec_dask.store.out import Out
from patrec_dask.web.server import application
from tests.pages import SAMPLE
from tests.teaching.conftest import error_rate, true_names

expect.set_options(timeout=30_000)


@contextmanager
def labelling(browser, out, environment):
    command = [sys.executable, "-m", "patrec_dask", "label", out]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | environment
    ) as server:
        try:
            address = re.search(r"http\S+", server.stdout.readline())[0]
            page, trouble = browser.new_page(viewport={"width": 1300, "height": 800}), []
            page.on("pageerror", trouble.append)
            page.on(
                "request", lambda r: r.url.startswith((address, "data:")) or trouble.append(r.url)
            )
            page.goto(address)
            expect(page.locator(".cluster.current input")).to_be_focused()
            yield page
            assert trouble == []
        finally:
            server.kill()  # what was acknowledged must already be on the disk


def in_force(out):
    return Labels.load(Out(out)).in_force


def test_from_the_first_cluster_to_better_text(browser, untaught, prefect_environment):
    archive, out = untaught
    names = true_names(out, archive)
    assert error_rate(archive, out) > 50
    with labelling(browser, out, prefect_environment) as page:
        for _ in range(110):
            cluster = int(page.inner_text("#cluster-title").split()[1])
            page.keyboard.insert_text(names.get(cluster, ""))
            page.keyboard.press("Enter" if cluster in names else "ArrowDown")
        expect(page.locator("#covered-text")).to_have_text(re.compile(r"[5-9]\d%"))
        page.click("#apply")
        expect(page.locator("#message")).to_contain_text("The labels are applied", timeout=180_000)
    assert error_rate(archive, out) < 5


def test_every_key(browser, own_sample):
    with labelling(browser, own_sample, {}) as page:

        def press(key, message):
            page.keyboard.press(key)
            expect(page.locator("#message")).to_contain_text(message)

        expect(page.locator("#words img")).to_have_count(4)
        press("Alt+n", "as <noise>")
        press("Control+z", "Undone")
        assert in_force(own_sample) == []

        expect(page.locator("#words img")).to_have_count(4)
        page.keyboard.press("Alt+s")
        expect(page.locator("#hint")).to_contain_text("names only")
        page.click("#palette button[value=ſ]")
        press("Enter", "glyphs as ſ")
        expect(page.locator("#exemplars span").first).to_have_text("ſ")

        for key in ("Alt+g", "ArrowRight", "Space", "q"):
            page.keyboard.press(key)
        press("Enter", "1 glyphs as q")
        assert [(label.kind, label.text) for label in in_force(own_sample)] == [
            ("cluster", "ſ"),
            ("glyph", "q"),
        ]

        page.keyboard.press("ArrowDown")
        expect(page.locator("#words img")).to_have_count(4)
        page.keyboard.press("Alt+b")
        press("Enter", "clusters as")
        press("Shift+Enter", re.compile(r"\d+ clusters$"))
        expect(page.locator("#position")).to_contain_text("13 to 24")
    assert len({label.cluster for label in in_force(own_sample)}) >= 12


def test_search_leads_to_a_line_whose_correction_stands(browser, run, own_sample):
    typed = "We can <b>not</b> supply & deliver 4 0 piles"
    with labelling(browser, own_sample, {}) as page:
        page.click("text=Pages")
        page.fill("#query", "pitch pine")
        page.keyboard.press("Enter")
        line = page.locator("#lines div", has_text="pitch pine")
        line.fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator("#lines div.typed")).to_have_text(typed)
        assert page.evaluate("document.querySelector('#scan img').decode().then(() => true)")
    for options in ((), ("--clusters", 50)):
        assert f"\n{typed}\n" in run(SAMPLE, own_sample, *options).text("harbour/letter.tif")


@pytest.fixture
def client(own_sample):
    return TestClient(application(str(own_sample)), "http://127.0.0.1:8000")


def name(client, cluster, text):
    naming = {
        "atlas": client.get("/api/clusters").json()["atlas"],
        "names": [{"cluster": cluster, "text": text}],
    }
    return client.post("/api/names", json=naming)


def test_many_tabs_at_once_lose_nothing(client, own_sample):
    statuses = ThreadPoolExecutor(8).map(
        lambda cluster: name(client, cluster, "a").status_code, range(24)
    )
    assert list(statuses) == [200] * 24
    assert sorted(label.cluster for label in in_force(own_sample)) == list(range(24))


def test_a_name_unlike_its_neighbours_is_suspect(client):
    def clusters():
        return {row["id"]: row for row in client.get("/api/clusters").json()["clusters"]}

    for letter in "etaon":
        amid = [c for c, row in clusters().items() if row["name"] == letter]
        for cluster in amid:
            name(client, cluster, letter)
        assert not any(row["suspect"] for row in clusters().values())
        for cluster in amid:
            name(client, cluster, "x")
            if clusters()[cluster]["suspect"]:
                return
            name(client, cluster, letter)
    pytest.fail("no wrong name among the commonest letters was doubted")


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Host": "other.example"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_sites_can_neither_read_nor_post(client, headers):
    assert client.get("/api/clusters", headers=headers).status_code == 403
    assert client.post("/api/undo", json={"ids": []}, headers=headers).status_code == 403
    assert (
        client.post("/api/run", content="{}", headers={"Content-Type": "text/plain"}).status_code
        == 403
    )


def test_beyond_loopback_needs_a_password(patrec, own_sample):
    assert "PATREC_PASSWORD" in patrec("label", own_sample, "--host", "0.0.0.0").stderr
    client = TestClient(application(str(own_sample), "sesame"))
    assert [
        client.get("/", auth=auth).status_code for auth in (None, ("a", "wrong"), ("a", "sesame"))
    ] == [401, 401, 200]


def test_stale_clusters_cannot_be_named(client):
    assert client.post("/api/names", json={"atlas": "old", "names": []}).status_code == 409
    assert name(client, 9999, "a").status_code == 404
