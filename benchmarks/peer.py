"""A sample of a corpus, and Botok's speed on it."""

import contextlib
import json
import random
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

_PIECE = 4000  # code points
_ROUNDS = 5


def sample(corpus: Path, megabytes: float) -> list[str]:
    """Stretches from all over a folder of JSONL files, so that each source has its share of the text."""
    pieces = []
    for file in sorted(corpus.glob("*.jsonl")):
        with file.open(encoding="utf-8") as lines:
            for text in (json.loads(line)["text"] for line in lines):
                pieces += [text[at : at + _PIECE] for at in range(0, len(text), _PIECE)]
    random.Random(0).shuffle(pieces)
    size = 0
    for count, piece in enumerate(pieces):
        size += len(piece.encode())
        if size > megabytes * 1e6:
            return pieces[: count + 1]
    return pieces


def megabytes(texts: list[str]) -> float:
    return sum(len(text.encode()) for text in texts) / 1e6


def botok_speed(packs: Path, texts: list[str]) -> float:
    """MB per CPU second, without start-up. `packs` holds Botok's `general` pack."""
    from botok import WordTokenizer
    from botok.config import Config

    with contextlib.redirect_stdout(sys.stderr), warnings.catch_warnings(action="ignore"):
        tokenizer = WordTokenizer(config=Config(dialect_name="general", base_path=packs))
        began = time.process_time()
        for text in texts:
            tokenizer.tokenize(text, split_affixes=True)
        return megabytes(texts) / (time.process_time() - began)


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> list[float]:
    work()  # compiles, and loads the models
    times = []
    for _ in range(_ROUNDS):
        began = clock()
        work()
        times.append(clock() - began)
    return times


def median_seconds(work: Callable[[], object]) -> float:
    return statistics.median(seconds(work))
