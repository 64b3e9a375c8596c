"""A real Dask scheduler with two workers, and a two-node Ray cluster with its Jobs server."""

import json
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import golden
from builds import COMMAND, Published, run_build, tsheg
from clusters.dask_cluster import two_workers
from clusters.ray_cluster import further_node, two_nodes
from gold_files import write_gold
from processes import named, start
from samples import CORPUS, ROOT, made_up
from servers import free_ports, until
from tsheg import Annotator, annotate
from tsheg.beam import Annotate, Clean
from tsheg.bundle import Bundle
from tsheg.errors import PassingError, SettingsError
from tsheg_app.dashboard.server import application
from tsheg_app.dashboard.site import Site
from tsheg_pipelines.engine.beam import PipelineOptions, beam
from tsheg_schemas import notices
from tsheg_schemas.storage.output import Output
from tsheg_workers.joining import joined
from tsheg_workers.launcher import ray_session
from tsheg_workers.pool import ActorPool, AnnotatingActor

STALLING = """import os, time
def stalling(documents):
    try:
        os.mkdir(__file__ + ".first")
    except FileExistsError:
        return [None] * len(documents)
    with open(__file__ + ".pid", "w") as file:
        file.write(str(os.getpid()))
    time.sleep(600)
"""


@pytest.fixture(scope="module")
def ray_cluster():
    (port,) = free_ports(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        with two_nodes(port) as cluster:
            cluster.jobs = f"http://127.0.0.1:{port}"
            yield cluster


@pytest.fixture(scope="module")
def dask():
    with two_workers() as cluster:
        yield cluster


@pytest.fixture
def stalling(tmp_path):
    """The arguments of the golden build, with a further filter that stalls once, and the file with its process id."""
    (tmp_path / "stalling.py").write_text(STALLING)
    (stalled := tmp_path / "stalling.py.pid").touch()
    filters = ["--filter", f"{golden.FOLDER}/unwanted.py:unwanted", "--filter", f"{tmp_path}/stalling.py:stalling"]
    arguments = ["build", golden.CORPUS, "--config", golden.SETTINGS, "--skip", "embeddings", "--gpus", 0, *filters]
    return SimpleNamespace(arguments=[*arguments, "--out", tmp_path / "out"], process_id=stalled.read_text)


def caught(run, find):
    """A worker in the middle of a task, so the build cannot end unless that task is run again."""
    found = until(lambda: run.poll() is not None or find(), 200)
    assert run.poll() is None, run.stderr.read()
    return found


def log_of_the_golden_build(run, out):
    log = run.stderr.read()
    assert run.wait() == 0, log
    golden.check_golden(out)
    return log


def test_dask_and_ray_give_the_golden_rows_even_when_workers_are_killed(tmp_path, stalling, dask, ray_cluster):
    def stopped_actor():
        for actor in named(psutil.Process().children(recursive=True), "ray::AnnotatingActor.advance"):
            actor.suspend()
            if named([actor], "ray::AnnotatingActor.advance"):
                return actor
            actor.resume()
        return None

    clusters = ["--beam", dask.address, "--beam-option=--dask_client_name=s3cret", "--ray", ray_cluster.address]
    run = start(*stalling.arguments, *clusters)
    stalled = int(caught(run, stalling.process_id))
    next(worker for worker in dask.workers if worker.pid == stalled).kill()
    caught(run, stopped_actor).kill()
    log = log_of_the_golden_build(run, tmp_path / "out")
    assert "s3cret" not in log + json.dumps(Published(tmp_path / "out").manifest)
    assert "GPU" not in log


def test_the_public_transforms_run_on_dask(tmp_path, dask, monkeypatch):
    monkeypatch.setattr("distributed.comm.inproc.global_manager._ip", "127.0.0.1")
    table = pa.table({"id": [1, 2], "text": [made_up(0), "English"]})
    sink = beam.Map(partial(pq.write_table, where=tmp_path / "sentences.parquet"))
    options = PipelineOptions([f"--dask_client_address={dask.address.replace('dask:', 'tcp:')}"])
    pipeline = beam.Pipeline("apache_beam.runners.dask.dask_runner.DaskRunner", options)
    _ = pipeline | beam.Create([table]) | Clean() | Annotate(skip=["refine", "tag"]) | sink
    with (result := pipeline.run(test_runner_api=False)).client:
        result.wait_until_finish()
    assert pq.read_table(tmp_path / "sentences.parquet")["tokens"].to_pylist() == [
        [token.text for token in sentence.tokens]
        for sentence in annotate(made_up(0), refine=False, tag=False).sentences
    ]


def test_ray_alone_runs_the_beam_stages_too_can_be_watched_and_outlives_a_node(tmp_path, stalling, ray_cluster):
    dashboard = application(Site(Output(tmp_path / "out"), Annotator()), []).test_client()
    with joined(ray_cluster.address), cpus_held(2), further_node(ray_cluster):
        run = start(*stalling.arguments, "--ray", ray_cluster.address)
        stalled = psutil.Process(int(caught(run, stalling.process_id)))
        assert named([stalled], "ray::dask:")
        progress = re.compile(r"Stage (\d+) of (\d+), \w+: (\d+) of (\d+) tasks done")
        shown = until(lambda: progress.search(dashboard.get("/").text))  # a task may start before that is saved
        stage, stages, done, tasks = map(int, shown.groups())
        assert (1 < stage < stages, done < tasks) == (True, True)
    log_of_the_golden_build(run, tmp_path / "out")
    page = dashboard.get("/").text
    assert ("A build is running" in page, "<mark>published</mark>" in page) == (False, True)


def test_a_cluster_surveys_and_splits_a_large_file(tmp_path, ray_cluster, monkeypatch):
    rows = "".join(f'{seed},"{made_up(seed, 2)}\n{made_up(seed + 50, 2)}"\n' for seed in range(30))
    (path := tmp_path / "a.csv").write_text(f"id,text\n{rows}", "utf-8")
    whole = run_build([path], tmp_path / "whole")
    monkeypatch.setattr("tsheg_app.build.build.LONG_SURVEY", 0)
    split = run_build([path], tmp_path / "split", shard_megabytes=0.01, cluster={"ray": ray_cluster.address})
    assert (split.tables, split.manifest["inputs"]) == (whole.tables, whole.manifest["inputs"])
    assert "survey" in split.manifest["timings"]
    assert len(list((tmp_path / "split" / "work" / "cache" / "read").glob("*/*"))) > 1


@contextmanager
def cpus_held(count):
    import ray

    group = ray.util.placement_group([{"CPU": 1}] * count)
    assert group.wait(60)
    try:
        yield
    finally:
        ray.util.remove_placement_group(group)


def plain_actor(gpu_fault=None):
    """A class that travels by value. A task is a function. Its result comes with the actor's GPU share and id."""

    class Actor:
        def start(self, with_gpu):
            return gpu_fault

        def advance(self, task):
            import ray

            return task(), ray.get_runtime_context().get_assigned_resources().get("GPU", 0), os.getpid()

    return Actor


def in_pool(tasks, gpus=0, actor=None):
    with ActorPool(1, True, actor or plain_actor()) as pool:
        return list(pool.run(tasks, gpus))


def meeting(folder, count):
    """A task that ends once so many processes have begun it."""

    def task():
        (folder / str(os.getpid())).touch()
        while len(list(folder.iterdir())) < count:
            time.sleep(0.05)

    return task


def test_the_pool_has_a_few_actors_to_a_gpu_and_the_cpus_that_are_free(tmp_path, ray_cluster):
    with joined(ray_cluster.address), cpus_held(1):
        results = in_pool([meeting(tmp_path, 5)] * 9, gpus=None)
    assert sorted({actor: gpu for _, gpu, actor in results}.values()) == [0, 0.25, 0.25, 0.25, 0.25]


def test_the_pool_says_what_it_waits_for_and_grows_with_the_cluster(tmp_path, ray_cluster, monkeypatch):
    said = []
    monkeypatch.setattr(notices, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(notices, "notice", said.append)
    with joined(ray_cluster.address), ThreadPoolExecutor() as threads, ExitStack() as nodes:
        with cpus_held(2):
            results = threads.submit(in_pool, [meeting(tmp_path, 3)] * 3)
            assert until(lambda: said) == ["waiting for a CPU on the Ray cluster, where 0 of 2 are free"]
        until(lambda: len(list(tmp_path.iterdir())) == 2)
        nodes.enter_context(further_node(ray_cluster))
        assert len({actor for _, _, actor in results.result()}) == 3


def test_a_task_that_is_out_of_memory_on_a_gpu_goes_to_a_cpu_and_fails_only_there(ray_cluster, capsys):
    def too_large_for_a_gpu():
        import ray

        return bytes(2**60) if ray.get_gpu_ids() else "done"

    with joined(ray_cluster.address), ExitStack() as held, ThreadPoolExecutor() as threads:
        held.enter_context(cpus_held(2))
        results = threads.submit(in_pool, [too_large_for_a_gpu], gpus=None)
        until(lambda: "an actor with a GPU ran out of memory" in capsys.readouterr().err)
        held.close()
        assert results.result()[0][:2] == ("done", 0)
        with pytest.raises(PassingError, match="out of memory"):
            in_pool([lambda: bytes(2**60)])


@pytest.mark.skipif(Path("/dev/nvidiactl").exists(), reason="needs a GPU that is only logical")
def test_a_gpu_that_cannot_be_used_is_named(ray_cluster, capsys):
    with joined(ray_cluster.address), cpus_held(2):
        with pytest.raises(SettingsError, match=r"a GPU that Ray gave cannot be used: .* or pass --gpus 0"):
            in_pool([None], gpus=1, actor=AnnotatingActor)
        assert len(in_pool([int], gpus=None, actor=plain_actor("it is too old"))) == 1
    assert "cannot be used: it is too old. CPUs do its work" in capsys.readouterr().err


def test_the_gpu_image_does_not_build_without_a_gpu(tmp_path):
    hidden = os.environ | {"TSHEG_GPUS": "1", "CUDA_VISIBLE_DEVICES": ""}
    assert "ENV TSHEG_GPUS=1" in (ROOT / "infra" / "Dockerfile").read_text()
    result = tsheg("build", CORPUS, "--out", tmp_path, env=hidden)
    assert (result.returncode, result.stderr.startswith("error: no GPU can be used: ")) == (1, True)


def test_a_machine_that_is_no_node_is_told_what_to_do(tmp_path, ray_cluster):
    elsewhere = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]  # where no raylet is seen
    if subprocess.run(["env", *elsewhere, "true"], capture_output=True).returncode:
        pytest.skip("needs unshare and process namespaces")
    command = [*elsewhere, *COMMAND, "build", CORPUS, "--out", tmp_path, "--ray", ray_cluster.address]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
    assert "tsheg submit --ray http://127.0.0.1:8265" in result.stderr


def test_a_job_carries_its_settings_and_returns_its_exit_status(tmp_path, ray_cluster):
    def submit(*arguments):
        return tsheg("submit", "--ray", ray_cluster.jobs, *arguments, cwd=tmp_path)

    (tmp_path / "names.txt").write_text("གངས་ཆེན་པོ", "utf-8")
    (tmp_path / "a.toml").write_text("words = 'names.txt'\nfilters = 'own.py:own'\nskip = 'refine,bpe,embeddings'")
    (tmp_path / "own.py").write_text(
        "own = lambda rows: ['own' if id == 'letter' else None for id in rows['source_id'].to_pylist()]"
    )
    done = submit("build", CORPUS, "--out", tmp_path / "out", "--config", "a.toml")
    assert (done.returncode, "Kept     5 documents" in done.stderr, "1 own" in done.stderr) == (0, True, True), (
        done.stderr
    )
    assert any("གངས་ཆེན་པོ་" in row["tokens"] and row["upos"] for row in Published(tmp_path / "out").sentences)

    failed = submit("build", tmp_path / "missing; echo", "--out", tmp_path / "out")
    assert (failed.returncode, "missing; echo: no such file" in failed.stderr) == (1, True)

    job = submit("--detach", "build", CORPUS, "--out", tmp_path / "other").stdout.strip()
    assert submit("--stop", job).stdout == f"Stopped {job}\n"
    assert submit("--follow", job).returncode == 130


def test_a_refiner_is_trained_as_a_job(tmp_path, ray_cluster):
    gold = write_gold(tmp_path) / "nanhai"
    run_build([CORPUS], tmp_path / "corpus")
    (tmp_path / "a.toml").write_text("cores = 1\ngpus = 0\n[compact]\nepochs = 1\nstudent_passes = 1")
    command = ["train", "--refiner", "compact", "--nanhai", gold, "--dev-nanhai", gold, "--build", tmp_path / "corpus"]
    command += ["--config", tmp_path / "a.toml", "--out", tmp_path / "bundle"]
    done = tsheg("submit", "--ray", ray_cluster.jobs, *command)
    assert (done.returncode, "modern dev F" in done.stderr) == (0, True), done.stderr
    assert Bundle(tmp_path / "bundle").checksums["modern"] != Bundle().checksums["modern"]


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        (
            "build {corpus} --out {out} --beam dask://127.0.0.1:{port}",
            75,
            "Dask scheduler at 127.0.0.1:{port} cannot be reached",
        ),
        ("build {corpus} --out {out} --ray 127.0.0.1:{port}", 75, "Ray cluster at 127.0.0.1:{port} cannot be reached"),
        ("build {corpus} --out {out} --ray auto", 75, "Ray cluster at 127.0.0.1:{port} cannot be reached"),
        (
            "submit --ray http://127.0.0.1:{port} build a --out /b",
            75,
            "Jobs server at 127.0.0.1:{port} cannot be reached",
        ),
        (
            "build {corpus} --out {out} --beam-option=--runner=PortableRunner"
            " --beam-option=--job_endpoint=127.0.0.1:{port}",
            75,
            "Beam job server at 127.0.0.1:{port} cannot be reached",
        ),
        ("build {corpus} --out s3://me:s3cret@bucket/a", 1, "a URL may hold no credentials"),
    ],
)
def test_a_cluster_that_cannot_be_used_is_named_at_once(tmp_path, command, status, message):
    values = {"corpus": CORPUS, "out": tmp_path, "port": free_ports(1)[0]}
    result = tsheg(*command.format_map(values).split(), env=os.environ | {"RAY_ADDRESS": f"127.0.0.1:{values['port']}"})
    assert (result.returncode, result.stderr.count("\n")) == (status, 1)
    assert message.format_map(values) in result.stderr
    assert "s3cret" not in result.stderr


def test_a_programs_own_connection_is_left_alone(ray_cluster):
    with joined(ray_cluster.address):
        with pytest.raises(SettingsError, match='Pass ray="auto"'), ray_session(1, None):
            pass
        with ray_session(1, "auto"):
            pass
        assert sys.modules["ray"].is_initialized()


def test_workers_with_other_code_are_refused(ray_cluster, monkeypatch):
    monkeypatch.setattr("tsheg_workers.joining.source_key", lambda: "other")
    with pytest.raises(SettingsError, match="has another version of tsheg"), joined(ray_cluster.address):
        pass
