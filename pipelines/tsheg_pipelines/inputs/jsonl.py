"""JSON Lines: one object a line. A broken line costs only itself."""

import json
from typing import IO

from tsheg.errors import InputError
from tsheg_pipelines.inputs.fields import Fields
from tsheg_pipelines.inputs.lines import lines_of
from tsheg_pipelines.inputs.records import TOO_LARGE, Broken, Record, Records, decoded
from tsheg_schemas.settings import InputSettings

_DECODER = json.JSONDecoder(strict=False)  # a raw tab in a string loses nothing


def read_jsonl(stream: IO[bytes], source: str, settings: InputSettings) -> Records:
    fields = Fields(source, settings)
    for line in lines_of(decoded(stream)):
        text = line.text.lstrip("\ufeff")  # files that were joined keep their BOMs
        if line.too_large:
            yield Broken(line.number, "too_large", TOO_LARGE, text)
        elif text and not text.isspace():
            record = parse_object(line.number, text, fields)
            if not line.ended and isinstance(record, Broken) and _stops_short(text):
                raise InputError(f"{source}, line {line.number}: the file is cut off here. Copy it again.")
            yield record
    fields.check()


def parse_object(number: int, text: str, fields: Fields) -> Record | Broken:
    try:
        value = _DECODER.decode(text)
        if isinstance(value, dict):
            return fields.record(number, value)
        cause = "it is JSON, but not an object"
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
    except RecursionError:
        return Broken(number, "too_deep", "nested too deeply", text)
    except ValueError as error:  # a number of absurd length
        cause = str(error)
    return Broken(number, "invalid_json", cause, text)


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
