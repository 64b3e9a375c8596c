"""Learn a bundle's `verbs`: the forms that end a sentence, each form's stems, and how context chooses among them.

Corrections to lemmas are a table of words that is laid over the lemmatizer's output.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tsheg.compiled import Array, Arrays
from tsheg.corrections.sentences import Corrected, tokens_of
from tsheg.document import Document
from tsheg.gold.documents import GoldDocument
from tsheg.gold.sets import Gold
from tsheg.gold.wordlists import forms_by_tense
from tsheg.layers import LEMMAS
from tsheg.layers.lemmas.model import (
    WEIGHT_BITS,
    bucket_of,
    cues_of,
    listed_arrays,
    listed_lemmas,
    listing_keys,
    profile_cue,
    stem_in,
    stem_start,
)
from tsheg.layers.pos.tagger import pos_from
from tsheg.profiles import PROFILES
from tsheg.scores import Comparison, Scores, by_letters, pooled, recall_of
from tsheg.text.codepoints import from_strings
from tsheg.text.keys import join
from tsheg.text.lexicon import keys_of, lexicon_of, table_of
from tsheg.text.reading import reading_of
from tsheg.text.search_keys import bare_forms, hosts_in
from tsheg.text.sentences import COMPOUND, FINITE, STEM


class Example(NamedTuple):
    form: str  # without its negation and its suffixes
    lemma: str
    cues: Array


def examples_in(documents: Sequence[GoldDocument], profile: str) -> Iterator[Example]:
    for document in documents:
        verbs = [word for word in document.tagged if word.upos in ("VERB", "AUX") and word.lemma]
        reading = reading_of(from_strings([document.text]))
        codes = reading.texts.codes
        spans = [(start, start + len(document.text[start:end].rstrip("། "))) for start, end, *_ in verbs]
        starts, ends = (reading.as_read(np.array([span[edge] for span in spans], np.int32)) for edge in (0, 1))
        forms = bare_forms(codes, starts, ends, hosts_in(reading.texts, starts, ends))
        for word, start, first, end in zip(verbs, starts, forms.bounds, forms.bounds[1:], strict=False):
            begin, stop = stem_in(forms.codes, first, end)
            if stop and word.lemma and "་" not in word.lemma:
                place = stem_start(codes, start, len(codes), begin > first)
                cues = cues_of(codes, 0, len(codes), place, profile_cue(profile))
                yield Example("".join(map(chr, forms.codes[begin:stop])), word.lemma, np.array(cues))


_LAST_SYLLABLE = re.compile("(?<![\u0f40-\u0fbc])[\u0f40-\u0fbc]+(?=[་༌]?།)")
_GENITIVE_OR_PLURAL = {"གི", "ཀྱི", "གྱི", "འི", "ཚོ", "ཚོས", "རྣམས", "ཁག"}


def train_finite_verbs(stems: Sequence[Sequence[str]], gold: Sequence[GoldDocument]) -> Array:
    """The table's forms, less those that the gold shows to be nouns."""
    verb_ends = [
        {end for (_, end), tag in zip(document.words, document.xpos, strict=False) if tag.startswith("v.")}
        | {end for _, end in document.predicates + document.unsure}
        for document in gold
    ]
    lead: Counter[str] = Counter()  # before a shad: times a verb, less times anything else
    for document, ends in zip(gold, verb_ends, strict=True):
        if ends:
            for last in _LAST_SYLLABLE.finditer(document.text):
                lead[last.group()] += 1 if last.end() in ends or last.end() + 1 in ends else -1
    finite = {form for forms in stems for form in forms if lead[form] >= 0}
    finite |= {form for form, times in lead.items() if times >= 3}
    forms = finite.union(*stems)
    return lexicon_of({FINITE: sorted(finite), STEM: sorted(forms), COMPOUND: _compounds(forms, gold)})


def _compounds(forms: set[str], gold: Sequence[GoldDocument]) -> list[str]:
    """Pairs of syllables that end in a verb form, and more often end one word than are two."""
    lead: Counter[tuple[str, ...]] = Counter()
    declined: Counter[tuple[str, ...]] = Counter()
    for document in gold:
        words = [document.text[start:end].rstrip("་༌").split("་") for start, end in document.words]
        for before, word, after in zip([[""], *words], words, [*words[1:], [""]], strict=False):
            if word[-1] in forms:
                pair = tuple((before + word)[-2:])
                lead[pair] += 1 if len(word) > 1 else -1
                declined[pair] += after[0] in _GENITIVE_OR_PLURAL
    # Modern gold joins a negation to its verb. Only a noun, such as མི་རིགས, often takes a noun's endings.
    return sorted(
        "་".join(pair)
        for pair, times in lead.items()
        if times > 0 and (pair[0] not in ("མ", "མི") or (times >= 5 and 10 * declined[pair] > times))
    )


_MOST_FORMS_FOR_A_STEM = 20  # a stem that text has far more seldom than its form is not what people mean by that
_IMPERATIVE = 3


def stems_by_form(
    verbs: Sequence[Sequence[Sequence[str]]], examples: Sequence[Example], written: Mapping[str, int]
) -> dict[str, list[str]]:
    """The stems that people gave a form, commonest first; or else the table's likeliest, if text bears it out."""
    listed: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for verb in verbs:
        for form in {form for forms in verb for form in forms} if verb[0] else ():
            listed[form][verb[0][0]] += 1
    indicative = {(form, verb[0][0]) for verb in verbs if verb[0] for forms in verb[:_IMPERATIVE] for form in forms}
    given: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for form, lemma, _ in examples:
        given[form][lemma] += 1
    as_lemma = Counter(lemma for _, lemma, _ in examples)
    known = set(listed)

    def from_labels(form: str) -> list[str]:
        """A lemma that was given once, against the table, is most often a slip."""
        return [
            stem
            for stem, times in given[form].most_common()
            if times > 1 or stem == form or stem in listed[form] or (stem in known and form not in known)
        ]

    def is_likely(form: str, stem: str) -> bool:
        """Many imperatives are spelt as common nouns are, so they need a verb that people have named."""
        in_use = _MOST_FORMS_FOR_A_STEM * (written.get(stem, 0) + 0.1) >= written.get(form, 0)
        return in_use and ((form, stem) in indicative or as_lemma[stem] > 0)

    def from_table(form: str) -> str:
        likely = [stem for stem in listed[form] if is_likely(form, stem)] or [form]
        return max(
            likely, key=lambda stem: (as_lemma[stem] > 0, stem == form, listed[form][stem], as_lemma[stem], stem)
        )

    return {form: from_labels(form) or [from_table(form)] for form in sorted({*listed, *given})}


_SYLLABLE = re.compile("[\u0f40-\u0fbc]+")
_QUOTATIVES = "ཞེས ཅེས ཞེ ཅེ ཞེའོ ཅེའོ ཞེའམ ཅེའམ".split()
_EPOCHS, _RATE, _DECAY, _STEP = 8, 0.05, 0.1, 1 / 64


def train_verbs(gold: Gold) -> Arrays:
    """It needs `gold.verbs`. Lemmas are learned from `predicates` and `classical_predicates`, whatever their words."""
    documents = [*gold.modern, *gold.classical, *gold.predicates]
    examples = [*examples_in(gold.predicates, "modern"), *examples_in(gold.classical_predicates, "classical")]
    written = Counter(each for document in (*documents, *gold.silver) for each in _SYLLABLE.findall(document.text))
    choices = stems_by_form(gold.verbs, examples, written)
    for words in gold.common_words.values():
        choices |= {word.word.partition("་")[0]: [word.lemma] for word in words if word.lemma}
    stems = sorted({stem for options in choices.values() for stem in options})
    numbers = {stem: number for number, stem in enumerate(stems, 1)}
    keys = dict(zip(choices, keys_of(choices).tolist(), strict=True))
    forms = {
        join(keys[form], rank) if rank else keys[form]: numbers[stem]
        for form, options in choices.items()
        for rank, stem in enumerate(options)
    }
    decisions = [
        (
            np.array([[bucket_of(keys[form], numbers[stem], *cue) for cue in enumerate(cues)] for stem in options]),
            options.index(lemma),
        )
        for form, lemma, cues in examples
        if len(options := choices.get(form, [])) > 1 and lemma in options
    ]
    stem_codes, stem_bounds = from_strings(stems)
    return {
        "lexicon": train_finite_verbs(forms_by_tense(gold.verbs), documents),
        **{"forms": table_of(forms), "stem_codes": stem_codes, "stem_bounds": stem_bounds},
        "weights": _weights(decisions),
        "quotatives": keys_of(_QUOTATIVES),
    }


def _weights(decisions: Sequence[tuple[Array, int]]) -> Array:
    """Logistic regression. A decision has a row of buckets for each stem, and the number of the right one."""
    weights, chance = np.zeros(1 << WEIGHT_BITS), np.random.default_rng(0)
    for epoch in range(_EPOCHS):
        for number in chance.permutation(len(decisions)):
            buckets, right = decisions[number]
            read = weights[buckets]
            errors = np.exp(read.sum(1))
            errors /= errors.sum()
            errors[right] -= 1
            weights[buckets] = read - _RATE * (1 - epoch / _EPOCHS) * (errors[:, None] + _DECAY * read)
    return np.clip(np.rint(weights / _STEP), -127, 127).astype(np.int8)


def correct_lemmas(models: Mapping[str, Arrays], sentences: Sequence[Corrected]) -> dict[str, Arrays]:
    """A word is listed if most of its uses, as a verb or else as no verb, were given one new lemma."""
    name = PROFILES[sentences[0].profile].pos
    tagger = pos_from(arrays := models[name])
    words = tagger.describe(tokens_of(sentences))
    keys = listing_keys(tagger, words, tagger.tag(words))
    lemmas = [
        (each.right.values[LEMMAS.column].get(word), each.earlier.values[LEMMAS.column].get(word))
        for each in sentences
        for word in each.right.words
    ]
    uses: defaultdict[int, Counter[str]] = defaultdict(Counter)
    new = set()
    for key, (right, earlier) in zip(keys.tolist(), lemmas, strict=True):
        if right:
            uses[key][right] += 1
            new |= {(key, right)} if right != earlier else set()
    listed = {key: lemma for key, lemma in new if 2 * uses[key][lemma] > uses[key].total()}
    return {name: arrays | listed_arrays(listed_lemmas(arrays) | listed)} if listed else {}


def score_lemmas(gold: Sequence[GoldDocument], results: Sequence[Document]) -> dict[str, Scores]:
    """Of the labelled verbs whose edges were found."""

    def compare(document: GoldDocument, result: Document) -> Iterator[Comparison]:
        if document.tagged:
            verbs = (word for word in document.tagged if word.upos in ("VERB", "AUX") and word.lemma)
            right = by_letters(document.text, ((word.start, word.end, word.lemma) for word in verbs))
            found = by_letters(document.text, ((token.start, token.end, token.lemma) for token in result.tokens))
            words = {span for span, _ in found}
            yield "verb_lemmas", {verb for verb in right if verb[0] in words}, found

    return {name: recall_of(scores) for name, scores in pooled(compare, gold, results).items()}
