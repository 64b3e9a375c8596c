"""The gold sets' train, dev and test parts, cut from their repositories as `splits.tsv` says."""

import csv
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tsheg.errors import InputError
from tsheg.gold.documents import read_text

TABLE = Path(__file__).with_name("splits.tsv")
_WORD_NAME = re.compile(r"(?<=[ :])T\d+\b")


class Piece(NamedTuple):
    source: Path
    folder: Path  # where it goes
    stretch: slice  # of the source's units or code points


def _pieces(name: str, checkout: Path, data: Path) -> Iterator[Piece]:
    with TABLE.open(encoding="utf-8", newline="") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            if row["set"] == name:
                (folder := data / name / row["split"]).mkdir(parents=True, exist_ok=True)
                stretch = slice(*(int(row[edge]) if row[edge] else None for edge in ("start", "end")))
                yield Piece(file_of(checkout, row["path"]), folder, stretch)


def file_of(checkout: Path, path: str) -> Path:
    if not (file := checkout / path).is_file() or file.is_symlink():
        raise InputError(f"it holds no {path}.")
    return file


def whole_files(name: str, checkout: Path, data: Path) -> None:
    for source, folder, _ in _pieces(name, checkout, data):
        for file in {source, source.with_suffix(".txt")}:
            shutil.copyfile(file_of(checkout, str(file.relative_to(checkout))), folder / file.name)


def soas_units(name: str, checkout: Path, data: Path) -> None:
    stretches: defaultdict[tuple[Path, Path], list[slice]] = defaultdict(list)
    for source, folder, stretch in _pieces(name, checkout, data):
        stretches[source, folder].append(stretch)
    for (source, folder), parts in stretches.items():
        units = re.split(r"\n\s*\n", read_text(source).strip())
        _write(folder / source.name, "\n\n".join(unit for stretch in parts for unit in units[stretch]) + "\n")


def brat_stretches(name: str, checkout: Path, data: Path) -> None:
    for source, folder, stretch in _pieces(name, checkout, data):
        stem = f"{source.parent.name}-{source.stem}-{stretch.start}"
        _write(folder / f"{stem}.txt", read_text(source.with_suffix(".txt"))[stretch])
        _write(folder / f"{stem}.ann", "".join(_annotations_within(read_text(source).split("\n"), stretch)))


def _annotations_within(lines: list[str], stretch: slice) -> Iterator[str]:
    """The words inside a stretch, with offsets from its start, and then whatever is said of them alone."""
    kept = set()
    for line in lines:
        if word := re.fullmatch(r"(T\d+)\t(\S+) (\d+) (\d+)(\t.*)", line):
            start, end = int(word[3]), int(word[4])
            if stretch.start <= start and end <= stretch.stop:
                kept.add(word[1])
                yield f"{word[1]}\t{word[2]} {start - stretch.start} {end - stretch.start}{word[5]}\n"
    for line in lines:
        if line.startswith(("A", "N", "R")) and kept.issuperset(_WORD_NAME.findall(line)):
            yield line + "\n"


def _write(path: Path, text: str) -> None:
    path.write_text(text, "utf-8", newline="")  # offsets count line ends
