"""The demo, with every stage, opened by the tools that users have."""

import subprocess
import sys
from dataclasses import asdict

import duckdb
import fasttext
import numpy as np
import pyarrow.parquet as pq
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from subword_nmt.apply_bpe import BPE

import tsheg as library
from builds import Published, run_build, tsheg
from samples import CORPUS, NEWS, ROOT, write_jsonl
from tsheg_schemas.tables import DOCUMENTS, REJECTED, SENTENCES


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    out = tmp_path_factory.mktemp("demo")
    result = tsheg("build", CORPUS, "--config", ROOT / "examples" / "demo.toml", "--out", out)
    assert result.returncode == 0, result.stderr
    return Published(out), result


def test_the_summary_says_what_was_kept_and_dropped_and_where(demo):
    built, result = demo
    assert "Kept     6 documents: 5 modern, 1 classical" in result.stdout
    assert sorted(row["reason"] for row in built.rejected) == ["duplicate", "empty", "not_tibetan"]
    assert all(f"1 {row['reason']}" in result.stdout for row in built.rejected)
    assert str(built.folder) in result.stdout
    assert [line.rsplit(None, 2)[0] for line in result.stderr.splitlines() if line.endswith(" s")] == [
        stage for stage in built.manifest["timings"] if "." not in stage
    ]
    assert "WARNING" not in result.stderr


def test_actors_refine_and_tag_as_the_library_does(demo):
    built, _ = demo
    for document in built.documents:
        rows = [row for row in built.sentences if row["doc_id"] == document["doc_id"]]
        for row, sentence in zip(rows, library.annotate(document["text"]).sentences, strict=True):
            tagged = list(zip(row["tokens"], row["upos"], row["xpos"], strict=True))
            assert tagged == [(token.text, token.upos, token.xpos) for token in sentence.tokens]
            assert row["predicates"] == [asdict(predicate) for predicate in sentence.predicates]
            assert row["arguments"] == [asdict(argument) for argument in sentence.arguments]
            assert row["lemmas"] == [token.lemma for token in sentence.tokens]


def test_tables_have_their_schemas_and_open_in_duckdb(demo):
    built, _ = demo
    manual = (ROOT / "docs" / "tables.md").read_text("utf-8")
    for name, schema in {"documents": DOCUMENTS, "sentences": SENTENCES, "rejected": REJECTED}.items():
        for shard in (built.folder / name).iterdir():
            assert pq.read_schema(shard) == schema
            assert pq.read_metadata(shard).row_group(0).column(0).compression == "ZSTD"
        assert [column for column in schema.names if f"`{column}`" not in manual] == []
    query = f"select tokens, token_starts from '{built.folder}/sentences/*.parquet' order by doc_id, index"
    assert duckdb.sql(query).fetchall() == [(row["tokens"], row["token_starts"]) for row in built.sentences]


def test_stock_tools_open_the_models(demo):
    models = demo[0].folder / "models"
    with (models / "bpe.codes").open(encoding="utf-8") as codes:
        bpe = BPE(codes)
    assert bpe.segment("འདུག") == "འདུག"
    assert "@@ " in bpe.segment("ཙནྡན་དཀར་པོ")
    assert np.linalg.norm(KeyedVectors.load_word2vec_format(models / "word2vec.txt")["འདུག"]) > 0
    vector = fasttext.load_model(str(models / "fasttext.bin")).get_word_vector("འདུག")
    assert np.linalg.norm(vector) > 0
    by_gensim = load_facebook_vectors(str(models / "fasttext.bin")).get_vector("འདུག", norm=True)
    assert np.allclose(by_gensim, vector / np.linalg.norm(vector), atol=1e-5)


def test_the_example_reader(demo):
    command = [sys.executable, ROOT / "examples" / "read_build.py", demo[0].folder.parent.parent]
    assert subprocess.check_output(command, encoding="utf-8").count("/PUNCT") >= 3


def test_three_sentences_build_and_say_what_was_too_small(tmp_path):
    (tmp_path / "a.txt").write_text("ང་ཡིན། ཁོ་རེད། ཇ་འདུག", "utf-8")
    built = run_build([tmp_path / "a.txt"], tmp_path / "out", skip=[])
    assert [len(row["upos"]) for row in built.sentences] == [3, 3, 2]
    assert [note.split(":")[0] for learned in built.manifest["learned"].values() for note in learned["notes"]] == [
        f"{name} was not written" for name in ("bpe.codes", "fasttext.bin", "word2vec.txt")
    ]
    assert built.rejected == []


def test_a_skipped_stage_leaves_nulls_and_moves_no_sentence(demo, tmp_path):
    built = run_build([CORPUS], tmp_path)
    assert {row[name] for row in built.sentences for name in ("upos", "xpos", "lemmas", "predicates", "arguments")} == {
        None
    }
    for name in ("doc_id", "start", "end", "unit_starts", "duplicate"):
        assert [row[name] for row in built.sentences] == [row[name] for row in demo[0].sentences]
    baseline = (library.annotate(document["text"], refine=False) for document in built.documents)
    assert [token for row in built.sentences for token in row["tokens"]] == [t.text for d in baseline for t in d.tokens]
    assert not (built.folder / "models").exists()


def test_a_word_list_and_whole_syllables_cost_only_the_tagging(tmp_path):
    (tmp_path / "a.txt").write_text("བླ་མས་ཆུ་ཚོད་ལྷ་མོའི་ཇ་འཐུང་སོང་།", "utf-8")
    (tmp_path / "names.csv").write_text("name;class\nཆུ་ཚོད་ལྷ་མོ;propn\n", "utf-8-sig")
    run_build([tmp_path / "a.txt"], tmp_path / "out")
    options = {"skip": ["refine", "bpe", "embeddings"], "words": tmp_path / "names.csv", "keep_affixes": True}
    built = run_build([tmp_path / "a.txt"], tmp_path / "out", **options)
    (row,) = built.sentences
    assert (row["tokens"][:2], row["upos"][1], row["lemmas"][0]) == (["བླ་མས་", "ཆུ་ཚོད་ལྷ་མོའི་"], "PROPN", "བླ་མ")
    assert row["tokens"][row["predicates"][0]["head"]] == "འཐུང་"
    assert built.manifest["totals"]["newly_segmented"] == 0


def test_a_document_of_many_blocks_has_the_annotations_that_the_library_gives(tmp_path):
    text = "\n".join([*NEWS, *["ཇ་འདུག"] * 13_000, *NEWS])
    path = write_jsonl(tmp_path / "a.jsonl", [{"text": text}])
    built = run_build([path], tmp_path / "out", skip=["bpe", "embeddings"], clean={"collapse_repeats": False})
    columns = ["start", "tokens", "upos", "xpos", "lemmas", "predicates", "arguments"]
    rows = pq.read_table(built.folder / "sentences", columns=columns)
    assert len(rows) > 13_000
    assert rows.equals(library.Annotator().annotate_table([built.documents[0]["text"]]).select(columns))


def test_only_new_documents_go_through_the_models(tmp_path):
    def build(out, texts, **settings):
        path = write_jsonl(tmp_path / "a.jsonl", [{"text": text} for text in texts])
        return run_build([path], tmp_path / out, skip=["bpe", "embeddings"], force=True, **settings)

    build("out", NEWS[:4], shard_megabytes=0.002)
    again = build("out", NEWS[:0:-1])
    assert [again.manifest["totals"][f"newly_{done}"] for done in ("segmented", "refined", "tagged")] == [1, 1, 1]
    assert again.tables == build("fresh", NEWS[:0:-1], workers=1).tables
    other = run_build([tmp_path / "a.jsonl"], tmp_path / "out", profile="classical")
    assert other.manifest["totals"]["newly_segmented"] == 4
