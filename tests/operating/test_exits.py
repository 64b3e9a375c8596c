"""A run's exit status says what to do about it, and schedulers and alerts act on that."""

import errno
import os
import re
import runpy
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from unittest.mock import MagicMock

import psutil
import pytest
import yaml
from botocore import exceptions as s3

from processes import named, watch
from samples import ROOT
from servers import until
from tsheg.errors import PassingError
from tsheg_app.operating.history import overview
from tsheg_app.operating.status import stored_status, tracked
from tsheg_schemas.faults import explained
from tsheg_schemas.storage.output import Output
from tsheg_workers.launcher import local_ray

RAY_COMMAND = [sys.executable, Path(__file__).with_name("ray_command.py"), "work"]


def mistake_in_a_handler():
    error = KeyError("a")
    error.__context__ = TimeoutError()
    return error


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (OSError(errno.ENOSPC, "full"), 75),
        (TimeoutError(), 75),
        (s3.ReadTimeoutError(endpoint_url="a"), 75),
        (s3.EndpointConnectionError(endpoint_url="a"), 75),
        (FileNotFoundError("The specified bucket does not exist"), 1),
        (OSError(errno.EROFS, "read-only"), 1),
        (s3.UnauthorizedSSOTokenError(), 1),
        (s3.ProfileNotFound(profile="a"), 1),
        (mistake_in_a_handler(), None),
    ],
)
def test_only_what_may_pass_is_called_passing(error, status):
    assert getattr(explained(error), "exit_status", None) == status


def test_a_ray_worker_finds_sso_tokens_and_its_bug_exits_70_with_a_traceback_file(tmp_path):
    (token := tmp_path / ".aws" / "sso" / "cache" / "token.json").parent.mkdir(parents=True)
    token.write_text("signed in")
    result = subprocess.run(RAY_COMMAND, capture_output=True, text=True, env=os.environ | {"HOME": str(tmp_path)})
    assert (result.returncode, result.stderr.count("\n")) == (70, 1), result.stderr
    assert "KeyError('signed in')" in result.stderr
    file = Path(re.search(r"with (\S+)\.$", result.stderr)[1])
    assert "in mistaken" in file.read_text()
    shutil.rmtree(file.parent)
    assert token.exists()


def test_sigterm_while_ray_starts_exits_130():
    command = psutil.Popen(RAY_COMMAND, stderr=subprocess.PIPE, text=True)
    assert any(named(processes, "gcs_server") for processes in watch(command, set()))
    command.send_signal(signal.SIGTERM)
    assert (command.wait(), command.stderr.read()) == (130, "stopped\n")


def test_a_full_temporary_folder_is_named_before_ray_starts(monkeypatch):
    usage = shutil.disk_usage("/")._replace(free=8000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(PassingError, match=r"is full.*TMPDIR"), local_ray(1):
        pass


def test_a_builds_bug_leaves_its_traceback_in_the_output_until_the_next_run(tmp_path):
    output = Output(tmp_path)
    with pytest.raises(ZeroDivisionError), tracked(output):
        _ = 1 / 0
    assert "1 / 0" in (tmp_path / "traceback.txt").read_text()
    assert str(tmp_path / "traceback.txt") in stored_status(output).error
    with tracked(output):
        assert not (tmp_path / "traceback.txt").exists()


def gauge(folder, name):
    return float(re.search(rf"^tsheg_{name}{{.*}} (.*)", (folder / "metrics.prom").read_text(), re.M)[1])


def test_a_run_has_a_heartbeat_and_status_notes_that_it_was_killed(tmp_path, monkeypatch):
    monkeypatch.setattr("tsheg_app.operating.status.HEARTBEAT_SECONDS", 0.1)
    with Output(tmp_path / "run").claimed(), tracked(Output(tmp_path / "run")):
        first = gauge(tmp_path / "run", "heartbeat_timestamp_seconds")
        until(lambda: gauge(tmp_path / "run", "heartbeat_timestamp_seconds") > first, 20)
        assert overview(Output(tmp_path / "run"))["state"] == "running"
        killed = shutil.copytree(tmp_path / "run", tmp_path / "killed", ignore=shutil.ignore_patterns("*.partial"))
    assert (gauge(killed, "running"), gauge(killed, "last_run_failed")) == (1, 0)
    overview(Output(killed))
    assert (gauge(killed, "running"), gauge(killed, "last_run_failed")) == (0, 1)


@pytest.mark.parametrize(("status", "runs"), [(0, 1), (1, 1), (70, 1), (130, 1), (75, 5)])
def test_the_ray_jobs_entrypoint_tries_again_only_after_75(status, runs):
    job = yaml.safe_load((ROOT / "infra" / "kubernetes" / "rayjob.yaml").read_text())["spec"]
    command = [ROOT / "infra" / job["entrypoint"].split()[0], "sh", "-c", f"echo ran; exit {status}"]
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"RETRY_SECONDS": "0"})
    assert (result.returncode, result.stdout.count("ran"), job["backoffLimit"]) == (status, runs, 0)


def test_the_cron_job_fails_at_once_on_any_status_but_a_passing_fault_or_a_drained_node():
    job = yaml.safe_load((ROOT / "infra" / "kubernetes" / "cronjob.yaml").read_text())["spec"]["jobTemplate"]["spec"]
    disruption, rule = job["podFailurePolicy"]["rules"]  # the first that matches decides
    assert disruption == {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}
    codes = rule["onExitCodes"]
    assert (rule["action"], codes["operator"], codes["values"]) == ("FailJob", "NotIn", [PassingError.exit_status])


@pytest.mark.parametrize(("status", "retried"), [(1, False), (70, False), (130, False), (75, True)])
def test_the_airflow_task_is_tried_again_only_after_75(tmp_path, monkeypatch, status, retried):
    """Airflow tries a task again after any exception but its own AirflowFailException."""
    (tmp_path / "tsheg").write_text(f"#!/bin/sh\nexit {status}\n")
    (tmp_path / "tsheg").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    airflow = MagicMock(AirflowFailException=LookupError)
    for module in ("airflow.sdk", "airflow.sdk.exceptions"):
        monkeypatch.setitem(sys.modules, module, airflow)
    with pytest.raises(subprocess.CalledProcessError if retried else LookupError):
        runpy.run_path(ROOT / "infra" / "airflow" / "tsheg_nightly.py")["tsheg"]("build")
