"""JSON Lines and `.json` files. Both are streamed, and a broken record costs only itself."""

import json
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import chain
from typing import IO, Any

from tsheg_pipelines.read.fields import DEEPEST, TOO_DEEP, Fields
from tsheg_pipelines.read.json_events import BrokenJsonError, Events, JsonStream
from tsheg_pipelines.read.lines import Line, lines_of
from tsheg_pipelines.read.records import CUT_OFF, TOO_LARGE, Broken, Record, Records, UnreadableError, decoded, mended
from tsheg_schemas.settings import InputSettings

_DECODER = json.JSONDecoder(strict=False)  # a raw tab in a string loses nothing
_ESCAPES = re.compile(r'((?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])++)|\\(?:u[0-9a-fA-F]{0,3})?\Z')
_PLAIN_FIELD = re.compile(r'"([^"\\]{1,40})"\s*+:\s*+(?:"((?:[^"\\]|\\.){0,12000}+)"|(-?\d{1,30})(?=\s*[,}]))')
_SHOWN = 24_000  # code points of a broken record: more than a reject keeps, even if all of them are escapes


def as_record(number: int, value: Any, fields: Fields) -> Record | Broken:
    if isinstance(value, dict):
        return fields.record(number, value)
    text = json.dumps(value, ensure_ascii=False, default=str)
    return broken_json(number, "invalid_json", "it is JSON, but not an object", text, fields)


def broken_json(number: int, reason: str, detail: str, text: str, fields: Fields) -> Broken:
    """With its text unescaped and the fields that are whole, so that masking and takedowns can find it."""
    whole: dict[str, Any] = {}
    for field in _PLAIN_FIELD.finditer(text):
        whole.setdefault(field[1], field[3] or unescaped(field[2]))
    return Broken(number, reason, detail, unescaped(text[:_SHOWN]), fields.take_id(whole), fields=whole)


def unescaped(text: str) -> str:
    """Half an escape at its end is dropped."""

    def characters(escapes: re.Match[str]) -> str:
        return str(_DECODER.decode(f'"{escapes[1]}"')) if escapes[1] else ""

    return mended(_ESCAPES.sub(characters, text))[0]


# A `.json` file: an array of objects, which objects may wrap, or objects one after another.

_MOST_WRAPPERS = 3


def read_json(stream: IO[bytes], source: str, settings: InputSettings) -> Records:
    return json_records(decoded(stream), source, settings)


def json_records(chunks: Iterator[str], source: str, settings: InputSettings) -> Records:
    fields, stream = Fields(source, settings), JsonStream(chunks)
    number, opening = 0, None
    while True:
        items = _Items(stream.events(opening), fields.has_text)
        try:
            for item in items:
                number, stream.size = number + 1, 0
                yield as_record(number, item, fields)
            break
        except BrokenJsonError as error:
            number, stream.size, opening = number + 1, 0, items.opening
            yield broken_json(number, error.reason, error.detail, stream.excerpt, fields)
    if items.saw_array or number > 1:  # a lone object is more likely a stray file than a misnamed field
        fields.check()


class _Items:
    """The values that are records. An array inside an object holds records if one of its items has a text."""

    def __init__(self, events: Events, has_text: Callable[[dict[str, Any]], bool]) -> None:
        self._events, self._has_text = events, has_text
        self.saw_array = False
        self.opening = ""  # JSON that leads into an array like the one being read

    def __iter__(self) -> Iterator[Any]:
        for kind, value in self._events:
            self.saw_array = False
            if kind == "start_array":
                self.saw_array, self.opening = True, "["
                yield from self._array([], 0)
            elif kind == "start_map":
                members: dict[str, Any] = {}
                yield from self._object(members, 1)
                if not self.saw_array or self._has_text(members):
                    yield members
            else:
                yield value

    def _object(self, members: dict[str, Any], depth: int) -> Iterator[Any]:
        """Yields the records that it wraps, and leaves its other fields in `members`."""
        may_wrap = depth <= _MOST_WRAPPERS
        while (key := next(self._events))[0] == "map_key":
            kind, value = next(self._events)
            if may_wrap and kind == "start_array" and not self._has_text({key[1]: []}):
                members[key[1]] = held = list[Any]()
                yield from self._array(held, depth)
            elif may_wrap and kind == "start_map":
                members[key[1]] = inner = dict[str, Any]()
                yield from self._object(inner, depth + 1)
            else:
                members[key[1]] = self._value(kind, value, depth)
            may_wrap = may_wrap and not self._has_text({key[1]: members[key[1]]})

    def _array(self, held: list[Any], depth: int) -> Iterator[Any]:
        """Items stay in `held` until one shows that they are records."""
        while (event := next(self._events))[0] != "end_array":
            held.append(item := self._value(*event, depth))
            if self.opening or (isinstance(item, dict) and (self.saw_array or self._has_text(item))):
                self.saw_array, self.opening = True, '{"":' * depth + "["
                yield from held
                held.clear()
        self.opening = ""

    def _value(self, kind: str, value: Any, depth: int) -> Any:
        if not kind.startswith("start"):
            return float(value) if isinstance(value, Decimal) else value
        if depth > DEEPEST + _MOST_WRAPPERS:
            raise BrokenJsonError("too_deep", TOO_DEEP)
        items, members = [], {}
        while not (event := next(self._events))[0].startswith("end"):
            if kind == "start_map":
                members[event[1]] = self._value(*next(self._events), depth + 1)
            else:
                items.append(self._value(*event, depth + 1))
        return members if kind == "start_map" else items


# JSON Lines: one object a line.

_HEAD = 2000  # code points
# An array, or an object whose first line stops before a field's name.
_SPREAD_OVER_LINES = re.compile(r'\s*+(?:\[\s*+\{|\{(?:[^\r\n]*[,\[{])?[ \t]*+[\r\n]+(?:[ \t]*+"|[ \t]++\{))')


def is_json_lines(head: str) -> bool:
    """By its start. Indented JSON is often saved under this extension too."""
    return not _SPREAD_OVER_LINES.match(head[:_HEAD])


def read_jsonl(stream: IO[bytes], source: str, settings: InputSettings) -> Records:
    chunks, fields = decoded(stream), Fields(source, settings)
    head = next(chunks, "")
    if is_json_lines(head):
        yield from jsonl_records(lines_of(chain([head], chunks)), fields)
        fields.check()
    else:
        yield from json_records(chain([head], chunks), source, settings)


def jsonl_records(lines: Iterator[Line], fields: Fields) -> Records:
    for line in lines:
        text = line.text.lstrip("\ufeff")  # files that were joined keep their BOMs
        if line.too_large:
            yield broken_json(line.number, "too_large", TOO_LARGE, text, fields)
        elif text and not text.isspace():
            record = _parsed(line.number, text, fields)
            if not line.ended and isinstance(record, Broken) and _stops_short(text):
                raise UnreadableError(CUT_OFF, line=line.number)
            yield record


def _parsed(number: int, text: str, fields: Fields) -> Record | Broken:
    try:
        return as_record(number, _DECODER.decode(text), fields)
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
    except RecursionError:
        return broken_json(number, "too_deep", TOO_DEEP, text, fields)
    except ValueError as error:  # a number of absurd length
        cause = str(error)
    return broken_json(number, "invalid_json", cause, text, fields)


def _stops_short(text: str) -> bool:
    try:
        _DECODER.decode(text)
    except json.JSONDecodeError as error:
        unfinished = error.msg.startswith("Unterminated") or (
            "}" not in text[error.pos :] and error.msg != "Extra data"
        )
        return unfinished and text.lstrip().startswith('{"')
    except (RecursionError, ValueError):
        pass
    return False
