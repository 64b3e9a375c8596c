"""Each export, opened by the tool that it is for."""

import json
import os
import subprocess
import sys
from collections import Counter
from functools import partialmethod
from xml.etree import ElementTree

import conllu
import duckdb
import polars
import pyarrow as pa
import pytest

from builds import command, run_build, tsheg
from samples import CORPUS, ROOT, made_up, squeezed, write_jsonl
from tsheg.errors import InputError, SettingsError
from tsheg_app.exporting.choice import Choice
from tsheg_app.exporting.export import export_build
from tsheg_app.exporting.selection import Selection
from tsheg_app.exporting.splits import draws_of, stable_sides
from tsheg_schemas.storage.build import Build

SHARES = {"dev": 0.2, "test": 0.2}


def exported(corpus, folder, to, wylie=False, **choice):
    export_build(Build(corpus.built.folder), to, Choice(**{"dev": 0, "test": 0} | choice), folder, wylie)
    return folder


def rows(folder):
    return {file.stem: [json.loads(line) for line in file.read_text("utf-8").splitlines()] for file in folder.iterdir()}


def test_segmented_text_has_each_sentence_once(corpus, tmp_path):
    result = tsheg("export", corpus.out, "--out", tmp_path / "a", "--dev", 0, "--test", 0)
    lines = (tmp_path / "a" / "train.txt").read_text("utf-8").splitlines()
    assert sorted(lines) == sorted(" ".join(row["tokens"]) for row in corpus.built.sentences if not row["duplicate"])
    assert f"{len(lines):,} train, 0 dev, 0 test" in result.stdout
    assert "already exists" in tsheg("export", corpus.out, "--out", tmp_path / "a").stderr


def test_bpe_text_is_what_subword_nmt_makes(corpus, tmp_path):
    words = (
        (exported(corpus, tmp_path / "words", "text") / "train.txt")
        .read_text("utf-8")
        .replace("་ ", " ")
        .replace("་\n", "\n")
    )
    command = [sys.executable, "-m", "subword_nmt.apply_bpe", "-c", corpus.built.folder / "models" / "bpe.codes"]
    theirs = subprocess.run(command, input=words, capture_output=True, encoding="utf-8", check=True).stdout
    assert (exported(corpus, tmp_path / "bpe", "bpe") / "train.txt").read_text("utf-8") == theirs
    assert "@@ " in theirs


def test_conllu(corpus, tmp_path):
    sentences = conllu.parse(
        (exported(corpus, tmp_path / "a", "conllu", with_repeats=True) / "train.conllu").read_text("utf-8")
    )
    found = Counter(tuple((token["form"], token["upos"]) for token in sentence) for sentence in sentences)
    assert found == Counter(tuple(zip(row["tokens"], row["upos"], strict=True)) for row in corpus.built.sentences)
    assert len({sentence.metadata["sent_id"] for sentence in sentences}) == len(sentences)


@pytest.mark.parametrize("to", ["conllu", "vertical"])
def test_a_document_may_span_blocks(corpus, tmp_path, monkeypatch, to):
    whole = exported(corpus, tmp_path / "whole", to, **SHARES)
    monkeypatch.setattr(Selection, "portions", partialmethod(Selection.portions, block_bytes=9000))
    monkeypatch.setattr("tsheg_app.exporting.choice.JUDGED_BYTES", 5000)
    for file in exported(corpus, tmp_path / "blocks", to, **SHARES).iterdir():
        assert file.read_bytes() == (whole / file.name).read_bytes()


def test_jsonl_opens_in_duckdb_and_polars_and_obeys_the_filters(corpus, tmp_path):
    file = (
        exported(
            corpus,
            tmp_path / "a",
            "jsonl",
            True,
            sources=["TALE.*", "nowhere"],
            profile="classical",
            min_tokens=9,
            max_tokens=20,
        )
        / "train.jsonl"
    )
    (tale,) = (row["doc_id"] for row in corpus.built.documents if row["profile"] == "classical")
    wanted = [
        row["tokens"] for row in corpus.built.sentences if row["doc_id"] == tale and 9 <= row["token_count"] <= 20
    ]
    assert [tokens for (tokens,) in duckdb.sql(f"select tokens from '{file}'").fetchall()] == wanted
    assert polars.read_ndjson(file)["tokens"].to_list() == wanted
    assert all(word.isascii() for words in polars.read_ndjson(file)["wylie"] for word in words)


@pytest.mark.parametrize("with_repeats", [False, True])
def test_no_document_or_sentence_is_on_two_sides(corpus, tmp_path, with_repeats):
    splits = rows(exported(corpus, tmp_path / "a", "jsonl", with_repeats=with_repeats, **SHARES))
    assert set(splits) == {"train", "dev", "test"}
    for name in ("doc_id", "text"):
        sides = [{squeezed(row[name]) for row in split} for split in splits.values()]
        assert (
            sum(map(len, sides))
            == len(set().union(*sides))
            == len({squeezed(row[name]) for row in corpus.built.sentences})
        )
    assert any(len(split) > len({row["text"] for row in split}) for split in splits.values()) == with_repeats


def test_a_document_keeps_its_side_as_the_corpus_changes(corpus, tmp_path):
    export_build(
        Build(run_build([CORPUS], tmp_path / "out").folder), "jsonl", Choice(**SHARES), tmp_path / "small", False
    )
    small, large = (
        {row["doc_id"]: side for side, split in rows(folder).items() for row in split}
        for folder in (tmp_path / "small", exported(corpus, tmp_path / "large", "jsonl", **SHARES))
    )
    assert len(small) == 6
    assert small.items() <= large.items()


@pytest.mark.parametrize(
    ("first", "again"),
    [
        (("http://a.org/{}", "{}a", "{} views"), ("https://www.A.org/{}/?utm_source=x#top", "{}b", "{}1 views")),
        ((None, "{}", "{} views"), (None, "{}", "{}1 views")),
        ((None, None, "{}"), (None, None, "{}")),
    ],
    ids=["url", "id", "text"],
)
def test_a_page_keeps_its_side_when_it_is_crawled_again(first, again):
    def sides(forms):
        columns = [pa.array([form and form.format(page) for page in range(200)], pa.string()) for form in forms]
        return stable_sides(draws_of(pa.table(columns, ["url", "source_id", "text"])), **SHARES).tolist()

    assert sides(first) == sides(again)
    assert all(25 < count < 140 for count in Counter(sides(first)).values())


def test_datasets_opens_the_folder_and_its_card(corpus, tmp_path):
    code = "import sys, json, datasets; print(json.dumps([datasets.load_dataset(f).num_rows for f in sys.argv[1:]]))"
    folders = [exported(corpus, tmp_path / unit, "dataset", unit=unit, **SHARES) for unit in ("sentence", "document")]
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "cache")}
    found = json.loads(subprocess.check_output([sys.executable, "-c", code, *folders], env=offline))
    for folder, sizes in zip(folders, found, strict=True):
        assert list(sizes) == ["train", "validation", "test"]
        assert all(f"| {name} | {size} |" in (folder / "README.md").read_text() for name, size in sizes.items())
    assert sum(found[1].values()) == len(corpus.built.documents)


def test_an_export_that_cannot_be_made_leaves_nothing(corpus, tmp_path):
    with pytest.raises(SettingsError, match="no sentence passes"):
        exported(corpus, tmp_path / "a", "text", sources=["nowhere"])
    with pytest.raises(InputError, match="cannot be Wylie"):
        exported(corpus, tmp_path / "a", "bpe", True)
    assert list(tmp_path.iterdir()) == []


def test_documents_come_whole_with_all_their_columns(corpus, tmp_path):
    options = ["--unit", "document", "--where", "length > 450", "--dev", 0, "--test", 0]
    result = tsheg("export", corpus.out, "--to", "jsonl", *options, "--out", tmp_path / "a")
    wanted = [row for row in corpus.built.documents if row["length"] > 450]
    assert 0 < len(wanted) < len(corpus.built.documents)
    assert sorted(rows(tmp_path / "a")["train"], key=lambda row: row["doc_id"]) == wanted
    assert f"{len(wanted)} train, 0 dev, 0 test documents" in result.stdout
    text = (exported(corpus, tmp_path / "b", "text", unit="document") / "train.txt").read_text("utf-8")
    assert sorted(map(str.split, text.split("\n\n")[:-1])) == sorted(
        row["text"].split() for row in corpus.built.documents
    )


def test_a_sentences_condition_sees_its_own_columns_and_its_documents(corpus, tmp_path):
    where = "WHERE Token_Count < 12 and list_contains(upos, 'VERB') and site = 'made-up' and text not like '%ང%' -- few"
    sites = {row["doc_id"]: row["site"] for row in corpus.built.documents}
    short = (row for row in corpus.built.sentences if row["token_count"] < 12 and "VERB" in row["upos"])
    wanted = {row["text"] for row in short if sites[row["doc_id"]] == "made-up" and "ང" not in row["text"]}
    assert {row["text"] for row in rows(exported(corpus, tmp_path / "a", "jsonl", where=where))["train"]} == wanted


@pytest.mark.parametrize(
    "where",
    [
        *("lenght > 3", "length >", "", "title > 3", "count(*) > 1", "row_number() over () < 5", "true limit 1"),
        *("exists (from read_text('{}'))", "true union from read_csv('{}')", "true; copy (select 1) to '{}'"),
        "current_setting('temp_directory') > ''",
    ],
)
def test_a_bad_condition_lists_the_columns_and_touches_no_file(corpus, tmp_path, where):
    (own := tmp_path / "own.csv").write_text("1\n2\n")
    with pytest.raises(SettingsError, match=r"^--where: .* The columns are: doc_id, source, .*length, "):
        exported(corpus, tmp_path / "a", "jsonl", unit="document", where=where.format(own))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["1\n2\n"]


def vertical(folder):
    return ElementTree.fromstring(f"<corpus>{(folder / 'train.vert').read_text('utf-8')}</corpus>")


def test_vertical_text_has_every_token_and_keeps_markup_as_text(corpus, tmp_path):
    documents = vertical(exported(corpus, tmp_path / "a", "vertical", unit="document"))
    found = [
        [line.split("\t")[:-1] for line in sentence.text.strip("\n").split("\n")]
        for document in sorted(documents, key=lambda each: each.get("id"))
        for sentence in document
    ]
    assert found == [
        [list(cells) for cells in zip(row["tokens"], row["lemmas"], row["upos"], row["xpos"], strict=True)]
        for row in corpus.built.sentences
    ]
    assert {(each.get("site"), each.get("source"), each.get("title")) for each in documents} >= {
        (corpus.markup, corpus.markup, corpus.markup),
        ("made-up", "made-up", ""),
    }


def test_vertical_text_ends_with_search_keys_and_holds_nothing_that_xml_forbids(tmp_path):
    record = {"text": "༧གོང་ས་ནམ་མཁའི་ནང་ལ་བཞུགས་ཤིང་ CNN \uffff གསུངས་སོ།", "title": "a\ufffeb", "note": "c\uffff\x01d"}
    (tmp_path / "a.jsonl").write_text(json.dumps(record))
    built = run_build([tmp_path / "a.jsonl"], tmp_path / "out")
    export_build(Build(built.folder), "vertical", Choice(dev=0, test=0), tmp_path / "vertical", False)
    (document,) = vertical(tmp_path / "vertical")
    assert (document.get("title"), document.get("note")) == ("a\ufffdb", "c\ufffd d")
    lines = [line.split("\t") for sentence in document for line in sentence.text.strip("\n").split("\n")]
    keys = {cells[0]: cells[-1] for cells in lines}
    assert [keys[word] for word in ("༧གོང་ས་", "ནམ་མཁ", "CNN")] == ["གོང་ས", "ནམ་མཁའ", "cnn"]


def test_a_build_of_the_first_release_exports_in_the_new_ways(tmp_path):
    (folder,) = (ROOT / "tests" / "fixtures" / "format-1" / "corpus" / "builds").iterdir()
    choice = Choice(dev=0, test=0, unit="document", where="profile = 'modern'")
    for to in ("text", "jsonl", "dataset", "conllu", "vertical"):
        assert export_build(Build(folder), to, choice, tmp_path / to, True).rows == {"train": 5}
    assert len(vertical(tmp_path / "vertical")) == 5
    assert "mi 'dug_sang nyin gnam gshis" in (tmp_path / "text" / "train.txt").read_text("utf-8")
    with pytest.raises(SettingsError, match=r'"fluency" not found.*repetition, sentence_count'):
        export_build(Build(folder), "text", Choice(where="fluency > 0.4"), tmp_path / "a", False)
    with pytest.raises(InputError, match="has no translations"):
        export_build(Build(folder), "pairs", Choice(), tmp_path / "a", False)


def test_balanced_splits_meet_their_shares_within_each_site_and_are_described(tmp_path):
    books = [{"source": "books|<b>", "date": "2019-05-01", "text": made_up(n, 3 + n * n // 2)} for n in range(20)]
    news = [{"source": "news", "text": made_up(100 + n, 4)} for n in range(40)]
    run_build([write_jsonl(tmp_path / "a.jsonl", [*books, *news, news[0]])], tmp_path / "out", profile="modern")
    options = ["--balance", "--dev", 0.1, "--test", 0.15]
    printed = command("export", tmp_path / "out", "--to", "jsonl", "--out", tmp_path / "a", *options).stdout
    sides = rows(tmp_path / "a")
    for site in ("books|<b>", "news"):
        train, dev, test = counts = [
            sum(row["site"] == site for row in sides[name]) for name in ("train", "dev", "test")
        ]
        assert [dev / sum(counts), test / sum(counts)] == pytest.approx([0.1, 0.15], abs=0.01)
        assert f"{train:,} {dev} {test} modern {site}" in " ".join(printed.split())
    assert len({(row["doc_id"], name) for name in sides for row in sides[name]}) == 60

    command("export", tmp_path / "out", "--to", "dataset", "--out", tmp_path / "b", *options)
    card, tokens = (tmp_path / "b" / "README.md").read_text("utf-8"), sum(len(row["tokens"]) for row in sides["test"])
    facts = [f"| test | {len(sides['test'])} | {tokens:,} |", "| 2019 | 20 |", "| undated | 40 |", "| duplicate | 1 |"]
    assert [fact for fact in [*facts, "| books&#124;&#60;b&#62; | modern |"] if fact not in card] == []
