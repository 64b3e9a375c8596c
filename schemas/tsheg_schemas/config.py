"""Reading settings from a TOML file and the command line, with errors that name the mistake."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import webencodings
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from tsheg.errors import SettingsError
from tsheg_schemas.settings import Section

Kind = TypeVar("Kind", bound=Section)


def load_settings(kind: type[Kind], file: Path | None, options: Mapping[str, Any]) -> Kind:
    """The file's settings under the command line's. An option's name is dotted, and None is not given."""
    values = read_toml(file) if file else {}
    _validate(kind, values, f"{file}: ")
    for name, value in options.items():
        if value is not None:
            section, _, key = name.rpartition(".")
            (values.setdefault(section, {}) if section else values)[key] = value
    return _validate(kind, values, "--")


def read_toml(file: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(webencodings.decode(file.read_bytes(), "utf-8", errors="strict")[0])
    except OSError as error:
        raise SettingsError(f"{file}: {error.strerror}.") from error
    except ValueError as error:
        raise SettingsError(f"{file}: not valid TOML: {error}.") from error
    for name in ("models", "words"):
        if isinstance(values.get(name), str):
            values[name] = file.parent / Path(values[name]).expanduser()
    if isinstance(values.get("exclude"), list):
        values["exclude"] = [name if "://" in str(name) else str(file.parent / str(name)) for name in values["exclude"]]
    return values


def _validate(kind: type[Kind], values: Mapping[str, Any], origin: str) -> Kind:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise SettingsError(origin + _explain(kind, error.errors()[0])) from error


def _explain(kind: type[Section], error: ErrorDetails) -> str:
    name = ".".join(part for part in error["loc"] if isinstance(part, str))
    if isinstance(error["input"], dict) and error["type"] == "float_type":
        return f'{name} is read as a table. Put a name with a dot in quotes: "example.org" = 2.'
    if error["type"] != "extra_forbidden":
        return f"{name} cannot be {error['input']!r}. {error['msg'].replace('Input should', 'It should')}."
    known = setting_names(kind)
    by_key = {setting.rpartition(".")[2]: setting for setting in known}
    close = difflib.get_close_matches(str(error["loc"][-1]).lower(), by_key, 1)
    advice = f"Did you mean {by_key[close[0]]}?" if close else f"The settings are: {', '.join(known)}."
    return f"no setting is called {name}. {advice}"


def setting_names(kind: type[Section]) -> list[str]:
    names = []
    for name, field in kind.model_fields.items():
        section = field.default
        names += [f"{name}.{key}" for key in type(section).model_fields] if isinstance(section, Section) else [name]
    return names
