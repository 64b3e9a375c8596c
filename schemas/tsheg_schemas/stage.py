"""How a stage of a build is declared, and the tables that stages store for each shard."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, Generic, NamedTuple, TypeVar

import pyarrow as pa

from tsheg.bundle import Bundle
from tsheg_schemas import tables
from tsheg_schemas.settings import Settings
from tsheg_schemas.storage.output import Output
from tsheg_schemas.storage.shards import ARROW, PARQUET

Value = TypeVar("Value")


@dataclass(frozen=True)
class Table:
    """Rows that a stage stores for each shard."""

    name: str
    schema: pa.Schema
    published_in: str | None = None  # a folder of the build
    stored_as: str = PARQUET


class Request(NamedTuple):
    """What a build was asked for."""

    settings: Settings
    bundle: Bundle
    output: Output


@dataclass(frozen=True)
class Resource(Generic[Value]):
    """What a setting only names, such as a word list. It is loaded before a build starts, and keyed by its content."""

    name: str
    load: Callable[[Request], Value]
    keyed_by: Callable[[Value], object] = lambda value: value


class Scope(Enum):
    """What one task takes, where it runs, and so how `Stage.run` is called."""

    FILES = "run(task, group) yields the shards of a group of input files, in Beam"
    SHARD = "run(task) adds to one shard, in Beam"
    ACTOR = "run(task) adds to one shard, in a Ray actor"
    CORPUS = "run(task, runner) adds to every shard, by way of an exchange of keys"
    LEARNER = "run(task) reads every shard and writes files, in Beam"


class SameDocuments(NamedTuple):
    """Earlier work that holds some of the documents of `wanted`, in its table `held`. Both have `text_key`."""

    wanted: Table
    held: Table


@dataclass(frozen=True, eq=False)
class Stage:
    """A stage is handed only what it declares, and its key is a hash of that and of the installation."""

    name: str
    run: Callable[..., Any]
    reads: Sequence[Table] = ()  # a shard that lacks the first is passed over; any other may be empty
    writes: Sequence[Table] = ()
    settings: Sequence[str] = ()  # sections, or dotted names
    models: Sequence[str] = ()  # names in the bundle
    resources: Sequence[Resource[Any]] = ()
    scope: Scope = Scope.SHARD
    skip: str | None = None  # the name by which `--skip` leaves it out
    only_with: Resource[Any] | None = None  # it is left out if this is empty
    reuses: SameDocuments | None = None  # which superseded work a task finds in `task.earlier`
    wants_gpu: bool = False
    holds_gil: bool = False  # for over 4% of its time, so that on many cores it needs processes


_ROW = {"row": pa.int64()}  # of the shard's cleaned documents

CLEANED = Table("cleaned", tables.CLEANED, stored_as=ARROW)
UNUSABLE = Table("unusable", tables.REJECTED, published_in="rejected")
TAILS = Table("tails", tables.TAILS)
CUTS = Table("cuts", pa.schema(_ROW | {"start": pa.int64()}))
FINGERPRINTS = Table("fingerprints", tables.FINGERPRINTS)
FILTERED = Table("filtered", pa.schema({"reason": pa.string(), "detail": pa.string()}))  # null for the kept
VERDICTS = Table("verdicts", pa.schema([*_ROW.items(), *FILTERED.schema, ("similarity", pa.float32())]))
DROPPED = Table("dropped", tables.REJECTED, published_in="rejected")
DOCUMENTS = Table("documents", tables.DOCUMENTS, published_in="documents")
# Apart from `documents`, so that a renamed input rewrites no sentences.
DOCUMENT_IDS = Table("document_ids", pa.schema([tables.DOCUMENTS.field(name) for name in ("doc_id", "length")]))
SEGMENTED = Table("segmented", tables.SEGMENTED, stored_as=ARROW)
REFINED = Table("refined", tables.REFINED, stored_as=ARROW)
TAGGED = Table("tagged", tables.TAGGED, stored_as=ARROW)
REPEATS = Table("repeats", pa.schema({"duplicate": pa.bool_()}))
SENTENCES = Table("sentences", tables.SENTENCES, published_in="sentences")
WORD_LINES = Table("word_lines", pa.schema({"text": pa.string(), "bytes": pa.int32()}))
WORD_COUNTS = Table("word_counts", pa.schema({"word": pa.string(), "count": pa.int64()}))
SAMPLE_LINES = Table("sample_lines", WORD_LINES.schema)
# Each is one TSV file for the whole corpus.
VOCABULARY, SAMPLE_VOCABULARY = Table("vocabulary", WORD_COUNTS.schema), Table("sample_vocabulary", WORD_COUNTS.schema)
