"""The stages that learn BPE codes and word vectors. Each has a process, since BPE holds the GIL and fastText cannot
be interrupted.
"""

import json
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from tsheg.errors import PassingError, TshegError
from tsheg_pipelines.learn.files import (
    VOCABULARY_FILE,
    Learner,
    LearnerInput,
    save_vocabulary,
    stored_counts,
    write_lines,
)
from tsheg_pipelines.learn.pinning import PINNED_PIECES
from tsheg_pipelines.learn.tokenizer import learn_pieces
from tsheg_pipelines.learn.vectors import learn_fasttext
from tsheg_pipelines.learn.word2vec import learn_word2vec
from tsheg_schemas.settings import LearnSettings
from tsheg_schemas.stage import (
    SAMPLE_LINES,
    SAMPLE_VOCABULARY,
    VOCABULARY,
    WORD_COUNTS,
    WORD_LINES,
    Scope,
    Stage,
    Table,
)
from tsheg_schemas.storage.locations import folder_at
from tsheg_schemas.storage.store import Blob, Shard, Store, blobs_of
from tsheg_schemas.task import Task

# fastText mostly waits for random places in large tables. glibc then puts those in huge pages, which saves a fifth.
_HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}


def learn_from(shards: Sequence[Shard], store: Store, learner: Learner, settings: LearnSettings, threads: int) -> Shard:
    """For training, which learns from all that `save_words` wrote."""
    vocabulary = save_vocabulary(stored_counts(blobs_of(shards, WORD_COUNTS.name), store), store)
    learned = run_learner(learner, blobs_of(shards, WORD_LINES.name), vocabulary, store, settings, threads)
    return learned | Shard(blobs={VOCABULARY_FILE: vocabulary})


def run_learner(
    learner: Learner, lines: Sequence[Blob], vocabulary: Blob, store: Store, settings: LearnSettings, threads: int
) -> Shard:
    """Learners read and write plain files, so each works in a folder on its own machine."""
    with folder_at(store.folder / "run").local_scratch() as folder:
        given = LearnerInput(folder / "words.txt", folder / VOCABULARY_FILE, folder / "models", settings, threads)
        given.models.mkdir()
        given.vocabulary.write_bytes(store.path(vocabulary).read_bytes())
        write_lines(lines, store, given.sentences)
        note = _in_process(learner, given)
        return Shard(blobs=store.put_files(given.models), notes=[note] if note else [])


def _in_process(learner: Learner, given: LearnerInput) -> str | None:
    command, environment = [sys.executable, "-P", "-m", "tsheg_pipelines.learn"], _HUGE_PAGES | os.environ
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=environment) as child,
    ):
        assert child.stdin
        assert child.stdout
        child.stdin.write(pickle.dumps((learner, given)))
        child.stdin.flush()
        printed = child.stdout.read()
        if -(status := child.wait()) in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT):  # as for want of memory
            raise PassingError(f"learning {learner.__name__.removeprefix('learn_')} failed: signal {-status}")
        if status:
            log.seek(0)
            raise RuntimeError(f"{learner.__name__} ended with status {status}:\n{log.read().decode(errors='replace')}")
    answer: dict[str, str | None] = json.loads(printed.splitlines()[-1])
    if "error" in answer:
        raise (PassingError if answer["passing"] else TshegError)(answer["error"])
    return answer["note"]


def _learn(learner: Learner, task: Task) -> Shard:
    (whole,), (sampled,) = task.blobs(VOCABULARY), task.blobs(SAMPLE_VOCABULARY)
    lines = blobs_of(task.shards, SAMPLE_LINES.name)  # none for BPE, which does not declare them
    learned = run_learner(learner, lines, sampled, task.store, task.settings.learn, task.threads)
    return learned | Shard(blobs={VOCABULARY_FILE: whole})


def _stage(name: str, learner: Learner, skip: str, settings: list[str], *more: Table) -> Stage:
    reads, named = [VOCABULARY, SAMPLE_VOCABULARY, *more], [f"learn.{each}" for each in settings]
    return Stage(name, partial(_learn, learner), reads, settings=named, scope=Scope.LEARNER, skip=skip)


_OF_VECTORS = ["dimensions", "window", "negatives", "min_count", "epochs"]
BPE = replace(_stage("bpe", learn_pieces, "bpe", ["bpe_merges", "tokenizer_pieces"]), resources=[PINNED_PIECES])
FASTTEXT = _stage("fasttext", learn_fasttext, "embeddings", _OF_VECTORS, SAMPLE_LINES)
WORD2VEC = _stage("word2vec", learn_word2vec, "embeddings", _OF_VECTORS, SAMPLE_LINES)
