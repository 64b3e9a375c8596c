"""CoNLL-U, as an editor or a spreadsheet saves it: any maker's words and tags, and what tsheg writes in the last
column.
"""

import csv
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tsheg.errors import InputError
from tsheg.gold.documents import GoldDocument, LabelledSpan, LabelledWord, Link, Span, files_in, read_text
from tsheg.layers import BESIDE_TAGS, LINKS, SPANS
from tsheg.shapes import BY_RULE, Links, Spans, TokenValues, camel_case

UPOS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()
_COLUMNS = 10
_COMMENT = re.compile(r'"?#\s*(newdoc|text|profile)(?: id)?\s*(?:=\s*(.*?))?"?[\t]*')
_NOT_A_WORD = re.compile(r"\d+[-.][1-9]\d*|(?i:id)")  # a range of words, an empty node, or a header
_FIRST_WORD = re.compile(r'\s*"?(?:1|1\.0|1-\d+)"?([\t,; ])')


class Row(NamedTuple):
    """A word. What the file leaves open is empty."""

    place: str
    form: str
    lemma: str
    upos: str
    xpos: str
    notes: dict[str, str]  # the last column, by names in lower case

    def note(self, name: str) -> str:
        return self.notes.get(name.lower(), "")

    def value(self, shape: TokenValues) -> str:
        return self.lemma if shape.conllu == "LEMMA" else self.note(shape.conllu_name).replace("\\p", "|")


@dataclass
class Block:
    """A sentence."""

    document: str = ""  # the name of the one that it opens
    text: str = ""
    profile: str = ""
    rows: list[Row] = field(default_factory=list)


def blocks_of(file: Path) -> Iterator[Block]:
    block, after_blank = Block(), False
    for number, line in enumerate(_lines(file), 1):
        is_comment = line.lstrip('"').startswith("#")
        # An empty row inside a sentence is followed by a word that is not a first one.
        if block.rows and (is_comment or (after_blank and _FIRST_WORD.match(line))):
            yield block
            block = Block()
        after_blank = not line.strip()
        if comment := _COMMENT.fullmatch(line):
            if comment[1] == "newdoc":
                block.document = comment[2] or f"{file.stem}-{number}"
            else:
                setattr(block, comment[1], comment[2] or "")
        elif line.strip() and not is_comment and (row := _row(f"{file}, line {number}", line)):
            block.rows.append(row)
    yield from [block] if block.rows else []


def _lines(file: Path) -> list[str]:
    """With tabs between columns, if a spreadsheet saved it as CSV."""
    lines = re.split("\r\n?|\n", read_text(file))
    separator = next((first[1] for first in map(_FIRST_WORD.match, lines) if first), "\t")
    if separator in ",;":
        return ["\t".join(next(csv.reader([line], delimiter=separator), [])) for line in lines]
    return lines


def _row(place: str, line: str) -> Row | None:
    cells = [cell.strip() for cell in (line.split("\t") if "\t" in line else line.split())]
    cells = [next(csv.reader([cell]))[0] if re.fullmatch('".+"', cell) else cell for cell in cells]
    if len(cells) < _COLUMNS or any(cells[_COLUMNS:]):
        raise InputError(f"{place}: not CoNLL-U: expected {_COLUMNS} columns between tabs, and found {len(cells)}.")
    if _NOT_A_WORD.fullmatch(cells[0]) or not cells[1]:
        return None
    lemma, upos, xpos, *_, misc = ("" if cell == "_" else cell for cell in cells[2:_COLUMNS])
    if upos and upos.upper() not in UPOS:
        raise InputError(f"{place}: {upos!r} is not a UPOS tag. They are {', '.join(UPOS)}.")
    notes = {
        name.strip().lower(): value.strip() for name, _, value in (note.partition("=") for note in misc.split("|"))
    }
    return Row(
        place,
        _as_written("".join(cells[1].split()), notes.get("codepoints", "")),
        lemma,
        upos.upper(),
        xpos.lower(),
        notes,
    )


def _as_written(form: str, code_points: str) -> str:
    """The spelling that NFC changed, unless the word has been cut anew since."""
    written = "".join(chr(int(code, 16)) for code in re.findall(r"\b[0-9A-F]{4,5}\b", code_points))
    return written if unicodedata.normalize("NFC", written) == form else form


_SENTENCES_IN_A_DOCUMENT = 40  # of a file that marks no documents
# Where a file says nothing of spaces: none follows a tsheg, or stands between a letter and its affix or shad.
_JOINED = re.compile("[་༌]\t|[\u0f40-\u0fbc]\t(?:[་༌།-༔]|(?:འ[ིོམངུ]|[སར])[་༌]?$)")
_LAST_LETTER = re.compile("(?s).*[^་༌]")


def read_conllu(path: Path) -> list[GoldDocument]:
    """A document's sentences stand a line each. A span that was found by rule is unsure."""
    documents: list[GoldDocument] = []
    for file in files_in(path, ".conllu", ".conll"):
        blocks = list(blocks_of(file))
        marked = any(block.document for block in blocks)
        for number, block in enumerate(blocks):
            opens = block.document if marked else number % _SENTENCES_IN_A_DOCUMENT == 0
            if opens or not number or block.profile != documents[-1].profile:
                documents.append(GoldDocument(block.document or f"{file.stem}-{number}", "", profile=block.profile))
            _add(documents[-1], block)
    return documents


def _add(document: GoldDocument, block: Block) -> None:
    document.text += "\n" if document.text else ""
    spans = []
    for row, space in zip(block.rows, _spaces(block), strict=True):
        spans.append((len(document.text), len(document.text) + len(row.form)))
        document.text += row.form + space
    document.sentences.append((spans[0][0], spans[-1][1]))
    document.words += spans
    document.xpos += [row.xpos for row in block.rows]
    rows = list(zip(spans, block.rows, strict=True))
    document.tagged += [LabelledWord(*span, row.upos, row.lemma or None) for span, row in rows if row.upos]
    for values in BESIDE_TAGS:
        document.values.setdefault(values.column, {}).update(
            (span, value) for span, row in rows if (value := row.value(values))
        )
    for shape in SPANS:
        document.spans.setdefault(shape.column, []).extend(_bare(document.text, each) for each in _spans(rows, shape))
    for links in LINKS:
        document.links.setdefault(links.column, []).extend(sorted(_links(rows, links)))


def _bare(text: str, span: LabelledSpan) -> LabelledSpan:
    letters = _LAST_LETTER.match(text, span.start, span.end)
    return span._replace(end=letters.end()) if letters else span


def _spaces(block: Block) -> list[str]:
    """What follows each word. People who cut a word in two seldom mend SpaceAfter, so the sentence's text decides."""
    forms = [unicodedata.normalize("NFC", row.form) for row in block.rows]
    if "".join(block.text.split()) == "".join(forms):
        spaced, length = set(), 0
        for chunk in block.text.split():
            spaced.add(length := length + len(chunk))
        length = 0
        return [" " * ((length := length + len(form)) in spaced) for form in forms[:-1]] + [""]
    return [
        "" if row.notes.get("spaceafter", "").lower() == "no" or _JOINED.search(f"{row.form}\t{after}") else " "
        for row, after in zip(block.rows, forms[1:], strict=False)
    ] + [""]


def _spans(rows: list[tuple[Span, Row]], shape: Spans) -> list[LabelledSpan]:
    found: list[LabelledSpan] = []
    inside, name, example = False, shape.conllu_name, shape.labels[0]
    for (start, end), row in rows:
        note, is_unsure = row.note(name), BY_RULE in shape.flags and camel_case(BY_RULE).lower() in row.notes
        mark = note.upper()[:1]
        if mark not in ("", "B", "I", "O"):
            raise InputError(f"{row.place}: expected {name}=B-{example} on a first word, or I-{example} after it.")
        follows, inside = inside, mark in ("B", "I")
        if not inside:
            continue
        label = "" if shape.label_by_rule else _label(row, shape, note[2:], f"{name}={mark}-")
        if mark == "I" and follows:  # people who change a span's label often do so on its first word alone
            found[-1] = found[-1]._replace(end=end, is_unsure=is_unsure or found[-1].is_unsure)
        else:
            found.append(LabelledSpan(start, end, label, is_unsure))
    return found


def _links(rows: list[tuple[Span, Row]], shape: Links) -> Iterator[Link]:
    # Both halves of a word that was cut in two may keep its name. The first has the stem.
    source = camel_case(shape.source)
    sources = {row.note(source).lower(): span for span, row in reversed(rows) if row.note(source)}
    for span, row in rows:
        for entry in filter(None, row.note(shape.conllu_name).lower().replace(" ", "").split(",")):
            name, _, written = entry.partition(":")
            label = _label(row, shape, written, f"{shape.conllu_name}={shape.source[0]}1:")
            if name not in sources:
                raise InputError(
                    f"{row.place}: no word of its sentence has {source}={name}. Add that, or drop the link."
                )
            yield Link(sources[name], span, label)


def _label(row: Row, shape: Spans | Links, written: str, opening: str) -> str:
    """In any letter case."""
    for label in shape.labels:
        if label.lower() == written.strip().lower():
            return label
    raise InputError(
        f"{row.place}: expected {opening}{shape.label.upper()}, with a {shape.label} among {', '.join(shape.labels)}."
    )
