"""An export appears whole or not at all."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple, cast

import pyarrow as pa

from tsheg.errors import SettingsError
from tsheg.folders import new_folder
from tsheg.layers import SHAPES, TOKEN_EDGES
from tsheg.segmenter.tokens import with_columns
from tsheg_app.exporting.choice import Choice
from tsheg_app.exporting.selection import Portion, Selection
from tsheg_app.formats import FORMATS
from tsheg_app.formats.strings import bytes_of, respelt_lists, wylie_texts
from tsheg_pipelines.read.wylie import to_wylie
from tsheg_schemas.storage.build import Build
from tsheg_schemas.tables import DOCUMENTS

_ANNOTATIONS = [*TOKEN_EDGES, *(shape.column for shape in SHAPES)]
_SENTENCE = ["doc_id", "index", "start", "end", "text", "tokens", *_ANNOTATIONS]
_ORIGINS = ["source_id", "site", "url", "date", "profile"]


class Records(NamedTuple):
    """The rows of a format that has fields, and the columns of `sentences` and `documents` that they are made from."""

    columns: list[str]
    document_columns: list[str]
    table: Callable[[Portion], pa.Table]


@dataclass(frozen=True)
class Export:
    """What a format's `export` is handed."""

    build: Build
    choice: Choice
    folder: Path
    wylie: bool
    bpe: bool

    def write(
        self, columns: list[str], document_columns: list[str], files: Mapping[str, Callable[[Portion], pa.StringArray]]
    ) -> Selection:
        """Each split gets a file for each suffix in `files`, with the texts that its function makes of the portions."""
        selection = Selection(self.build, self.choice)
        for portion in selection.portions(columns, document_columns):
            for suffix, texts_of in files.items():
                with (self.folder / f"{portion.split}.{suffix}").open("ab") as file:
                    file.write(bytes_of(texts_of(portion)))
        return selection

    @property
    def records(self) -> Records:
        if self.choice.unit == "sentence":
            return Records(_SENTENCE, _ORIGINS, self._sentences)
        return Records([], DOCUMENTS.names, self._documents)

    def _sentences(self, portion: Portion) -> pa.Table:
        stored = portion.sentences.column_names  # a build has only the layers of its release
        table = portion.sentences.select([name for name in _SENTENCE if name in stored])
        for name in _ORIGINS:
            table = table.append_column(name, portion.documents[name].take(portion.sentences["document"]))
        return table.append_column("wylie", respelt_lists(table["tokens"], to_wylie)) if self.wylie else table

    def _documents(self, portion: Portion) -> pa.Table:
        table = portion.opened
        return table.append_column("wylie", wylie_texts(table["text"])) if self.wylie else table


def export_build(build: Build, to: str, choice: Choice, out: Path, wylie: bool, bpe: bool = False) -> Selection:
    form = FORMATS[to]
    if bpe and not form.takes_bpe:
        raise SettingsError("BPE is for sentences as text, and for --to pairs.")
    with new_folder(out) as folder:
        export = Export(build, choice, folder, wylie, bpe)
        return cast(Selection, resolve_name(form.export)(export)) if form.export else _sentence_by_sentence(export, to)


def _sentence_by_sentence(export: Export, to: str) -> Selection:
    texts_of = resolve_name(FORMATS[to].sentences)

    def write(portion: Portion) -> pa.StringArray:
        owners = portion.documents.take(portion.sentences["document"]).rename_columns({"doc_id": "name"})
        return texts_of(with_columns(portion.sentences, owners), export.wylie)

    return export.write(["text", "start", "end", *_ANNOTATIONS], ["profile"], {to: write})
