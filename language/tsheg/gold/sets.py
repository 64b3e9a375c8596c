"""All the gold data of one training or scoring run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from tsheg.errors import InputError
from tsheg.gold.brat import read_brat
from tsheg.gold.common_words import CommonWord
from tsheg.gold.conllu import read_conllu
from tsheg.gold.documents import GoldDocument
from tsheg.gold.segmented import read_nanhai, read_soas
from tsheg.gold.wordlists import read_verbs, read_words
from tsheg.profiles import NAMES


@dataclass
class Gold:
    modern: Sequence[GoldDocument] = ()  # words
    classical: Sequence[GoldDocument] = ()  # words and their tags
    predicates: Sequence[GoldDocument] = ()
    modern_extra: Sequence[GoldDocument] = ()  # words in a nearby convention
    word_lists: Sequence[Mapping[str, str | None]] = ()  # each word with its UPOS, if the list has one
    verbs: Sequence[Sequence[Sequence[str]]] = ()  # for each verb, the forms of each tense
    by_profile: Mapping[str, Sequence[GoldDocument]] = field(default_factory=dict)  # words, for a segmenter alone
    classical_predicates: Sequence[GoldDocument] = ()  # as `predicates`, of classical text
    silver: Sequence[GoldDocument] = ()  # tags from another maker's model, over words of another convention
    conllu: Sequence[GoldDocument] = ()  # a user's own, in every layer
    names: Sequence[GoldDocument] = ()  # entities, each document with its profile
    by_teacher: Sequence[GoldDocument] = ()  # raw text with a teacher's labels in every layer, likewise
    persons: Sequence[str] = ()  # a list of people's names
    common_words: Mapping[str, Sequence[CommonWord]] = field(default_factory=dict)  # they overrule all other labels

    def words(self, profile: str) -> Sequence[GoldDocument]:
        return {"modern": self.modern, "classical": self.classical, **self.by_profile}.get(profile, ())

    def documents(self) -> list[GoldDocument]:
        sets = self.modern, self.classical, self.predicates, self.classical_predicates, *self.by_profile.values()
        return [document for documents in sets for document in documents]

    def scored_sets(self) -> dict[str, Sequence[GoldDocument]]:
        """By their names in `evaluate`."""
        linked = {"predicates": self.predicates, "classical-links": self.classical_predicates}
        return {name: self.words(name) for name in NAMES} | linked | {"conllu": self.conllu}

    def with_words(self, profile: str, documents: Sequence[GoldDocument]) -> "Gold":
        if profile in self.by_profile or profile not in ("modern", "classical"):
            return replace(self, by_profile={**self.by_profile, profile: documents})
        return replace(self, modern=documents) if profile == "modern" else replace(self, classical=documents)

    def only_for(self, profile: str) -> "Gold":
        """All its words, in whichever format they came, as one profile's."""
        return replace(self, modern=(), classical=(), by_profile={profile: [*self.modern, *self.classical]})


def read_gold(
    nanhai: Sequence[Path],
    soas: Sequence[Path],
    lim: Sequence[Path],
    nanhai_extra: Sequence[Path] = (),
    word_lists: Sequence[Path] = (),
    verbs: Path | None = None,
    soas_links: Sequence[Path] = (),
    silver: Sequence[Path] = (),
    conllu: Sequence[Path] = (),
) -> Gold:
    return Gold(
        _read_all(nanhai, read_nanhai),
        _read_all(soas, read_soas),
        _read_all(lim, read_brat),
        _read_all(nanhai_extra, partial(read_nanhai, hyphenated=False)),
        [read_words(path) for path in word_lists],
        read_verbs(verbs) if verbs else (),
        classical_predicates=_read_all(soas_links, read_brat),
        silver=_read_all(silver, read_conllu),
        conllu=_read_all(conllu, read_conllu),
    )


def _read_all(paths: Sequence[Path], read: Callable[[Path], list[GoldDocument]]) -> list[GoldDocument]:
    documents = []
    for path in paths:
        found = read(path)
        spans = (each.text[start:end] for each in found for start, end in each.words + each.predicates + each.unsure)
        if not any("\u0f40" <= character <= "\u0f6c" for span in spans for character in span):
            raise InputError(f"{path}: no Tibetan words or predicates are marked in it.")
        documents += found
    return documents
