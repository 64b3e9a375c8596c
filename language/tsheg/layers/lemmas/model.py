"""Lemmas: a word in one spelling and without its last tsheg. Context decides between the verbs that share a form."""

import zlib
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.batch import Batch, Columns
from tsheg.columns import with_values
from tsheg.compiled import Array, Arrays, inner_kernel, kernel
from tsheg.layers.pos.model import tagged_words
from tsheg.layers.pos.tagger import WORD, PosTagger
from tsheg.learners.chain import Items
from tsheg.profiles import NAMES, PROFILES
from tsheg.text.characters import ATTACHED, LETTER, TSHEG, class_of
from tsheg.text.codepoints import Texts, to_arrow
from tsheg.text.keys import join, syllable_key
from tsheg.text.lexicon import GRAMMAR, NEGATION, flags_of, lexicon_of
from tsheg.text.search_keys import bare_forms, hosts_in

CUES = 8
WEIGHT_BITS = 17
_LONGEST = 12  # code points of a syllable


@inner_kernel
def _before(codes: Array, first: int, at: int) -> tuple[int, int]:
    """The key and the start of the syllable before `at`. Its key is 0 if anything but a tsheg stands between."""
    end = start = at - (at > first and class_of(codes[at - 1]) == TSHEG)
    while start > max(first, end - _LONGEST) and class_of(codes[start - 1]) <= ATTACHED:
        start -= 1
    return (syllable_key(codes, start, end), start) if start < end else (0, first)


@inner_kernel
def _after(codes: Array, at: int, limit: int) -> tuple[int, int]:
    """The key and the end of the syllable that starts at `at`, or after the tsheg there."""
    start = end = at + (at < limit and class_of(codes[at]) == TSHEG)
    while end < min(limit, start + _LONGEST) and class_of(codes[end]) <= ATTACHED:
        end += 1
    return (syllable_key(codes, start, end), end) if start < end else (0, limit)


@inner_kernel
def cues_of(codes: Array, first: int, limit: int, at: int, profile: int) -> tuple[int, ...]:
    """For the verb whose syllable starts at `at`, in the sentence `codes[first:limit]`."""
    previous, start = _before(codes, first, at)
    second, start = _before(codes, first, start)
    _, end = _after(codes, at, limit)
    following, end = _after(codes, end, limit)
    further, _ = _after(codes, end, limit)
    return (
        0,
        profile,
        previous,
        second,
        join(second, previous),
        following,
        join(following, further),
        following ^ profile,
    )


@inner_kernel
def bucket_of(form: int, stem: int, number: int, cue: int) -> int:
    """The weight that the cue of this number gives to one of a form's stems."""
    return join(join(join(join(form, stem), number), cue), 0) >> 20 & (1 << WEIGHT_BITS) - 1


# Lemmas: a word in one spelling and without its last tsheg, with what an affix hid. A verb's is its present stem.

_TSHEG = ord("་")
_LONGEST_STEM = 16  # code points
# What may follow a verb's stem inside its word: nominalisers, and the auxiliaries that some conventions join on.
_SUFFIX_SYLLABLES = (
    "པ བ རྒྱུ མཁན ས ཡ ཡག ཡས ཚུལ ལུགས ཐབས སྟངས སྲོལ བྱ བྱེད འོས ལོང དུས ཆེད དོན ཁུལ ཚོད འདོད རྩིས ཚད གྲབས སྐོར སྟབས ཞོར "
    "འཆར སྐབས རྗེས རོགས མུས མྱོང ཙམ ཐེངས ཡུལ མགོ ཀ ཁ མ "
    "བཞིན ཟིན ཚར ཐུབ དགོས མིན མེད ཡོད ཡིན རེད འདུག སོང བྱུང གི ཀྱི གྱི གིན ཀྱིན གྱིན པར བར པས བས པའི བའི"
).split()
_SUFFIXES = lexicon_of({1: _SUFFIX_SYLLABLES})


class Lemmatizer(NamedTuple):
    # Its flags hold one more than the number of a stem: a form's first under the form's key, and its others
    # under `join(key, 1)`, `join(key, 2)` and so on.
    forms: Array
    stem_codes: Array
    stem_bounds: Array
    weights: Array  # int8, by `bucket_of`
    profile: int
    quotatives: Array  # the keys of those forms. With none, as in older bundles, they head verbal predicates

    def lemmas(self, sentences: Texts, starts: Array, ends: Array, is_verb: Array) -> pa.StringArray:
        """One for each word `starts[i]:ends[i]`, which are in order."""
        starts, ends = starts.astype(np.int32, copy=False), ends.astype(np.int32, copy=False)
        forms = bare_forms(sentences.codes, starts, ends, hosts_in(sentences, starts, ends))
        return to_arrow(Texts(*_with_stems(self, forms, sentences, starts, is_verb)))


def profile_cue(profile: str) -> int:
    return zlib.crc32(profile.encode())


def lemmatizer_from(arrays: Arrays, profile: str = NAMES[0]) -> Lemmatizer:
    """The first release's bundles give each form one stem, and so have no weights."""
    weights = arrays.get("weights", np.empty(0, np.int8))
    stems, quotatives = (arrays["stem_codes"], arrays["stem_bounds"]), arrays.get("quotatives", np.empty(0, np.int64))
    return Lemmatizer(arrays["forms"], *stems, weights, profile_cue(profile), quotatives)


@inner_kernel
def _syllable_end(codes: Array, at: int, end: int) -> int:
    while at < end and codes[at] != _TSHEG:
        at += 1
    return at


@inner_kernel
def stem_in(codes: Array, first: int, end: int) -> tuple[int, int]:
    """Where a verb's bare form has its stem, between any negation and its suffixes. A compound has none: (0, 0)."""
    start, stop = first, _syllable_end(codes, first, end)
    if stop < end and flags_of(GRAMMAR, syllable_key(codes, first, stop)) & NEGATION:
        start, stop = stop + 1, _syllable_end(codes, stop + 1, end)
    at = stop
    while at < end:
        suffix, at = at + 1, _syllable_end(codes, at + 1, end)
        if not flags_of(_SUFFIXES, syllable_key(codes, suffix, at)):
            return 0, 0
    return start, stop


@inner_kernel
def stem_start(codes: Array, start: int, limit: int, negated: bool) -> int:
    """Where that stem starts in the text, for a word that starts at `start`."""
    while negated and start < limit and class_of(codes[start]) <= ATTACHED:
        start += 1
    while start < limit and class_of(codes[start]) != LETTER:
        start += 1
    return start


@inner_kernel
def _best_stem(lemmatizer: Lemmatizer, form: int, cues: tuple[int, ...]) -> int:
    best, most, rank, stem = 0, -1 << 30, 0, flags_of(lemmatizer.forms, form)
    while stem:
        score = 0
        for number in range(CUES):
            score += lemmatizer.weights[bucket_of(form, stem, number, cues[number])]
        if score > most:
            best, most = stem, score
        rank += 1
        stem = flags_of(lemmatizer.forms, join(form, rank))
    return best


@kernel
def _with_stems(
    lemmatizer: Lemmatizer, forms: Texts, sentences: Texts, starts: Array, verbs: Array
) -> tuple[Array, Array]:
    codes, stem_codes, stem_bounds = forms.codes, lemmatizer.stem_codes, lemmatizer.stem_bounds
    out = np.empty(len(codes) + _LONGEST_STEM * verbs.sum(), np.int32)
    bounds, at, sentence = np.zeros(len(starts) + 1, np.int64), 0, 0
    for word in range(len(starts)):
        first, end, stem = forms.bounds[word], forms.bounds[word + 1], 0
        start, stop = stem_in(codes, first, end) if verbs[word] else (0, 0)
        if stop:
            form = syllable_key(codes, start, stop)
            stem = flags_of(lemmatizer.forms, form)
            if len(lemmatizer.weights) and flags_of(lemmatizer.forms, join(form, 1)):
                while sentences.bounds[sentence + 1] <= starts[word]:
                    sentence += 1
                begin, limit = sentences.bounds[sentence], sentences.bounds[sentence + 1]
                place = stem_start(sentences.codes, starts[word], limit, start > first)
                stem = _best_stem(lemmatizer, form, cues_of(sentences.codes, begin, limit, place, lemmatizer.profile))
            first, end = start, stop
        if stem:
            for letter in range(stem_bounds[stem - 1], min(stem_bounds[stem], stem_bounds[stem - 1] + _LONGEST_STEM)):
                out[at], at = stem_codes[letter], at + 1
        else:
            for letter in range(first, end):
                out[at], at = codes[letter], at + 1
        bounds[word + 1] = at
    return out[:at], bounds


# Lemmas that a user's corrections gave. They are kept with a tagger's arrays, and overrule the lemmatizer's.


def listing_keys(tagger: PosTagger, words: Items, tags: Array) -> Array:
    """A word has one key as a verb, and another as anything else."""
    is_verb = np.array([tag.startswith(("v.", "n.v.")) for tag in tagger.tags])[tags]
    return np.asarray(words.columns[:, WORD].astype(np.int64) << 1 | is_verb)


def listed_arrays(lemmas: dict[int, str]) -> Arrays:
    keys, texts = zip(*sorted(lemmas.items()), strict=True)
    return {"listed_keys": np.array(keys), "listed_lemmas": np.frombuffer("\t".join(texts).encode(), np.uint8)}


def listed_lemmas(arrays: Arrays) -> dict[int, str]:
    if "listed_keys" not in arrays:
        return {}
    return dict(
        zip(arrays["listed_keys"].tolist(), arrays["listed_lemmas"].tobytes().decode().split("\t"), strict=True)
    )


def find_lemmas(batch: Batch) -> Columns:
    """Each type's bare form, but for verbs, whose context counts, and for words that a user corrected."""
    tokens, types, (tagger, words, tags, _) = batch.tokens, batch.types, batch.shared(tagged_words)
    verbs, lemmatizer = (
        np.flatnonzero(batch.once(_verbal_tags)[tags]),
        lemmatizer_from(batch.models["verbs"], batch.profile),
    )
    stems = lemmatizer.lemmas(tokens.sentences, tokens.start[verbs], tokens.end[verbs], np.ones(len(verbs), bool))
    lemmas = with_values(tokens.coded(types.of_token, batch.shared(type_forms)), verbs, stems)
    if listed := listed_lemmas(batch.models[PROFILES[batch.profile].pos]):
        places = pc.index_in(listing_keys(tagger, words, tags), pa.array(list(listed), pa.int64()))
        corrected = pa.array(list(listed.values())).take(places.drop_null())
        lemmas = with_values(lemmas, np.flatnonzero(places.is_valid()), corrected)
    return {"lemmas": lemmas}


def type_forms(batch: Batch) -> pa.StringArray:
    """The bare form of each of `batch.types`. Ask through `batch.shared`."""
    return to_arrow(bare_forms(batch.tokens.sentences.codes, *batch.types[1:]))


def _verbal_tags(batch: Batch) -> Array:
    """Verbs, verbal nouns, and the quotative, which the gold counts as a verb."""
    return np.array([tag.startswith(("v.", "n.v.", "cl.quot")) for tag in batch.shared(tagged_words).tagger.tags])
