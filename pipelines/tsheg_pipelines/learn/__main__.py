"""Runs one learner. Its lesson is a line on standard input, and its answer a line on standard output."""

import json
import os
import sys
import threading

from tsheg.errors import TshegError
from tsheg_pipelines.learn.bpe import learn_bpe
from tsheg_pipelines.learn.files import Lesson
from tsheg_pipelines.learn.vectors import learn_fasttext, learn_word2vec

_LEARNERS = {"bpe": learn_bpe, "fasttext": learn_fasttext, "word2vec": learn_word2vec}


def _end_with_parent() -> None:
    """The pipe closes when the build ends, however it ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main() -> None:
    lesson = Lesson.model_validate_json(sys.stdin.buffer.readline())
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        print(json.dumps({"note": _LEARNERS[lesson.learner](lesson)}))
    except TshegError as error:
        print(json.dumps({"error": str(error)}))


if __name__ == "__main__":
    main()
