"""A word's nearest neighbours: by word2vec, or by fastText's character n-grams if it has no vector of its own."""

import shutil
import tempfile
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from tsheg import search_key
from tsheg.compiled import Array
from tsheg_app.dashboard.site import Site, asked
from tsheg_app.search.attributes import ATTRIBUTES, Inventory
from tsheg_app.search.queries import escaped, exactly, from_wylie, normalized
from tsheg_app.search.row_groups import places_in
from tsheg_app.search.syllables import GAPS

_SHOWN = 15
_END_OF_SENTENCE = "</s>"

Neighbours = list[tuple[str, float]]


@lru_cache(maxsize=1)
def _vectors(path: Path, checksum: str) -> tuple[list[str], Array]:
    with path.open("rb") as file:
        table = pyarrow.csv.read_csv(
            file,
            pyarrow.csv.ReadOptions(skip_rows=1, autogenerate_column_names=True),
            pyarrow.csv.ParseOptions(delimiter=" ", quote_char=False),
            pyarrow.csv.ConvertOptions(column_types={"f0": pa.string()}),
        )
    vectors = np.array([column.to_numpy() for column in table.columns[1:]], np.float32).T
    return table["f0"].to_pylist(), vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _by_word2vec(path: Path, checksum: str, word: str) -> Neighbours:
    words, vectors = _vectors(path, checksum)
    if word not in words:
        return []
    cosines = vectors @ vectors[words.index(word)]
    return [(words[row], float(cosines[row])) for row in np.argsort(-cosines)[: _SHOWN + 1] if words[row] != word]


@lru_cache(maxsize=1)
def _fasttext(path: Path, checksum: str) -> Any:
    import fasttext

    with path.open("rb") as file, tempfile.NamedTemporaryFile() as local:  # fastText reads only from a disk
        shutil.copyfileobj(file, local)
        local.flush()
        return fasttext.load_model(local.name)


def _by_fasttext(path: Path, checksum: str, word: str) -> Neighbours:
    found = _fasttext(path, checksum).get_nearest_neighbors(word, _SHOWN + 1)
    return [(other, cosine) for cosine, other in found if other != _END_OF_SENTENCE and cosine > 0][:_SHOWN]


_MODELS = {"word2vec": ("models/word2vec.txt", _by_word2vec), "fastText": ("models/fasttext.bin", _by_fasttext)}


def neighbours(site: Site) -> str:
    """fastText has neighbours for any spelling at all, so the corpus is first asked whether it has the word."""
    build, typed = site.build, normalized(asked("q"))
    word, checksums = (from_wylie(typed) or typed).strip(GAPS), build.manifest().checksums
    models = {name: model for name, model in _MODELS.items() if model[0] in checksums}
    key = search_key(word) if word and models else ""
    is_used = bool(key) and Inventory(places_in(build)).has(ATTRIBUTES["word"], f"^{escaped(key)}$")
    answers = ((name, find(build.file(file), checksums[file], key)) for name, (file, find) in models.items() if is_used)
    model, nearest = next(((name, found) for name, found in answers if found), ("", []))
    values = {"word": key, "is_used": is_used, "model": model, "nearest": nearest}
    return site.page("neighbours", has_vectors=bool(models), **values, exactly=exactly)
