"""Filters and near-deduplication on one core, beside datatrove with FineWeb 2's settings for Tibetan.

The peer only filters and signs documents that are in memory already; it is spared matching the signatures.
tsheg's time is a whole build of the tables, which also reads, segments and writes.
"""

import tempfile
import time
from pathlib import Path

from datatrove.data import Document
from datatrove.pipeline.dedup.minhash import MinhashDedupSignature
from datatrove.pipeline.filters import FineWebQualityFilter, GopherQualityFilter, GopherRepetitionFilter
from datatrove.utils.word_tokenizers import load_word_tokenizer

from corpus import command_line, drawn, files, megabytes, records, write_records
from measuring import ratio, seconds, show, spread
from peer import botok_tokenizer
from tsheg_app.building.build import build
from tsheg_schemas.settings import Settings

_LANGUAGE = "bod_Tibt"
_LONGEST_PAGE = 30_000  # code points


def peer_seconds(data: Path, texts: list[str], folder: str) -> float:
    load_word_tokenizer(_LANGUAGE)._wt = botok_tokenizer(data)  # it would download its own
    repeats = dict(zip(range(5, 11), (0.174, 0.153, 0.14, 0.129, 0.115, 0.102), strict=True))
    commonest = {2: 0.206, 3: 0.205, 4: 0.175}
    stop_words = ["།", "། །", *(f"{word}་" for word in "དང ལ ཀྱི དུ ནས གི གྱི ནི".split())]
    filters = [
        GopherRepetitionFilter(0.261, 0, 0, 0, tuple(commonest.items()), tuple(repeats.items()), language=_LANGUAGE),
        FineWebQualityFilter(
            line_punct_thr=0, short_line_thr=999, char_duplicates_ratio=0.1, new_line_ratio=0.417, language=_LANGUAGE
        ),
        GopherQualityFilter(
            min_avg_word_length=1,
            max_avg_word_length=23,
            max_non_alpha_words_ratio=0.824,
            stop_words=stop_words,
            language=_LANGUAGE,
        ),
    ]
    documents = [Document(text, str(number)) for number, text in enumerate(texts)]
    began = time.process_time()
    MinhashDedupSignature(folder, language=_LANGUAGE).run(documents)
    for step in filters:
        documents = list(step.run(documents))
    return time.process_time() - began


def main() -> None:
    data = command_line(__doc__).parse_args().data
    pages = [text for file in files(data) for row in records(file) if len(text := row["text"]) < _LONGEST_PAGE]
    texts, settings = drawn(pages, 2), Settings(workers=1, skip=["refine", "tag", "bpe", "embeddings"])
    with tempfile.TemporaryDirectory() as folder:
        write_records(file := Path(folder) / "pages.jsonl", [{"text": text} for text in texts])
        own = seconds(lambda: build([str(file)], Path(tempfile.mkdtemp(dir=folder)), settings), rounds=3)
        peer = [peer_seconds(data, texts, f"{folder}/signatures")]
    show("datatrove", spread([megabytes(texts) / each for each in peer], " MB/s"))
    show("Cleaning", spread([megabytes(texts) / each for each in own], " MB/s"), f"{ratio(peer, own)} datatrove")


if __name__ == "__main__":
    main()
