"""E-mail addresses and phone numbers, masked in a record's text and fields. Its id is never changed."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg.text.codepoints import Texts, combined
from tsheg_pipelines.clean.batch import hinted, replaced, stretches
from tsheg_pipelines.clean.cuts import Draft, Edit, Edits
from tsheg_pipelines.clean.phones import PHONE_HINT, phone_spans
from tsheg_schemas.tables import conform

_OPEN, _CLOSE = r"[\[({（【<]", r"[\])}）】>]"
_PROVIDER = r"(?:gmail|hotmail|yahoo|outlook|icloud|qq|163|126|sina|sohu|foxmail|rediffmail|protonmail)"
_AT = rf"[@＠﹫]|%40|&#0?64;|{_OPEN} ?(?:at|AT|At|@) ?{_CLOSE}|[ _-](?:at|AT)[ _-]|#"
_SPELT_DOT = rf" ?{_OPEN} ?(?:dot|\.) ?{_CLOSE} ?| dot "
_DOT = rf"(?:{_SPELT_DOT}|[.．。]|(?: \. ?|\. |,)(?=(?:com|net|org|edu|gov)\b))"
_WORD = r"[0-9a-z༠-༩À-ɏ０-９ａ-ｚ]"
EMAIL_HINT = rf"{_AT.removesuffix('|#')}|#{_PROVIDER}"

_SIGN = re.compile(EMAIL_HINT)
_IN_A_SIGN = "@ ＠ ﹫ %40 # at AT At".split()  # far quicker to look for
_LOCAL = re.compile(rf"{_WORD}(?:{_WORD}|[._+'-]|{_SPELT_DOT}){{0,63}}(?P<gap> ?)$", re.IGNORECASE)
_DOMAIN = rf"(?:(?:{_WORD}|-){{1,63}}{_DOT}){{1,8}}(?P<top>[a-zａ-ｚ]{{2,24}})"
_HOST = re.compile(rf"(?P<at>{_AT})(?P<gap> ?)(?P<host>{_DOMAIN}|{_PROVIDER}\b)", re.IGNORECASE)
_FILE = set("png jpg jpeg gif svg webp avif ico css js pdf html htm php".split())
_COMMON_TOP = set("com net org edu gov info cn in np bt uk de fr ch ca au tw jp ru".split())
_PLAINLY_MAIL = re.compile(rf"^{_PROVIDER}\b|{_SPELT_DOT}", re.IGNORECASE)


def email_spans(text: str) -> list[tuple[int, int]]:
    """Only the neighbourhood of each @ is searched, which keeps the time linear."""
    spans, done = [], 0
    for sign in _SIGN.finditer(text) if any(part in text for part in _IN_A_SIGN) else ():
        at = sign.start()
        if at < done or not (host := _HOST.match(text, at, at + 200)):
            continue
        if (local := _LOCAL.search(text, max(done, at - 80), at)) and _is_address(local, host):
            spans.append((local.start(), done := host.end()))
    return spans


def _is_address(local: re.Match[str], host: re.Match[str]) -> bool:
    top = (host["top"] or "").lower()
    if top in _FILE:  # logo@2x.png
        return False
    is_spaced = bool(local["gap"] or host["gap"])
    if not top:  # "pema@gmail" is one, but not "Toh #126" or "find us @qq"
        return host["at"][0] not in " _-#" and not is_spaced
    if _PLAINLY_MAIL.search(host["host"]):
        return True
    if host["at"][0] in " _-":  # "read it at example.org"
        return False
    if host["at"][0] in "@＠" and local["gap"] and not host["gap"]:  # "follow @bod.news" names an account
        return top in ("com", "net", "org", "edu", "gov")
    return top in _COMMON_TOP or not is_spaced


CONTACT_HINT = f"{EMAIL_HINT}|{PHONE_HINT}"

_CONTEXT = 80  # code points to either side that a rule may read
_HINT = re.compile(CONTACT_HINT)
_TIMESTAMP = r'"\p{Nd}{4}-\p{Nd}{2}-\p{Nd}{2}(?:[T ]\p{Nd}{2}:\p{Nd}{2}[\p{Nd}:.+Z-]{0,16})?"'
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\x00-\x7f]+")
_PHONE_FIELD = re.compile(
    r"(?:^| )(?:(?:tele|cell|mobile)?phone|tel|mobile|mob|cell|fax|whatsapp|wechat|\S*(?:ཁ་པར|电话|手机)\S*)s?"
    r"(?: ?(?:numbers?|num|no|home|work|office))*$"
)
_ID_FIELD = re.compile(r"(?:^| )(?:g?u*id|isbn|issn|doi|key|hash)s?$")


# What holds no contact, whatever its figures look like.

_PATH = r"(?:[/?#](?:[!-~]|(?<=[/=_-])[ཀ-ྼ་一-鿿]++)*+)"
_URL = re.compile(
    rf"(?:[a-z]{{3,5}}://[\w.:@%-]++|www\.[\w.-]++(?![@＠])(?::\d{{2,5}})?){_PATH}?"
    rf"|(?<![\w@.-])(?:[\w-]{{1,63}}\.){{1,8}}(?-i:[a-z]{{2,24}})(?<!\.no)(?<!\.fax)(?=[/?][\w%]){_PATH}",
    re.ASCII | re.IGNORECASE,
)
_WHOLE_URL = re.compile(r"\s*(?:[a-z]{3,5}:)?//\S+\s*", re.IGNORECASE)
_HOURS = re.compile(r"(?<![\d.+-])(\d\d?[.:：]|\d\d)(\d\d) ?[-–—~～] ?(\d\d?[.:：]|\d\d)(\d\d)(?![.-]?\d)")
_AREA_CODE = re.compile(r"(?<![\d-])\d{2,4}[)）]? ?\Z")
_ISBN = re.compile(r"97[89](?<![\d+]...)[ -]?\d(?:-?\d){9}(?!\d)")
_ODD_SPACE = re.compile("[\t\r\xa0\xad\u2000-\u200f\u202a-\u202f\u2060-\u2069\u3000]")


def contacts_in(text: str, labelled: bool = False, bare_too: bool = True) -> list[Edit]:
    """A URL is never changed, since it names a page."""
    text = _blanked(_ODD_SPACE.sub(" ", text), (url.span() for url in _URL.finditer(text)))
    emails = email_spans(text)
    hours = [found.span() for found in _HOURS.finditer(text) if _are_hours(found)]
    books = [found.span() for found in _ISBN.finditer(text) if not labelled]
    phones = phone_spans(_blanked(text, sorted([*emails, *hours, *books])), labelled, bare_too)
    spans = {"email": emails, "phone": phones}
    return sorted(Edit(start, end, kind, f"<{kind}>") for kind in spans for start, end in spans[kind])


def _are_hours(found: re.Match[str]) -> bool:
    """The end of a phone number may look like them, so no other figure may run into a pair of plain ones."""
    hours, minutes = [int(found[at].rstrip(".:：")) for at in (1, 3)], [int(found[at]) for at in (2, 4)]
    follows_a_code = found[1].isdecimal() and _AREA_CODE.search(found.string, max(0, found.start() - 8), found.start())
    return max(hours) <= 24 and all(each < 60 and each % 5 == 0 for each in minutes) and not follows_a_code


def _blanked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    pieces, done = [], 0
    for start, end in spans:
        pieces += [text[done:start], "\0" * (end - max(start, done))]
        done = max(done, end)
    return "".join(pieces) + text[done:]


def without_contacts(text: str, labelled: bool = False, bare_too: bool = True) -> tuple[str, list[str]]:
    """The text with its masks, and the kind of each."""
    edits = contacts_in(text, labelled, bare_too)
    return _edited(text, edits), [edit.kind for edit in edits]


def _edited(text: str, edits: list[Edit]) -> str:
    kept_from = [0, *(edit.end for edit in edits)]
    pieces = (text[start : edit.start] + edit.replacement for start, edit in zip(kept_from, edits, strict=False))
    return "".join(pieces) + text[kept_from[-1] :]


def with_contacts_masked(records: pa.Table, draft: Draft) -> pa.Table:
    """Mask the draft's texts and what was cut from them, and give the records with their fields masked."""
    draft.cut(_contacts_by_row(draft.texts, draft.codes))
    draft.rewrite_cut_text(lambda texts: _masked_column(texts, without_contacts)[0])
    metadata = combined(records["metadata"])
    undated = hinted(pc.replace_substring_regex(metadata, rf"{_TIMESTAMP}|\\[nrt]", " "), CONTACT_HINT)
    columns, found = {}, {}
    columns["metadata"], found["metadata"] = _masked_column(metadata, _masked_metadata, undated)
    for name in ("translation", "site", "title"):
        mask = partial(without_contacts, bare_too=name in ("title", "translation"))
        columns[name], found[name] = _masked_column(combined(records[name]), mask)
    # A field that is also a column is in `metadata` too, and is counted once.
    counts = found["translation"] + (found["metadata"] | found["site"] + found["title"])
    if counts:
        rows, kinds = zip(*counts, strict=True)
        draft.note(pa.table({"row": rows, "kind": kinds, "count": list(counts.values()), "start": [0] * len(rows)}))
    return conform(records.schema, [records], **columns)


def _contacts_by_row(texts: pa.Array, decoded: Texts) -> Edits:
    """Python sees only the stretches around what may be one."""
    candidates = np.flatnonzero(hinted(texts, CONTACT_HINT, decoded))
    parts, owners, offsets = stretches(texts.take(candidates), _CONTEXT)
    rows = candidates[owners]
    edits = defaultdict(list)
    for at in np.flatnonzero(hinted(parts, CONTACT_HINT)).tolist():
        for edit in contacts_in(parts[at].as_py()):
            edits[rows[at]].append(edit._replace(start=edit.start + offsets[at], end=edit.end + offsets[at]))
    return edits


def _masked_column(
    texts: pa.Array, mask: Callable[[str], tuple[str, list[str]]], hints: Array | None = None
) -> tuple[pa.Array, Counter[tuple[int, str]]]:
    """The texts with their masks, and how many there are for each row and kind."""
    newer, counts = {}, Counter[tuple[int, str]]()
    for row in np.flatnonzero(hinted(texts, CONTACT_HINT) if hints is None else hints).tolist():
        text, kinds = mask(texts[row].as_py())
        if kinds:
            newer[row] = text
            counts.update((row, kind) for kind in kinds)
    return replaced(texts, np.array(list(newer), np.int64), pa.array(newer.values(), pa.string())), counts


def _masked_metadata(metadata: str) -> tuple[str, list[str]]:
    """It stays a JSON object."""
    kinds: list[str] = []

    def mask(text: str, field: str) -> str:
        if not _HINT.search(text) or _WHOLE_URL.fullmatch(text):
            return text
        # A plain run of digits that is a field's whole value is more often a key or a count.
        edits = contacts_in(text, bool(_PHONE_FIELD.search(field)) and "//" not in text, bare_too=not text.isdecimal())
        edits = [edit for edit in edits if edit.kind == "email" or not _ID_FIELD.search(field)]
        kinds.extend(edit.kind for edit in edits)
        return _edited(text, edits)

    def masked(value: Any, field: str) -> Any:
        if isinstance(value, dict):
            inherited = field if _PHONE_FIELD.search(field) else ""
            return {
                mask(name, ""): masked(each, f"{inherited} {' '.join(_WORDS.findall(name)).lower()}")
                for name, each in value.items()
            }
        if isinstance(value, list):
            return [masked(each, field) for each in value]
        if isinstance(value, int | float) and _PHONE_FIELD.search(field):
            return value if (text := mask(digits := str(value).removesuffix(".0"), field)) == digits else text
        return mask(value, field) if isinstance(value, str) else value

    return json.dumps(masked(json.loads(metadata), ""), ensure_ascii=False), kinds
