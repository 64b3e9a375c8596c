"""JSON Lines: one object a line. A broken line costs only itself."""

import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

from tsheg.errors import InputError
from tsheg_pipelines.inputs.records import TOO_LARGE, Broken, Pieces, Record, mended, unless_damaged
from tsheg_schemas.settings import InputSettings

# Not strict: a raw tab in a string loses nothing. NaN and Infinity, which pandas writes, become null.
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


def read_jsonl(chunks: Iterable[str], source: str, settings: InputSettings) -> Iterator[Record | Broken]:
    named = {"text": settings.text_field, "id": settings.id_field}
    unseen = {role: name for role, name in named.items() if name is not None}
    first: tuple[int, list[str]] | None = None
    for number, (pieces, ended) in enumerate(_lines(chunks), 1):
        line = pieces.text().lstrip("\ufeff")  # files that were joined keep their BOMs
        if pieces.too_large:
            yield Broken(number, "too_large", TOO_LARGE, line)
        elif line and not line.isspace():
            try:
                fields = _parse(line)
            except (ValueError, RecursionError) as error:
                if not ended and _stops_short(line, error):
                    raise InputError(f"{source}, line {number}: the file is cut off here. Copy it again.") from error
                yield Broken(number, "invalid_json", _cause(error), line)
                continue
            first = first or (number, list(fields))
            unseen = {role: name for role, name in unseen.items() if _spelling(fields, name) not in fields}
            yield _record(number, line, fields, settings)
    if first and unseen:  # no record has it, so the name is wrong rather than the records
        role, name = next(iter(unseen.items()))
        has = mended(", ".join(first[1][:12]))[0] or "no fields"
        raise InputError(f'{source}, line {first[0]}: no "{name}" field (it has: {has}). Pass --{role}-field NAME.')


def _lines(chunks: Iterable[str]) -> Iterator[tuple[Pieces, bool]]:
    """Each line, and whether a line break ended it."""
    newlines, pieces = io.IncrementalNewlineDecoder(None, translate=True), Pieces()
    for chunk in chunks:
        *whole, rest = newlines.decode(chunk).split("\n")
        for piece in whole:
            pieces.add(piece)
            yield pieces, True
            pieces = Pieces()
        pieces.add(rest)
    yield pieces, bool(newlines.decode("", final=True))


def _parse(line: str) -> dict[str, Any]:
    fields = _DECODER.decode(line)
    if not isinstance(fields, dict):
        raise ValueError("the line is JSON, but not an object")
    return fields


def _stops_short(line: str, error: Exception) -> bool:
    if not isinstance(error, json.JSONDecodeError) or not line.lstrip().startswith('{"'):
        return False
    return error.msg.startswith("Unterminated") or ("}" not in line[error.pos :] and error.msg != "Extra data")


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"{error.msg.removesuffix(' at')} at column {error.colno}"
    return "nested too deeply" if isinstance(error, RecursionError) else str(error)


def _spelling(fields: dict[str, Any], name: str) -> str:
    """The record's own spelling of a field's name."""
    return name if name in fields else next((key for key in fields if key.strip().lower() == name.lower()), name)


def _record(number: int, line: str, fields: dict[str, Any], settings: InputSettings) -> Record | Broken:
    text = fields.pop(_spelling(fields, settings.text_field), None)
    others, replaced = mended(json.dumps(fields, ensure_ascii=False))
    fields = _parse(others) if replaced else fields
    own_id = fields.pop(_spelling(fields, settings.id_field or "id"), None)
    if not isinstance(text, str):
        problem = "is missing or null" if text is None else "is not a string"
        return Broken(number, "no_text", f'the "{settings.text_field}" field {problem}', line, own_id)
    return unless_damaged(number, text, own_id, fields)
