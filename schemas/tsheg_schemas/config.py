"""Reading settings from a TOML file and the command line, with errors that name the mistake."""

import difflib
import re
import tomllib
from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeVar

import webencodings
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from tsheg.errors import SettingsError
from tsheg_schemas.settings import Section

Kind = TypeVar("Kind", bound=Section)
LARGE = "large"  # names the pretrained network, and is no path
_NO_PATH = re.compile(r".*://|published$|\d{8}T\d{6}Z-\w+$")  # a URL, or a name for a build
_OPTIONS = {"from_wylie": "input.wylie", "beam_option": "cluster.beam_options", "filter": "filters"}


def load_settings(kind: type[Kind], file: Path | None, options: Mapping[str, Any], origin: str = "--") -> Kind:
    """The file's settings under the command line's. An option's name is dotted, and None is not given."""
    values = read_toml(file) if file else {}
    _validate(kind, values, f"{file}: ")
    for name, value in options.items():
        if value is not None:
            section, _, key = name.rpartition(".")
            (values.setdefault(section, {}) if section else values)[key] = value
    return _validate(kind, values, origin)


def dotted(kind: type[Section], keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Python's keywords as options. A keyword is a setting, a whole section, or the name of a command's option."""
    known = setting_names(kind)
    names = {name.rpartition(".")[2]: name for name in known} | {name: name for name in known} | _OPTIONS
    options: dict[str, Any] = {}
    for name, value in keywords.items():
        if isinstance(value, Mapping | Section) and any(each.startswith(f"{name}.") for each in known):
            options |= {f"{name}.{key}": each for key, each in dict(value).items()}
        else:
            options[names.get(name, name)] = value
    return options


def read_toml(file: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(webencodings.decode(file.read_bytes(), "utf-8", errors="strict")[0])
    except OSError as error:
        raise SettingsError(f"{file}: {error.strerror}.") from error
    except ValueError as error:
        raise SettingsError(f"{file}: not valid TOML: {error}.") from error
    for name in ("models", "words"):
        if isinstance(values.get(name), str) and (name, values[name]) != ("models", LARGE):
            values[name] = file.parent / Path(values[name]).expanduser()
    for section, name in ((values, "exclude"), (values, "filters"), (values.get("learn"), "pin_pieces")):
        if isinstance(section, dict) and name in section:
            paths = section[name] if isinstance(section[name], list) else [section[name]]
            section[name] = [
                each if _NO_PATH.match(str(each)) else str(file.parent / Path(str(each)).expanduser()) for each in paths
            ]
    return values


def filter_file(given: str) -> tuple[Path, str]:
    """From FILE.py:NAME."""
    file, _, name = given.rpartition(":")
    if not file or not name.isidentifier():
        raise SettingsError(f"a filter is given as FILE.py:NAME, and {given} names no function.")
    if not (path := Path(file).expanduser()).is_file():
        raise SettingsError(f"{file}: no such file.")
    return path.absolute(), name


def _validate(kind: type[Kind], values: Mapping[str, Any], origin: str) -> Kind:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise SettingsError(origin + _explain(kind, error.errors()[0])) from error


def _explain(kind: type[Section], error: ErrorDetails) -> str:
    name = ".".join(takewhile(lambda part: isinstance(part, str), error["loc"]))  # type: ignore[arg-type]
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
