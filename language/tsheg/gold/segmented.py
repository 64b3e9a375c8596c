"""The two published formats of segmented text: Nanhai's and SOAS's."""

import re
from collections.abc import Iterator
from pathlib import Path

from tsheg.errors import InputError
from tsheg.gold.documents import GoldDocument, files_in, read_text

_LETTER = "[\u0f40-\u0fbc]"
_SYLLABLE = re.compile(f"{_LETTER}+")
_SOAS_LINE = re.compile(r"\S+\t[a-z]+\.[a-z.]+\S*( -)?")
_LONGEST_WORD, _MOST_SYLLABLES_A_WORD = 20, 4  # syllables; the second is a line's mean
_AFFIX_HYPHEN = re.compile(f"(?<={_LETTER})-(?=[འསར])")
_TAKES_TSHEG = re.compile(f"{_LETTER}[\u0f40-\u0f6c༠-༩]|ང།")
_TAKES_NOTHING = re.compile(f"{_LETTER}།|་{_LETTER}|་།")
# Some files leave the hyphen out. ས is also a word, so only an open syllable takes it.
_LOOSE_AFFIX = re.compile(" (?=(?:འི|འོ|འང|འམ|ར)\\s)|(?:(?<=[\u0f71-\u0fbc])|(?<=[་ ][\u0f40-\u0f6c])) (?=ས\\s)")


def read_nanhai(path: Path, hyphenated: bool = True) -> list[GoldDocument]:
    """One document for each file. Without `hyphenated`, a lone affix is put back on its host."""
    documents = []
    for file in files_in(path, ".txt"):
        text = re.sub("[\ufeff\u200b]", "", read_text(file))
        _check(file, text)
        documents.append(_nanhai_document(file.name, (text if hyphenated else _LOOSE_AFFIX.sub("-", text)).split()))
    return [document for document in documents if document.words]


def _check(file: Path, text: str) -> None:
    """Almost any text splits at spaces, so look for the two things that are passed by mistake."""
    for number, line in enumerate(text.splitlines(), 1):
        if _SOAS_LINE.fullmatch(line):
            raise InputError(f"{file}, line {number}: a word with a tag is the SOAS format. Pass it as --soas.")
        syllables = [len(_SYLLABLE.findall(word)) for word in line.split()]
        if sum(syllables) > _LONGEST_WORD and sum(syllables) > _MOST_SYLLABLES_A_WORD * len(syllables):
            raise InputError(f"{file}, line {number}: this text is not segmented. Put a space between its words.")


def _nanhai_document(name: str, words: list[str]) -> GoldDocument:
    parts: list[str] = []
    spans, length = [], 0
    for word in words:
        if parts:
            seam = parts[-1][-1] + word[0]
            parts.append("་" if _TAKES_TSHEG.match(seam) else "" if _TAKES_NOTHING.match(seam) else " ")
            length += len(parts[-1])
        for piece in _AFFIX_HYPHEN.split(word):
            parts.append(piece)
            spans.append((length, length + len(piece)))
            length += len(piece)
    return GoldDocument(name, "".join(parts), spans)


# The SOAS format: one token a line, `form<TAB>tag -`. A blank line ends a unit, `#` starts a comment.

# A spreadsheet may quote the fields and change the separator. A space separates only after Tibetan.
_TOKEN = re.compile(
    r'("?)(?P<form>\S+?)\1(?:\s*[\t,;]\s*|(?<=[\u0f00-\u0fff]) +)'
    r'"?(?P<tag>[A-Za-z][A-Za-z0-9._]*)(?:~[^\s"]*)?(?:\s+-)?"?[\t,;]*'
)
_UNITS_IN_A_DOCUMENT = 40  # a file is a whole book, too large to hold out or to classify as one


def read_soas(path: Path) -> list[GoldDocument]:
    documents = []
    for file in files_in(path, ".txt", ".tsv"):
        units = list(_units(file))
        for first in range(0, len(units), _UNITS_IN_A_DOCUMENT):
            documents.append(_soas_document(f"{file.stem}-{first}", units[first : first + _UNITS_IN_A_DOCUMENT]))
    return documents


def _units(file: Path) -> Iterator[list[tuple[str, str]]]:
    unit: list[tuple[str, str]] = []
    for number, line in enumerate([*read_text(file).splitlines(), ""], 1):
        if line.startswith("#") or line.strip() == "-":  # a comment, or a token with no form
            continue
        if token := _TOKEN.fullmatch(line.strip()):
            unit.append((token["form"], token["tag"].lower()))
        elif line.strip(' \t,;"'):
            raise InputError(f"{file}, line {number}: expected a word, a tab and a tag such as n.count.")
        elif unit:
            yield unit
            unit = []


def _soas_document(name: str, units: list[list[tuple[str, str]]]) -> GoldDocument:
    document = GoldDocument(name, "")
    for unit in units:
        document.text += " " if document.text else ""
        for form, tag in unit:
            document.words.append((len(document.text), len(document.text) + len(form)))
            document.xpos.append(tag)
            document.text += form
    return document
