"""From a repository's files to what `build`, `train` and `evaluate` read."""

import json
import re
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path

from tsheg.errors import InputError
from tsheg.gold.brat import HEADLINES
from tsheg.gold.documents import read_text
from tsheg.gold.wordlists import as_word
from tsheg_app.formats.jsonl import json_line
from tsheg_app.public_data.layout import PERSONS
from tsheg_app.public_data.splits import brat_stretches, file_of, soas_units, whole_files

_WORK = re.compile(r"(?=\{D\d+[a-z]?\})")


def _found(checkout: Path, pattern: str) -> list[Path]:
    files = sorted(file for file in checkout.glob(pattern) if file.is_file() and not file.is_symlink())
    if not files:
        raise InputError(f"it holds no {pattern}.")
    return files


def _copy(file: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(file, target)


def _write_corpus(path: Path, records: Iterator[dict[str, str]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as out:
        out.writelines(map(json_line, records))


def kangyur(checkout: Path, data: Path) -> None:
    """A record for each work in each volume. A build removes the folio markers."""
    for file in _found(checkout, "text/*.txt"):
        works = (text for text in _WORK.split(read_text(file)) if re.search("[ཀ-ཨ]", text))
        volume = file.stem.partition("_")[0]
        records = (
            {"id": f"kangyur/{volume}-{number}", "source": "derge-kangyur", "text": text}
            for number, text in enumerate(works)
        )
        _write_corpus(data / "corpus" / f"kangyur-{volume}.jsonl", records)


def lim(checkout: Path, data: Path) -> None:
    news = (
        {"id": f"tibettimes/{file.stem}", "source": "tibettimes.net", "date": file.stem[:10], "text": read_text(file)}
        for file in _found(checkout, f"brat/{HEADLINES}/*.txt")
    )
    _write_corpus(data / "corpus" / "tibettimes.jsonl", news)
    literature = (
        {"id": file.stem, "source": "tibetcm.com", "text": read_text(file)}
        for file in _found(checkout, "brat/tibetcm-raw/*.txt")
    )
    _write_corpus(data / "raw" / "tibetcm.jsonl", literature)
    whole_files("lim", checkout, data)
    brat_stretches("headlines", checkout, data)


def nanhai(checkout: Path, data: Path) -> None:
    whole_files("nanhai", checkout, data)
    files = [*_found(checkout, "Childrens_Stories/*.txt"), *_found(checkout, "WebCrawl/*.txt")]
    records = (
        {"id": f"esukhia/{number}", "text": _without_word_cuts(file.read_text("utf-8", "ignore"))}
        for number, file in enumerate(files)
    )
    _write_corpus(data / "raw" / "speech-and-stories.jsonl", records)


def _without_word_cuts(text: str) -> str:
    """Its words have spaces for their last tshegs, and its affixes stand apart."""
    return re.sub("་?[ \ufeff]+", "་", re.sub(" -?(?=(?:འ[ིོངམ]|[སར]) )", "", text))


def bdrc(checkout: Path, data: Path) -> None:
    people = (json.loads(file.read_bytes()) for file in _found(checkout, "www_src/data/persons/*.json"))
    names = dict.fromkeys(name for person in people for name in person.get("name", ()) if as_word(name))
    (data / PERSONS).parent.mkdir(parents=True)
    (data / PERSONS).write_text("".join(f"{name}\n" for name in names), "utf-8")


def soas(checkout: Path, data: Path) -> None:
    soas_units("soas", checkout, data)


def soas_links(checkout: Path, data: Path) -> None:
    brat_stretches("soas-links", checkout, data)


def silver(checkout: Path, data: Path) -> None:
    for name in ("train.conllu", "dev.conllu"):
        _copy(file_of(checkout, f"corpus/conllu/{name}"), data / "silver" / name)


def monlam(checkout: Path, data: Path) -> None:
    _copy(file_of(checkout, "monlam-lexicon-1.txt"), data / "lexicons" / "monlam-lexicon-1.txt")


def monlam_phrases(checkout: Path, data: Path) -> None:
    with zipfile.ZipFile(_found(checkout, "*367011 words.txt.zip")[0]) as archive:
        (data / "lexicons").mkdir(parents=True)
        words = max(archive.infolist(), key=lambda member: member.file_size)
        (data / "lexicons" / "monlam-lexicon-2.txt").write_bytes(archive.read(words))


def verbs(checkout: Path, data: Path) -> None:
    _copy(file_of(checkout, "db.csv"), data / "lexicons" / "verbs.csv")


def dzongkha(checkout: Path, data: Path) -> None:
    _copy(file_of(checkout, "seed/dzo_Tibt"), data / "dzongkha" / "oldi-seed.txt")


def botok(checkout: Path, data: Path) -> None:
    for file in _found(checkout, "dialect_packs/general/**/*.tsv"):
        _copy(file, data / "botok" / file.relative_to(checkout / "dialect_packs"))
