"""Annotations kept between builds, so that a document goes through a model only once.

A cache is a folder for one stage with one set of models. It holds packs: the rows of one shard's
documents, in their order. A new pack takes what it can from older ones, by `text_key`.
"""

import shutil
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

import tsheg
from tsheg_schemas.shards import key_of, read_shard, write_shard


def library_key() -> bytes:
    """Rules live in code as well as in models, so cached annotations depend on both."""
    return key_of(file.read_bytes() for file in sorted(Path(tsheg.__file__).parent.rglob("*.py"))).encode()


def pack_name(keys: pa.ChunkedArray) -> str:
    return key_of(keys.cast(pa.binary()).to_pylist()) + ".parquet"


@dataclass(frozen=True)
class Cache:
    folder: Path

    def donors(self, shards: Sequence[Path]) -> list[list[str]]:
        """For each shard, the packs that hold any of its documents."""
        held: dict[str, str] = {}
        for pack in sorted(self.folder.glob("*.parquet")):
            try:
                held |= dict.fromkeys(_distinct_keys(pack), pack.name)
            except (OSError, pa.ArrowInvalid):
                pack.unlink()  # damaged, and it can be made again
        return [sorted({held[key] for key in _distinct_keys(shard) if key in held}) for shard in shards]

    def fill(
        self, keys: pa.ChunkedArray, donors: Sequence[str], annotate: Callable[[NDArray[np.bool_]], pa.Table]
    ) -> int:
        """Write the pack for the documents `keys`; return how many of them no donor had.

        `annotate` gets a mask over `keys` and returns those documents' rows.
        """
        target = self.folder / pack_name(keys)
        if target.exists():
            return 0
        pieces, missing = [], np.ones(len(keys), bool)
        for donor in donors:
            rows = read_shard(self.folder / donor)
            pieces.append(rows.filter(pc.is_in(rows["text_key"], keys.filter(missing))))
            missing &= ~pc.is_in(keys, pieces[-1]["text_key"]).to_numpy()
        if missing.any():
            pieces.append(annotate(missing))
        rows = pa.concat_tables(pieces)
        if donors:  # the sort is stable, so each document's rows keep their order
            rows = rows.take(pc.sort_indices(pc.index_in(rows["text_key"], keys)))
        write_shard(rows, target)
        return int(missing.sum())

    def keep_only(self, packs: Collection[str]) -> None:
        """Drop this stage's other packs, and those of other models."""
        for folder in self.folder.parent.iterdir():
            if folder != self.folder:
                shutil.rmtree(folder, ignore_errors=True)
        for pack in self.folder.iterdir():
            if pack.name not in packs:
                pack.unlink()


def pack_in(cache: Cache | None, segmented: Path) -> Path | None:
    """A later stage's pack for the same documents, unless that stage is skipped."""
    return cache.folder / segmented.name if cache else None


def _distinct_keys(path: Path) -> list[str]:
    return list(pc.unique(read_shard(path, ["text_key"])["text_key"]).to_pylist())
