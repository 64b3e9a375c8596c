"""Join a shard's stored annotations with what depends on the whole corpus, and write its `sentences`."""

from tsheg.segmenter.tokens import with_columns
from tsheg.segmenter.user_words import with_affixes_kept
from tsheg_pipelines.segment.published import published_sentences, sentence_counts
from tsheg_schemas.stage import DOCUMENT_IDS, REFINED, REPEATS, SEGMENTED, SENTENCES, TAGGED, Stage
from tsheg_schemas.storage.store import Shard
from tsheg_schemas.task import USER_WORDS, Task, refined_sentences, with_user_words


def assemble_shard(task: Task) -> Shard:
    flags = task.read(REPEATS)["duplicate"].to_numpy()
    rows = with_user_words(task, refined_sentences(task))
    rows = with_columns(rows, task.read(TAGGED)) if task.blobs(TAGGED) else rows
    rows = with_affixes_kept(rows) if task.settings.keep_affixes else rows
    sentences = published_sentences(rows, task.read(DOCUMENT_IDS)["doc_id"], flags)
    return task.save({SENTENCES: sentences}, **sentence_counts(sentences))


ASSEMBLE = Stage(
    "assemble",
    assemble_shard,
    reads=[SEGMENTED, REFINED, TAGGED, DOCUMENT_IDS, REPEATS],
    writes=[SENTENCES],
    settings=["keep_affixes"],
    resources=[USER_WORDS],
)
