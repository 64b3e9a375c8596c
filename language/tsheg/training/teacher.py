"""A teacher's labels of raw text, as documents that every model can learn from. They are kept, since they are slow."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from tsheg.annotator import Annotator
from tsheg.gold.documents import GoldDocument, LabelledSpan, Link
from tsheg.layers import LINKS, SPANS, TOKENS, XPOS
from tsheg.shapes import BY_RULE

_PASSAGES_IN_A_FILE = 250
_COLUMNS = [*TOKENS, "profile", XPOS.column, *(shape.column for shape in (*SPANS, *LINKS))]


def label_files(teacher: Annotator, passages: Sequence[GoldDocument], folder: Path) -> dict[Path, list[GoldDocument]]:
    """The passages in batches of one profile, each under a name that stands for its text and for the teacher."""
    files = {}
    for profile in sorted({passage.profile for passage in passages}):
        of_profile = [passage for passage in passages if passage.profile == profile]
        for first in range(0, len(of_profile), _PASSAGES_IN_A_FILE):
            batch = of_profile[first : first + _PASSAGES_IN_A_FILE]
            content = json.dumps([teacher.bundle.id, profile, [passage.text for passage in batch]])
            files[folder / f"{hashlib.sha256(content.encode()).hexdigest()[:24]}.parquet"] = batch
    return files


def labelled_by(
    teacher: Annotator, passages: Sequence[GoldDocument], folder: Path, progress: Callable[[str], None]
) -> list[GoldDocument]:
    """A document for each sentence. Labels that `folder` has already are not made again."""
    folder.mkdir(parents=True, exist_ok=True)
    files = label_files(teacher, passages, folder)
    for number, (file, batch) in enumerate(files.items(), 1):
        if not file.exists():
            progress(f"teacher: labelling batch {number} of {len(files)}")
            tables = teacher.sentence_batches([passage.text for passage in batch], profile=batch[0].profile)
            pq.write_table(pa.concat_tables(tables).select(_COLUMNS), partial := file.with_suffix(".partial"))
            partial.replace(file)
    return [document for file in files for document in documents_in(pq.read_table(file))]


def documents_in(sentences: pa.Table) -> Iterator[GoldDocument]:
    """What a rule found is left out, since the students have the same rules."""
    for row in sentences.to_pylist():
        origin, edges = row["start"], zip(row["token_starts"], row["token_ends"], strict=True)
        words = [(start - origin, end - origin) for start, end in edges]
        document = GoldDocument("", row["text"], words, row[XPOS.column], profile=row["profile"])
        for shape in SPANS:
            document.spans[shape.column] = [
                LabelledSpan(span["start"] - origin, span["end"] - origin, span.get(shape.label, ""))
                for span in row[shape.column] or ()
                if not span.get(BY_RULE)
            ]
        for links in LINKS:
            document.links[links.column] = [
                Link(words[link[links.source]], words[link[links.target]], link[links.label])
                for link in row[links.column] or ()
            ]
        yield document
