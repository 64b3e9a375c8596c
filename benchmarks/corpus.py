"""The text that benchmarks run on: a data folder as `tsheg datasets` leaves it, with `corpus/` and `botok/`."""

import argparse
import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_PIECE = 4000  # code points


def command_line(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="a folder with JSONL files in corpus/, and Botok's pack in botok/")
    return parser


def files(data: Path) -> list[Path]:
    return sorted((data / "corpus").glob("*.jsonl"))


def records(file: Path) -> Iterator[dict[str, Any]]:
    with file.open(encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def write_records(file: Path, rows: list[dict[str, Any]]) -> None:
    with file.open("w", encoding="utf-8") as out:
        out.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def megabytes(texts: list[str]) -> float:
    return sum(len(text.encode()) for text in texts) / 1e6


def drawn(texts: list[str], size: float) -> list[str]:
    """About `size` megabytes of them, always the same."""
    random.Random(0).shuffle(texts)
    for count, text in enumerate(texts):
        if (size := size - megabytes([text])) < 0:
            return texts[: count + 1]
    return texts


def sample(data: Path, size: float) -> list[str]:
    """Stretches from all over the corpus, so that each source has its share of the text."""
    texts = (record["text"] for file in files(data) for record in records(file))
    return drawn([text[at : at + _PIECE] for text in texts for at in range(0, len(text), _PIECE)], size)


def reshuffled(file: Path, seed: int) -> list[dict[str, Any]]:
    """New documents of the same lengths, from the file's clauses in another order."""
    rows = list(records(file))
    counts = [row["text"].count("། ") + 1 for row in rows]
    clauses = [clause for row in rows for clause in row["text"].split("། ")]
    random.Random(seed).shuffle(clauses)
    return [
        row | {"id": f"{seed}/{file.stem}/{number}", "text": "། ".join(clauses.pop() for _ in range(count))}
        for number, (row, count) in enumerate(zip(rows, counts, strict=True))
    ]
