"""Extended Wylie (EWTS), to and from Tibetan script, through pyewts.

People also capitalise names, and tsheg joins a word's syllables with `_`. Both are respelt as plain EWTS first.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, lru_cache
from string import ascii_letters
from typing import Any

from tsheg_pipelines.read.records import Cut, Record, mended

_ADDRESS = r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}|https?://\S+"
_ACCENTED = "À-ÖØ-öø-ɏḀ-ỿ\u0300-\u036f"
_ACCENTED_WORD = rf"(?<![a-zA-Z])[a-zA-Z]*+[{_ACCENTED}][a-zA-Z{_ACCENTED}]*+ ?"  # Sanskrit, or another language
_AS_IT_IS = re.compile(rf"{_ADDRESS}|\[[^\[\]\n]{{1,2000}}\]|{_ACCENTED_WORD}", re.ASCII)
_PIECE = re.compile(r"[^\n]{1,2000}[^\n ]{0,50}[ \n]?|\n+")
_HYPHEN = re.compile(r"-(?<=[A-Za-z]-)(?![iI])(?=[A-Za-z'])")  # in EWTS, `-i` is a vowel
_WRAP = re.compile(r"(?<=.{50}[a-z'])(?<!dug)(?<!shog)(?<![cz]ig)")  # a full line that stops in mid-clause
_BEFORE_A_SYLLABLE = re.compile("(?<=[A-Za-z'] )(?=[A-Za-z'])")
_OPENING_M = re.compile(r"^\s*M")  # pyewts drops all but two letters of a text that opens so
_STACK_WITHOUT_PLUS = re.compile(r"\b(?:pad(?=m[ae])|seng(?=ge)|rat(?=na))")  # as these names are commonly typed
_SYLLABLE_LETTERS = ascii_letters + "'+.-~"
_AS_TYPED = str.maketrans("‘’ʼʹʾ\xa0\u202f", "'''''  ")  # word processors and web pages change these
_SEVERAL_VOWELS = r"[aeiou][^aeiou\W]+[aeiouy]|[aeiou]{2}"
_FOREIGN_NAME, _FOREIGN_WORD = re.compile(rf"\b[A-Z][a-z]*?(?:{_SEVERAL_VOWELS})"), re.compile(f"{_SEVERAL_VOWELS}|f")
_TIBETAN = re.compile("[\u0f00-\u0fff]{1,2000}")


@cache
def _converter(check: bool = False) -> Any:
    from pyewts import pyewts

    return pyewts(check=check, check_strict=False)


@lru_cache(maxsize=1 << 16)
def to_wylie(word: str) -> str:
    """What is not Tibetan stays as it is."""
    return _TIBETAN.sub(lambda run: str(_converter().toWylie(run.group())), word)


def from_wylie(text: str, as_words: bool = False) -> str:
    """With `as_words`, a space parts two words, and is kept as well as the tsheg that it stands for."""
    pieces = _pieces(text, as_words)
    return mended("".join(convert(piece) for piece, convert in pieces))[0]  # Wylie can escape a surrogate too


def sound_wylie(query: str) -> str | None:
    """A query in Tibetan script, or None unless all of it is well-formed Wylie."""
    query = _HYPHEN.sub(" ", query.translate(_AS_TYPED))
    query = query if _FOREIGN_NAME.search(query) else _without_name_capitals(query, has_names=query[1:].islower())
    faults: list[str] = []
    plain = _for_pyewts(_with_tshegs(query) if _is_in_words(query) else query)
    tibetan = _converter(check=True).toUnicode(plain, faults)
    return None if faults else mended(tibetan)[0]


def record_from_wylie(record: Record) -> Record:
    """A cut that stood inside a syllable moves to its start."""
    waiting, cuts = list(reversed(record.cuts)), []
    converted: list[str] = []
    start = length = 0
    for piece, convert in _pieces(record.text, as_words=False):
        converted.append(convert(piece))
        while waiting and waiting[-1].start < start + len(piece):
            before = piece[: waiting[-1].start - start].rstrip(_SYLLABLE_LETTERS)
            cuts.append(_moved(waiting.pop(), length + min(len(convert(before)), len(converted[-1]))))
        start, length = start + len(piece), length + len(converted[-1])
    cuts += [_moved(cut, length) for cut in reversed(waiting)]
    return replace(record, text=mended("".join(converted))[0], cuts=cuts)


def _moved(cut: Cut, start: int) -> Cut:
    if not cut.text or cut.kind == "marker":
        return replace(cut, start=start)
    return replace(cut, start=start, text=(text := from_wylie(cut.text)), count=len(text))


def _pieces(text: str, as_words: bool) -> Iterator[tuple[str, Callable[[str], str]]]:
    """Pieces as long as the text's own, each with its conversion. They are short, so a cut is placed quickly."""
    respelt = _without_name_capitals(_HYPHEN.sub(" ", text.translate(_AS_TYPED)))
    convert = _as_words if as_words else _from_words if _is_in_words(respelt) else _in_tibetan

    def between(start: int, end: int) -> Iterator[tuple[str, Callable[[str], str]]]:
        for piece in _PIECE.finditer(respelt, start, end):
            yield (text[piece.start() : piece.end()], str) if _is_foreign(piece[0]) else (piece[0], convert)

    done = 0
    for kept in _AS_IT_IS.finditer(text):
        yield from between(done, kept.start())
        yield kept[0], _as_it_is
        done = kept.end()
    yield from between(done, len(text))


def _is_foreign(line: str) -> bool:
    """Whether it is in another language or another transliteration, which would come out as garble."""
    if "/" in line:  # a shad
        return False
    words = line.split()
    return sum(map(_is_malformed, words)) > max(2, len(words) / 3)


@lru_cache(maxsize=1 << 16)
def _is_malformed(word: str) -> bool:
    faults: list[str] = []
    _converter(check=True).toUnicode(_for_pyewts(word), faults)
    return bool(faults or _FOREIGN_WORD.search(word)) and not set(word) & set("+~_")


def _as_it_is(text: str) -> str:
    """An address, which is yet to be masked, a foreign word, or text in brackets. Only a folio's number keeps them."""
    return text[1:-1] if text.startswith("[") and not text[1:2].isdigit() else text


def _in_tibetan(piece: str) -> str:
    if piece.startswith("\n"):
        return piece
    if len(line := piece.rstrip("\r\n")) < len(piece) and _WRAP.match(piece, len(line)):
        piece = f"{line} \n"
    return "".join(map(_converted, _BEFORE_A_SYLLABLE.split(piece)))


@lru_cache(maxsize=1 << 16)
def _converted(syllable: str) -> str:
    return str(_converter().toUnicode(_for_pyewts(syllable)))


def _for_pyewts(wylie: str) -> str:
    return _STACK_WITHOUT_PLUS.sub(r"\g<0>+", _OPENING_M.sub("m", wylie))


# Capitals. EWTS keeps them for Sanskrit's letters, but only T, Th, D, N, Sh, A, I and U can open a syllable.

_CAPITALISED = re.compile(r"(?<![A-Za-z'+~`\\-])(?P<head>'?(?:[bdglmrs]{1,2}(?![AIU]))?[A-Z])[A-Za-z'+~]*")
_MAY_BE_SANSKRIT = re.compile(r"(?!D\+?harm)(?:(?:Th?|Dh?|N|Sh)[aiueoAIU+-]|[AIU]|[RWY]\+)(?P<ending>.*)")
_TIBETAN_ENDING = re.compile(r"(?:g|ng|b|m)s?|[dnrls]|'[a-z']*|")
_SANSKRIT_SIGN = re.compile(r"[aiueoAIU](?:[MHTDN]|Sh)|[a-zTDN][AIU]|[+~]|[gdbD]h")
_LOAN = re.compile(r"\b(?:ma Ni|Da ma ru|Da ki|Ti ka|ko Ti|pan Di|man Da|ga Na|ku Ta|pa Ta|ka De)")
_NATURALISED = re.compile(r"[Pp]ad\+ma|[Ss]eng\+ge|[Kk]ar\+ma|[Rr]at\+na")  # these stand in Tibetan names
_CLAUSE_END = re.compile(r"[/\n;|:]")
_NEAR = 12  # letters to either side, within a clause


def _without_name_capitals(text: str, has_names: bool = False) -> str:
    has_names = has_names or any(not _MAY_BE_SANSKRIT.match(each[0]) for each in _CAPITALISED.finditer(text))

    def respelt(syllable: re.Match[str]) -> str:
        head = syllable["head"]
        return syllable[0] if _is_sanskrit(syllable, has_names) else head.lower() + syllable[0].removeprefix(head)

    return _CAPITALISED.sub(respelt, text)


def _is_sanskrit(syllable: re.Match[str], has_names: bool) -> bool:
    """`has_names` says that the text has capitals which cannot be Sanskrit's, so that others need more evidence."""
    spelt, text = syllable[0], syllable.string
    if not (shape := _MAY_BE_SANSKRIT.match(spelt)):
        return False
    if _SANSKRIT_SIGN.search(spelt) or not _TIBETAN_ENDING.fullmatch(shape["ending"]):
        return True
    before = _CLAUSE_END.split(text[max(0, syllable.start() - _NEAR) : syllable.start()])[-1]
    after = _CLAUSE_END.split(text[syllable.end() : syllable.end() + _NEAR])[0]
    is_open = shape["ending"][:1] in ("", "'")
    neighbours = f"{before} {after}" if is_open else "".join(before.split()[-1:])
    if _SANSKRIT_SIGN.search(_NATURALISED.sub("", neighbours)) or _LOAN.search(before + spelt + after):
        return True
    if not is_open or spelt.startswith(("De", "The", "Thu")):
        return False
    return not (before + after).strip(" _") or not (has_names or spelt[0] in "AIU")


# `_` is a space in EWTS, which follows a letter only where a clause ends in one that takes no shad.

_BETWEEN_LETTERS = re.compile(r"(?<=[A-Za-z'])_(?=[A-Za-z'])")
_AFTER_A_CLAUSE = re.compile(r"/_|\b(?:dug|shog|[cs]h?ig|zhig|[gk][aio]|gy?i)_(?![pbm][ao]\b)(?=[A-Za-z'])")
_BEFORE_AN_AFFIX = re.compile(r"(?<=[aiueo]) (?='(?:i|o|am|ang|is)\b)|(?<=[a-z'])(?<!ng) (?=/)")


def _is_in_words(text: str) -> bool:
    return len(_BETWEEN_LETTERS.findall(text)) > 2 * len(_AFTER_A_CLAUSE.findall(text))


def _with_tshegs(piece: str) -> str:
    return _BETWEEN_LETTERS.sub(" ", _BEFORE_AN_AFFIX.sub("", piece))


def _from_words(piece: str) -> str:
    return _in_tibetan(_with_tshegs(piece))


def _as_words(piece: str) -> str:
    def converted(word: re.Match[str]) -> str:
        ends_in_tsheg = word[0][-1].isalpha() and not _BEFORE_AN_AFFIX.match(piece, word.end())
        return _from_words(word[0]) + "་" * (ends_in_tsheg and piece[word.end() : word.end() + 1] == " ")

    return re.sub(r"\S+", converted, piece)
