"""The output formats of `tsheg annotate`. Each turns one document into text."""

import json
from collections.abc import Callable
from typing import Any

from tsheg.document import Document, Sentence, Token


def _in_one_piece(token: Token) -> str:
    """A word may run across a wrapped line."""
    return "".join(token.text.split())


def _predicate_marks(sentence: Sentence) -> list[tuple[str, bool, bool]]:
    """For each token: the kind of the predicate that it overlaps, and whether it opens and closes it."""
    marks = [("", False, False)] * len(sentence.tokens)
    for predicate in sentence.predicates:
        first = last = predicate.head
        while first and sentence.tokens[first - 1].end > predicate.start:
            first -= 1
        while last + 1 < len(marks) and sentence.tokens[last + 1].start < predicate.end:
            last += 1
        first += bool(marks[first][0])  # a token that two predicates share goes to the earlier one
        for index in range(first, last + 1):
            marks[index] = (predicate.kind, index == first, index == last)
    return marks


def as_text(name: Any, document: Document) -> str:
    """A sentence a line: word/TAG between spaces, with each predicate in brackets."""
    lines = []
    for sentence in document.sentences:
        words = [
            "[" * opens + _in_one_piece(token) + (f"/{token.upos}" if token.upos else "") + "]" * closes
            for token, (_, opens, closes) in zip(sentence.tokens, _predicate_marks(sentence), strict=True)
        ]
        lines.append(" ".join(words) + "\n")
    return "".join(lines)


def as_jsonl(name: Any, document: Document) -> str:
    sentences = [
        {
            "start": sentence.start,
            "end": sentence.end,
            "tokens": [
                {"text": t.text, "start": t.start, "end": t.end, "upos": t.upos, "xpos": t.xpos}
                for t in sentence.tokens
            ],
            "predicates": [
                {"start": p.start, "end": p.end, "kind": p.kind, "head": p.head} for p in sentence.predicates
            ],
        }
        for sentence in document.sentences
    ]
    fields = {"id": name, "text": document.text, "language": document.language, "profile": document.profile}
    line = json.dumps(fields | {"sentences": sentences}, ensure_ascii=False)
    # JSON allows these three raw, but some readers take them for the end of a line.
    return line.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029") + "\n"


def as_conllu(name: Any, document: Document) -> str:
    name = "_".join(str(name).split())
    lines = [f"# newdoc id = {name}"] if document.sentences else []
    for number, sentence in enumerate(document.sentences, 1):
        rows, text = [], []
        for index, (token, (kind, opens, _)) in enumerate(
            zip(sentence.tokens, _predicate_marks(sentence), strict=True)
        ):
            spaced = document.text[token.end : token.end + 1].isspace() or token.end == len(document.text)
            notes = [f"Predicate={'B' if opens else 'I'}-{kind}"] * bool(kind) + ["SpaceAfter=No"] * (not spaced)
            cells = [str(index + 1), _in_one_piece(token), "_", token.upos or "_", token.xpos or "_", *"____"]
            rows.append("\t".join([*cells, "|".join(notes) or "_"]))
            text.append(_in_one_piece(token) + " " * spaced)
        lines += [f"# sent_id = {name}-{number}", f"# text = {''.join(text).rstrip()}", *rows, ""]
    return "".join(line + "\n" for line in lines)


WRITERS: dict[str, Callable[[Any, Document], str]] = {"text": as_text, "jsonl": as_jsonl, "conllu": as_conllu}
