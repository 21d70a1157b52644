"""A real SLURM of one node, on loopback."""

import os
import socket
import subprocess

import dask
import pytest

from patrec_dask.stages.plan import SHARD_PAGES
from tests.cluster.conftest import free_port, require_root, until
from tests.conftest import program, snapshot
from tests.pages import small_archive


@pytest.fixture
def slurm(processes, monkeypatch, tmp_path):
    require_root()
    controller, node, munge = map(program, ("slurmctld", "slurmd", "munged"))
    (tmp_path / "key").write_bytes(os.urandom(128))
    (tmp_path / "key").chmod(0o600)
    host = socket.gethostname().partition(".")[0]
    (tmp_path / "slurm.conf").write_text(f"""
        ClusterName=test
        SlurmctldHost={host}(127.0.0.1)
        SlurmctldPort={free_port()}
        SlurmdPort={free_port()}
        CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
        AuthInfo=socket={tmp_path}/munge
        StateSaveLocation={tmp_path}/state
        SlurmdSpoolDir={tmp_path}/spool
        SlurmctldPidFile={tmp_path}/controller.pid
        SlurmdPidFile={tmp_path}/node.pid
        ProctrackType=proctrack/linuxproc
        SelectType=select/cons_tres
        SlurmdParameters=config_overrides
        SchedulerParameters=batch_sched_delay=0
        NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
        PartitionName=all Nodes=ALL Default=YES State=UP
    """)
    monkeypatch.setenv("SLURM_CONF", str(tmp_path / "slurm.conf"))
    monkeypatch.setenv("DASK_LOGGING__DISTRIBUTED", "info")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    files = (
        f"--{name}={tmp_path}/{file}"
        for name, file in (
            ("socket", "munge"),
            ("key-file", "key"),
            ("pid-file", "munge.pid"),
            ("seed-file", "seed"),
        )
    )
    processes.start(munge, "--foreground", "--force", *files)
    until((tmp_path / "munge").exists, 20)
    processes.start(controller, "-D"), processes.start(node, "-D")
    until(lambda: "idle" in ask("sinfo"), 60)


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


def test_workers_come_from_the_queue_and_go_again(slurm, patrec, run, tmp_path):
    (tmp_path / "c.toml").write_text(
        'cluster = "slurm"\nworkers = 2\ncluster_options.interface = "lo"'
    )
    # Enough shards to be worth a second job, and Dask looks often enough not to miss them.
    archive = small_archive(tmp_path / "scans", 3 * SHARD_PAGES + 1)
    with dask.config.set({"distributed.adaptive.interval": "300ms"}):
        result = patrec("run", archive, "--out", tmp_path / "out", "--config", tmp_path / "c.toml")
    assert result.status == 0, result.stderr
    assert snapshot(tmp_path / "out", "txt", "pages.csv") == snapshot(
        run(archive, tmp_path / "laptop").out, "txt", "pages.csv"
    )
    logs = [path.read_text() for path in tmp_path.glob("patrec/jobs/*.err")]
    assert ask("squeue", "--noheader", "--states=all").count("dask") >= 2
    assert any("tls://127.0.0.1" in log for log in logs)
    until(lambda: not ask("squeue", "--noheader"), 60)
