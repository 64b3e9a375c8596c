"""`tsheg forget` leaves nothing of a page, takes nothing else, and keeps the page out."""

import json
import shutil
from contextlib import suppress
from itertools import count

import pyarrow as pa
import pytest
from typer.testing import CliRunner

from builds import Published, run_build
from samples import ROOT, made_up, write_jsonl
from takedown import NAME, OWN, PAGE, SHARED, TRACES, URL, others, page_and_copies, traces_in
from tsheg.errors import DamagedError, InputError, OutputError, SettingsError
from tsheg_app.build import reading
from tsheg_app.cli import app
from tsheg_app.forgetting import erasing
from tsheg_app.forgetting import forget as forgetting
from tsheg_app.operating.history import prune, roll_back
from tsheg_app.operating.status import Status
from tsheg_pipelines.takedown import Likeness, Memory, sketches
from tsheg_schemas.storage.build import Build
from tsheg_schemas.storage.disk import DiskFolder
from tsheg_schemas.storage.output import Output
from tsheg_schemas.storage.shards import checksum, read_shard, write_shard

SETTINGS = {"skip": ["refine", "tag", "embeddings"], "shard_megabytes": 0.012, "learn": {"bpe_merges": 20}}
COUNTED = ["counts", "reasons", "profiles", "removed", "syllables_read", "syllables_cut", "cut_by_site"]


def forget(out, *arguments):
    result = CliRunner().invoke(app, ["forget", str(out), "--json", *arguments], catch_exceptions=False)
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    """Two builds. The page was edited between them, and a line that is cut short holds it too."""
    folder = tmp_path_factory.mktemp("forget")
    write_jsonl(folder / "in" / "a.jsonl", others())
    write_jsonl(folder / "in" / "b.jsonl", [{"url": URL, "text": " ".join(OWN[:9])}])
    run_build([folder / "in"], folder / "out", **SETTINGS)
    with write_jsonl(folder / "in" / "b.jsonl", page_and_copies() + others(12)[6:]).open("a") as file:
        file.write(f'{{"text": "{PAGE}\n')
    run_build([folder / "in"], folder / "out", force=True, **SETTINGS)
    return folder


@pytest.fixture
def out(crawled, tmp_path):
    return shutil.copytree(crawled / "out", tmp_path / "out", symlinks=True)


@pytest.fixture
def no_learning(monkeypatch):
    monkeypatch.setattr(forgetting, "relearn", lambda *_: None)


def test_nothing_is_left_of_a_page_and_no_crawl_brings_it_back(crawled, out, tmp_path):
    output, ids, files = Output(out), Output(out).ids(), Output(out).folder.files()
    assert {name.split("/")[-2] for name in traces_in(output)} >= {"documents", "rejected", "models", "blobs"}
    listed = forget(out, "--url", URL)
    assert (output.folder.files(), listed["builds"]) == (files, ids)
    assert {page["url"] for page in listed["pages"]} == {None, *(page["url"] for page in page_and_copies())}

    forget(out, "--url", "http://example.org/%E0%BD%82སར་འགྱུར/private-matter?id=7#top", "--yes")
    revised = Published(out)
    assert not traces_in(output)
    assert [output.build(name).is_whole() for name in ids] == [True, True]
    assert revised.manifest["reasons"] == {"forgotten": 5}
    assert {(row["text"], row["source_id"]) for row in revised.rejected} == {("", None)}

    rebuilt = run_build([crawled / "in"], out, **SETTINGS)
    assert (revised.tables, len(revised.documents)) == (rebuilt.tables, 12)
    assert [revised.manifest[name] for name in COUNTED] == [rebuilt.manifest[name] for name in COUNTED]
    assert {name for name, each in rebuilt.manifest["totals"].items() if revised.manifest["totals"][name] != each} <= {
        "newly_segmented"
    }
    assert rebuilt.manifest["totals"]["newly_segmented"] <= 6  # the work on a.jsonl was kept
    for name in ("models/vocabulary.tsv", "models/bpe.codes"):
        assert revised.manifest["checksums"][name] == rebuilt.manifest["checksums"][name]

    shutil.rmtree(out / "work")
    again = [{"url": f"{URL}&utm_source=a", "text": f"{NAME}་{made_up(70)}"}, {"text": f"{PAGE} ལྟ་གྲངས། ༡༢"}]
    recrawled = run_build([crawled / "in", write_jsonl(tmp_path / "c.jsonl", again)], out)
    assert (recrawled.manifest["reasons"], traces_in(output)) == ({"forgotten": 7}, set())


def test_stored_tags_go_with_their_page_and_others_stay(crawled, tmp_path):
    run_build([crawled / "in"], tmp_path, skip=["bpe", "embeddings"], shard_megabytes=0.01)
    assert any(name.endswith(".arrow") for name in traces_in(Output(tmp_path)))
    forget(tmp_path, "--url", URL, "--yes")
    assert not traces_in(Output(tmp_path))
    assert list((tmp_path / "work" / "blobs").glob("*.arrow"))


def test_a_sentence_that_others_have_too_keeps_a_copy_to_use(out, no_learning):
    for _ in range(2):
        (used,) = (row for row in Published(out).sentences if row["text"] == SHARED and not row["duplicate"])
        forget(out, "--doc-id", used["doc_id"], "--yes")
    flags = [row["duplicate"] for row in Published(out).sentences if row["text"] == SHARED]
    totals = Published(out).manifest["totals"]
    assert (flags.count(False), totals["repeated_sentences"]) == (
        1,
        sum(r["duplicate"] for r in Published(out).sentences),
    )


@pytest.mark.parametrize("name", [["--url", "mirror.example/near"], ["--site", "HTTPS://Mirror.example/"]])
def test_naming_a_copy_that_was_dropped_takes_the_one_that_was_kept(out, no_learning, name):
    assert URL in {page["url"] for page in forget(out, *name, "--yes")["pages"]}
    assert not any(NAME in row["text"] for table in Published(out).tables for row in table)


def test_models_go_that_learned_from_a_page_which_no_build_holds(crawled, out, tmp_path, no_learning):
    inputs, settings = [crawled / "in" / "a.jsonl"], SETTINGS | {"learn": {"bpe_merges": 20, "refresh_share": 1}}
    run_build(inputs, out, force=True, **settings)
    prune(Output(out), 0, False)
    assert any(name.endswith("vocabulary.tsv") for name in traces_in(Output(out)))
    assert forget(out, "--url", URL, "--yes")["pages"] == []
    assert not traces_in(Output(out))


def test_the_lines_of_a_long_cell_that_were_taken_for_rows_go_too(tmp_path, monkeypatch):
    page, out = "\n".join(f"{sentence} {made_up(seed, 2)}" for seed, sentence in enumerate(OWN)), tmp_path / "out"
    rows = [f"{row['text']},{row['url']}\n" for row in others()]
    (path := tmp_path / "a.csv").write_text("".join(["text,url\n", f'"{page}",{URL}\n', *rows]), "utf-8")
    with monkeypatch.context() as killed:
        killed.setattr(reading, "sweep", lambda *_: None)
        run_build([path], out, shard_megabytes=0.004)
    forget(out, "--url", URL, "--yes")
    assert not traces_in(Output(out))
    shutil.rmtree(out / "work")
    assert (len(run_build([path], out, shard_megabytes=0.004).documents), traces_in(Output(out))) == (6, set())


def test_broken_lines_that_hold_a_part_of_the_page_go_too(tmp_path, no_learning):
    page, stranger = json.dumps(page_and_copies()[0]), json.dumps(others()[0])[:300]
    text_first = json.dumps({"text": PAGE, "url": URL})
    scraps = [page[:150], page[:700], page.replace("/", "\\/")[:400], text_first[:900], page[1500:2300]]
    with write_jsonl(path := tmp_path / "a.jsonl", [*others(12), page_and_copies()[0]]).open("a") as file:
        file.writelines(f"{line}\n" for line in [*scraps, stranger])
    run_build([path], out := tmp_path / "out")
    forget(out, "--url", URL, "--yes")
    for built in (Published(out), run_build([path, write_jsonl(tmp_path / "b.jsonl", others(13)[12:])], out)):
        assert [row["reason"] == "forgotten" for row in built.rejected] == [True] * 6 + [False]
        assert not traces_in(Output(out), [*TRACES, json.dumps(NAME)[1:-1]])


def test_a_page_that_is_only_a_broken_line_can_be_forgotten(tmp_path, no_learning):
    with write_jsonl(path := tmp_path / "a.jsonl", others()).open("a") as file:
        file.write(json.dumps(page_and_copies()[0])[1:700])
    run_build([path], out := tmp_path / "out")
    forget(out, "--site", "example.org", "--yes")
    assert not traces_in(Output(out))


def test_a_weight_for_a_forgotten_site_does_not_stop_the_next_build(tmp_path):
    path, out = write_jsonl(tmp_path / "a.jsonl", [*others(), page_and_copies()[0]]), tmp_path / "out"
    settings = SETTINGS | {"learn": {"bpe_merges": 20, "weights": {"*example.org": 2}}}
    run_build([path], out, **settings)
    forget(out, "--site", "example.org", "--yes")
    assert run_build([path], out, **settings).manifest["reasons"] == {"forgotten": 1}


def test_it_may_be_stopped_at_any_step_and_run_again(crawled, tmp_path, monkeypatch, no_learning):
    def stopping(method):
        def step(*arguments):
            if next(steps) == last:
                raise KeyboardInterrupt
            return method(*arguments)

        return step

    for name in ("settle", "link"):
        monkeypatch.setattr(DiskFolder, name, stopping(getattr(DiskFolder, name)))
    for owner, name in ((Memory, "save"), (Output, "point_to"), (Output, "delete"), (Build, "write_manifest")):
        monkeypatch.setattr(owner, name, stopping(getattr(owner, name)))
    monkeypatch.setattr(erasing, "keep_only", stopping(erasing.keep_only))
    monkeypatch.setattr("tsheg_app.build.publishing.report_page", lambda *_: "")  # most of the time
    names, last, finished = forgetting.names_of([URL], [], []), 0, False
    while not finished:
        output, steps = Output(shutil.copytree(crawled / "out", tmp_path / str(last), symlinks=True)), count()
        with suppress(KeyboardInterrupt):
            finished = forgetting.forget(output, names)
        assert all(build.is_whole() for build in (output.build(), *output.builds().values()))
        steps = count(last + 1)
        forgetting.forget(output, names)
        assert (len(output.ids()), output.current_id(), traces_in(output)) == (2, output.ids()[1], set()), last
        last += 1
    assert last > 10


def test_a_build_finishes_a_forget_that_was_cut_short_and_a_rollback_waits(crawled, out, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):  # noqa: PT012
        patch.setattr(forgetting, "finish_forgetting", lambda *_: 1 / 0)
        forget(out, "--url", URL, "--yes")
    with pytest.raises(OutputError, match="cut short"):
        roll_back(Output(out), None)
    run_build([crawled / "in"], out)
    assert not traces_in(Output(out))


def test_a_build_of_the_first_release_is_revised_and_its_last_site_takes_it_away(tmp_path, no_learning):
    out = shutil.copytree(ROOT / "tests" / "fixtures" / "format-1" / "corpus", tmp_path / "out")
    before = Published(out)
    twin = next(row["detail"] for row in before.rejected if row["reason"].endswith("duplicate"))
    traces = [row["text"] for row in before.sentences if row["doc_id"] == twin and len(row["text"]) > 40]
    (out / "traceback.txt").write_text(traces[0])
    Status(state="failed", error=traces[0]).save(Output(out))
    assert len(traces_in(Output(out), traces)) >= 5
    forget(out, "--doc-id", twin, "--yes")
    after = Published(out)
    assert (after.is_whole(), traces_in(Output(out), traces)) == (True, set())
    assert after.sentences == [row for row in before.sentences if row["doc_id"] != twin]
    assert after.manifest["totals"]["predicates"] == sum(len(row["predicates"]) for row in after.sentences)
    assert len(after.documents) + len(after.rejected) == before.manifest["counts"]["read"]
    assert forget(out, *(f"--doc-id={row['doc_id']}" for row in after.documents), "--yes")["current"] is None
    assert not Output(out).ids()


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ([], SettingsError),
        (["--url", "https://"], SettingsError),
        (["--site", "example.org/a"], SettingsError),
        (["--doc-id", "a"], SettingsError),
        (["--url", URL + "7"], InputError),
        (["--site", "ample.org"], InputError),
    ],
)
def test_a_name_that_fits_nothing_changes_nothing(out, arguments, error):
    files = Output(out).folder.files()
    with pytest.raises(error):
        forget(out, *arguments, "--yes")
    assert Output(out).folder.files() == files


def test_a_damaged_memory_stops_a_build(crawled, out):
    Memory.of_names([URL]).save(Output(out))
    content = (out / "forgotten.parquet").read_bytes()
    key = Memory.of_names([URL]).rows["key"][0].as_py().encode()
    (out / "forgotten.parquet").write_bytes(content.replace(key, key[::-1]))
    with pytest.raises(DamagedError, match="could come back"):
        run_build([crawled / "in"], out)


def test_what_is_a_copy_and_what_only_shares_text():
    prices = " ".join(f"ཇ་རྒྱ་མ་རེ་ལ་སྒོར་ {{0}}{number} རེད།" for number in range(20))
    texts = {
        PAGE.replace(" ", "\n").replace("།", "༎"): True,
        " ".join(OWN[5:]): True,
        prices.format(1): True,
        " ".join([*OWN[:10], made_up(1, 20)]): False,
        f"{PAGE} {made_up(2, 90)}": False,
        prices.format(2): False,
        "": False,
    }
    likeness = Likeness(sketches(pa.array([PAGE, prices.format(1)] * 100)))
    assert likeness.copies(pa.array(texts)).tolist() == list(texts.values())


def test_the_hashes_that_are_stored_for_good_never_change():
    memory = Memory.of_names([URL], ["example.org"]) | Memory.of_texts("text", pa.array(["ང་ལ་ 12 ཡོད། ཁོ་ལ་ tea"]))
    assert [key[:8] for key in memory.rows["key"].to_pylist()] == ["cc85c38d", "cbab2c8d", "8ca488af"]
    assert memory.rows["sample"][1].as_py() == [2383478808, 2532787404, 3535113686]


def test_a_copy_is_found_by_its_address_where_rejects_have_none(out, no_learning):
    """As in the first release, whose stored work still knows it."""
    for build in Output(out).builds().values():
        manifest = build.manifest()
        for path in build.shards("rejected"):
            write_shard(read_shard(path, ["source", "line", "source_id", "reason", "detail", "text"]), path)
            name = f"rejected/{path.name}"
            manifest.checksums[name], manifest.sizes[name] = checksum(path), path.stat().st_size
        build.write_manifest(manifest)
    forget(out, "--url", "mirror.example/near", "--yes")
    assert not any(NAME in row["text"] for table in Published(out).tables for row in table)


def test_an_id_that_is_an_address_names_its_record():
    rows = pa.table({"source_id": [URL, "7", None]})
    assert Memory.of_names([URL, "7"]).named(rows).tolist() == [True, False, False]


def test_a_rejects_excerpt_of_a_long_page_goes_and_more_pages_of_its_site_refuse_no_build(tmp_path):
    crawl, out, text = tmp_path / "a.jsonl", tmp_path / "out", f"{PAGE} {made_up(60, 40)}"
    with write_jsonl(crawl, [*others(2), {"url": URL, "text": text}]).open("a") as file:
        file.write(f'{{"text": "{text}\n')
    run_build([crawl], out)
    forget(out, "--site", "example.org", "--yes")
    assert not traces_in(Output(out))
    more = [{"url": f"https://news.example.org/{number}", "text": made_up(number)} for number in range(20, 29)]
    assert run_build([write_jsonl(crawl, others(2) + more)], out).manifest["reasons"] == {"forgotten": 9}
