"""Work across shards gives what one task would, however many partitions and relays it takes."""

import random
import re
import signal
import threading
import time
from collections import Counter
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest

from builds import run_build
from samples import made_up, write_jsonl
from servers import until
from tsheg.errors import InputError
from tsheg_pipelines.dedup.components import roots_of
from tsheg_pipelines.engine import shuffle
from tsheg_pipelines.engine.runner import Runner
from tsheg_pipelines.engine.shuffle import PARTITION_BYTES, across_shards, to_origins
from tsheg_schemas.settings import ClusterSettings
from tsheg_schemas.storage.disk import DiskFolder

RUNNERS = {
    "in this process": {"in_driver": True},
    "embedded": {},
    "with an option": {"cluster": ClusterSettings(beam_options=["--job_name=any"])},
}
on_each_runner = pytest.mark.parametrize("options", RUNNERS.values(), ids=RUNNERS)


@pytest.fixture
def small_partitions(monkeypatch):
    """Each shard is then a partition, and over three of them need relays."""
    monkeypatch.setattr(shuffle, "PARTITION_BYTES", 100)
    monkeypatch.setattr(shuffle, "MOST_DESTINATIONS", 3)


class Twice(Runner):
    def run(self, groups, steps):
        def twice(function):
            return lambda *group: function(*group) + function(*group)

        return super().run(groups, [*(step._replace(function=twice(step.function)) for step in steps[:-1]), steps[-1]])


@on_each_runner
def test_equal_keys_meet_and_are_answered_though_every_task_runs_twice(tmp_path, small_partitions, options):
    def scatter(partition):
        (size,) = partition.shards
        partition.keep("size", pa.table({"size": [size]}))
        return partition.by_key(partition.with_origin(pa.table({"key": np.arange(size) % 13})))

    def count(_, rows):
        return to_origins(rows.append_column("count", [np.bincount(rows["key"])[rows["key"].to_numpy()]]))

    def answered(partition, rows):
        return partition.kept("size")["size"][0].as_py(), sorted(zip(*rows.to_pydict().values(), strict=True))

    sizes = [0, 1, 50, 200, 7]
    counts = Counter(row % 13 for size in sizes for row in range(size))
    found = across_shards(Twice(2, tmp_path, **options), sizes, [10**8] * 5, scatter, count, last=answered)
    assert found == [(size, sorted((row % 13, counts[row % 13]) for row in range(size))) for size in sizes]
    assert until(lambda: not list(tmp_path.iterdir()), 10)


def test_pieces_do_not_grow_with_the_square_of_the_partitions(tmp_path, monkeypatch):
    def everywhere(partition):
        return partition.by_key(pa.table({"key": np.arange(partition.count)}))

    reads, read_range = [], DiskFolder.read_range
    monkeypatch.setattr(DiskFolder, "read_range", lambda *asked: reads.append(asked) or read_range(*asked))
    monkeypatch.setattr(shuffle, "MOST_DESTINATIONS", 8)
    runner, sizes = Runner(1, tmp_path, in_driver=True), [PARTITION_BYTES] * 64
    counts = across_shards(runner, range(64), sizes, everywhere, last=lambda _, rows: len(rows))
    assert (counts, len(reads)) == ([64] * 64, 2 * 64 * 8)


@on_each_runner
def test_a_failure_keeps_its_kind_and_its_message(tmp_path, options):
    def fail(_):
        raise InputError('a.txt: it\'s "ཀ".')

    with pytest.raises(InputError, match=r"""^a\.txt: it's "ཀ"\.$"""):
        Runner(2, tmp_path, **options).each(range(3), fail)


@pytest.mark.parametrize("in_driver", [True, False])
def test_a_failure_stops_the_tasks_that_wait_and_a_slow_task_holds_up_no_other(tmp_path, in_driver):
    def task(number):
        begun.append(number)
        if number == 0:
            until(lambda: len(begun) >= 12, 60)
            raise InputError("no")
        time.sleep(0.1 * (len(begun) >= 12))

    begun = []
    with pytest.raises(InputError):
        Runner(2, tmp_path, in_driver=in_driver).each(range(400), task)
    ended = len(begun)
    time.sleep(0.3)
    assert len(begun) == ended < 400


@pytest.mark.parametrize("in_driver", [True, False])
def test_ctrl_c_does_not_wait_for_a_task(tmp_path, in_driver):
    def read_a_long_stream(_):
        time.sleep(0.1)  # until the executor knows of its thread
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        ended.append(released.wait(5))

    released, ended = threading.Event(), []
    signal.siginterrupt(signal.SIGINT, False)  # as importing Polars leaves it: no wait is cut short
    with pytest.raises(KeyboardInterrupt):
        Runner(1, tmp_path, in_driver=in_driver).each([0], read_a_long_stream)
    signal.siginterrupt(signal.SIGINT, True)
    assert not ended
    released.set()


def test_batches_keep_the_order_of_splits_and_bring_back_tables(tmp_path):
    found = Runner(2, tmp_path, most_batches=3).each(range(8), lambda number: {"rows": pa.table({"n": [number]})})
    assert [each["rows"]["n"].to_pylist() for each in found] == [[number] for number in range(8)]


def test_long_chains_and_crowds_find_their_least():
    nodes = random.Random(0).sample(range(10**6), 400)
    path, rising, crowd, pair = nodes[:200], sorted(nodes[200:300]), nodes[300:398], nodes[398:]
    links = [link for group in (path, rising, pair) for link in pairwise(group)]
    links += [(each, max(crowd)) for each in crowd]
    roots = roots_of(pa.table(list(zip(*links, strict=True)), ["child", "parent"]))
    wanted = {each: min(group) for group in (path, rising, crowd, pair) for each in group if each != min(group)}
    assert dict(zip(*roots.to_pydict().values(), strict=True)) == wanted


def test_many_partitions_give_the_rows_of_one(tmp_path, request):
    """Drifting versions, exact copies, a record that two sites cut unalike, footers and repeated sentences."""
    footer, chance = " དྲ་ཚིགས་འདིར་གཟིགས་རོགས།", random.Random(0)
    versions = [" ".join(made_up(number, 1) for number in range(first, first + 20)) for first in range(12)]
    records = [{"id": chance.randrange(2), "text": text} for text in versions + versions[::3]]
    records += [{"id": 0, "source": "news", "text": made_up(50 + number) + footer} for number in range(8)]
    records += [{"id": name, "source": "blog", "text": made_up(50) + footer} for name in (0, 1)]
    chance.shuffle(records)
    path = write_jsonl(tmp_path / "a.jsonl", records)
    one = run_build([path], tmp_path / "one", workers=1)
    request.getfixturevalue("small_partitions")
    assert run_build([path], tmp_path / "many", shard_megabytes=0.005).tables == one.tables
    assert {row["reason"] for row in one.rejected} == {"duplicate", "near_duplicate"}
    assert [row["text"] for row in one.documents if row["text"].startswith(made_up(50))] == [made_up(50) + footer]


def test_a_rebuild_in_beam_checks_reuses_reports_and_sweeps(tmp_path, monkeypatch):
    def built(numbers, out="out"):
        records = [{"id": number, "source": f"site{number % 12}", "text": made_up(number)} for number in numbers]
        path = write_jsonl(tmp_path / "a.jsonl", [*records, {"text": "English"}])
        return run_build([path], tmp_path / out, shard_megabytes=0.02, force=True)

    def blobs(out):
        return sorted(file.name for file in (tmp_path / out / "work" / "blobs").iterdir())

    built(range(24))
    fresh = built(range(6, 31), "fresh")
    monkeypatch.setattr("tsheg_app.build.engines.SMALL_RUN", 0)
    again = built(range(6, 31))
    assert (again.tables, blobs("out")) == (fresh.tables, blobs("fresh"))
    assert again.manifest["totals"]["newly_segmented"] == 7
    assert again.manifest["forced"].startswith("6 of the 24 published documents would be lost. Most were in")
    report = (again.folder / "report.html").read_text()
    assert "7 documents were added and 6 removed, and 18 stayed" in re.sub("<[^>]*>", "", report)
    assert re.findall(r"site\d+|\d+ others", report.partition("<h2>Sources")[2])[:11:10] == ["site6", "2 others"]
