"""Input, output, publishing and locking on a real S3 server."""

import gzip
import json
import os
import shutil
import signal
from pathlib import Path

import fsspec
import pytest
from s3fs import S3FileSystem

from builds import TABLES_ONLY, Published, command, run_build, tsheg
from faulty_proxy import denied_deletion, lost_answer, no_answer, status
from processes import start
from s3_server import SECRET, s3_server
from samples import ROOT, made_up, write_jsonl
from servers import until
from takedown import traces_in
from tsheg import Annotator, open_build
from tsheg.errors import InputError, PassingError
from tsheg_app.build.run import build
from tsheg_app.build.stored_work import listed
from tsheg_app.dashboard.server import application
from tsheg_app.dashboard.site import Site
from tsheg_app.forgetting import forget as forgetting
from tsheg_app.operating.history import prune
from tsheg_app.records.fates import fates
from tsheg_app.search.corpus import Searchable
from tsheg_pipelines.engine.runner import Runner
from tsheg_pipelines.read.discover import discover
from tsheg_pipelines.read.formats import read_file
from tsheg_schemas.faults import explained
from tsheg_schemas.settings import InputSettings, Settings
from tsheg_schemas.storage import clouds, objects
from tsheg_schemas.storage.locations import folder_at, location
from tsheg_schemas.storage.output import MARKER, Output

pytestmark = pytest.mark.skipif(not shutil.which("weed"), reason="needs SeaweedFS's weed on PATH, from conda-forge")
STORED, OLDER = ROOT / "tests" / "fixtures" / "format-1" / "corpus", "20200101T000000Z-0000000"


@pytest.fixture(scope="module")
def proxy(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def bucket(proxy):
    return location("s3://corpora/")


@pytest.fixture
def stored(bucket, request):
    """An output folder with the first release's build, published, and a copy of it as an older build."""
    out = bucket / request.node.name[-24:].strip("]").replace("[", "-")
    current = (STORED / "CURRENT").read_text().strip()
    for file in filter(Path.is_file, STORED.rglob("*")):
        name = file.relative_to(STORED).as_posix()
        for copy in {name, name.replace(current, OLDER)} - {MARKER}:
            (out / copy).write_bytes(file.read_bytes())
    return Output(out)


def upload(path, tmp_path, numbers):
    path.write_bytes(write_jsonl(tmp_path / path.name, [{"text": made_up(number)} for number in numbers]).read_bytes())


def test_a_corpus_is_built_rebuilt_rolled_back_and_pruned_in_s3(bucket, tmp_path):
    folder, out = bucket / "crawl", bucket / "crawl" / "out"
    upload(folder / "a.jsonl", tmp_path, range(6))
    result = tsheg("build", folder, "--out", out, "--skip", "refine,embeddings")
    assert result.returncode == 0, result.stderr
    first, local = Published(out), run_build([tmp_path / "a.jsonl"], tmp_path / "local")
    assert first.is_whole()
    assert [(row["tokens"], bool(row["upos"])) for row in first.sentences] == [
        (row["tokens"], True) for row in local.sentences
    ]
    assert {row["source"] for row in first.documents} == {"s3://corpora/crawl/a.jsonl"}
    on_disk, in_s3 = (Searchable(Output(each).build()) for each in (tmp_path / "local", out))
    assert in_s3.count('"ཡོད" [upos="PUNCT"]') == on_disk.count('"ཡོད" "།"') > 0
    with pytest.raises(InputError, match="has no upos: they were skipped"):
        on_disk.count('[upos="PUNCT"]')
    assert open_build(out).sentences.count_rows() == len(first.sentences)
    assert fates(Output(out), in_s3.build, "a.jsonl", 9).totals == {"kept": 6}
    assert SECRET not in result.stderr + result.stdout + json.dumps(first.manifest)
    assert run_build([folder], out, ["refine", "embeddings"]).folder == first.folder

    upload(folder / "b.jsonl", tmp_path, [6])
    killed = start("build", f"{folder}/*.jsonl", "--out", out, "--skip", "refine,tag,bpe,embeddings")
    assert any(line.startswith("read") for line in killed.stderr)
    os.killpg(killed.pid, signal.SIGKILL)
    killed.wait()
    second = run_build([folder], out)
    assert (len(second.documents), second.manifest["totals"]["newly_segmented"]) == (7, 1)
    assert command("rollback", out).exit_code == command("prune", out, "--keep", 0).exit_code == 0
    assert (Output(out).ids(), Published(out).is_whole()) == ([first.manifest["id"]], True)


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz"])
def test_an_object_with_a_content_encoding_gives_all_its_records(bucket, tmp_path, name):
    packed = gzip.compress(write_jsonl(tmp_path / "a", [{"text": made_up(n)} for n in range(200)]).read_bytes())
    bucket.fs.pipe_file((bucket / name).path, packed, ContentEncoding="gzip")
    assert run_build([bucket / name], tmp_path / "out", shard_megabytes=0.01).manifest["counts"]["kept"] == 200


def test_search_and_the_dashboard_give_in_s3_what_they_give_on_a_disk(stored):
    for arguments in (["yod", "--sort=left", "--to=jsonl"], ['[upos="VERB"]', "--show=collocations", "--to=csv"]):
        in_s3, on_disk = (command("search", out, *arguments).stdout for out in (stored.root, STORED))
        assert (in_s3, in_s3.count("\n") > 2) == (on_disk, True)
    in_s3, on_disk = (application(Site(out, Annotator()), []).test_client() for out in (stored, Output(STORED)))
    pages = [f"/report/{stored.current_id()}", "/documents?first=lowest", "/rejects", "/find?q=news"]
    pages += ["/concordance?q=yod&show=distribution", f"/document?id={Published(STORED).documents[0]['doc_id']}"]
    for path in pages:
        answers = [browser.get(path) for browser in (in_s3, on_disk)]
        assert [answer.status_code for answer in answers] == [200, 200]
        assert answers[0].text.partition("<main>")[2] == answers[1].text.partition("<main>")[2]
    assert "<b>0</b> documents" in in_s3.get(f"/documents?absent_from={OLDER}").text
    assert stored.current_id() in in_s3.get("/").text


def test_a_shard_takes_few_requests(bucket, proxy, tmp_path):
    def requests(count):
        path = write_jsonl(tmp_path / f"{count}.jsonl", [{"text": made_up(number)} for number in range(count)])
        proxy.seen.clear()
        build([str(path)], bucket / f"shards-{count}", Settings(skip=TABLES_ONLY, shard_megabytes=0.001))
        return len(proxy.seen)

    assert requests(6) - requests(1) < 5 * 45


def test_a_large_folder_is_listed_by_prefixes(bucket, proxy, tmp_path):
    folder, names = folder_at(bucket / "listed"), ["00a", "0f", "ff1", "ff2"]
    for name in (*(f"one/{name}" for name in names), "one-more/00"):
        folder.write(name, b"")
    proxy.seen.clear()
    assert listed(Runner(2, tmp_path), folder, ["one"], 10**5) == [names]
    assert len(proxy.seen) == 256


def test_the_lock_holds_runs_out_and_fences_off_a_stalled_holder(bucket, monkeypatch):
    output = Output(bucket / "locked")
    monkeypatch.setattr(objects, "LEASE_SECONDS", 3600)  # so that the holder does not renew it
    with output.claimed() as stalled_fence:
        with pytest.raises(PassingError, match="another build is writing"), output.claimed():
            pass
        monkeypatch.setattr(objects, "LEASE_SECONDS", 1)
        until(lambda: not output.is_claimed, 10)
        with output.claimed() as fence:
            fence()
        with pytest.raises(PassingError, match="another run took the lock"):
            output.point_to("20200101T000000Z-0", stalled_fence)
    assert output.current_id() is None


def failure_of(work):
    """As the command would report it."""
    with pytest.raises(Exception) as caught:  # noqa: PT011
        work()
    return explained(caught.value)


@pytest.mark.parametrize("request_line", [f"HEAD .*{OLDER}/manifest.json", "GET .*builds", "(HEAD|GET) .*CURRENT"])
def test_a_failed_request_is_not_taken_for_a_missing_build(stored, proxy, request_line):
    before = stored.ids()
    with proxy.failing(request_line, status(500), times=1):
        assert isinstance(failure_of(lambda: prune(stored, 5, False)), PassingError)
    assert (stored.ids(), len(before)) == (before, 2)


@pytest.mark.parametrize("name", ["a.jsonl.zst", "a.parquet"])
def test_a_timeout_is_a_passing_fault_and_no_damaged_file(bucket, proxy, monkeypatch, name):
    (bucket / name).write_bytes(b"never read " * 9)
    monkeypatch.setattr(S3FileSystem, "retries", 1)
    monkeypatch.setattr(S3FileSystem, "read_timeout", 1)
    S3FileSystem.clear_instance_cache()
    try:
        (file,) = discover([str(bucket / name)]).files
        with proxy.failing(f"GET /corpora/{name}", no_answer):
            failure = failure_of(lambda: list(read_file(file.path, InputSettings(), file.source, file.opened)))
    finally:
        S3FileSystem.clear_instance_cache()
    assert (type(failure), name in str(failure), "damaged" in str(failure)) == (PassingError, True, False)


def test_a_lost_answer_does_not_lose_the_lock(bucket, proxy):
    output = Output(bucket / "answers")
    with proxy.failing(f"PUT .*{MARKER}", lost_answer, times=1), output.claimed() as fence:
        with proxy.failing(f"PUT .*{MARKER}", lost_answer, times=1):
            fence()
        fence()
        assert output.is_claimed
    assert not output.is_claimed


def test_a_denied_deletion_is_not_reported_as_done(stored, proxy):
    with proxy.failing("POST .*delete", denied_deletion):
        failure = failure_of(lambda: prune(stored, 0, False))
    assert (failure.exit_status, f"{OLDER}/manifest.json: not deleted" in str(failure)) == (1, True)
    assert prune(stored, 0, False)["removed"] == [OLDER]
    assert not stored.folder.files(f"builds/{OLDER}")


def test_a_page_is_forgotten_in_s3_though_a_deletion_is_denied_at_first(stored, proxy, monkeypatch):
    monkeypatch.setattr(forgetting, "relearn", lambda *_: None)
    page = Published(stored.root).documents[0]
    names, traces = forgetting.names_of([], [], [page["doc_id"]]), [page["text"][:60]]
    stored.folder.write("work/receipts/left-over", page["text"].encode())
    with proxy.failing("POST .*delete", denied_deletion):
        assert failure_of(lambda: forgetting.forget(stored, names)).exit_status == 1
    assert traces_in(stored, traces)
    forgetting.forget(stored, names)
    assert not traces_in(stored, traces)
    assert [build.damage("bytes") for build in stored.builds().values()] == [{}, {}]


def test_a_pattern_finds_every_object_or_fails(bucket, proxy):
    for name in ("a/1.txt", "b/2.txt", "b/c/3.txt", "b/.hidden/4.txt", "b/out/.tsheg", "b/out/5.txt", "x[1]/6.txt"):
        (bucket / "many" / name).write_bytes(b"a")

    def found(pattern):
        return "".join(file.path.stem for file in discover([f"s3://corpora/many/{pattern}"]).files)

    patterns = {"*/*.txt": "126", "[ab]": "123", "b/**/3.txt": "3", "x[1]": "6", "a/1.txt": "1", "": "1236"}
    assert {pattern: found(pattern) for pattern in patterns} == patterns
    with proxy.failing("GET .*prefix=many%2F(b%2F&delimiter=%2F|&delimiter=&)", status(500), times=1):
        assert isinstance(failure_of(lambda: found("*/*.txt")), PassingError)


def test_a_large_object_is_split_and_a_listing_asks_nothing_of_each_object(bucket, proxy, tmp_path):
    lines = write_jsonl(tmp_path / "a.jsonl", [{"text": made_up(seed, 4)} for seed in range(50)]).read_bytes()
    (bucket / "mixed" / "a.jsonl").write_bytes(lines)
    for seed in range(50, 53):
        (bucket / "mixed" / f"{seed}.txt").write_bytes(made_up(seed, 1).encode())
    proxy.seen.clear()
    assert len(discover([str(bucket / "mixed")]).files) == 4
    assert not [line for line in proxy.seen if "/mixed/" in line]
    split, shared = (run_build([bucket / "mixed"], tmp_path / f"{size}", shard_megabytes=size) for size in (0.01, 16))
    assert (split.tables, len(split.documents)) == (shared.tables, 53)
    (file,) = discover([str(bucket / "mixed" / "50.txt")]).files
    proxy.seen.clear()
    assert (file.fetched().content, len(proxy.seen)) == (made_up(50, 1).encode(), 1)
    (bucket / "mixed" / "50.txt").write_bytes(b"replaced")
    with pytest.raises(PassingError, match="changed while"):
        list(read_file(file.path, InputSettings(), file.source, file.fetched().opened))
    assert len(list((tmp_path / "0.01" / "work" / "cache" / "read").glob("*/*"))) > 5


def test_a_long_listing_goes_in_several_ranges_and_misses_nothing(bucket, proxy, monkeypatch):
    monkeypatch.setattr(clouds, "PAGE_SIZE", 10)
    names = [f"{number:03}.txt" for number in range(45)] + ["01", "02", "a b+c.txt", "z/y.txt", "ཀ.txt"]
    bucket.fs.pipe({f"corpora/long/{name}": b"a" for name in names})
    proxy.seen.clear()
    assert list(Output(bucket / "long").folder.files()) == sorted(names)
    assert any(line.endswith("start-after=long%2F03") or "start-after=long%2F03&" in line for line in proxy.seen)


def test_the_users_own_client_settings_hold(monkeypatch):
    monkeypatch.setitem(fsspec.config.conf, "s3", {"config_kwargs": {"s3": {"addressing_style": "virtual"}}})
    assert location("s3://bucket/key").storage_options["config_kwargs"]["s3"] == {"addressing_style": "virtual"}
