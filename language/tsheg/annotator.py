"""Annotate strings in this process, and get Python objects back."""

from collections.abc import Iterable, Iterator
from itertools import repeat
from pathlib import Path
from typing import Any

from tsheg.bundle import Bundle
from tsheg.document import Document, Predicate, Sentence, Token
from tsheg.loaded import Models, check_profile
from tsheg.segment.profiles import AUTO, PROFILES
from tsheg.text.atoms import atoms_of
from tsheg.text.codepoints import from_strings
from tsheg.text.language import describe_languages

_BATCH = 200_000  # code points


class Annotator:
    """Loads a bundle once; the shipped one unless `models` names a folder. Threads may share it."""

    def __init__(self, models: str | Path | None = None) -> None:
        self.bundle = Bundle(models)
        self.models = Models(self.bundle.part, self.bundle.presets)

    def annotate(self, text: str, *, profile: str = AUTO, refine: bool = True, tag: bool = True) -> Document:
        """Sentences and words. `refine` lets the neural refiner mend the words; `tag` adds tags and predicates."""
        return self._annotate_batch([text], profile, refine, tag)[0]

    def annotate_many(
        self, texts: Iterable[str], *, profile: str = AUTO, refine: bool = True, tag: bool = True
    ) -> Iterator[Document]:
        """The same for each text, in order. `texts` is read a batch at a time."""
        if isinstance(texts, str):
            raise TypeError("annotate_many takes several texts; for one string, call annotate")
        check_profile(profile)
        return (document for batch in _batches(texts) for document in self._annotate_batch(batch, profile, refine, tag))

    def _annotate_batch(self, batch: list[str], profile: str, refine: bool, tag: bool) -> list[Document]:
        texts = from_strings(batch)
        atoms = atoms_of(texts)
        profiles = self.models.choose_profiles(atoms, profile)
        languages = describe_languages(atoms)["language"].to_pylist()
        documents = [
            Document(text, language, PROFILES[chosen], [])
            for text, language, chosen in zip(batch, languages, profiles, strict=True)
        ]
        sentences = self.models.segment_atoms(texts, atoms, profiles)
        sentences = self.models.refine(sentences) if refine else sentences
        tags = self.models.tagger.tag(sentences).to_pylist() if tag else repeat({})
        for row, tagged in zip(sentences.to_pylist(), tags, strict=False):
            document = documents[row["document"]]
            document.sentences.append(_sentence(document.text, row | tagged))
        return documents


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += len(text) + 1
        if size >= _BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _sentence(text: str, row: dict[str, Any]) -> Sentence:
    columns = (row["token_starts"], row["token_ends"], row.get("upos", repeat(None)), row.get("xpos", repeat(None)))
    tokens = [Token(text[start:end], start, end, *tags) for start, end, *tags in zip(*columns, strict=False)]
    predicates = [Predicate(**predicate) for predicate in row.get("predicates", ())]
    return Sentence(row["text"], row["start"], row["end"], tokens, predicates)
