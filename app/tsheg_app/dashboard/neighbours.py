"""A word's nearest neighbours among a build's word2vec vectors."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

import tsheg
from tsheg.compiled import Array

_SHOWN = 15


@lru_cache(maxsize=1)
def _vectors(path: Path) -> tuple[list[str], Array]:
    with path.open("rb") as file:
        table = pyarrow.csv.read_csv(
            file,
            pyarrow.csv.ReadOptions(skip_rows=1, autogenerate_column_names=True),
            pyarrow.csv.ParseOptions(delimiter=" ", quote_char=False),
            pyarrow.csv.ConvertOptions(column_types={"f0": pa.string()}),
        )
    vectors = np.array([column.to_numpy() for column in table.columns[1:]], np.float32).T
    return table["f0"].to_pylist(), vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def nearest(path: Path, word: str) -> list[tuple[str, float]]:
    words, vectors = _vectors(path)
    if (word := tsheg.normalize(word).strip().rstrip("་།")) not in words:
        return []
    cosines = vectors @ vectors[words.index(word)]
    return [(words[row], float(cosines[row])) for row in np.argsort(-cosines)[: _SHOWN + 1] if words[row] != word]
