"""Work across shards gives what one task would, however many parts, relays and pipelines it takes."""

import random
import re
import signal
import threading
import time
from collections import Counter
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest

from builds import run_build
from samples import made_up, write_jsonl
from servers import until
from tsheg_pipelines.dedup.components import roots_of
from tsheg_pipelines.engine import exchange, runner
from tsheg_pipelines.engine import exchange as pieces
from tsheg_pipelines.engine.exchange import exchange_for
from tsheg_pipelines.engine.runner import Runner
from tsheg_schemas.settings import ClusterSettings
from tsheg_schemas.storage.disk import DiskFolder


@pytest.fixture
def small_parts(monkeypatch):
    """Each shard is then a part, and over three of them need relays."""
    monkeypatch.setattr(exchange, "PART_BYTES", 100)
    for module in (exchange, pieces):
        monkeypatch.setattr(module, "FAN_OUT", 3)


def scatter(part, sizes):
    keys = np.concatenate([np.arange(size, dtype=np.uint64) % 13 for size in sizes])
    lists = pa.array([[key] for key in keys.tolist()], pa.list_(pa.int64()))
    return (part.by_key(pa.table({"key": keys, "list": lists}), "key"),)


def gather(_, rows):
    assert rows["list"].to_pylist() == [[key] for key in rows["key"].to_pylist()]
    return (list(Counter(rows["key"].to_pylist()).items()),)


@pytest.mark.parametrize("options", [[], ["--job_name=any"]], ids=["embedded", "with an option"])
def test_equal_keys_meet_in_beam_though_every_task_runs_twice(tmp_path, monkeypatch, small_parts, options):
    chain, pipelines = Runner.chain, []

    def twice(own, splits, steps):
        ((label, function),) = steps.items()
        pipelines.append(len(splits))
        return chain(own, splits, {label: lambda split: [function(split), function(split)][0]})

    monkeypatch.setattr(Runner, "chain", twice)
    sizes, cluster = [0, 1, 50, 200, 7], ClusterSettings(beam_options=options)
    with exchange_for(Runner(2, tmp_path, cluster), [10**8] * len(sizes)) as parts:
        (found,) = parts.step(gather, *parts.step(scatter, parts.homes(sizes)))
    assert sorted(tuple(each) for own in found for each in own) == sorted(
        Counter(row % 13 for size in sizes for row in range(size)).items()
    )
    assert (pipelines[0], len(list(filter(None, pipelines)))) == (5, 3)
    assert until(lambda: not list(tmp_path.iterdir()), 10)


def test_pieces_do_not_grow_with_the_square_of_the_parts(tmp_path, monkeypatch):
    def everywhere(part, _):
        return (part.by_key(pa.table({"key": np.arange(part.parts)}), "key"),)

    reads, read_range = [], DiskFolder.read_range
    monkeypatch.setattr(DiskFolder, "read_range", lambda *asked: reads.append(asked) or read_range(*asked))
    monkeypatch.setattr(pieces, "FAN_OUT", 4)
    with exchange_for(Runner(1, tmp_path, in_driver=True), [exchange.PART_BYTES] * 64) as parts:
        (counts,) = parts.step(lambda _, rows: (len(rows),), *parts.step(everywhere, parts.homes(range(64))))
    assert (counts, len(reads) <= 64 * 4 * 3) == ([64] * 64, True)


def test_ctrl_c_does_not_wait_for_a_task_on_the_drivers_threads(tmp_path):
    def read_a_long_stream(_):
        time.sleep(0.1)  # until the executor knows of its thread
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        ended.append(released.wait(5))

    released, ended = threading.Event(), []
    signal.siginterrupt(signal.SIGINT, False)  # as importing Polars leaves it: no wait is cut short
    with pytest.raises(KeyboardInterrupt):
        Runner(1, tmp_path, in_driver=True).each([0], read_a_long_stream)
    signal.siginterrupt(signal.SIGINT, True)
    assert not ended
    released.set()


def test_batches_keep_the_order_of_splits_and_bring_back_tables(tmp_path):
    found = Runner(2, tmp_path, most_batches=3).each(range(8), lambda number: {"rows": pa.table({"n": [number]})})
    assert [each["rows"]["n"].to_pylist() for each in found] == [[number] for number in range(8)]


@pytest.mark.parametrize("part_bytes", [100, 10**6], ids=["in turns", "in one task"])
def test_long_chains_and_crowds_find_their_least(tmp_path, monkeypatch, small_parts, part_bytes):
    def own_links(links, part, _):
        ends = np.array(links[part.number :: part.parts], np.uint64)
        return (part.kept(pa.table({"child": ends[:, 0], "parent": ends[:, 1]})),)

    nodes = random.Random(0).sample(range(10**6), 400)
    path, rising, crowd, pair = nodes[:200], sorted(nodes[200:300]), nodes[300:398], nodes[398:]
    links = [link for own in (path, rising, pair) for link in pairwise(own)]
    links += [(each, max(crowd)) for each in crowd]
    monkeypatch.setattr(exchange, "PART_BYTES", part_bytes)
    with exchange_for(Runner(1, tmp_path, in_driver=True), [10**6] * 5) as parts:
        roots = roots_of(parts, *parts.step(partial(own_links, links), parts.homes(range(5))))
        (found,) = parts.step(lambda _, rows: (list(zip(*rows.to_pydict().values(), strict=True)),), roots)
    wanted = [(each, min(own)) for own in (path, rising, crowd, pair) for each in own if each != min(own)]
    assert [sorted(own) for own in found] == [sorted(each for each in wanted if each[0] % 5 == at) for at in range(5)]


def test_many_parts_give_the_rows_of_one(tmp_path, request):
    """Drifting versions, exact copies, a record that two sites cut unalike, footers and repeated sentences."""
    footer, chance = " དྲ་ཚིགས་འདིར་གཟིགས་རོགས།", random.Random(0)
    versions = [" ".join(made_up(number, 1) for number in range(first, first + 20)) for first in range(12)]
    records = [{"id": chance.randrange(2), "text": text} for text in versions + versions[::3]]
    records += [{"id": 0, "source": "news", "text": made_up(50 + number) + footer} for number in range(8)]
    records += [{"id": name, "source": "blog", "text": made_up(50) + footer} for name in (0, 1)]
    chance.shuffle(records)
    path = write_jsonl(tmp_path / "a.jsonl", records)
    one = run_build([path], tmp_path / "one", workers=1)
    request.getfixturevalue("small_parts")
    assert run_build([path], tmp_path / "many", shard_megabytes=0.005).tables == one.tables
    assert {row["reason"] for row in one.rejected} == {"duplicate", "near_duplicate"}
    assert [row["text"] for row in one.documents if row["text"].startswith(made_up(50))] == [made_up(50) + footer]


def test_a_rebuild_whose_every_chore_is_a_pipeline_checks_reuses_reports_and_sweeps(tmp_path, monkeypatch):
    def built(numbers, out="out"):
        records = [{"id": number, "source": f"site{number % 12}", "text": made_up(number)} for number in numbers]
        path = write_jsonl(tmp_path / "a.jsonl", [*records, {"text": "English"}])
        return run_build([path], tmp_path / out, shard_megabytes=0.02, force=True)

    def blobs(out):
        return sorted(file.name for file in (tmp_path / out / "work" / "blobs").iterdir())

    built(range(24))
    fresh = built(range(6, 31), "fresh")
    monkeypatch.setattr(runner, "FEW_FILES", 0)
    again = built(range(6, 31))
    assert (again.tables, blobs("out")) == (fresh.tables, blobs("fresh"))
    assert again.manifest["totals"]["newly_segmented"] == 7
    assert again.manifest["forced"].startswith("6 of the 24 published documents would be lost. Most were in")
    report = (again.folder / "report.html").read_text()
    assert "7 added, 6 removed, 18 unchanged" in report
    assert re.findall(r"site\d+|\d+ others", report.partition("<h2>Sources")[2])[:11:10] == ["site6", "2 others"]
