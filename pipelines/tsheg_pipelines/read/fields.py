"""Records with named fields: which holds the text and which the id. A dot in a name leads into a nested object."""

import json
from collections.abc import Callable, Collection, Sequence
from json import encoder
from typing import Any

from tsheg.errors import InputError
from tsheg_pipelines.read.html import without_html
from tsheg_pipelines.read.records import Broken, Cut, Record, mended
from tsheg_schemas.settings import InputSettings

LANGUAGE_FIELD = "translation_language"  # where a pair's file tells the language of its other side
DEEPEST = 200
TOO_DEEP = f"its fields are nested over {DEEPEST} deep"
_SHOWN_FIELDS = 12
_NO_TEXT = "is neither a string nor a list of strings"


def _writer(allow_nan: bool) -> Callable[[Any], str]:
    """As `json.dumps` writes. That makes an encoder for each call, which takes longer than a short record does."""
    make: Any = encoder.c_make_encoder  # type: ignore[attr-defined]
    write = make(None, json.JSONEncoder().default, encoder.encode_basestring, None, ": ", ", ", False, False, allow_nan)
    return lambda value: "".join(write(value, 0))


as_json, as_strict_json = _writer(allow_nan=True), _writer(allow_nan=False)


def spelling(names: Collection[str], name: str) -> str:
    """The input's own spelling of a field's name."""
    return name if name in names else next((each for each in names if each.strip().lower() == name.lower()), name)


def place_of(fields: dict[str, Any], name: str) -> tuple[dict[str, Any], str]:
    """The object that holds a field, and its key there. If there is no such field, the object lacks the key."""
    if name in fields:
        return fields, name
    if (key := spelling(fields, name)) not in fields and "." in name:
        outer, _, rest = name.partition(".")
        if isinstance(inner := fields.get(spelling(fields, outer)), dict):
            return place_of(inner, rest)
    return fields, key


def _has(fields: dict[str, Any], name: str) -> bool:
    holder, key = place_of(fields, name)
    return key in holder


def take(fields: dict[str, Any], name: str) -> Any:
    """Removes a field, and gives its value or None."""
    holder, key = place_of(fields, name)
    return holder.pop(key, None)


class Fields:
    """Turns one file's objects into records, and notices a field's name that none of them has."""

    def __init__(self, source: str, settings: InputSettings) -> None:
        self._source, self._settings = source, settings
        named = {"text": settings.text_field, "id": settings.id_field, "translation": settings.translation_field}
        self._unseen = {role: name for role, name in named.items() if name is not None}
        self._first: tuple[int, list[str]] | None = None

    def has_text(self, fields: dict[str, Any]) -> bool:
        return _has(fields, self._settings.text_field)

    def take_id(self, fields: dict[str, Any]) -> Any:
        return take(fields, self._settings.id_field or "id")

    def notice(self, line: int, fields: dict[str, Any]) -> None:
        self._first = self._first or (line, _names(fields))
        self._unseen = {role: name for role, name in self._unseen.items() if not _has(fields, name)}

    def missing(self) -> dict[str, str] | None:
        """An error's message for each field that no record had. None if there was no record."""
        if not self._first:
            return None
        line, names = self._first
        has = mended(", ".join(names[:_SHOWN_FIELDS]))[0][:300] or "no fields"
        return {
            role: f'{self._source}, line {line}: no "{name}" field (it has: {has}). Pass --{role}-field NAME.'
            for role, name in self._unseen.items()
        }

    def check(self) -> None:
        """If no record had a field, the name is wrong rather than the records."""
        if missing := self.missing():
            raise InputError(next(iter(missing.values())))

    def record(self, line: int, fields: dict[str, Any]) -> Record | Broken:
        if self._unseen:
            self.notice(line, fields)
        holder, key = place_of(fields, self._settings.text_field)
        value, is_nested = holder.pop(key, None), holder is not fields
        others, fields = _as_json(fields)
        if others.count("{") + others.count("[") > DEEPEST and _is_too_deep(list(json.loads(others).values())):
            return Broken(line, "too_deep", TOO_DEEP, _as_text(value) or others)
        record_id, other_side = self.take_id(fields), self._settings.translation_field
        if (text := _as_text(value)) is None:
            problem = "is missing or null" if value is None else _NO_TEXT
            detail = f'the "{self._settings.text_field}" field {problem}'
            return Broken(line, "no_text", detail, others, record_id, fields=fields)
        other = take(fields, other_side) if other_side else None
        if (translation := "" if other is None else str(other) if isinstance(other, int) else _as_text(other)) is None:
            return Broken(line, "no_text", f'the "{other_side}" field {_NO_TEXT}', text, record_id, fields=fields)
        text, replaced = mended(text)
        (text, cuts), translation = self._plain(text), translation and self._plain(translation)[0].strip()
        siblings = place_of(fields, self._settings.text_field)[0] if is_nested else {}
        return Record(
            line, text, record_id, fields, replaced, siblings=siblings, translation=translation or None, cuts=cuts
        )

    def _plain(self, text: str) -> tuple[str, Sequence[Cut]]:
        return without_html(text) if self._settings.html and ("<" in text or "&" in text) else (text, ())


def _as_json(fields: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The fields as text, and with only what JSON can hold. NaN, which pandas writes, becomes null."""
    try:
        text, replaced = mended(as_strict_json(fields))
        if not replaced:
            return text, fields
    except (TypeError, ValueError):
        text = mended(json.dumps(fields, ensure_ascii=False, default=str))[0]
    return text, json.loads(text, parse_constant=lambda _: None)


def _as_text(value: Any) -> str | None:
    if isinstance(value, list) and all(each is None or isinstance(each, str) for each in value):
        items = list(filter(None, value))
        return ("\n" if _are_lines(items) else "\n\n").join(items)
    return value if isinstance(value, str) else None


def _are_lines(items: list[str]) -> bool:
    """OCR gives a page as its lines, of which many are full and stop inside a clause. Paragraphs do not."""
    widest = max(map(len, items), default=0)
    wrapped = sum(2 * len(item) > widest and item.rstrip().endswith(("་", "༌")) for item in items[:-1])
    return wrapped > 0 and 4 * wrapped >= len(items) - 1


def _names(fields: dict[str, Any]) -> list[str]:
    nested = (f"{name}.{each}" for name, value in fields.items() if isinstance(value, dict) for each in value)
    return [*(name for name, value in fields.items() if not (value and isinstance(value, dict))), *nested]


def _is_too_deep(values: list[Any]) -> bool:
    for _ in range(DEEPEST):
        holders = (
            each.values() if isinstance(each, dict) else each for each in values if isinstance(each, dict | list)
        )
        values = [value for holder in holders for value in holder]
    return bool(values)
