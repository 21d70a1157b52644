"""A cluster of several hosts, each a network namespace of our own with a private /mnt."""

import json
import os
import shutil
import subprocess

import pytest

from tests.cluster.conftest import BIN, require_root, until
from tests.conftest import program, snapshot
from tests.pages import ROOT, SAMPLE

HUB, SCHEDULER, HOSTS = "10.77.0.1", "10.77.0.2", ("hub", "scheduler", "stays", "lost", "late")


def ip(line):
    subprocess.run(["ip", *line.split()], check=True)


@pytest.fixture
def hosts():
    """The hub has the switch, the S3 server and the run. None of them has a way out."""
    require_root()
    program("ip")
    names = {host: f"patrec{os.getpid()}{host}" for host in HOSTS}
    try:
        for number, (host, name) in enumerate(names.items(), 1):
            ip(f"netns add {name}")
            ip(f"-n {name} link set lo up")
            if host == "hub":
                ip(f"-n {name} link add wire type bridge")
            else:
                ip(f"-n {names['hub']} link add {host} type veth peer name wire netns {name}")
                ip(f"-n {names['hub']} link set {host} master wire up")
            ip(f"-n {name} address add 10.77.0.{number}/24 dev wire")
            ip(f"-n {name} link set wire up")
        yield names
    finally:
        for name in names.values():
            subprocess.run(["ip", "netns", "delete", name])


def test_over_tls_and_s3_while_one_worker_is_cut_off_and_another_joins(
    hosts, processes, run, tmp_path
):
    archive = shutil.copytree(SAMPLE, tmp_path / "archive")
    for copy in range(5):
        shutil.copytree(SAMPLE, archive / str(copy))
    subprocess.run([ROOT / "deploy" / "make_keys.sh", tmp_path / "keys"], check=True)
    tls = "DASK_DISTRIBUTED__COMM__TLS__"
    environment = {
        **{
            f"{tls}{role}__CERT": f"{tmp_path}/keys/dask.pem"
            for role in ("SCHEDULER", "WORKER", "CLIENT")
        },
        f"{tls}CA_FILE": f"{tmp_path}/keys/dask.crt",
        "DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "True",
        "DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL": "15s",
        "DASK_LOGGING__DISTRIBUTED": "info",
        "AWS_ENDPOINT_URL": f"http://{HUB}:9000",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "PREFECT_API_URL": "",
        "PREFECT_HOME": "/mnt/prefect",
        "TMPDIR": "/mnt",
        "no_proxy": "*",
    }

    def on(host, program, *arguments):
        private = "sh", "-c", 'mount -t tmpfs none /mnt && cd /mnt && exec "$@"', "-"
        return processes.start(
            "ip",
            "netns",
            "exec",
            hosts[host],
            *private,
            BIN / program,
            *arguments,
            environment=environment,
        )

    def with_s3(code):
        assert (
            on(
                "hub",
                "python",
                "-c",
                f"import s3fs, time; s3 = s3fs.S3FileSystem(use_listings_cache=False)\n{code}",
            ).wait(180)
            == 0
        )

    worker = (
        "dask",
        "worker",
        f"tls://{SCHEDULER}:8786",
        "--nthreads",
        1,
        "--no-dashboard",
        "--no-nanny",
        "--interface",
        "wire",
    )
    on("hub", "moto_server", "-H", HUB, "-p", 9000)
    on("scheduler", "dask", "scheduler", "--host", f"tls://{SCHEDULER}:8786", "--no-dashboard")
    on("stays", *worker), on("lost", *worker)
    until(lambda: "Running on" in (tmp_path / "0.log").read_text())
    with_s3(f"s3.mkdir('bucket'); s3.put('{archive}/', 'bucket/scans', recursive=True)")
    until(lambda: (tmp_path / "1.log").read_text().count("Register worker") == 2)
    whole = on(
        "hub",
        "patrec",
        "run",
        "s3://bucket/scans",
        "--out",
        "s3://bucket/out",
        "--scheduler",
        f"tls://{SCHEDULER}:8786",
    )
    until(
        lambda: (
            "PUT /bucket/out/store.zarr/shards/" in (log := (tmp_path / "0.log").read_text())
            and "/pictures/" in log
        )
    )
    ip(f"-n {hosts['hub']} link set lost down")
    on("late", *worker)
    assert whole.wait(240) == 0, (tmp_path / "5.log").read_text()

    with_s3(f"s3.get('bucket/out/', '{tmp_path}/fetched', recursive=True)")
    at_home = run(archive, tmp_path / "out")
    assert snapshot(tmp_path / "fetched", "txt", "pages.csv") == snapshot(
        at_home.out, "txt", "pages.csv"
    )
    assert (
        json.loads((tmp_path / "fetched" / "summary.json").read_text())["glyphs"]
        == at_home.summary["glyphs"]
    )
    scheduler_log = (tmp_path / "1.log").read_text()
    assert "Remove worker addr: tls://10.77.0.4" in scheduler_log
    assert "Register worker addr: tls://10.77.0.5" in scheduler_log
    assert not [
        path
        for path in tmp_path.rglob("*")
        if path.is_file() and b"dummy-secret" in path.read_bytes()
    ]
