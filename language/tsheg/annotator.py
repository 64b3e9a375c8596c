"""Annotate strings in this process, and get Python objects back."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from tsheg.bundle import Bundle
from tsheg.compiled import Array
from tsheg.document import Document
from tsheg.errors import BundleError, InputError, SettingsError, checked_text
from tsheg.gold.wordlists import as_word, not_a_word, read_user_words
from tsheg.layers import LAYERS, REFINE, TAG, Layer, columns_of, layers_of
from tsheg.layers.pos.upos import WORD_CLASSES
from tsheg.loaded import Models
from tsheg.pretokenized import line_table, lines_of, restored_table
from tsheg.profiles import AUTO, NAMES, check_profile
from tsheg.rows import documents_of
from tsheg.segmenter.sentences import edges_in, sentence_table, with_text
from tsheg.segmenter.tokens import tokens_in, with_columns
from tsheg.segmenter.user_words import honour, user_lexicon, with_affixes_kept
from tsheg.text.atoms import atoms_of
from tsheg.text.codepoints import from_strings, slices
from tsheg.text.language import describe_languages


class Options(NamedTuple):
    profile: str
    refine: list[Layer]
    tag: list[Layer]
    keep_affixes: bool
    pretokenized: bool


def options_of(
    *,
    profile: str = AUTO,
    refine: bool = True,
    tag: bool = True,
    skip: Collection[str] = (),
    keep_affixes: bool = False,
    pretokenized: bool = False,
) -> Options:
    """`refine` lets the neural refiner mend the words, `tag` adds the other layers, and `skip` names some to leave out.

    `pretokenized` text has a sentence a line, and white space between its tokens.
    """
    check_profile(profile)
    if keep_affixes and pretokenized:
        raise SettingsError("pretokenized text keeps its own tokens, so affixes cannot be put back. Choose one.")
    skip = [*([skip] if isinstance(skip, str) else skip), *[REFINE] * (not refine), *[TAG] * (not tag)]
    return Options(profile, layers_of(REFINE, skip), layers_of(TAG, skip), keep_affixes, pretokenized)


_BATCH = 400_000  # code points
_BLOCK = 500_000  # code points that the layers take at a time
_ROWS = 3000  # of a column, that are made into strings at a time
_TABLE = pa.schema(
    dict.fromkeys(["document", "index", "start", "end"], pa.int32())
    | {"profile": pa.string(), "text": pa.string(), "tokens": pa.list_(pa.string())}
    | columns_of(LAYERS)
)

Words = str | PathLike[str] | Mapping[str, str | None] | Iterable[str]


class AnnotatedTexts(NamedTuple):
    texts: list[str]
    languages: list[str]
    profiles: list[str]
    outline: pa.Table  # every sentence's `document`, `index`, `start` and `end`
    blocks: Iterable[pa.Table]  # those rows with all their columns. Each block is annotated as it is read, once

    def sentences(self) -> pa.Table:
        return pa.concat_tables(self.blocks)


class Annotator:
    """Loads a bundle once; the shipped one unless `models` names a folder. Threads may share it.

    It pickles by naming its bundle and its words, so another process loads the same ones, once.

    `words` are kept whole: a word list's path, some words, or a mapping from words to their UPOS.
    """

    def __init__(self, models: str | Path | None = None, words: Words | None = None) -> None:
        self.bundle = Bundle(models)
        self.models = Models.of(self.bundle)
        self._folder = None if models is None else self.bundle.folder.absolute()
        self._listed = {} if words is None else _listed(words)
        self._words = user_lexicon(self._listed) if self._listed else None

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._folder, self.bundle.id, tuple(self._listed.items()))

    def annotate(self, text: str, **options: Any) -> Document:
        """Sentences and words, with the options of `annotate_many`."""
        return next(self.annotate_many([checked_text(text)], **options))

    def annotate_many(self, texts: Iterable[str], **options: Any) -> Iterator[Document]:
        """A document for each text, in order. `texts` is read a batch at a time. The options are `options_of`'s."""
        batches = self.batches(texts, **options)
        return (document for batch in batches for document in documents_of(*batch[:3], batch.sentences()))

    def batches(self, texts: Iterable[str], **options: Any) -> Iterator[AnnotatedTexts]:
        """Some of the texts at a time."""
        chosen = options_of(**options)
        return (self._annotated(batch, chosen) for batch in _batches(texts))

    def annotate_table(self, texts: Iterable[str] | pa.Array | pa.ChunkedArray, **options: Any) -> pa.Table:
        """The same as one Arrow table, with a row for each sentence. `document` is the number of its text."""
        tables = []
        for rows in self.sentence_batches(texts, **options):
            tokens = tokens_in(rows)
            columns = {field.name: pa.nulls(len(rows), field.type) for field in _TABLE}
            columns |= {name: rows[name] for name in rows.column_names if name in columns}
            tables.append(pa.table(columns | {"tokens": tokens.nested(tokens.texts())}, _TABLE))
        return pa.concat_tables(tables) if tables else _TABLE.empty_table()

    def sentence_batches(self, texts: Iterable[str] | pa.Array | pa.ChunkedArray, **options: Any) -> Iterator[pa.Table]:
        """The sentences of a batch of texts at a time, with all the columns that the models leave."""
        chosen, done = options_of(**options), 0
        if isinstance(column := texts, pa.Array | pa.ChunkedArray):  # a null has no sentences
            texts = (text or "" for at in range(0, len(column), _ROWS) for text in column[at : at + _ROWS].to_pylist())
        for batch in _batches(texts):
            rows = self._annotated(batch, chosen).sentences()
            yield with_columns(rows, pa.table({"document": rows["document"].to_numpy() + done}))
            done += len(batch)

    def tag_tokens(self, text: str, starts: Array, ends: Array, bounds: Array, profile: str) -> pa.Table:
        """Label running text that is cut already. Sentence `i` has tokens `bounds[i]` to `bounds[i + 1]`."""
        texts, first, last = from_strings([text]), starts[bounds[:-1]], ends[bounds[1:] - 1]
        reading = self.models.read(texts)
        (chosen,) = self.models.choose_profiles(atoms_of(reading.texts), profile)
        sentences = {
            "index": np.arange(len(first), dtype=np.int32),
            "start": first,
            "text": slices(texts.codes, first, last),
            "token_starts": pa.ListArray.from_arrays(bounds.astype(np.int32), starts),
            "token_ends": pa.ListArray.from_arrays(bounds.astype(np.int32), ends),
            "profile": pa.repeat(NAMES[chosen], len(first)),
        }
        return self.models.annotate(pa.table(sentences), layers_of(TAG), self._words, not reading.differs)

    def _annotated(self, batch: list[str], options: Options) -> AnnotatedTexts:
        """What is large is let go as early as it can be, since one text may be very long."""
        lines = [lines_of(text) for text in batch] if options.pretokenized else None
        texts = batch if lines is None else ["\n".join(line.text for line in text) for text in lines]
        reading = self.models.read(from_strings(texts)).without_written_codes()
        atoms = atoms_of(reading.texts)
        chosen = self.models.choose_profiles(atoms, options.profile)
        languages, profiles = describe_languages(atoms)["language"].to_pylist(), [NAMES[each] for each in chosen]
        if lines is not None:
            tagged = self.models.annotate(line_table(lines, profiles), options.tag, self._words)
            sentences = restored_table(tagged, lines, batch)
            return AnnotatedTexts(batch, languages, profiles, sentences, [sentences])
        later = [layer for layer in options.refine if layer.name != REFINE or not self.models.refines_at_once]
        cuts = self.models.cut(reading, atoms, chosen, refine=later != options.refine)
        del atoms
        sentences = sentence_table(reading, cuts, chosen)
        options, usual = options._replace(refine=later), not reading.differs
        blocks = self._blocks(sentences, "".join(batch), reading.written.bounds)
        finished = (self._finished(block, options, usual) for block in blocks)
        return AnnotatedTexts(batch, languages, profiles, sentences, finished)

    def _blocks(self, sentences: pa.Table, text: str, bounds: Array) -> Iterator[pa.Table]:
        """Some sentences at a time, each with its slice of `text`."""
        for block in self.models.blocks(sentences, _BLOCK):
            starts, ends = edges_in(block, bounds)
            first, limit = starts.min(initial=len(text)), ends.max(initial=0)
            yield with_text(block, from_strings([text[first:limit]]).codes, starts - first, ends - first)

    def _finished(self, sentences: pa.Table, options: Options, usual: bool) -> pa.Table:
        sentences = self.models.annotate(sentences, options.refine, usual=usual)
        sentences = sentences if self._words is None else honour(sentences, self._words)
        sentences = self.models.annotate(sentences, options.tag, self._words, usual)
        return with_affixes_kept(sentences) if options.keep_affixes else sentences


@lru_cache(maxsize=2)  # a pool sends the annotator again with each of its tasks
def _unpickled(folder: Path | None, bundle_id: str, words: tuple[tuple[str, str | None], ...]) -> Annotator:
    annotator = Annotator(folder, dict(words))
    if annotator.bundle.id != bundle_id:
        raise BundleError(
            f"{annotator.bundle.folder}: is not the bundle that this annotator had. Make a new Annotator."
        )
    return annotator


def _listed(words: Words) -> dict[str, str | None]:
    if isinstance(words, str | PathLike):
        return read_user_words(Path(words))
    listed = {}
    for entry, upos in (words if isinstance(words, Mapping) else dict.fromkeys(words)).items():
        if not (word := as_word(checked_text(entry, "a listed word"))):
            raise InputError(not_a_word(entry))
        if upos not in (None, *WORD_CLASSES):
            raise InputError(f"{entry}: no class is called {upos!r}. Choose from: {', '.join(WORD_CLASSES)}.")
        listed[word] = upos
    return listed


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    if isinstance(texts, str | bytes) or texts is None:
        raise TypeError("annotate_many and annotate_table take several texts; for one string, call annotate")
    return _in_batches(texts)


def _in_batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch, size = [], 0
    for number, text in enumerate(texts):
        batch.append(checked_text(text, f"text {number}"))
        size += len(text) + 1
        if size >= _BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
