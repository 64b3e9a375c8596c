"""Botok, the peer, with a pack from the data folder so that it downloads nothing."""

import contextlib
import sys
import time
import warnings
from pathlib import Path
from typing import Any

from corpus import megabytes, sample
from measuring import show, spread

_ROUNDS = 3


def botok_tokenizer(data: Path) -> Any:
    from botok import WordTokenizer
    from botok.config import Config

    if not (data / "botok" / "general").is_dir():
        sys.exit(f"{data}: has no botok/general. Run: tsheg datasets botok --out {data}")
    warnings.filterwarnings("ignore", module="botok")
    with contextlib.redirect_stdout(sys.stderr):
        return WordTokenizer(config=Config(dialect_name="general", base_path=data / "botok"))


def botok_speeds(data: Path) -> list[float]:
    """MB per CPU second, without start-up, on a third of a sample each."""
    tokenizer, texts, speeds = botok_tokenizer(data), sample(data, 1.5), []
    for part in (texts[first::_ROUNDS] for first in range(_ROUNDS)):
        began = time.process_time()
        for text in part:
            tokenizer.tokenize(text, split_affixes=True)
        speeds.append(megabytes(part) / (time.process_time() - began))
    show("Botok, per core", spread(speeds, " MB/s"))
    return speeds
