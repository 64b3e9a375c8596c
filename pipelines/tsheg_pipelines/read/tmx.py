"""A translation memory in TMX. Each unit is a pair, and the file is streamed."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

from tsheg.errors import InputError
from tsheg_pipelines.read.fields import LANGUAGE_FIELD, Fields
from tsheg_pipelines.read.records import UNDECODABLE, Records, UnreadableError, decoded, mended
from tsheg_schemas.settings import InputSettings

Element = Any  # lxml's
Segments = dict[str, list[str]]  # by language code

_TIBETAN = {"bo", "bod", "tib", "xct", "otb"}
_IN_LATIN_LETTERS = re.compile("-(?:latn|ewts|wylie)")
_CODES = ["{*}bpt", "{*}ept", "{*}ph", "{*}it", "{*}ut"]  # they hold the markup of the file that was translated
_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def read_tmx(stream: IO[bytes], source: str, settings: InputSettings) -> Records:
    fields = Fields(source, InputSettings(translation_field="translation", html=settings.html))
    asked = _code((settings.translation_field or "").rpartition(".")[2])
    units, codes, wanted = _units(stream), set[str](), asked
    for number, (about, segments) in enumerate(units, 1):
        if not codes.issuperset(segments):
            codes.update(segments)
            others = {_language(code) for code in codes if not _is_tibetan(code, settings)}
            if not asked and len(others) > 1:
                codes.update(code for _, later in units for code in later)
                break
            wanted = asked or next(iter(others), "")
        tibetan = [text for code in list(segments) if _is_tibetan(code, settings) for text in segments.pop(code)]
        translation = next((segments[code].pop(0) for code in segments if _is_kind_of(code, wanted)), None)
        if translation:
            about[LANGUAGE_FIELD] = wanted
        if rest := {code: texts for code, texts in segments.items() if texts}:
            about["other_translations"] = rest
        if not tibetan:
            yield fields.record(number, about | {"translation": translation})
        yield from (fields.record(number, about | {"text": text, "translation": translation}) for text in tibetan)
    if codes:
        _check_languages(source, codes, asked, settings)


def _check_languages(source: str, codes: set[str], asked: str, settings: InputSettings) -> None:
    others = {code for code in codes if not _is_tibetan(code, settings)}
    listed, cure = f"(it has: {', '.join(sorted(codes))[:300]})", "Pass --translation-field LANGUAGE."
    if others == codes:
        raise InputError(f"{source}: no Tibetan {listed}. Mark the Tibetan segments as bo.")
    if asked and not any(_is_kind_of(code, asked) for code in others):
        raise InputError(f'{source}: no "{asked}" {listed}. {cure}')
    if not asked and len(set(map(_language, others))) > 1:
        raise InputError(f"{source}: more than one language besides Tibetan {listed}. {cure}")


def _code(spelt: str) -> str:
    return spelt.strip().lower().replace("_", "-") if spelt else ""


def _language(code: str) -> str:
    """Without its region. Tibetan in Latin letters counts as a language of its own."""
    return code if (language := code.partition("-")[0]) in _TIBETAN else language


def _is_kind_of(code: str, wanted: str) -> bool:
    return f"{code}-".startswith(f"{wanted}-")


def _is_tibetan(code: str, settings: InputSettings) -> bool:
    return code.partition("-")[0] in _TIBETAN and (settings.wylie or not _IN_LATIN_LETTERS.search(code))


def _units(stream: IO[bytes]) -> Iterator[tuple[dict[str, Any], Segments]]:
    """TMX is always Unicode, and tools often declare another encoding than they write, so the BOM decides."""
    from lxml import etree

    parser = etree.XMLPullParser(tag="{*}tu", encoding="utf-8", resolve_entities="internal", remove_comments=True)
    chunks = decoded(stream)
    try:
        for chunk in chain([next(chunks, "").lstrip()], chunks):
            try:
                parser.feed(mended(chunk, UNDECODABLE)[0].encode())
            finally:  # the units before a fault are sound
                yield from _finished_units(parser)
        root = parser.close()
    except etree.XMLSyntaxError as error:
        raise UnreadableError(f"its XML is damaged or cut off ({error.msg[:200]}); the rest was not read") from error
    yield from _finished_units(parser)
    if etree.QName(root).localname != "tmx":
        raise UnreadableError("it is XML, but not TMX")


def _finished_units(parser: Any) -> Iterator[tuple[dict[str, Any], Segments]]:
    for _, unit in parser.read_events():
        yield _about(unit), _segments(unit)
        unit.clear()
        while unit.getparent() is not None and unit.getprevious() is not None:
            del unit.getparent()[0]


def _about(unit: Element) -> dict[str, Any]:
    """Its attributes, properties and notes."""
    about: dict[str, Any] = dict(unit.attrib)
    about["id"] = about.pop("tuid", None)
    for each in unit.iter("{*}prop", "{*}note"):
        if text := "".join(each.itertext()).strip():
            name = each.get("type", "note")
            name = f"prop:{name}" if name.strip().lower() in ("id", "text", "translation") else name
            about[name] = f"{about[name]}\n{text}" if name in about else text
    return about


def _segments(unit: Element) -> Segments:
    segments = defaultdict(list)
    for variant in unit.iterchildren("{*}tuv"):
        for segment in variant.iterchildren("{*}seg"):
            if text := _text(segment):
                segments[_code(variant.get(_XML_LANG) or variant.get("lang")) or "und"].append(text)
    return segments


def _text(segment: Element) -> str:
    """Text that lies within a code, such as a footnote, follows the segment's own."""
    if not len(segment):
        return str(segment.text or "").strip()
    notes = []
    for element in reversed(list(segment.iter("{*}sub", *_CODES))):  # inner ones first
        if element.tag.endswith("sub"):
            notes.append("".join(element.itertext()))
        element.clear(keep_tail=True)
    return "\n\n".join(filter(None, map(str.strip, ["".join(segment.itertext()), *reversed(notes)])))
