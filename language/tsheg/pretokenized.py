"""Text that a user has segmented: a sentence a line, with white space between tokens.

The taggers learned from running text, so each line is joined up again for them.
"""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from tsheg.layers import SPANS
from tsheg.text.affixes import affix_start

_LINE = re.compile("[^\n\v\f\r\x1c-\x1e\x85\u2028\u2029]+")
_TOKEN = re.compile(r"\S+")
_AFFIX = re.compile("-?((?:འི|འིས|འོ|འང|འམ|ས|ར)[་༌]?)")
_LAST_SYLLABLE = re.compile("[\u0f40-\u0fbc]{1,12}$")
_STARTS_WORD = re.compile("[༧༸]?[\u0f40-\u0f6c]")


@dataclass
class Line:
    text: str = ""  # as it would be written
    places: list[int] = field(default_factory=list)  # where each of its characters stands in the user's text
    tokens: list[tuple[int, int]] = field(default_factory=list)  # in `text`
    originals: list[tuple[int, int]] = field(default_factory=list)  # in the user's text

    def restored(self, row: dict[str, Any], text: str) -> dict[str, Any]:
        """This line's row of a table, with offsets in the user's text."""
        for whole in (span for shape in SPANS for span in row.get(shape.column) or ()):
            for span in (whole, *whole.get("parts", ())):
                span["start"], span["end"] = self.places[span["start"]], self.places[span["end"] - 1] + 1
        starts, ends = zip(*self.originals, strict=True)
        sentence = {"start": starts[0], "end": ends[-1], "text": text[starts[0] : ends[-1]]}
        return row | sentence | {"token_starts": starts, "token_ends": ends}


def lines_of(text: str) -> list[Line]:
    tokenized = (list(_TOKEN.finditer(text, *line.span())) for line in _LINE.finditer(text))
    return [_joined(tokens) for tokens in tokenized if tokens]


def _takes(host: str, affix: str) -> bool:
    codes = np.array([*map(ord, host + affix.rstrip("་༌"))], np.int32)
    return affix_start(codes, 0, len(codes)) <= len(host)


def _joined(tokens: list[re.Match[str]]) -> Line:
    line = Line(originals=[token.span() for token in tokens])
    characters: list[str] = []
    for token in tokens:
        form, start, affix = token.group(), token.start(), _AFFIX.fullmatch(token.group())
        last = _LAST_SYLLABLE.search("".join(characters[-12:]))
        host = last.group() if last else ""
        bare_host = host[:-1] if len(host) > 2 and host.endswith("འ") else host
        if affix and host and _takes(bare_host, affix.group(1)):
            form, start = affix.group(1), start + affix.start(1)
            if bare_host != host and len(characters) - line.tokens[-1][0] > 1:
                del characters[-1], line.places[-1]
        elif characters and (host or characters[-1] not in "་༌") and form[0] not in "།༎":
            characters.append("་" if host and _STARTS_WORD.match(form) else " ")
            line.places.append(line.places[-1])
        if line.tokens:
            line.tokens[-1] = line.tokens[-1][0], len(characters) - (characters[-1] == " ")
        line.tokens.append((len(characters), len(characters) + len(form)))
        characters += form
        line.places += range(start, start + len(form))
    line.text = "".join(characters)
    return line


def line_table(documents: list[list[Line]], profiles: list[str]) -> pa.Table:
    """Each document's lines, as a table that the layers read."""
    lines = [line for document in documents for line in document]
    owners = [number for number, document in enumerate(documents) for _ in document]
    offsets = pa.list_(pa.int32())
    return pa.table(
        {
            "document": pa.array(owners, pa.int32()),
            "index": pa.array([index for document in documents for index in range(len(document))], pa.int32()),
            "text": pa.array([line.text for line in lines], pa.string()),
            "start": np.zeros(len(lines), np.int32),
            "end": pa.array([len(line.text) for line in lines], pa.int32()),
            "token_starts": pa.array([[start for start, _ in line.tokens] for line in lines], offsets),
            "token_ends": pa.array([[end for _, end in line.tokens] for line in lines], offsets),
            "profile": pa.array([profiles[owner] for owner in owners], pa.string()),
        }
    )


def restored_table(table: pa.Table, documents: list[list[Line]], texts: list[str]) -> pa.Table:
    """That table, annotated, with its offsets in the user's texts."""
    rows = [documents[row["document"]][row["index"]].restored(row, texts[row["document"]]) for row in table.to_pylist()]
    return pa.Table.from_pylist(rows, table.schema)
