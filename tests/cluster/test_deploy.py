"""The files of deploy/: run where one machine allows, and else validated."""

import glob
import shutil
import subprocess
import tempfile
from importlib.metadata import PackageNotFoundError, distribution

import httpx
import jsonschema
import pytest
import yaml

from patrec_dask.settings import load_settings
from tests.cluster.conftest import BIN, free_port, require_root, until
from tests.conftest import require
from tests.pages import ROOT, small_archive

DEPLOY = ROOT / "deploy"


def test_the_compose_file_follows_its_schema_and_publishes_only_on_loopback():
    check = BIN / "check-jsonschema", "--builtin-schema", "vendor.compose-spec"
    subprocess.run([*check, DEPLOY / "compose.yaml"], check=True)
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"].values()
    assert {port.split(":")[0] for own in services for port in own.get("ports", ())} == {
        "127.0.0.1"
    }


def test_the_kubernetes_objects_follow_their_schemas():
    try:
        operator, _ = distribution("dask-kubernetes"), distribution("kubernetes-validate")
    except PackageNotFoundError:
        require(False, "dask-kubernetes and kubernetes-validate are not installed")
    from kubernetes_validate import validate

    settings, cluster, pool = yaml.safe_load_all((DEPLOY / "kubernetes.yaml").read_text())
    for built_in in (settings, pool):
        validate(built_in, "1.33", strict=True)
    (definition,) = (file for file in operator.files if file.match("crds/daskcluster.yaml"))
    (version,) = yaml.load(definition.read_text(), yaml.CSafeLoader)["spec"]["versions"]
    jsonschema.validate(cluster, version["schema"]["openAPIV3Schema"])


def test_the_slurm_settings_load():
    assert load_settings(DEPLOY / "slurm.toml").cluster_options["cores"] == 8


@pytest.fixture
def postgresql(processes):
    require_root()
    require(found := glob.glob("/usr/lib/postgresql/*/bin"), "PostgreSQL is not installed")
    with tempfile.TemporaryDirectory() as folder:
        shutil.chown(folder, "postgres")
        owner, port = {"user": "postgres", "cwd": folder}, free_port()
        assert processes.start(f"{found[0]}/initdb", "--no-sync", folder, **owner).wait() == 0
        server = processes.start(
            f"{found[0]}/postgres",
            "-F",
            "-D",
            folder,
            "-k",
            folder,
            "-h",
            "127.0.0.1",
            "-p",
            port,
            **owner,
        )
        until(
            lambda: (
                not subprocess.run(
                    [f"{found[0]}/pg_isready", "-qh", folder, "-p", str(port)]
                ).returncode
            )
        )
        yield f"postgresql+asyncpg://postgres@127.0.0.1:{port}/postgres"
        server.send_signal(3)
        server.wait()


def test_a_run_through_a_work_pool_on_postgresql(postgresql, processes, tmp_path):
    url = f"http://127.0.0.1:{(port := free_port())}/api"
    environment = {
        "PREFECT_HOME": str(tmp_path),
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": postgresql,
        "PREFECT_SERVER_API_AUTH_STRING": "patrec:test",
        "PREFECT_API_AUTH_STRING": "patrec:test",
        "PREFECT_API_URL": url,
        "PREFECT_WORKER_QUERY_SECONDS": "2",
        "PATREC_ARCHIVE": str(small_archive(tmp_path / "archive")),
        "PATREC_OUT": str(tmp_path / "out"),
    }
    api = httpx.Client(
        base_url=url,
        auth=("patrec", "test"),
        trust_env=False,
        transport=httpx.HTTPTransport(retries=8),
        timeout=60,
    )

    def prefect(*arguments):
        return processes.start(
            BIN / "prefect", "--no-prompt", *arguments, environment=environment, cwd=tmp_path
        )

    prefect("server", "start", "--port", port, "--no-ui")
    assert api.get("/health").json()
    prefect("worker", "start", "--pool", "patrec", "--type", "process")
    until(lambda: api.get("/work_pools/patrec").is_success)
    assert prefect("deploy", "--all", "--prefect-file", DEPLOY / "prefect.yaml").wait() == 0
    deployment = api.get("/deployments/name/process-archive/nightly").json()
    assert deployment["schedules"][0]["schedule"]["cron"] == "0 22 * * *"
    run = api.post(f"/deployments/{deployment['id']}/create_flow_run", json={}).json()["id"]
    assert (
        until(
            lambda: (own := api.get(f"/flow_runs/{run}").json())["end_time"] and own["state_name"]
        )
        == "Completed"
    )
    assert len([*tmp_path.glob("out/txt/*")]) == 3
