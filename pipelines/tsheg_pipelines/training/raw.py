"""The raw sentences that a refiner may learn from: a build's, less any that overlap held-out text."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg.text.atoms import SYLLABLE, atoms_of
from tsheg.text.codepoints import Texts, from_arrow
from tsheg_pipelines.jobs.weights import weighted_rows
from tsheg_schemas.shards import read_shard, write_shard

_SHINGLE = 8  # syllables


def shingles(texts: Texts) -> tuple[Array, Array]:
    """A key for each run of syllables within one text, whatever stands between them, and that text's number."""
    atoms = atoms_of(texts)
    syllables = np.flatnonzero(atoms.kind == SYLLABLE)
    owners = np.searchsorted(atoms.bounds, syllables, "right") - 1
    count = max(len(syllables) - _SHINGLE + 1, 0)
    keys = np.zeros(count, np.uint64)
    for offset in range(_SHINGLE):
        keys = keys * np.uint64(0x9E3779B97F4A7C15) + atoms.key[syllables[offset : offset + count]]
    within = owners[:count] == owners[_SHINGLE - 1 :]
    return keys[within], owners[:count][within]


def select_raw(shard: Path, folder: Path, weights: Mapping[str, float], held_out: Array) -> Iterator[dict[str, int]]:
    """`shard` is one of a build's `sentences`, and `held_out` holds shingles."""
    sentences = read_shard(shard, ["index", "text", "duplicate"])
    documents = read_shard(shard.parent.parent / "documents" / shard.name, ["site", "source"])
    texts = sentences["text"].take(weighted_rows(sentences, documents, weights, np.ones(len(sentences), bool)))
    keys, owners = shingles(from_arrow(texts))
    overlaps = np.isin(np.arange(len(texts)), owners[pc.is_in(keys, pa.array(held_out)).to_numpy(False)])
    if not overlaps.all():
        write_shard(pa.table({"text": texts.filter(~overlaps)}), folder / shard.name)
    yield {"sentences": int((~overlaps).sum()), "held_out": int(overlaps.sum())}


def read_raw(shard: Path) -> Texts:
    return from_arrow(read_shard(shard)["text"])
