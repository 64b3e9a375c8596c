"""Every setting of a build, with its default and its help. A TOML file has the same shape."""

import difflib
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import webencodings
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from tsheg.errors import SettingsError

Stage = Literal["refine", "tag", "bpe", "embeddings"]


def available_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:  # a container's quota can be far below the cores that it sees
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
    except (OSError, ValueError):
        return cores
    return max(1, min(cores, round(quota / period)))


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _stages(value: object) -> object:
    names = [value] if isinstance(value, str) else value
    if not isinstance(names, list):
        return value
    return sorted({name for group in names for name in str(group).lower().replace(",", " ").split()})


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class InputSettings(_Section):
    text_field: str = Field(default="text", description="The JSONL field that holds the text.")
    id_field: str | None = Field(default=None, description='The field that holds the id; "id" if there is one.')


class CleanSettings(_Section):
    min_tibetan_share: float = Field(
        default=0.3, ge=0, le=1, description="The least share of a document's letters that must be Tibetan."
    )


class LearnSettings(_Section):
    max_words: int = Field(default=120, ge=1, description="Longer sentences are not learned from.")
    weights: dict[str, Annotated[float, Field(ge=0, le=100)]] = Field(
        default={}, description="How often a sentence counts, by its site or a pattern for its source file."
    )
    bpe_merges: int = Field(default=20_000, ge=1, description="How many BPE merges to learn.")
    dimensions: int = Field(default=100, ge=2, le=1000, description="The size of a word vector.")
    window: int = Field(default=5, ge=1, description="How many words to either side are a word's context.")
    min_count: int = Field(default=5, ge=1, description="Rarer words get no vector of their own.")
    epochs: int = Field(default=5, ge=1, description="Passes over the sentences for each kind of vector.")


class Settings(_Section):
    profile: Annotated[Literal["auto", "modern", "classical"], BeforeValidator(_lower)] = Field(
        default="auto", description="The word convention; auto chooses for each document."
    )
    models: Path | None = Field(default=None, description="A model bundle's folder; the shipped one by default.")
    skip: Annotated[list[Stage], BeforeValidator(_stages)] = Field(default=[], description="Stages to leave out.")
    workers: int = Field(default_factory=available_cores, ge=1, le=1024, description="The cores to use.")
    shard_megabytes: float = Field(default=16, gt=0, le=128, description="The text in one shard; it bounds memory.")
    input: InputSettings = InputSettings()
    clean: CleanSettings = CleanSettings()
    learn: LearnSettings = LearnSettings()


def load_settings(file: Path | None, options: Mapping[str, Any]) -> Settings:
    """The file's settings under the command line's. An option's name is dotted, and None is not given."""
    values = _read_toml(file) if file else {}
    _validate(values, f"{file}: ")
    for name, value in options.items():
        if value is not None:
            section, _, key = name.rpartition(".")
            (values.setdefault(section, {}) if section else values)[key] = value
    return _validate(values, "--")


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(webencodings.decode(file.read_bytes(), "utf-8", errors="strict")[0])
    except OSError as error:
        raise SettingsError(f"{file}: {error.strerror}.") from error
    except ValueError as error:
        raise SettingsError(f"{file}: not valid TOML: {error}.") from error
    if isinstance(values.get("models"), str):
        values["models"] = file.parent / Path(values["models"]).expanduser()
    return values


def _validate(values: Mapping[str, Any], origin: str) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise SettingsError(origin + _explain(error.errors()[0])) from error


def _explain(error: ErrorDetails) -> str:
    name = ".".join(part for part in error["loc"] if isinstance(part, str))
    if isinstance(error["input"], dict) and error["type"] == "float_type":
        return f'{name} is read as a table. Put a name with a dot in quotes: "example.org" = 2.'
    if error["type"] != "extra_forbidden":
        return f"{name} cannot be {error['input']!r}. {error['msg'].replace('Input should', 'It should')}."
    known = setting_names()
    by_key = {setting.rpartition(".")[2]: setting for setting in known}
    close = difflib.get_close_matches(str(error["loc"][-1]).lower(), by_key, 1)
    advice = f"Did you mean {by_key[close[0]]}?" if close else f"The settings are: {', '.join(known)}."
    return f"no setting is called {name}. {advice}"


def setting_names() -> list[str]:
    names = []
    for name, field in Settings.model_fields.items():
        section = field.default
        names += [f"{name}.{key}" for key in type(section).model_fields] if isinstance(section, _Section) else [name]
    return names
