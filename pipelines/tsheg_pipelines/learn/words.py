"""The text that BPE and vectors learn from: distinct sentences as bare words, weighted by source."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg.segmenter.tokens import tokens_in
from tsheg.segmenter.user_words import with_affixes_kept
from tsheg_pipelines.learn.files import counts_of, words_in
from tsheg_pipelines.learn.weights import weighted_rows
from tsheg_schemas.settings import LearnSettings
from tsheg_schemas.stage import DOCUMENTS, REFINED, REPEATS, SEGMENTED, WORD_COUNTS, WORD_LINES, Stage
from tsheg_schemas.storage.store import Shard, Store
from tsheg_schemas.task import USER_WORDS, Task, refined_sentences, with_user_words

WORD_COLUMNS = ["index", "start", "text", "token_starts", "token_ends", "duplicate"]
_LONGEST_WORD = 200  # code points; applying BPE takes a time that grows with the square of a word's length


def learning_words(sentences: pa.Table, documents: pa.Table, usable: Array, settings: LearnSettings) -> pa.ListArray:
    words = tokens_in(sentences).bare_words()
    usable = usable & (pc.list_value_length(words).to_numpy() <= settings.max_words)
    usable[pc.list_parent_indices(words).filter(pc.greater(pc.utf8_length(words.values), _LONGEST_WORD))] = False
    return words.take(weighted_rows(sentences, documents, settings.weights, usable))


def save_words(words: pa.ListArray, store: Store) -> Shard:
    """A shard of a learner's text, and its word counts."""
    text, counts = pc.binary_join(words, " "), counts_of(pc.list_flatten(words))
    blobs = {
        WORD_LINES.name: store.put_work(pa.table({"text": text, "bytes": pc.binary_length(text)})),
        WORD_COUNTS.name: store.put_work(counts),
    }
    totals = {"learning_sentences": len(words), "learning_words": words_in(counts)}
    return Shard(blobs=blobs, counts={"totals": totals})


def write_words(task: Task) -> Shard:
    """It does not read `sentences`, because then a new tagger would have everything learned again."""
    rows = with_user_words(task, refined_sentences(task, ["index", "start", "text", "token_starts", "token_ends"]))
    rows = with_affixes_kept(rows) if task.settings.keep_affixes else rows
    rows = rows.append_column("duplicate", task.read(REPEATS)["duplicate"])
    documents = task.read(DOCUMENTS, ["site", "source"])
    return save_words(learning_words(rows, documents, np.ones(len(rows), bool), task.settings.learn), task.store)


WORDS = Stage(
    "words",
    write_words,
    reads=[SEGMENTED, REFINED, REPEATS, DOCUMENTS],
    writes=[WORD_LINES, WORD_COUNTS],
    settings=["keep_affixes", "learn.max_words", "learn.weights"],
    resources=[USER_WORDS],
)
