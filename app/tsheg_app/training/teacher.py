"""`tsheg train --teacher`: every model, from the public data and a teacher's labels of its raw text."""

import hashlib
import subprocess
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

import tsheg
from tsheg.annotator import Annotator
from tsheg.bundle import Bundle
from tsheg.compiled import Array
from tsheg.errors import InputError
from tsheg.gold.common_words import common_words
from tsheg.gold.documents import GoldDocument
from tsheg.gold.passages import NAMES, find_passages, read_passages
from tsheg.gold.sets import Gold
from tsheg.gold.wordlists import read_words
from tsheg.profiles import PROFILES
from tsheg.text.atoms import atoms_of
from tsheg.text.codepoints import from_arrow
from tsheg.text.shingles import count_shared, distinct_shingles, shingles
from tsheg.training.teacher import labelled_by
from tsheg_app.api import build
from tsheg_app.progress import say
from tsheg_app.public_data.layout import PERSONS, RAW_FOLDERS
from tsheg_app.training.refiner import train_refiner
from tsheg_app.training.run import Material
from tsheg_pipelines.segment.published import document_rows
from tsheg_schemas.settings import TrainSettings
from tsheg_schemas.storage.build import Build
from tsheg_schemas.storage.output import published_build
from tsheg_schemas.storage.shards import read_shard

_PASSAGE = 650  # code points, and then to the end of a sentence: most then fit one window of the large model
_HASHED = (*RAW_FOLDERS, "nanhai", "soas", "soas-links", "lim", "headlines", "silver", "lexicons", "botok")


def _cache_of(out: Path) -> Path:
    return out.absolute().with_name(f"{out.absolute().name}.teacher-cache")


def raw_build(data: Path, out: Path, base: Bundle) -> Path:
    """The public raw text, cleaned and in sentences. A resumed run keeps it, so that its passages stay the same."""
    if not (folder := _cache_of(out) / "corpus").joinpath("CURRENT").exists():
        inputs = [data / name for name in RAW_FOLDERS]
        build(inputs, folder, skip=["refine", "tag", "bpe", "embeddings"], models=str(base.folder))
    return published_build(folder)


def train_from_teacher(
    teacher: Annotator, preset: str, material: Material, data: Path, base: Bundle, out: Path, settings: TrainSettings
) -> None:
    made_by = _provenance(material, teacher.bundle, base, data, settings)
    by_teacher = _labelled_text(teacher, material, settings.passages, _cache_of(out) / "labels")
    gold = replace(with_shipped_labels(material.gold, data, material.build), by_teacher=by_teacher)
    train_refiner(preset, replace(material, gold=gold), base, out, settings, made_by)
    say(f"The teacher's labels are kept in {_cache_of(out)}. Delete it when you will not train this bundle again.")


def with_shipped_labels(gold: Gold, data: Path, built: Path) -> Gold:
    """The gold, with the common words, BDRC's people, and the labelled names that a build of the raw text holds."""
    listed, shards = read_passages(NAMES), Build(built).shards("documents")
    texts = (text for shard in shards for text in read_shard(shard, ["text"])["text"].to_pylist())
    names, common = find_passages(listed, texts), {profile: common_words(profile) for profile in PROFILES}
    say(f"names: {len(names):,} of the {len(listed):,} labelled passages were found")
    return replace(gold, names=names, persons=list(read_words(data / PERSONS)), common_words=common)


def _labelled_text(
    teacher: Annotator, material: Material, wanted: Mapping[str, int], cache: Path
) -> list[GoldDocument]:
    # The classical gold has links in only a third of its text. Its words and tags need no teacher.
    books = [GoldDocument(each.name, each.text, profile="classical") for each in material.gold.classical]
    documents = [replace(each, words=[], xpos=[]) for each in labelled_by(teacher, books, cache, say)]
    for passages in chosen_passages(material.build, wanted, material.unseen_texts()).values():
        documents += labelled_by(teacher, passages, cache, say)
    return documents


def chosen_passages(folder: Path, wanted: Mapping[str, int], unseen: Sequence[str]) -> dict[str, list[GoldDocument]]:
    """For each start of an id, the same passages every time, of which a smaller number takes the first."""
    held_out, found = distinct_shingles(unseen), defaultdict(list)
    for shard in Build(folder).shards("sentences"):
        for prefix, rank, passage in _passages(shard, sorted(wanted, key=len, reverse=True), held_out):
            found[prefix].append((rank, passage))
    if missing := [prefix for prefix in wanted if prefix not in found]:
        raise InputError(f'passages: no document with new text has an id that starts with "{missing[0]}".')
    return {
        prefix: [passage for _, passage in sorted(found[prefix], key=lambda pair: pair[0])[:count]]
        for prefix, count in wanted.items()
    }


def _passages(shard: Path, prefixes: Sequence[str], held_out: Array) -> Iterator[tuple[str, float, GoldDocument]]:
    """Those that are mostly new text and overlap none that is held out. A long document's come later in rank."""
    sentences = read_shard(shard, ["index", "start", "end", "text", "duplicate"])
    documents = read_shard(shard.parent.parent / "documents" / shard.name, ["source_id", "profile", "text"]).to_pylist()
    measured = {
        "document": document_rows(sentences),
        "stretch": sentences["start"].to_numpy() // _PASSAGE,
        "shared": count_shared(*shingles(atoms_of(from_arrow(sentences["text"]))), held_out),
        "repeated": sentences["duplicate"].to_numpy().astype(np.int8),
    }
    grouped = pa.table(measured | {edge: sentences[edge] for edge in ("start", "end")}).group_by(
        ["document", "stretch"]
    )
    totals = [("start", "min"), ("end", "max"), ("shared", "sum"), ("repeated", "mean")]
    for row in grouped.aggregate(totals).to_pylist():
        name, profile, whole = (documents[row["document"]][key] or "" for key in ("source_id", "profile", "text"))
        prefix = next(filter(name.startswith, prefixes), None)
        if prefix is not None and not row["shared_sum"] and row["repeated_mean"] < 0.5:
            text = whole[row["start_min"] : row["end_max"]]
            rank = zlib.crc32(text.encode()) * max(len(whole), 10 * _PASSAGE) ** 0.5
            yield prefix, rank, GoldDocument(name, text, profile=profile)


def _provenance(
    material: Material, teacher: Bundle, base: Bundle, data: Path, settings: TrainSettings
) -> dict[str, Any]:
    """All that decides what the bundle holds."""
    return {
        "commit": _commit(),
        "teacher": teacher.id,
        "started_from": base.id,
        "settings": settings.model_dump(mode="json", exclude={"paper", "cores"}),
        "data": {name: _folder_hash(data / name) for name in _HASHED},
        "held_out": hashlib.sha256("\n".join(material.held_out).encode()).hexdigest(),
    }


def _commit() -> str | None:
    """Of the checkout that tsheg runs from, if it does."""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    source = Path(tsheg.__file__).parents[2]
    if not (source / ".git").exists():
        return None
    return subprocess.run(command, cwd=source, capture_output=True, text=True).stdout.strip() or None


def _folder_hash(folder: Path) -> str:
    digest = hashlib.sha256()
    for file in sorted(filter(Path.is_file, folder.rglob("*"))):
        digest.update(file.relative_to(folder).as_posix().encode() + hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()
