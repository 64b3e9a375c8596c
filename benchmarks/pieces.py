"""encode, decode, the tokenizer and search terms, beside subword-nmt and SentencePiece.

A build learns from nine documents in ten. Accuracy is measured on a sample of the sentences of the others.
"""

import io
import random
import re
import sqlite3
import tempfile
import zlib
from functools import partial
from pathlib import Path

import pyarrow.compute as pc
import sentencepiece
from subword_nmt.apply_bpe import BPE
from tokenizers import Tokenizer

import tsheg
from corpus import command_line, drawn, files, megabytes, records, write_records
from measuring import build, seconds, show, spread

_SENTENCES, _QUERIES = 20_000, 300
_LETTERS = re.compile("[ཀ-\u0fbc]+")


def word_spans(text: str, spans: list[tuple[int, int]]) -> set[tuple[int, int]]:
    """From a span's first Tibetan letter to its last."""
    runs = (list(_LETTERS.finditer(text, start, end)) for start, end in spans)
    return {(each[0].start(), each[-1].end()) for each in runs if each}


def round_trip(built, texts: list[str]) -> None:
    for form in ("bpe", "text"):
        pairs = list(zip(texts, built.decode(built.encode(texts, form)), strict=True))
        syllables = sum(_LETTERS.findall(text) == _LETTERS.findall(back) for text, back in pairs) / len(pairs)
        exact = sum(text == back for text, back in pairs) / len(pairs)
        show(f"  decode, from {form}", f"{syllables:.2%} with their syllables", f"{exact:.1%} exact")


def pieces_as_words(name: str, rows: list[dict], pieces: list[list[tuple[int, int]]]) -> None:
    shared = total = 0
    for row, found in zip(rows, pieces, strict=True):
        edges = zip(row["token_starts"], row["token_ends"], strict=True)
        ours = word_spans(row["text"], [(start - row["start"], end - row["start"]) for start, end in edges])
        theirs = word_spans(row["text"], found)
        shared, total = shared + len(ours & theirs), total + len(ours) + len(theirs)
    each = sum(map(len, pieces)) / sum(row["token_count"] for row in rows)
    show(f"  {name}", f"word F {200 * shared / total:.1f}", f"{each:.2f} pieces for each token")


def peer_tokenizer(built, size: int) -> sentencepiece.SentencePieceProcessor:
    texts = drawn(built.sentences.to_table(["text"], filter=~pc.field("duplicate"))["text"].to_pylist(), 12)
    options = {"model_type": "bpe", "byte_fallback": True, "normalization_rule_name": "identity", "minloglevel": 2}
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts), model_writer=model, vocab_size=size, **options
    )
    return sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())


def speeds(built, texts: list[str]) -> None:
    """Each round of the peer starts with an empty cache of words, as its command does, and so does each of ours."""
    codes, words = built.model("bpe.codes").read_text("utf-8"), built.encode(texts, "text")
    pieces, tokenizer = built.encode(texts), Tokenizer.from_file(str(built.model("tokenizer.json")))
    works = {
        "encode": (lambda lines: tsheg.open_build(built.folder).encode(lines), built.encode, texts),
        "decode": (built.decode, built.decode, pieces),
        "apply-bpe, raw text": (lambda lines: list(map(BPE(io.StringIO(codes)).process_line, lines)), None, texts),
        "apply-bpe, cut words": (lambda lines: list(map(BPE(io.StringIO(codes)).process_line, lines)), None, words),
        "tokenizer.json": (tokenizer.encode_batch_fast, tokenizer.encode, texts),
        "search_terms": (lambda lines: list(map(tsheg.search_terms, lines)), tsheg.search_terms, texts),
    }
    for name, (many, one, lines) in works.items():
        rates = [megabytes(texts) / each for each in seconds(partial(many, lines), rounds=1)]
        times = seconds(lambda one=one, lines=lines: list(map(one, lines[:200])), rounds=3) if one else []
        show(name, spread(rates, " MB/s"), *[spread([5 * each for each in times], " ms a sentence")] if one else [])


def search_terms(unseen, texts: list[str]) -> None:
    """Half of the queries are words, and half are runs of two to four syllables."""
    index, chance = sqlite3.connect(":memory:"), random.Random(0)
    index.execute("create virtual table sentences using fts5(place unindexed, terms, tokenize=ascii)")
    rows = unseen.sentences.to_table(["doc_id", "index", "text", "tokens"]).to_pylist()
    terms = ((f"{row['doc_id']}:{row['index']}", " ".join(tsheg.search_terms(row["text"]))) for row in rows)
    index.executemany("insert into sentences values (?, ?)", terms)
    words = sorted({token for row in chance.sample(rows, 300) for token in row["tokens"] if _LETTERS.match(token)})
    runs = [run for text in texts[:2000] for run in re.findall("(?<=་)(?:[ཀ-\u0fbc]+་){2,4}", text)]
    recalls, precisions = [], []
    for query in chance.sample(words, _QUERIES // 2) + chance.sample(runs, _QUERIES // 2):
        right = {f"{line.doc_id}:{line.sentence}" for line in unseen.lines(query, with_repeats=True)}
        asked = " ".join(f'"{term}"' for term in tsheg.search_terms(query))
        found = {place for (place,) in index.execute("select place from sentences where sentences match ?", [asked])}
        recalls.append(len(right & found) / len(right) if right else 1)
        precisions.append(len(right & found) / len(found) if found else 1)
    show("search terms", f"recall {sum(recalls) / _QUERIES:.2%}", f"precision {sum(precisions) / _QUERIES:.1%}")


def main() -> None:
    data = command_line(__doc__).parse_args().data
    with tempfile.TemporaryDirectory() as name:
        folder, pages = Path(name), [page for file in files(data) for page in records(file)]
        for part, skip in (("seen", "tag,embeddings"), ("unseen", "tag,bpe,embeddings")):
            chosen = [page for page in pages if (zlib.crc32(page["id"].encode()) % 10 > 0) == (part == "seen")]
            write_records(folder / f"{part}.jsonl", chosen)
            build(folder / f"{part}.jsonl", "--out", folder / part, "--skip", skip)
        built, unseen = tsheg.open_build(folder / "seen"), tsheg.open_build(folder / "unseen")
        tokenizer = Tokenizer.from_file(str(built.model("tokenizer.json")))
        peer, documents = peer_tokenizer(built, tokenizer.get_vocab_size()), unseen.documents.to_table()
        for profile in unseen.manifest.profiles:
            ids = documents.filter(pc.field("profile") == profile)["doc_id"]
            rows = unseen.sentences.to_table(filter=pc.field("doc_id").isin(ids) & ~pc.field("duplicate")).to_pylist()
            rows = random.Random(0).sample(rows, min(len(rows), _SENTENCES))
            texts = [row["text"] for row in rows]
            show(profile, f"{len(rows):,} sentences")
            round_trip(built, texts)
            pieces_as_words("tokenizer.json", rows, [each.offsets for each in tokenizer.encode_batch(texts)])
            pieces_as_words(
                "SentencePiece", rows, [peer.encode(text, out_type="offset_mapping")["offsets"] for text in texts]
            )
        texts = unseen.sentences.to_table(["text"])["text"].to_pylist()
        speeds(built, texts)
        search_terms(unseen, texts)


if __name__ == "__main__":
    main()
