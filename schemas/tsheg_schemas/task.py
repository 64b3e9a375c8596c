"""What a stage is handed: the tables, settings, models and resources that it declares, and no other.

A task takes what it can from the superseded work that it is handed.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg.gold.wordlists import read_user_words
from tsheg.loaded import Models, shared_models
from tsheg.segmenter.tokens import with_columns
from tsheg.segmenter.user_words import honour, user_lexicon
from tsheg_schemas.settings import Section, Settings
from tsheg_schemas.stage import REFINED, SEGMENTED, Request, Resource, Stage, Table, Value
from tsheg_schemas.storage.shards import decode
from tsheg_schemas.storage.store import Blob, Shard, Store, blobs_of
from tsheg_schemas.tables import conform


@dataclass(frozen=True)
class Task:
    stage: Stage
    store: Store
    settings: Settings
    resources: Mapping[str, Any]
    bundle: tuple[Path | None, str]  # where every worker finds it, and its id
    threads: int  # for a learner
    gpu: bool = False
    shards: Sequence[Shard] = ()  # one, unless the stage works on the whole corpus
    earlier: Sequence[Shard] = ()
    fetched: Mapping[Blob, bytes] = field(default_factory=dict)

    @property
    def models(self) -> Models:
        return shared_models(*self.bundle, self.gpu).only(self.stage.models)

    def resource(self, resource: Resource[Value]) -> Value:
        self._check(resource, self.stage.resources)
        return cast(Value, self.resources[resource.name])

    def blobs(self, table: Table) -> list[Blob]:
        """Of the shards that have it. Every shard has the first table that the stage reads."""
        self._check(table, self.stage.reads)
        return blobs_of(self.shards, table.name)

    def read(self, table: Table, columns: list[str] | None = None) -> pa.Table:
        tables = [
            decode(self.fetched[blob], columns) if blob in self.fetched else self.store.read(blob, columns)
            for blob in self.blobs(table)
        ]
        return pa.concat_tables(tables or [table.schema.empty_table().select(columns or table.schema.names)])

    def save(self, tables: Mapping[Table, pa.Table | Blob], **counts: Mapping[str, int]) -> Shard:
        """A table takes the columns of its schema, and is not stored if it is empty."""

        def put(table: Table) -> Blob:
            if isinstance(rows := tables[table], str):
                return rows
            return self.store.put_work(conform(table.schema, [rows]), table.stored_as)

        for table in tables:
            self._check(table, self.stage.writes)
        filled = [table for table, rows in tables.items() if len(rows)]
        blobs = {table.name: blob for table, blob in zip(filled, self.store.blobs.each(put, filled), strict=True)}
        return Shard(blobs=blobs, counts={kind: dict(each) for kind, each in counts.items()})

    def _check(self, used: Table | Resource[Any], declared: Sequence[Table | Resource[Any]]) -> None:
        if all(used.name != each.name for each in declared):
            raise LookupError(f"the stage {self.stage.name} does not declare {used.name}")


def only_settings(settings: Any, names: Sequence[str]) -> Any:
    """A copy that lacks every other setting."""
    copy: Section = settings.model_copy()
    for name, value in settings:
        if inner := [each.partition(".")[2] for each in names if each.startswith(f"{name}.")]:
            copy.__dict__[name] = only_settings(value, inner)
        elif name not in names:
            del copy.__dict__[name]
    if unknown := {each.partition(".")[0] for each in names} - copy.__dict__.keys():
        raise LookupError(f"no setting is called {min(unknown)}")
    return copy


def filled(task: Task, table: Table, keys: pa.ChunkedArray, make: Callable[[Array], pa.Table]) -> tuple[pa.Table, int]:
    """The table's rows for the documents `keys`, and how many of those were new. `make` gets a mask of the new."""
    pieces, missing = [], np.ones(len(keys), bool)
    for shard in task.earlier:
        rows = task.store.read(shard.blobs[table.name])
        pieces.append(rows.filter(pc.is_in(rows["text_key"], keys.filter(missing))).cast(table.schema))
        missing &= ~pc.is_in(keys, pieces[-1]["text_key"]).to_numpy()
    if missing.any():
        pieces.append(make(missing))
    rows = pa.concat_tables(pieces)
    if task.earlier:  # the sort is stable, so each document's rows keep their order
        rows = rows.take(pc.sort_indices(pc.index_in(rows["text_key"], keys)))
    return rows, int(missing.sum())


def _user_words(request: Request) -> Array | None:
    words = read_user_words(request.settings.words) if request.settings.words else None
    return user_lexicon(words) if words else None


USER_WORDS = Resource("words", _user_words)


def refined_sentences(task: Task, columns: list[str] | None = None) -> pa.Table:
    if not task.blobs(REFINED):
        return task.read(SEGMENTED, columns)
    unrefined = [name for name in columns or SEGMENTED.schema.names if name not in REFINED.schema.names]
    return with_columns(task.read(SEGMENTED, unrefined), task.read(REFINED))


def with_user_words(task: Task, sentences: pa.Table) -> pa.Table:
    return sentences if (words := task.resource(USER_WORDS)) is None else honour(sentences, words)
