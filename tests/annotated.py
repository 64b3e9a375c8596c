"""A build whose words and tags a test writes out, so that it leans on no model."""

import hashlib
import re
from collections import Counter

import pyarrow as pa

from samples import ROOT
from tsheg_schemas.storage.build import Build
from tsheg_schemas.storage.output import Output
from tsheg_schemas.storage.shards import encode
from tsheg_schemas.tables import DOCUMENTS, REJECTED, SENTENCES

FIRST_RELEASE = ROOT / "tests" / "fixtures" / "format-1" / "corpus"


def _sentence(notation, start):
    """Each token is FORM/UPOS/LEMMA, and then *KIND for a predicate's head or >VERB:ROLE for an argument.

    `_` is a space and `~` a line break. A predicate takes in a PART before it, and is then negated.
    @TYPE starts an entity, and a bare @ carries it on.
    """
    row = {name: [] for name in ("tokens", "upos", "lemmas", "token_starts", "token_ends", "predicates", "arguments")}
    text, row["entities"] = "", []
    for at, token in enumerate(notation.split(" ")):
        form, upos, lemma = [*re.split("[*>@]", token)[0].split("/"), "", ""][:3]
        form = form.replace("_", " ").replace("~", "\n")
        first, text = start + len(text), text + form
        own = form.strip(), upos or "X", lemma or form.strip().rstrip("་"), first, first + len(form.strip())
        for name, value in zip(row, own, strict=False):
            row[name].append(value)
        if "*" in token:
            negated = row["upos"][-2:-1] == ["PART"]
            span = {"start": row["token_starts"][-1 - negated], "end": first + len(form.rstrip("་ "))}
            about = {"kind": token.split("*")[1], "head": at, "headword": own[2], "negated": negated}
            row["predicates"].append(span | about | {"by_rule": False, "parts": []})
        if "@" in token:
            if kind := re.search(r"@(\w*)", token)[1]:
                row["entities"].append({"start": first, "type": kind})
            row["entities"][-1]["end"] = first + len(form.rstrip("་ \n"))
        links = re.findall(r">(\d+):(\w+)", token)
        row["arguments"] += [{"verb": int(verb), "head": at, "role": role} for verb, role in links]
    text = text.rstrip()
    xpos = [tag.lower() + ".x" for tag in row["upos"]]
    return row | {"text": text, "start": start, "end": start + len(text), "xpos": xpos, "token_count": len(xpos)}


def write_build(root, shards):
    """Each shard is a list of documents: their columns, and `sentences` in that notation."""
    manifest, files, seen = Output(FIRST_RELEASE).build().manifest(), {}, set()
    entities = Counter()
    for number, shard in enumerate(shards):
        documents, sentences = [], []
        for place, document in enumerate(shard):
            doc_id, text = hashlib.md5(f"{number} {place}".encode()).hexdigest(), ""
            for index, notation in enumerate(document["sentences"]):
                row = _sentence(notation, len(text))
                sentences.append(row | {"doc_id": doc_id, "index": index, "duplicate": row["text"] in seen})
                seen.add(row["text"])
                text += row["text"] + " "
            defaults = {"source": "made-up.jsonl", "line": place + 1, "profile": "modern", "syllable_count": 1}
            sizes = {"length": len(text) - 1, "sentence_count": len(document["sentences"])}
            documents.append(defaults | sizes | {"doc_id": doc_id, "text": text.strip(), "removed": []} | document)
        entities.update(each["type"] for row in sentences for each in row["entities"])
        files[f"documents/{number}.parquet"] = encode(pa.Table.from_pylist(documents, DOCUMENTS))
        files[f"sentences/{number}.parquet"] = encode(pa.Table.from_pylist(sentences, SENTENCES), row_group=64)
    files["rejected/0.parquet"] = encode(REJECTED.empty_table())
    build = Build(root / "builds" / manifest.id)
    for name, content in files.items():
        (build.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (build.folder / name).write_bytes(content)
    manifest.entity_types = dict(entities)
    manifest.checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    manifest.sizes = {name: len(content) for name, content in files.items()}
    build.write_manifest(manifest)
    (root / "CURRENT").write_text(manifest.id)
    return build


TEA = "ཁོ/PRON>3:arg1 ས་/ADP ཇ་/NOUN>3:arg2 བཏུངས/VERB/འཐུང*verbal །/PUNCT"
NEWS = {
    "site": "news.example",
    "date": "2016-03-04",
    "title": "=1+1",
    "sentences": [
        TEA,
        "ང/PRON>4:arg1 ས་/ADP ཆང་/NOUN>4:arg2 མ་/PART བཏུངས/VERB/འཐུང*verbal །/PUNCT",
        "བོད་/PROPN@PLACE ཀྱི་/ADP ནམ་མཁའ་/NOUN སྔོན་པོ་/ADJ རེད/VERB*linking །/PUNCT",
        "བོད་ཀྱི་ཇ་/NOUN ཞིམ་པོ་/ADJ འདུག_/VERB*existential ས་/NOUN ཡོད/VERB*existential །/PUNCT",
    ],
}
BLOG = {
    "site": "blog.example",
    "date": "4 May 2017",
    "sentences": [
        "ནམ་མཁ/NOUN/ནམ་མཁའ@PERSON འི་/ADP སྤྲིན/NOUN །/PUNCT",
        "ནམ་མཁར་/NOUN@PLACE ཆོས་/NOUN@PLACE ཡོད/VERB*existential །/PUNCT",
        "བོད་~ཀྱིས་/X ཇ་/NOUN>2:arg2 འཐུང/VERB*verbal །_/PUNCT COVID/X",
        "བོད་~/PROPN@ORG ཀྱི༵་/ADP@ མཁས་པ/NOUN@ །/PUNCT",
        TEA,
    ],
}
SUTRA = {
    "profile": "classical",
    "source_id": "sutra/1",
    "sentences": ["ནམ་མཁ/NOUN/ནམ་མཁའ ས་/ADP ཆོས་/NOUN བསྟན/VERB/སྟོན*verbal །/PUNCT"],
    "removed": [
        {"kind": "marker", "count": 1, "text": text, "start": start, "label": label}
        for text, start, label in [("[7a]", 0, "7a"), ("[7b]", 0, "7b"), ("[2]", 5, None), ("[8a]", 7, "8a")]
    ],
}
