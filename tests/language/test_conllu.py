"""Arguments in each written form, and CoNLL-U in both directions. The labels are model-written."""

import json
import re
from dataclasses import asdict, replace

import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from udtools import Validator

import tsheg
from samples import NEWS, TALE, rough_text, squeezed
from tsheg import Argument
from tsheg.errors import InputError
from tsheg.gold.conllu import read_conllu
from tsheg.layers import LAYERS, columns_of
from tsheg.rows import documents_of
from tsheg.segmenter.tokens import tokens_in, with_columns
from tsheg.segmenter.user_words import with_affixes_kept
from tsheg_app.formats.annotated import writer
from tsheg_app.formats.jsonl import json_line, json_objects

TOKENS = "ཁོ ས་ ཇ་ བཏུངས་ ནས་ ཆུ་ བཏུངས །".split()
ANNOTATOR = tsheg.Annotator()
VALIDATOR = Validator(lang="bo", level=2, output=None)
LINKS = [Argument(3, 0, "arg1"), Argument(3, 2, "arg2"), Argument(6, 0, "arg1"), Argument(6, 5, "arg2")]


def batch_of(*texts, **options):
    (batch,) = ANNOTATOR.batches(texts, **options)
    return batch._replace(blocks=list(batch.blocks))


def written_as(name, *batches, wylie=False, document="a"):
    write = writer(name, wylie)
    return b"".join(b"".join(write([document] * len(each.texts), each)) for each in batches).decode()


@pytest.fixture(scope="module")
def linked():
    batch = batch_of("".join(TOKENS), profile="classical")
    sentences = batch.sentences()
    assert tokens_in(sentences).texts().to_pylist() == TOKENS
    links = pa.array([list(map(asdict, LINKS))], columns_of(LAYERS)["arguments"])
    return batch._replace(blocks=[with_columns(sentences, pa.table({"arguments": links}))])


def read(folder, text, encoding="utf-8"):
    (folder / "a.conllu").write_text(text, encoding, newline="")
    return read_conllu(folder / "a.conllu")


def links_of(gold):
    return [Argument(gold.words.index(verb), gold.words.index(head), role) for verb, head, role in gold.arguments]


def faults(folder, text):
    (folder / "b.conllu").write_text(text, "utf-8", newline="")
    state = VALIDATOR.validate_files([str(folder / "b.conllu")])
    return {incident.testid for incident in state.error_tracker}


def with_flat_trees(text):
    """The validator leaves a sentence at its first fault of the tree, so it needs one to look further."""
    return re.sub(
        r"(?m)^((\d+)(?:\t[^\t]+){5})\t_\t_", lambda row: row[1] + ("\t0\troot" if row[2] == "1" else "\t1\tdep"), text
    )


def test_arguments_as_text_and_as_json(linked):
    notes = re.findall(r"([^\s\[]+)/\w+\{(\S+)\}", written_as("text", linked))
    assert notes == [("ཁོ", "arg1:བཏུངས,arg1:བཏུངས#2"), ("ཇ་", "arg2:བཏུངས"), ("ཆུ་", "arg2:བཏུངས#2")]
    (sentence,) = json.loads(written_as("jsonl", linked))["sentences"]
    assert [Argument(**argument) for argument in sentence["arguments"]] == LINKS
    untagged = written_as("jsonl", batch_of("".join(TOKENS), tag=False))
    assert json.loads(untagged)["sentences"][0]["arguments"] is None


@pytest.mark.parametrize("name", ["text", "jsonl", "conllu"])
def test_blocks_leave_no_trace(monkeypatch, name):
    texts = "", *NEWS, " ", TALE, ""
    whole = written_as(name, batch_of(*texts))
    monkeypatch.setattr("tsheg_app.formats.strings.BLOCK_BYTES", 900)
    monkeypatch.setattr("tsheg_app.formats.jsonl.BLOCK_BYTES", 90)
    monkeypatch.setattr("tsheg.annotator._BLOCK", 500)
    monkeypatch.setattr("tsheg.segmenter.sentences._AT_ONCE", 50)
    batch = batch_of(*texts)
    assert len(batch.blocks) > 2
    assert written_as(name, batch) == whole
    assert written_as(name, batch_of("", " ")).count("\n") == 2 * (name == "jsonl")


def test_columns_are_written_as_json_writes_their_rows():
    odd = 'a"\\n\n\x01\x85\u2028“é'
    rows = [
        {"text": odd, "words": [odd, ""], "spans": [{"at": -1, "is": True, "of": ["a"]}], "share": 0.5},
        {"text": None, "words": [], "spans": [{"at": None, "is": False, "of": None}, None], "share": None},
        {"text": "", "words": [None], "spans": None, "share": 1e-9},
    ]
    for own in (rows, rows[:1], rows[1:]):
        table = pa.Table.from_pylist(rows)[rows.index(own[0]) :][: len(own)]
        lines = json_objects({name: table[name] for name in table.column_names}, "\n")
        assert lines.to_pylist() == list(map(json_line, own))


def test_arguments_follow_their_words_when_affixes_are_kept():
    rows = [[{"verb": 3, "head": 0, "role": "arg1"}, {"verb": 1, "head": 0, "role": "arg2"}], None, []]
    table = pa.table(
        {"text": ["ཁོས་ཇ་བཏུངས"] * 3, "start": pa.array([0] * 3, pa.int32())}
        | {
            name: pa.array([edges] * 3, pa.list_(pa.int32()))
            for name, edges in (("token_starts", [0, 2, 4, 6]), ("token_ends", [2, 4, 6, 11]))
        }
        | {"arguments": pa.array(rows, columns_of(LAYERS)["arguments"])}
    )
    assert with_affixes_kept(table)["arguments"].to_pylist() == [[{"verb": 2, "head": 0, "role": "arg1"}], None, []]


@pytest.mark.parametrize(
    ("text", "options"),
    [("ཁོས་ཇ་བཏུངས།", {}), ("ཁོས་ཇ་བཏུངས།", {"keep_affixes": True}), ("ཁོ -ས ཇ བཏུངས །", {"pretokenized": True})],
)
def test_the_shipped_model_links_the_same_words_however_they_are_counted(text, options):
    (sentence,) = tsheg.annotate(text, **options).sentences
    words = [token.lemma for token in sentence.tokens]
    links = [(words[each.verb], words[each.head], each.role) for each in sentence.arguments]
    assert links == [("འཐུང", "ཁོ", "arg1"), ("འཐུང", "ཇ", "arg2")]


def test_conllu_reads_back_whole(tmp_path, linked):
    batches = [linked, batch_of(*NEWS, TALE, "\u0f43་ཨ\u0f73་ཡིན།")]
    documents = [document for batch in batches for document in documents_of(*batch[:3], batch.sentences())]
    back = read(tmp_path, written_as("conllu", *batches))
    assert links_of(back[0]) == LINKS
    for document, gold in zip(documents, back, strict=True):
        words = [
            (gold.text[word.start : word.end], word.upos, tag) for word, tag in zip(gold.tagged, gold.xpos, strict=True)
        ]
        assert words == [(token.text, token.upos, token.xpos) for token in document.tokens]
        assert [gold.text[start:end] for start, end in gold.sentences] == [
            " ".join(each.text.split()) for each in document.sentences
        ]
        assert len(gold.predicates + gold.unsure) == sum(len(each.predicates) for each in document.sentences)
        assert len(gold.arguments) == sum(len(each.arguments or ()) for each in document.sentences)
    assert [word.lemma for word in back[1].tagged] == [token.lemma for token in documents[1].tokens]


@settings(max_examples=15)
@given(text=rough_text)
@example(text="\u0f43་ཨ\u0f73 e\u0301 | _ # ཁོ\u0f7c\u0f71་ཡིན།༼ཀ༽ \u0f72།\u0f74")
@example(text=NEWS[0])
def test_conllu_passes_the_validator_but_for_its_tree(tmp_path_factory, linked, text):
    folder = tmp_path_factory.mktemp("conllu")
    written = written_as("conllu", linked, batch_of(text), wylie=True, document="one name/for/all")
    assert faults(folder, written) == {"invalid-head", "unknown-head"}
    assert faults(folder, with_flat_trees(written)) == set()
    assert squeezed("".join(gold.text for gold in read(folder, written)[1:])) == squeezed(text)


@pytest.mark.parametrize(
    ("edit", "encoding"),
    [
        (lambda text: text.replace("\n", "\r\n"), "utf-8-sig"),
        (lambda text: re.sub(r"(?m)^(#.*|)$", r"\1" + "\t" * 9, text), "utf-16"),
        (lambda text: re.sub(r"\t([^\t\n]*,.*)", r'\t"\1"', text), "utf-8"),
        (lambda text: re.sub(r"\t([^\t\n]*,.*)", r'\t"\1"', text).replace("\t", ","), "utf-8-sig"),
        (lambda text: re.sub(r"(?m)^(\d)\t(.*)", r"\1.0\t\2\n", text), "utf-8"),
        (lambda text: text.replace("\t", "  ").lower().strip(), "utf-8"),
        (lambda text: re.sub(r"(?m)^#.*\n|\|?SpaceAfter=No", "", text), "utf-8"),
    ],
)
def test_conllu_as_people_save_it(tmp_path, linked, edit, encoding):
    written = written_as("conllu", linked)
    (clean,), (edited,) = read(tmp_path, written), read(tmp_path, edit(written), encoding)
    assert replace(edited, name="a", profile="classical") == clean


def test_links_and_spaces_outlast_a_mended_cut(tmp_path, linked):
    written = written_as("conllu", linked)
    (gold,) = read(tmp_path, re.sub("(?m)^5\tནས་", "5\tན" + "\t_" * 8 + "\n6\tས་", written))
    assert (gold.text, links_of(gold)[-1]) == ("".join(TOKENS), Argument(7, 6, "arg2"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("PRON", "PRONOUN", "line 5: 'PRONOUN' is not a UPOS"),
        ("\tPRON", "", "line 5: .*found 9"),
        ("v2:arg2", "v2:object", "line 10: .*a role among"),
        ("v2:arg2", "7:arg2", "line 10: no word of its sentence has Verb=7"),
    ],
)
def test_bad_conllu_names_its_line(tmp_path, linked, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, written_as("conllu", linked).replace(old, new))
