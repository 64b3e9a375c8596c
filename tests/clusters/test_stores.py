"""Input, output, publishing and locking in Google Cloud Storage and Azure, on emulators."""

import gzip

import pytest

from builds import Published, command, run_build
from clusters import emulators
from samples import made_up, write_jsonl
from servers import until
from tsheg import open_build
from tsheg.errors import PassingError, SettingsError
from tsheg_app.operating.submit import packed, submit
from tsheg_app.records.fates import fates
from tsheg_app.search.corpus import Searchable
from tsheg_schemas.storage import locations, objects
from tsheg_schemas.storage.locations import folder_at, location
from tsheg_schemas.storage.output import Output


@pytest.fixture(scope="module", params=[emulators.google, emulators.azure])
def bucket(request, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, request.param(tmp_path_factory.mktemp("store"), patch) as root:
        yield root


def test_a_corpus_is_built_rebuilt_read_and_pruned(bucket, tmp_path):
    crawl, out, learning = folder_at(bucket / "crawl"), bucket / "out", {"skip": ["embeddings"]}
    crawl.write("a.jsonl", write_jsonl(tmp_path / "a.jsonl", [{"text": made_up(n)} for n in range(6)]).read_bytes())
    first, local = run_build([crawl.path], out, **learning), run_build([tmp_path], tmp_path / "out", **learning)
    assert [(row["tokens"], row["upos"]) for row in first.sentences] == [
        (row["tokens"], row["upos"]) for row in local.sentences
    ]
    assert (first.is_whole(), {row["source"] for row in first.documents}) == (True, {f"{bucket}crawl/a.jsonl"})
    assert open_build(str(out)).sentences.count_rows() == len(first.sentences)
    stored, on_disk = (Searchable(Output(each).build()).lines("ཡོད") for each in (out, tmp_path / "out"))
    assert [line._replace(source="") for line in stored] == [line._replace(source="") for line in on_disk]
    assert fates(Output(out), Output(out).build(), "a.jsonl", 9).totals == {"kept": 6}
    assert run_build([crawl.path], out, **learning).folder == first.folder

    crawl.write("b.txt", made_up(6).encode())
    second = run_build([f"{crawl.path}/[ab].*"], out)
    assert (len(second.documents), second.manifest["totals"]["newly_segmented"]) == (7, 1)
    assert [command(*words).exit_code for words in (["rollback", out], ["prune", out, "--keep", 0])] == [0, 0]
    assert command("verify", out).exit_code == 0
    assert (Output(out).ids(), Published(out).is_whole()) == ([first.manifest["id"]], True)


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz"])
def test_an_object_with_a_content_encoding_gives_all_its_records(bucket, tmp_path, name):
    packed = gzip.compress(write_jsonl(tmp_path / "a", [{"text": made_up(n)} for n in range(200)]).read_bytes())
    if (path := bucket / "encoded" / name).protocol == "gs":
        path.fs.pipe_file(path.path, packed, fixed_key_metadata={"content_encoding": "gzip"})
    else:
        from azure.storage.blob import ContentSettings

        path.fs.pipe_file(path.path, packed, content_settings=ContentSettings(content_encoding="gzip"))
    assert run_build([path], tmp_path / "out", shard_megabytes=0.01).manifest["counts"]["kept"] == 200


def test_a_folder_is_not_confused_with_one_whose_name_is_longer(bucket):
    folder = folder_at(bucket / "names")
    for name in ("a/1", "a/b/2", "ab/3", "a.txt"):
        folder.write(name, b"0123")
    assert (folder.names(), folder.names("a"), {name: entry.size for name, entry in folder.files("a").items()}) == (
        ["a", "a.txt", "ab"],
        ["1", "b"],
        {"1": 4, "b/2": 4},
    )
    assert (folder.read_range("a/1", 1, 3), folder.read("none"), folder.holds("a")) == (b"12", None, False)
    assert (folder.names_starting("ab", "3"), folder.names_starting("ab", "4")) == (["3"], [])
    assert folder.files()["a.txt"] == folder.head("a.txt").entry
    folder.remove("a")
    assert sorted(folder.files()) == ["a.txt", "ab/3"]


def test_the_lock_holds_runs_out_and_fences_off_a_stalled_holder(bucket, monkeypatch):
    output = Output(bucket / "locked")
    monkeypatch.setattr(objects, "LEASE_SECONDS", 3600)  # so that the holder does not renew it
    with output.claimed() as stalled_fence:
        with pytest.raises(PassingError, match="another build is writing"), output.claimed():
            pass
        assert output.folder.write_if(".tsheg", b"", None) is None
        monkeypatch.setattr(objects, "LEASE_SECONDS", 1)
        until(lambda: not output.is_claimed, 10)
        with output.claimed() as fence:
            fence()
        with pytest.raises(PassingError, match="another run took the lock"):
            stalled_fence()


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("gcs://a/b", r'needs gcsfs.*"\.\[gcs\]"'),
        ("abfs://a/b", r'needs adlfs.*"\.\[azure\]"'),
        ("abfss://a@me.dfs.core.windows.net/b", "abfs://CONTAINER/PATH"),
        ("abfs://a/b?sv=1&sig=s3cret", "may hold no credentials"),
        ("ftp://a/b", "s3:, gs: or abfs:"),
    ],
)
def test_a_url_that_cannot_be_used_comes_with_its_fix(url, message, monkeypatch):
    monkeypatch.setattr(locations, "find_spec", lambda _: None)
    with pytest.raises(SettingsError, match=message):
        location(url)


@pytest.mark.parametrize("options", [["--models", "large"], ["--models=large"], ["--config", "large.toml"]])
def test_the_large_model_is_not_taken_for_a_folder_to_send_with_a_job(tmp_path, monkeypatch, options):
    class Client:
        def submit_job(self, entrypoint, runtime_env):
            return entrypoint

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tsheg_app.operating.submit.package_folders", list)
    (tmp_path / "large.toml").write_text('models = "large"')
    sent = '--config "$sent"/config-5.toml' if "--config" in options else "--models large"
    assert submit(Client(), ["build", "/a", "--out", "/b", *options]).endswith(f"/a --out /b {sent} --ray auto")


def test_a_token_in_a_url_is_not_sent_with_a_job(tmp_path):
    with pytest.raises(SettingsError, match="may hold no credentials"):
        packed(["build", "abfs://a/b?sv=1&sig=s3cret", "--out", "/b"], tmp_path)
