"""Check a build against its JSONL input: every syllable of a kept record is in `text`, or in `removed` in its place.

usage: python benchmarks/cuts.py BUILD INPUT.jsonl... [--sample N]

It uses none of tsheg's code. `--sample` also prints some cuts, chosen at random, to be read.
"""

import argparse
import json
import random
import re
import sys
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path

import pyarrow.parquet as pq

NOT_A_LETTER = re.compile("[^\u0f00\u0f40-\u0f6c\u0f71-\u0f84\u0f88-\u0fbc]+")
INVISIBLE = re.compile("[\x00-\x08\x7f-\x84\x86-\x9f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
STACK = re.compile("[^\u0f71-\u0f84\u0f8d-\u0fbc][\u0f71-\u0f84\u0f8d-\u0fbc]*|.")


def letters(text: str) -> str:
    """Without what parts the syllables, since a build joins those that a wrap has broken."""
    return NOT_A_LETTER.sub("", unicodedata.normalize("NFD", INVISIBLE.sub("", text)))


def stacks(text: str) -> list[str]:
    """Each letter with its marks, whatever their order and however often each was typed."""
    return ["".join(sorted(set(stack))) for stack in STACK.findall(text.translate({0x0F7B: 0x0F7A, 0x0F7D: 0x0F7C}))]


def restored(document: dict) -> str:
    text, pieces, done = document["text"], [], 0
    for cut in document["removed"]:
        if not done <= cut["start"] <= len(text):
            return ""
        pieces += [text[done : cut["start"]], cut["text"] or ""]
        done = cut["start"]
    return "".join(pieces) + text[done:]


def holds(record: str, document: dict) -> bool:
    written, kept = letters(record), letters(restored(document))
    return written == kept or stacks(written) == stacks(kept)


def shown(document: dict, cut: dict) -> str:
    text, start, gone = document["text"], cut["start"], cut["text"] or ""
    gone = gone if len(gone) < 200 else f"{gone[:80]} … {gone[-40:]}"
    place = f"{text[max(0, start - 40) : start]}⟦{gone}⟧{text[start : start + 30]}"
    return f"{cut['kind']} {document['source_id']}: {place}".replace("\n", "↵")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("inputs", type=Path, nargs="+")
    parser.add_argument("--sample", type=int, default=0)
    arguments = parser.parse_args()
    lines = {path.name: path.read_bytes().split(b"\n") for path in arguments.inputs}
    documents, broken, cuts = 0, [], defaultdict(list)
    for shard in sorted(arguments.build.glob("documents/*.parquet")):
        for document in pq.read_table(shard, columns=["source", "source_id", "line", "text", "removed"]).to_pylist():
            record = json.loads(lines[Path(document["source"]).name][document["line"] - 1])
            documents += 1
            if not holds(record["text"], document):
                broken.append(f"{document['source']}, line {document['line']}")
            for cut in document["removed"]:
                cuts[cut["kind"]].append(shown(document, cut))
    chance = random.Random(0)
    for each in cuts.values():
        print(*chance.sample(each, min(len(each), arguments.sample // len(cuts))), sep="\n")
    print(*broken, sep="\n")
    counts = Counter({kind: len(each) for kind, each in cuts.items()})
    print(f"{len(broken)} of {documents:,} documents have lost text. Cuts: {dict(counts.most_common())}")
    sys.exit(bool(broken) or not documents)


if __name__ == "__main__":
    main()
