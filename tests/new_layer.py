"""Follows CONTRIBUTING.md's layer and output format. test_extending.py runs it with the source that has them."""

import json
from pathlib import Path

import spacy

import tsheg
from builds import command, run_build
from tsheg.evaluation import headline
from tsheg.gold.conllu import read_conllu
from tsheg_app.dashboard.server import application
from tsheg_app.dashboard.site import Site
from tsheg_schemas.storage.output import Output

# An old spelling comes first, and the numbers are in the second sentence, so that offsets have to be moved.
TEXT = "མྱི་མང་པོ་གཤེགསོ། །ཁོང་ཚོས་ཚེས་༢༥་ཉིན་དེབ་ 300 ཉོས་སོང་།"
NUMBERS = [("༢༥་", "TIBETAN"), ("300", "ARABIC")]


def output_of(line):
    result = command(*line.split())
    assert result.exit_code == 0, result.exception or result.output
    return result.stdout


def exported(to):
    output_of(f"export out --to {to} --out {to} --dev 0 --test 0")
    return next(Path(to).iterdir()).read_text("utf-8")


def pipeline():
    nlp = spacy.blank("xx", config={"nlp": {"tokenizer": {"@tokenizers": "tsheg.Tokenizer.v1"}}})
    nlp.add_pipe("tsheg_tagger")
    return nlp


def numbers_in(sentences, text=TEXT):
    return [(text[span["start"] : span["end"]], span["type"]) for each in sentences for span in each["numbers"]]


def follow_into_a_build():
    built = run_build(["a.txt"], Path("out"), skip=["bpe", "embeddings"], workers=1)
    (document,) = built.documents
    assert numbers_in(built.sentences, document["text"]) == NUMBERS
    assert (built.manifest["number_types"], built.manifest["totals"]["numbers"]) == ({"TIBETAN": 1, "ARABIC": 1}, 2)
    assert numbers_in(map(json.loads, exported("jsonl").splitlines()), document["text"]) == NUMBERS
    assert "Number=B-ARABIC" in exported("conllu")
    assert "\nཚེས་\n༢༥་\n" in exported("words")
    return document["doc_id"]


def follow_into_annotate():
    assert numbers_in(json.loads(output_of("annotate a.txt --to jsonl"))["sentences"]) == NUMBERS
    assert "[300/NUM]{ARABIC}" in output_of("annotate a.txt")
    assert "ARABIC" not in output_of("annotate a.txt --skip numbers")
    assert "\nཚེས་\n༢༥་\n" in output_of("annotate a.txt --to words")
    Path("a.conllu").write_text(output_of("annotate a.txt --to conllu").replace("B-ARABIC", "B-tibetan"), "utf-8")
    assert headline(tsheg.Annotator(), read_conllu(Path("a.conllu")))["numbers"] == {
        "p": 50,
        "r": 50,
        "f": 50,
        "gold": 2,
    }


def follow_into_python():
    spans = tsheg.annotate(TEXT).sentences[-1].extra["numbers"]
    assert [(TEXT[span.start : span.end], span.type) for span in spans] == NUMBERS
    doc = pipeline()(TEXT)
    assert [(span.text, span.label_) for span in doc.spans["numbers"]] == NUMBERS


def follow_into_search(doc_id):
    (hit,) = output_of('search out [number="ARABIC"] --to jsonl').splitlines()
    assert json.loads(hit)["match"] == "300"
    assert len(output_of('search out [follower="second"] --to jsonl').splitlines()) == 2
    assert "མྱི" in output_of('search out [length="3"&opening="FIRST"] --to jsonl')
    client = application(Site(Output(Path("out")), tsheg.Annotator()), []).test_client()
    assert "ARABIC" in client.get("/document", query_string={"id": doc_id}).text


def follow_the_other_shapes():
    """A layer reads the usual spelling, in which the first word is a letter shorter."""
    (first, _) = json.loads(output_of("annotate a.txt --to jsonl"))["sentences"]
    assert (first["tokens"][0]["length"], first["tokens"][0]["xpos"]) == ("3", "first")
    assert first["followers"] == [{"source": 0, "target": 1, "type": "second"}]
    untagged = tsheg.annotate(TEXT, skip=["pos"]).sentences[0]
    assert (untagged.tokens[0].xpos, untagged.extra["lengths"][0]) == (None, "3")
    (gold,) = read_conllu(Path("a.conllu"))
    assert (gold.values["lengths"][0, 4], gold.links["followers"][0]) == ("3", ((0, 4), gold.words[1], "second"))
    assert exported("vertical").splitlines()[2].split("\t")[-3:] == ["first", "3", "མི"]
    nlp = pipeline()
    nlp.add_pipe("entity_ruler", first=True).add_patterns([{"label": "RULED", "pattern": [{"NORM": "མི"}]}])
    doc = nlp(TEXT)
    assert (doc[0]._.length, doc.spans["followers"].attrs["sources"][0]) == ("3", 0)
    assert [(entity.text, entity.label_) for entity in doc.ents] == [("མྱི་", "RULED"), ("ཁོང་ཚོ", "FIRST")]


if __name__ == "__main__":
    Path("a.txt").write_text(TEXT, "utf-8")
    follow_into_annotate()
    follow_into_python()
    follow_into_search(follow_into_a_build())
    follow_the_other_shapes()
