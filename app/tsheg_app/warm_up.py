"""A small build, so that `tsheg.precompile` meets the kernels of its stages. It is too small to start Ray."""

import json
import random
import tempfile
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path

import numpy as np

from tsheg.warm_up import TEXT
from tsheg_app.api import build
from tsheg_pipelines.learn.word2vec import cbow_vectors
from tsheg_schemas.settings import LearnSettings


def _page(seed: int, words: int) -> str:
    return "་".join(random.Random(seed).choices(TEXT.replace("\n", "").split("་"), k=words))


def warm_up() -> None:
    wrapped = "\n".join(_page(seed, 20) + "་" for seed in range(12))
    like = [_page(0, 400), _page(0, 390), _page(0, 400) + " ༢༠༢༠", _page(0, 200), _page(1, 200) * 3]
    texts = [*like, wrapped, "English", *(f"{_page(seed, 60)}།\n{TEXT}" for seed in range(2, 12))]
    with tempfile.TemporaryDirectory() as scratch, redirect_stderr(StringIO()):
        pages = (json.dumps({"text": text, "url": f"https://example.org/{at}"}) for at, text in enumerate(texts))
        (source := Path(scratch, "pages.jsonl")).write_text("\n".join(pages))
        build(source, Path(scratch, "out"), skip=["embeddings"], workers=1, gpus=0)
    cbow_vectors([np.arange(2, dtype=np.int32)], np.ones(2), 1, LearnSettings(), 1)  # a build gives it a process
