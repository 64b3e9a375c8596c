"""Each kind of gold as labelled atoms."""

from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np

from tsheg.compiled import Array
from tsheg.gold.documents import GoldDocument, Span
from tsheg.gold.sets import Gold
from tsheg.layers.arguments import ROLES
from tsheg.layers.entities import ENTITIES, TYPES
from tsheg.layers.entities.features import LABELS, labels_of
from tsheg.layers.entities.gazetteer import Names
from tsheg.layers.pos.training import TagChoices, TaggedSpan
from tsheg.layers.pos.upos import SANSKRIT
from tsheg.layers.predicates.features import BEGIN, INSIDE, OUTSIDE
from tsheg.profiles import NAMES
from tsheg.segmenter.labels import MAY_CONTINUE, MAY_CUT, MAY_END_WHOLE
from tsheg.segmenter.training import with_common_cuts, with_disputed_cuts_open, with_plurals_open
from tsheg.text.atoms import SYLLABLE, Atoms
from tsheg.text.codepoints import from_strings
from tsheg.text.reading import reading_of
from tsheg.text.sanskrit import in_mantras
from tsheg.training.labelled import ANY_PREDICATE_LABEL, Labelled, flat_spans, joined, unlabelled

NANHAI = ("modern", "modern_extra")  # the sets that follow another convention
# What a set is to a profile: its own gold, the other profile's, or raw text with a teacher's labels.
GOLD, RELATED, BY_TEACHER = range(3)
# How often each set counts for each profile.
_CUTS = {
    "modern": {"modern": 1, "predicates": 3, "modern_names": 1, "modern_by_teacher": 1},
    "classical": {"classical": 1},
}
_RELATED_CUTS = {
    "modern": {"modern_extra": 1, "classical": 1},
    "classical": {"predicates": 1, "classical_by_teacher": 1},
}
_TAGS = {
    "modern": {
        "predicates": 3, "silver": 1, "classical": 1, "classical_predicates": 1, "modern_names": 1,
        "modern_by_teacher": 1,
    },
    "classical": {"classical": 3, "classical_predicates": 1, "classical_names": 1, "classical_by_teacher": 1},
}  # fmt: skip


class GoldLabels:
    """Adds one kind of label at a time to the text of `documents`."""

    def __init__(self, documents: Sequence[GoldDocument]) -> None:
        self._documents = documents
        self._reading = reading_of(from_strings([document.text for document in documents]))
        self.labelled = unlabelled(self._reading.texts)
        self._atoms = self.labelled.atoms()

    def _flat(self, spans: Sequence[Sequence[Span]]) -> tuple[Array, Array]:
        starts, ends = flat_spans(self._reading.written, spans)
        return self._reading.as_read(starts), self._reading.as_read(ends)

    def _covering(self, spans: Sequence[Sequence[Span]]) -> Array:
        """For each position, the number of the span that holds it, from 1."""
        starts, ends = self._flat(spans)
        covering = np.zeros(len(self.labelled.codes) + 1, np.int32)
        for number, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True), 1):
            covering[start:end] = number
        return covering

    def cuts(self, words: Sequence[Sequence[Span]]) -> "GoldLabels":
        """Between two atoms that no word holds, anything goes."""
        word, atoms, mask = self._covering(words), self._atoms, self.labelled.cuts
        current, following = word[atoms.start], np.append(word[atoms.start[1:]], 0)
        cut = (atoms.cut > 0) & (word[atoms.cut] != current)
        known = np.where(cut, MAY_CUT, np.where(current == following, MAY_CONTINUE, MAY_END_WHOLE))
        known = np.where((current > 0) | cut, known, np.where(following > 0, MAY_CUT | MAY_END_WHOLE, mask))
        # Where the segmenter cannot do as the gold does, the word ends.
        mask[:] = np.where(mask & known, mask & known, np.where(mask & MAY_END_WHOLE, MAY_END_WHOLE, mask))
        return self

    def tags(self, spans: Sequence[Sequence[TaggedSpan]]) -> "GoldLabels":
        rows = np.array([0, *(row for tagged in spans for _, _, row in tagged)], np.uint16)
        word, atoms = self._covering([[span[:2] for span in tagged] for tagged in spans]), self._atoms
        host, affix = word[atoms.start], word[atoms.body_end - 1]
        self.labelled.tags[:, 0] = rows[host]
        self.labelled.tags[:, 1] = rows[affix] * (affix != host)
        return self

    def no_other_verbs(self, choices: TagChoices) -> "GoldLabels":
        """People labelled nearly every verb, so what they left is none, unless it is usually one."""
        tags, atoms = self.labelled.tags[:, 0], self._atoms
        _, syllable, counts = np.unique(atoms.stem, return_inverse=True, return_counts=True)
        as_verb = np.bincount(syllable, choices.only_verbs[tags]) / counts
        tags[(tags == 0) & (atoms.kind == SYLLABLE) & (as_verb[syllable] < 0.5)] = choices.no_verb
        return self

    def verb_links(self) -> "GoldLabels":
        documents, atoms = self._documents, self._atoms
        span, unsure = (
            self._covering([getattr(each, kind) for each in documents])[atoms.start] * (atoms.kind == SYLLABLE)
            for kind in ("predicates", "unsure")
        )
        labels = np.where(span == 0, OUTSIDE, np.where(span == np.append(0, span[:-1]), INSIDE, BEGIN))
        self.labelled.predicates[:] = np.where(unsure, ANY_PREDICATE_LABEL, 1 << labels)
        self.labelled.linked[:] = True
        verbs, _ = self._flat([[link.source for link in each.arguments] for each in documents])
        _, heads = self._flat([[link.target for link in each.arguments] for each in documents])
        roles = [ROLES.index(link.label) for each in documents for link in each.arguments]
        links = np.column_stack([_atom_at(atoms, verbs), _atom_at(atoms, heads - 1), roles]).astype(np.int32)
        self.labelled = self.labelled._replace(links=links[links[:, 0] != links[:, 1]])
        return self

    def entities(self) -> "GoldLabels":
        listed = [each.spans[ENTITIES.column] for each in self._documents]
        starts, ends = self._flat([[name[:2] for name in names] for names in listed])
        types = np.array([TYPES.index(name.label) for names in listed for name in names], np.int64)
        names = Names(_atom_at(self._atoms, starts), _atom_at(self._atoms, ends - 1), types)
        self.labelled.entities[:] = 1 << labels_of(names, len(self._atoms.key))
        return self

    def edges_of_names(self) -> "GoldLabels":
        """A name starts and ends where words do. It may hold several."""
        cuts, labels = self.labelled.cuts, self.labelled.entities
        goes_on = np.append(np.isin(labels[1:], 1 << np.arange(2, LABELS, 2)), False)
        possible = cuts[goes_on]
        self.cuts([[name[:2] for name in each.spans[ENTITIES.column]] for each in self._documents])
        cuts[goes_on] = possible
        return self

    def mantras(self, choices: TagChoices) -> "GoldLabels":
        """The gold has next to no Sanskrit, so a teacher takes it for names and particles."""
        mantras, labels = in_mantras(self.labelled.codes, self._atoms), self.labelled.entities
        in_name = labels > 1
        # A run is a name, or a list of them, if names make up most of it.
        run = np.cumsum(~mantras & (self._atoms.kind == SYLLABLE))
        is_names = 2 * np.bincount(run, mantras & in_name) > np.bincount(run, mantras)
        self.labelled.tags[mantras & ~in_name & ~is_names[run]] = choices.row_of(SANSKRIT)
        return self


def _atom_at(atoms: Atoms, positions: Array) -> Array:
    return np.searchsorted(atoms.start, positions, "right") - 1


def labelled_words(documents: Sequence[GoldDocument]) -> Labelled:
    return GoldLabels(documents).cuts([each.words for each in documents]).labelled


def tagged_words(documents: Sequence[GoldDocument], choices: TagChoices) -> GoldLabels:
    return GoldLabels(documents).cuts([each.words for each in documents]).tags(list(map(choices.of_soas, documents)))


def labelled_gold(gold: Gold, choices: TagChoices, taught: Gold | None = None) -> dict[str, Labelled]:
    """Each set that `gold` has, by its field's name. For dev gold, `taught` is the training gold."""
    sets: dict[str, GoldLabels] = {}
    for name in filter(lambda name: getattr(gold, name), NANHAI):
        documents = getattr(gold, name)
        sets[name] = GoldLabels(documents).cuts([each.words for each in documents])
    if gold.classical:
        sets["classical"] = tagged_words(gold.classical, choices)
    if documents := gold.predicates:
        words = [[*(word[:2] for word in each.tagged), *each.particles] for each in documents]
        sets["predicates"] = GoldLabels(documents).cuts(words).verb_links()
        sets["predicates"].tags(list(map(choices.of_brat, documents))).no_other_verbs(choices)
    if documents := gold.classical_predicates:  # its words and tags are those of `classical`
        sets["classical_predicates"] = GoldLabels(documents).verb_links()
    if documents := gold.silver:
        sets["silver"] = GoldLabels(documents).tags(list(map(choices.of_silver, documents)))
    for profile in NAMES:
        if documents := [each for each in gold.names if each.profile == profile]:
            sets[f"{profile}_names"] = GoldLabels(documents).entities().edges_of_names()
        if documents := [each for each in gold.by_teacher if each.profile == profile]:
            sets[f"{profile}_by_teacher"] = tagged_words(documents, choices).verb_links().entities().mantras(choices)
    labelled = {name: each.labelled for name, each in sets.items()}
    if (taught or gold).predicates:  # it settles what is left open
        labelled |= {name: with_disputed_cuts_open(labelled[name]) for name in NANHAI if name in labelled}
    common = (taught or gold).common_words
    return {name: with_common_cuts(each, common.get(_profile_of(name), ())) for name, each in labelled.items()}


def _profile_of(name: str) -> str:
    return "classical" if name.startswith("classical") else "modern"


def _mixed(sets: Mapping[str, Labelled], times: Mapping[str, int]) -> Labelled | None:
    present = [sets[name].repeated(count) for name, count in times.items() if name in sets]
    return joined(present) if present else None


def gold_cuts(gold: Gold, sets: Mapping[str, Labelled], profile: str) -> tuple[Labelled, Labelled | None]:
    """What a profile's segmenter learns from, and the related text that it starts from."""
    if profile in gold.by_profile:
        return labelled_words(gold.by_profile[profile]), None
    if profile == "modern" and "predicates" in sets:
        sets = {**sets, "predicates": with_plurals_open(sets["predicates"])}
    return cast(Labelled, _mixed(sets, _CUTS[profile])), _mixed(sets, _RELATED_CUTS[profile])


def gold_tags(sets: Mapping[str, Labelled], profile: str) -> tuple[Labelled, Array]:
    """What a profile's tagger and the later layers learn from, and whether each atom is GOLD, RELATED or BY_TEACHER."""
    names = [name for name in _TAGS[profile] if name in sets]
    origins = [
        BY_TEACHER if name.endswith("by_teacher") else GOLD if _profile_of(name) == profile else RELATED
        for name in names
    ]
    lengths = [len(sets[name].cuts) for name in names]
    return cast(Labelled, _mixed(sets, _TAGS[profile])), np.repeat(np.array(origins, np.uint8), lengths)
