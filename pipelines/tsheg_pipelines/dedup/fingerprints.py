"""All that deduplication needs to know of each document, from its final text. Translation pairs are compared as
pairs.
"""

import zlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.loaded import Models
from tsheg.segmenter.tokens import with_columns
from tsheg.text.atoms import Atoms, atoms_of
from tsheg.text.codepoints import combined, from_arrow
from tsheg.text.language import describe_languages
from tsheg.text.reading import reading_of
from tsheg_pipelines.clean.batch import Documents
from tsheg_pipelines.clean.filters import rejections
from tsheg_pipelines.clean.pairs import pair_measures
from tsheg_pipelines.clean.quality import beyond_limits, quality_of
from tsheg_pipelines.dedup.figures import figures_of, with_figures
from tsheg_pipelines.dedup.overlap import overlaps
from tsheg_pipelines.dedup.sketches import sketches_of
from tsheg_pipelines.dedup.versions import versions_of
from tsheg_schemas.settings import CleanSettings, QualitySettings
from tsheg_schemas.storage.shards import text_keys
from tsheg_schemas.tables import CLEANED, DOCUMENTS, FINGERPRINTS, conform


def as_pairs(documents: pa.Table, words: Atoms) -> tuple[pa.ChunkedArray, Atoms]:
    """Each document's text and words, changed so that only documents with one translation can share any."""
    if documents["translation"].null_count == len(documents):
        return documents["text"], words
    others = [text and " ".join(text.casefold().split()) for text in documents["translation"].to_pylist()]
    salts = np.array([zlib.crc32((text or "").encode()) for text in others], np.uint32)
    both = pc.binary_join_element_wise(documents["text"], pa.array(others, pa.string()), "\0", null_handling="skip")
    return both, words._replace(key=words.key ^ np.repeat(salts, np.diff(words.bounds)))


_VERDICT = pa.schema({"reason": pa.string(), "detail": pa.string()})
MEASURED = ["text_key", *(name for name in FINGERPRINTS.names if name in DOCUMENTS.names)]


def fingerprints(
    documents: pa.Table, clean: CleanSettings, quality: QualitySettings, models: Models, test_passages: pa.Table | None
) -> pa.Table:
    """The documents have lost their footers. One that is no longer wanted gets a `reason` and a `detail`."""
    written = from_arrow(documents["text"])
    texts = reading_of(written).texts
    atoms = atoms_of(texts)
    words = with_figures(texts.codes, atoms)
    documents = conform(CLEANED, [documents, describe_languages(atoms, clean.min_tibetan_share)])
    measures = with_columns(quality_of(texts.codes, atoms, words, models, quality), pair_measures(documents))
    rejected = beyond_limits(measures.append_column("syllable_count", documents["syllable_count"]), quality)
    is_footer = pc.equal(pc.struct_field(pc.list_flatten(documents["removed"]), "kind"), "footer")
    if cut := set(pc.list_parent_indices(documents["removed"]).filter(is_footer).to_pylist()):
        rejected |= {
            row: why for row, why in rejections(Documents(documents, texts, atoms), clean).items() if row in cut
        }
    if test_passages:
        rejected |= {row: ("excluded", detail) for row, detail in overlaps(texts.codes, atoms, test_passages).items()}
    whole, words = as_pairs(documents, words)
    verdicts = pa.table([[None, *(why[side] for why in rejected.values())] for side in (0, 1)], schema=_VERDICT)
    places = np.zeros(len(documents), np.int64)
    places[list(rejected)] = np.arange(len(rejected)) + 1
    sources = combined(documents["source"]).dictionary_encode()
    ties = text_keys(documents["metadata"]), text_keys(sources.dictionary).take(sources.indices)
    return conform(
        FINGERPRINTS,
        [documents, measures, sketches_of(words), verdicts.take(places), versions_of(documents)],
        text_key=text_keys(whole),
        tie=pc.binary_join_element_wise(*(pc.utf8_slice_codeunits(keys, 0, 16) for keys in ties), ""),
        length=np.diff(written.bounds),
        figures=figures_of(texts.codes, atoms),
    )


def with_measures(documents: pa.Table, measured: pa.Table) -> pa.Table:
    """The documents with `MEASURED`, from their fingerprints."""
    return with_columns(documents, measured.select(MEASURED))
