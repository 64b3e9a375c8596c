"""`tsheg.build` and `tsheg.open_build`: the commands' work, with their errors as exceptions."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeVar, overload

import pyarrow.dataset as ds

from tsheg.errors import InputError, SettingsError, checked_text
from tsheg.text.detokenize import detokenize
from tsheg_app.search.corpus import Searchable
from tsheg_schemas.background import SWITCH_SECONDS
from tsheg_schemas.config import dotted, load_settings
from tsheg_schemas.faults import explained
from tsheg_schemas.manifest import Manifest
from tsheg_schemas.settings import Settings
from tsheg_schemas.storage.build import Build
from tsheg_schemas.storage.locations import absolute, folder_at, location
from tsheg_schemas.storage.output import build_in

Name = str | PathLike[str]
Lines = TypeVar("Lines", str, list[str])  # one text, or a line each


class Corpus(Searchable):
    """One build. It stays that build, whatever is published later. A table is checked when it is first used."""

    def __init__(self, build: Build) -> None:
        super().__init__(build)
        self.manifest: Manifest = build.manifest()
        self.id, self.folder = self.manifest.id, build.folder
        self._encoders: dict[object, Callable[[list[str]], list[str]]] = {}

    def __repr__(self) -> str:
        return f"<tsheg build {self.id}: {self.manifest.counts.kept:,} documents in {self.folder}>"

    @cached_property
    def documents(self) -> ds.Dataset:
        return self.table("documents")

    @cached_property
    def sentences(self) -> ds.Dataset:
        return self.table("sentences")

    @cached_property
    def rejected(self) -> ds.Dataset:
        return self.table("rejected")

    def table(self, name: str) -> ds.Dataset:
        if not (shards := self.build.shards(name)):
            raise InputError(f"{self.folder}: this build has no table called {name}.")
        return ds.dataset(list(map(str, shards)), format="parquet", filesystem=folder_at(self.folder).filesystem)

    def model(self, name: str) -> Path:
        """A file that the build learned, such as bpe.codes."""
        return self.build.file(f"models/{name}")

    def encode(self, text: Lines, to: str = "bpe", **settings: Any) -> Lines:
        """Each line in the build's BPE pieces, or with `to="text"` in words. `settings` are the command's."""
        from tsheg_app.pieces import Encoder

        if to not in ("bpe", "text"):
            raise SettingsError(f'to cannot be {to!r}. Choose "bpe" or "text".')
        if (key := (to, *settings.items())) not in self._encoders:
            self._encoders[key] = Encoder(self.build, to == "bpe", **settings)
        return _by_line(self._encoders[key], text)

    def decode(self, text: Lines) -> Lines:
        """Each line of pieces or words as running Tibetan."""
        return _by_line(detokenize, text)


def _by_line(convert: Callable[[list[str]], list[str]], text: Lines) -> Lines:
    if isinstance(text, str):
        return "\n".join(convert(checked_text(text).split("\n")))
    lines = list(text) if isinstance(text, Iterable) else [text]
    return convert([checked_text(line) for line in lines])


def _corpus_in(folder: Name, build_id: str | None) -> Corpus:
    return Corpus(build_in(absolute(location(str(folder))), build_id))


@overload
def build(inputs: Name | Iterable[Name], out: Name, *, dry_run: Literal[True], **settings: Any) -> dict[str, Any]: ...
@overload
def build(inputs: Name | Iterable[Name], out: Name, **settings: Any) -> Corpus: ...
def build(
    inputs: Name | Iterable[Name],
    out: Name,
    *,
    config: Name | None = None,
    force: bool = False,
    relearn: bool = False,
    dry_run: bool = False,
    **settings: Any,
) -> Corpus | dict[str, Any]:
    """Build a corpus as `tsheg build` does, and return the published build. A dry run returns what has changed.

    Each option of the command and each setting is a keyword, such as `skip=["bpe"]`, `text_field="body"` or
    `clean={"keep_dzongkha": True}`. `filters` are functions from a table of documents to a reason, or None, for each.
    """
    from tsheg_app.build.build import dry_run as look_ahead
    from tsheg_app.build.run import build as run_build
    from tsheg_app.build.run import failure_recorded

    if not (names := [str(name) for name in ([inputs] if isinstance(inputs, str | PathLike) else inputs)]):
        raise SettingsError("give at least one input: a file, a folder, a glob or a URL.")
    with _as_the_command():
        with failure_recorded(str(out), dry_run):
            chosen = load_settings(Settings, None if config is None else Path(config), dotted(Settings, settings), "")
        if dry_run:
            return look_ahead(names, location(str(out)), chosen)
        return _corpus_in(out, run_build(names, location(str(out)), chosen, force, relearn).manifest.id)


def open_build(folder: Name, build: str | None = None) -> Corpus:
    """The build that an output folder publishes, or the one whose id starts with `build`."""
    with _as_the_command():
        return _corpus_in(folder, build)


@contextmanager
def _as_the_command() -> Iterator[None]:
    before = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_SECONDS)
    try:
        yield
    except Exception as error:
        if (known := explained(error)) is None or known is error:
            raise
        raise known from error
    finally:
        sys.setswitchinterval(before)
