"""RTF, as it reads with all changes accepted. The libraries for it show hidden text, and drop notes without a word."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from tsheg_pipelines.read.books.book import LARGEST_MARKUP, TOO_MUCH_MARKUP, with_pairs_joined
from tsheg_pipelines.read.cuts import boilerplate, hidden, note, uncut
from tsheg_pipelines.read.lines import LINE, PARAGRAPH, scripted
from tsheg_pipelines.read.records import CUT_OFF, MARK_UNDECODABLE, UnreadableError

FURNITURE_FIELD = re.compile(r"\s*(?:TOC|INDEX|PAGE)\b", re.IGNORECASE)  # Word's fields, which DOCX has too

_SIGNS = {
    **dict.fromkeys(["par", "sect", "cell", "nestcell", "row", "\n", "\r"], PARAGRAPH),
    **dict.fromkeys(["page", "column"], "\n"),  # a page may end in mid-sentence
    **dict.fromkeys(["tab", "emspace", "enspace", "qmspace"], " "),
    **{"line": LINE, "emdash": "—", "endash": "–", "bullet": "•", "~": "\xa0", "_": "-"},
    **{"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”"},
}
_SKIPPED = set("colortbl stylesheet listtable revtbl pict nonshppict sp shprslt nonesttables xe tc pn".split())
_NOTES = {"footnote", "shptxt", "dptxbxtext"}
_FURNITURE = {"annotation", *(edge + side for edge in ("header", "footer") for side in ("", "l", "r", "f"))}
_LABELS = {"listtext", "pntext"}
_GATHERED = {*_NOTES, *_FURNITURE, *_LABELS, "field", "fldinst", "info", "title", "author", "upr"}
_KNOWN = {*_GATHERED, "ud", "shpinst", "do", "cs"}  # any other group that starts with \* is passed over
_CHARSETS = {
    **{0: "cp1252", 77: "mac_roman", 128: "cp932", 129: "cp949", 134: "gb18030", 136: "cp950", 161: "cp1253"},
    **{162: "cp1254", 163: "cp1258", 177: "cp1255", 178: "cp1256", 186: "cp1257", 204: "cp1251", 222: "cp874"},
    238: "cp1250",
}
_DEEPEST = 200

_BYTE = r"\\'[0-9a-fA-F]{2}"
_ESCAPE, _CODE = re.compile(r"\\'(..)|\\(.)|[\r\n]"), re.compile(r"\\u(-?\d{1,5})")
_BRACE = re.compile(r"[{}]|\\bin(\d{1,10}) ?|\\[\\{}]")
_FONT = re.compile(r"\\f(\d{1,10})\b[^;]{0,200}?\\fcharset(\d{1,3})")


@cache
def _tokens(fallback: int) -> re.Pattern[str]:
    """`fallback` is how many characters follow each Unicode one, for older programs."""
    return re.compile(
        rf"(?P<unicode>(?:\\u-?\d{{1,5}}+ ?+(?:[\r\n]*+(?:{_BYTE}|[^\\{{}}])){{0,{fallback}}}+)++)"
        rf"|(?P<bytes>(?:[^\\{{}}]++|{_BYTE}|\\[\\{{}}])++)"
        r"|(?P<brace>[{}])|(?P<star>\\\*\s*+)?\\(?:(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?|(?P<sign>.?))",
        re.DOTALL,
    )


def is_rtf(head: bytes) -> bool:
    return head[:64].removeprefix(codecs.BOM_UTF8).lstrip().startswith(rb"{\rtf")


def as_furniture(draft: str) -> str:
    return boilerplate(draft) + PARAGRAPH * (PARAGRAPH in draft)


def draft_of(content: bytes) -> tuple[str, dict[str, str]]:
    """With its title and author."""
    if len(content) > LARGEST_MARKUP:
        raise UnreadableError(TOO_MUCH_MARKUP, "too_large")
    source = content[content.index(b"{") :].decode("latin-1").rstrip("\0\x1a \r\n\t")
    reader = _Reader(source)
    reader.read()
    if not source.endswith("}") or any(group.kind for group in reader.groups):
        raise UnreadableError(CUT_OFF)
    return with_pairs_joined("".join(reader.pieces)), reader.about


@dataclass(slots=True)
class _Group:
    fallback: int = 1
    font: int | None = None
    is_hidden: bool = False
    is_deleted: bool = False
    script: str = ""
    start: int = 0  # among the pieces
    kind: str = ""  # if its text is to be gathered when it closes


class _Reader:
    def __init__(self, source: str) -> None:
        self.pieces: list[str] = []
        self.about: dict[str, str] = {}
        self.groups = [_Group()]
        self._source, self._at = source, 0
        self._encoding = "cp1252"
        self._encodings: dict[int | None, str] = {}  # by font

    def read(self) -> None:
        while token := _tokens(self.groups[-1].fallback).match(self._source, self._at):
            self._at = token.end()
            if word := token["word"]:
                if word in _SKIPPED or (token["star"] and word not in _KNOWN):
                    self._skip_from(token.start())
                else:
                    self._obey(word, int(token["number"] or 1))
            elif token["brace"] == "{":
                self._open()
            elif token["brace"]:
                self._close()
            elif codes := token["unicode"]:
                self._write("".join([chr(int(code) & 0xFFFF) for code in _CODE.findall(codes)]))
            else:
                self._write(self._decoded(token["bytes"]) if token["bytes"] else _SIGNS.get(token["sign"], ""))

    def _obey(self, word: str, number: int) -> None:
        group = self.groups[-1]
        if word in _GATHERED:
            group.kind = word
            group.script = ""  # a note lies within its raised mark
        elif word in _SIGNS:
            self._write(_SIGNS[word])
        elif word == "f":
            group.font = number
        elif word == "plain":
            group.font, group.is_hidden, group.is_deleted, group.script = None, False, False, ""
        elif word == "uc":
            group.fallback = min(max(number, 0), 8)
        elif word == "v":
            group.is_hidden = bool(number)
        elif word in ("deleted", "mvfmf"):  # the second was moved elsewhere
            group.is_deleted = bool(number)
        elif word in ("super", "sub", "nosupersub"):
            group.script = "" if word == "nosupersub" or not number else word[:3]
        elif word == "chftn" and self.pieces[-1:] == [" "] and group.start == len(self.pieces) - 1:
            self.pieces.pop()  # LibreOffice writes a space before a note's mark
        elif word == "bin":
            self._at += max(number, 0)
        elif word == "fonttbl":
            fonts = _FONT.findall(self._skip())
            self._encodings = {int(font): _CHARSETS[int(kind)] for font, kind in fonts if int(kind) in _CHARSETS}
        elif word == "ansicpg":
            self._encoding = {936: "gb18030", 65001: "utf-8", 10000: "mac_roman"}.get(number, f"cp{number}")

    def _open(self) -> None:
        if len(self.groups) > _DEEPEST:
            raise UnreadableError(f"its groups lie in each other over {_DEEPEST} deep", "too_deep")
        outer = self.groups[-1]
        inner = _Group(outer.fallback, outer.font, outer.is_hidden, outer.is_deleted, outer.script, len(self.pieces))
        self.groups.append(inner)
        if outer.kind == "upr":  # its first group repeats the second for older programs
            outer.kind = ""
            self._skip()

    def _close(self) -> None:
        if len(self.groups) == 1 or not (group := self.groups.pop()).kind:
            return
        draft = "".join(self.pieces[group.start :])
        del self.pieces[group.start :]
        if group.kind in _NOTES:
            self.pieces.append((hidden if self._is_unseen() else note)(draft))
        elif group.kind in _FURNITURE or (group.kind in _LABELS and any(map(str.isalnum, draft))):
            self.pieces.append(boilerplate(draft))
        elif group.kind in ("title", "author"):
            self.about[group.kind] = with_pairs_joined(uncut(draft))
        elif group.kind == "fldinst" and self.groups[-1].kind == "field":
            self.groups[-1].kind = "furniture" if FURNITURE_FIELD.match(draft) else ""
        elif group.kind in ("field", "furniture"):
            self.pieces.append(as_furniture(draft) if group.kind == "furniture" else draft)

    def _skip_from(self, start: int) -> None:
        """Only a word that opens a group speaks for all of it."""
        if self._source[max(0, start - 4) : start].rstrip().endswith("{"):
            self._skip()

    def _skip(self) -> str:
        """Goes to the brace that closes this group, and gives what it passed."""
        start, depth = self._at, 1
        while sign := _BRACE.search(self._source, self._at):
            if not (depth := depth + (sign[0] == "{") - (sign[0] == "}")):
                self._at = sign.start()
                return self._source[start : self._at]
            self._at = sign.end() + int(sign[1] or 0)
        raise UnreadableError(CUT_OFF)

    def _is_unseen(self) -> bool:
        return self.groups[-1].is_hidden or self.groups[-1].is_deleted

    def _write(self, text: str) -> None:
        if text:
            script = self.groups[-1].script
            self.pieces.append(hidden(text) if self._is_unseen() else scripted(text, script) if script else text)

    def _decoded(self, written: str) -> str:
        content = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else found[2] or "", written)
        if content.isascii():
            return content
        if not written.isascii():  # some programs write UTF-8 as it is
            with suppress(UnicodeDecodeError):
                return content.encode("latin-1").decode()
        encoding = self._encodings.get(self.groups[-1].font, self._encoding)
        try:
            return content.encode("latin-1").decode(encoding, MARK_UNDECODABLE)
        except LookupError as error:
            raise UnreadableError(f"its RTF cannot be read ({error}). Save it as DOCX") from error
