"""What a user typed, as the corpus spells it, and which kind of query it is."""

import re
import unicodedata

from tsheg_app.search.attributes import Inventory
from tsheg_app.search.row_groups import Query, QueryError
from tsheg_app.search.syllables import GAPS, Syllables

_ORDINARY = re.compile("(?:[ཀ-ཬ][\u0f90-\u0fbc]*[\u0f72\u0f74\u0f7a\u0f7c]?|[ -~་།])*")
_INVISIBLE = re.compile("[\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
_SPECIAL = re.compile(r"[\\.^$|?*+()\[\]{}]")
_LONGEST = 2000  # code points
_PATTERN = re.compile(r"""\s*(?:\(\s*)*(?:["“\[]|</?s>)""")
_STRAY_SYNTAX = re.compile(r"""[\[\]{}|*"]|!?=""")
_WYLIE = re.compile(r"[ -~‘’ʼ]*[A-Za-z][ -~‘’ʼ]*")


def normalized(text: str) -> str:
    text = " ".join(_INVISIBLE.sub("", text).split())
    if _ORDINARY.fullmatch(text) and unicodedata.is_normalized("NFC", text):
        return text  # loading the kernels would take as long as the search
    from tsheg import normalize

    return normalize(text)


def from_wylie(text: str) -> str | None:
    """None unless all of it is sound Extended Wylie."""
    if not _WYLIE.fullmatch(text):
        return None
    from tsheg_pipelines.read.wylie import sound_wylie

    tibetan = sound_wylie(text)
    return tibetan and normalized(tibetan.encode(errors="replace").decode())


def escaped(text: str) -> str:
    """A regular expression for just this text."""
    return _SPECIAL.sub(r"\\\g<0>", text)


def exactly(attribute: str, value: str) -> str:
    """A pattern for the tokens that have just this value."""
    quoted = re.sub(r'["“”\\]', r"\\\g<0>", value)
    return f'[{attribute}=="{quoted}"]'


def as_pattern(typed: str, attribute: str) -> str:
    """Plain text becomes a value of the attribute."""
    return typed if _PATTERN.match(typed) else f'[{attribute}="{typed.strip(GAPS)}"]'


def query_of(typed: str, inventory: Inventory, attribute: str | None = None) -> Query:
    """With `attribute`, plain text is a value of it, and not syllables."""
    if len(typed) > _LONGEST:
        raise QueryError(f"a query has at most {_LONGEST:,} characters", typed, _LONGEST)
    if stray := re.search("[\ud800-\udfff]", typed):
        raise QueryError("this is not UTF-8", typed.encode(errors="replace").decode(), stray.start())
    if _PATTERN.match(typed) or attribute:
        from tsheg_app.search.patterns import TokenQuery

        return TokenQuery(as_pattern(typed, attribute or "word"), inventory)
    if stray := _STRAY_SYNTAX.search(typed):
        raise QueryError(f'{stray[0]} belongs in a token pattern, such as [word="བོད.*"]', typed, stray.start())
    text = normalized(typed)
    tibetan = from_wylie(text)
    if not (syllables := (tibetan or text).strip(GAPS)):
        raise QueryError('there is nothing to search for. For punctuation, ask for [word="།"]', typed, 0)
    if tibetan:
        return Syllables(syllables, [f"Read as Wylie for {syllables}"])
    return Syllables(syllables, ["It is not Wylie, so it is sought as it is."] if re.search("[A-Za-z]", text) else [])
