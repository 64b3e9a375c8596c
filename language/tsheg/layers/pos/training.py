"""Learn a part-of-speech tagger from words whose tags are known, or narrowed.

Only the classical gold has such tags. The modern sets label some words with UPOS, which narrows the choice.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tsheg.compiled import Array
from tsheg.gold.common_words import CommonWord
from tsheg.gold.documents import GoldDocument, LabelledWord
from tsheg.gold.sets import Gold
from tsheg.layers.pos import tagger as pos
from tsheg.layers.pos.upos import ASPECT, FOREIGN_WORD, NUMBER, PUNCTUATION, SANSKRIT, upos_of
from tsheg.learners.chain import Answers, Items, chosen, quantized, untrained
from tsheg.learners.chain_training import Schedule, train_perceptron
from tsheg.text.lexicon import keys_of, lexicon_of_keys, table_of
from tsheg.training.sentences import Sentences

TaggedSpan = tuple[int, int, int]  # start, end, and a row of `TagChoices.allowed`

_NAME, _NO_VERB, _NO_NAME = r"n\.prop", rf"(?!(n\.)?v\.|{ASPECT}|punc).*", r"(?!n\.prop).*"
_BY_UPOS = {
    "NOUN": r"n\.(count|mass|rel)", "PROPN": _NAME, "PRON": r"p\..*", "DET": r"d\..*", "ADP": r"case\..*",
    "ADJ": r"adj|num\.ord", "ADV": r"adv\..*", "NUM": r"num\.card", "SCONJ": r"cv\..*",
}  # fmt: skip
_FINITE, _NOMINALISED, _EITHER = "", r"n\.", r"(n\.)?"
_MAIN, _AUXILIARY = r"v\.(?!aux).*", r"v\.aux"
_VERBS = [form + kind for form in (_FINITE, _NOMINALISED, _EITHER) for kind in (_MAIN, _AUXILIARY)]
_PATTERNS = [".*", _NO_VERB, _NO_NAME, *_BY_UPOS.values(), *_VERBS]

_NOMINALISER = re.compile("་(པ|བ|རྒྱུ|མཁན)$")
_ASPECT_PARTICLE = re.compile("(གི|ཀྱི|གྱི|ཡི|གིན|ཀྱིན|གྱིན|བཞིན|པ|བ|རྒྱུ)་")
_ADJECTIVE_ENDING = re.compile("་(པོ|བོ|མོ|པ|མ)$")
_USUAL = 0.8  # the share of a word's labels that makes one its own
_FEWEST = 3


def _form(document: GoldDocument, start: int, end: int) -> str:
    return document.text[start:end].rstrip("་༌")


class TagChoices:
    def __init__(self, gold: Gold) -> None:
        tagged = {tag for each in gold.classical for tag in each.xpos}
        self.tags = sorted({*tagged, NUMBER, FOREIGN_WORD, PUNCTUATION, ASPECT})
        patterns = [*_PATTERNS, *map(re.escape, self.tags)]
        self.allowed = np.array([[bool(re.fullmatch(each, tag)) for tag in self.tags] for each in patterns])
        self.allowed[~self.allowed.any(axis=1)] = True
        self.first_tag, self.no_verb = len(_PATTERNS), _PATTERNS.index(_NO_VERB)
        self.only_verbs = np.array([each in _VERBS for each in patterns])
        self._rows = {tag: row for row, tag in enumerate(self.tags, self.first_tag)}
        self._usual = _usual_classes(gold)

    def row_of(self, tag: str) -> int:
        return self._rows.get(tag, 0)

    def of_soas(self, document: GoldDocument) -> list[TaggedSpan]:
        return [(*span, self.row_of(tag)) for span, tag in zip(document.words, document.xpos, strict=True)]

    def of_brat(self, document: GoldDocument) -> list[TaggedSpan]:
        words = sorted(document.tagged, key=lambda word: word.start)
        spans = [(*word[:2], _PATTERNS.index(self._brat_pattern(document, word))) for word in words]
        for verb, auxiliary in pairwise(words):
            particle = _ASPECT_PARTICLE.match(document.text, verb.end, auxiliary.start)
            if particle and verb.upos in ("VERB", "AUX") and auxiliary.is_auxiliary:
                spans.append((*particle.span(), self._rows[ASPECT]))
        return spans

    def _brat_pattern(self, document: GoldDocument, word: LabelledWord) -> str:
        form = _form(document, word.start, word.end)
        if word.upos in ("VERB", "AUX"):
            nominalised = word.is_nominalised or _NOMINALISER.search(form)
            ending = _NOMINALISED if nominalised else _EITHER if "་" in form else _FINITE
            return ending + (_AUXILIARY if word.is_auxiliary else _MAIN)
        # Its labellers often wrote NOUN for any head word.
        return _BY_UPOS.get(self._usual.get(form, "NOUN") if word.upos == "NOUN" else word.upos, ".*")

    def of_silver(self, document: GoldDocument) -> list[TaggedSpan]:
        """Another model's labels are trusted only for words that it always labels alike."""
        spans = []
        for word in document.tagged:
            usual = self._usual.get(form := _form(document, word.start, word.end))
            if usual == "NOUN" == word.upos and "་" in form:
                spans.append((*word[:2], _PATTERNS.index(_NO_NAME)))
            elif usual == "PROPN" or (usual == "ADJ" == word.upos and _ADJECTIVE_ENDING.search(form)):
                spans.append((*word[:2], _PATTERNS.index(_BY_UPOS[usual])))
        return spans


def _usual_classes(gold: Gold) -> dict[str, str]:
    """The UPOS of each word that nearly always has the same one. One syllable is too ambiguous, but as a pronoun."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for form, upos in _labelled_forms(gold):
        counts[form][upos] += 1
    usual = {}
    for form, classes in counts.items():
        ((upos, count),) = classes.most_common(1)
        trusted = upos == "PRON" or ("་" in form and upos in ("NOUN", "PROPN", "ADJ"))
        if trusted and count >= max(_FEWEST, _USUAL * classes.total()):
            usual[form] = upos
    return usual


def _labelled_forms(gold: Gold) -> Iterator[tuple[str, str]]:
    for document in gold.classical:
        for span, tag in zip(document.words, document.xpos, strict=True):
            yield _form(document, *span), upos_of(tag, "VERB")
    for document in (*gold.predicates, *gold.silver):
        yield from ((_form(document, word.start, word.end), word.upos) for word in document.tagged)


_JOINED_VERBS = ("v.", "n.v.")
_WITH_NEGATIONS = slice(3, None, 4)
# From the tags of a phrase's parts to its own. The first pattern that matches decides; with none, it stays apart.
_PHRASES = [
    (r".*\b(punc|neg)\b.*", None),
    (r".*\bv\.\S+ (?!case\.term$).*", None),  # a verb stays a word, but for one in an adverb such as ལྷག་པར
    (r"(case|cl)\.\S+ (n\.v\.\S+)", r"\2"),  # ལ་སོགས་པ
    (r".*\bv\.\S+", None),  # learning compound verbs too made predicates worse
    (r"n\.rel (case\.\S+)", r"\1"),  # ཆེད་དུ
    (r"(adv\.\S+) .*", r"\1"),  # འོན་ཀྱང
    (r"(n\.\S+) case\.\S+", None),  # a noun in a case, which the segmenter should have cut
    (r".* case\.(term|loc|ela|abl|all)", "adv.proclausal"),  # དེ་ནས, དཔེར་ན
    (r".* (n\.prop|num\.ord)", r"\1"),
    (r"((?:n|p|d|num|adj)\b\S*) .*", r"\1"),  # ང་རང, དེ་དག
]


def in_longer_words(documents: Sequence[GoldDocument], sentences: pa.Table, nouns: Array) -> list[GoldDocument]:
    """`sentences` are the documents as the modern segmenter cuts them. `nouns` are spelt like a negated verb."""
    joined = _with_phrases_joined(documents, sentences)
    # Users' own tokens may keep a negation on its verb.
    joined[_WITH_NEGATIONS] = [_with_negation_joined(each, nouns) for each in joined[_WITH_NEGATIONS]]
    return joined


def with_negations(by_teacher: Sequence[GoldDocument], nouns: Array) -> list[GoldDocument]:
    """Copies of some of a teacher's negated sentences, or its nouns in མི and མ would drown the gold's examples."""
    negated = [each for each in by_teacher if each.profile == "modern" and "neg" in each.xpos]
    return [_with_negation_joined(each, nouns) for each in negated[::3]]


def _with_negation_joined(document: GoldDocument, nouns: Array) -> GoldDocument:
    """A negation and its verb are one word. མི་རིགས is a noun."""
    joined = GoldDocument(document.name, document.text)
    for (start, end), tag in zip(document.words, document.xpos, strict=True):
        negated = joined.xpos[-1:] == ["neg"] and tag.startswith(_JOINED_VERBS) and joined.words[-1][1] == start
        if negated and keys_of([document.text[joined.words[-1][0] : end]])[0] not in nouns:
            start = joined.words.pop()[0]
            joined.xpos.pop()
        joined.words.append((start, end))
        joined.xpos.append(tag)
    return joined


def phrase_tag(tags: Sequence[str]) -> str | None:
    for pattern, template in _PHRASES:
        if found := re.fullmatch(pattern, " ".join(tags)):
            return template and found.expand(template)
    return None


def _with_phrases_joined(documents: Sequence[GoldDocument], sentences: pa.Table) -> list[GoldDocument]:
    """Join the words that make up one token of `sentences`. Unmet, such tokens would be taken for names."""
    starts_by_end: list[dict[int, int]] = [{} for _ in documents]
    for row in sentences.select(["document", "token_starts", "token_ends"]).to_pylist():
        starts_by_end[row["document"]].update(zip(row["token_ends"], row["token_starts"], strict=True))
    return list(map(_joined, documents, starts_by_end))


def _joined(document: GoldDocument, starts_by_end: dict[int, int]) -> GoldDocument:
    joined = GoldDocument(document.name, document.text)
    numbers = {start: number for number, (start, _) in enumerate(document.words)}
    for last, ((start, end), tag) in enumerate(zip(document.words, document.xpos, strict=True)):
        first = numbers.get(starts_by_end.get(end, start), last)
        if first < last and (whole := phrase_tag(document.xpos[first : last + 1])):
            del joined.words[first - last :], joined.xpos[first - last :]
            start, tag = document.words[first][0], whole
        joined.words.append((start, end))
        joined.xpos.append(tag)
    return joined


_BITS, _STEP = 17, 1.0
_SCHEDULE = Schedule(epochs=8, margin=15, dropout=0.15)
_MUCH_TEXT, _EPOCHS_OF_MUCH_TEXT = 600_000, 5  # words
_WORDS_OF_AN_OPEN_CLASS = 40
_HANDICAP = 30  # of a tag that a common word is not listed with. Context can outweigh it, as in a mantra
_HABIT = 0.3  # the share of a word's labels from which they are a habit of the gold, and no exception
_PLAINEST = {
    "NOUN": "n.count", "VERB": "v.invar", "ADJ": "adj", "ADV": "adv.proclausal", "DET": "d.det", "PRON": "p.indef",
    "ADP": "case.term", "SCONJ": "cv.sem", "PART": "cl.focus", "X": SANSKRIT,
}  # fmt: skip
MOST_TAGS = 250  # a label is one byte


class TaggedText(NamedTuple):
    blank: pos.PosTagger  # with its lexicon, and no weights yet
    words: Items
    answers: Answers
    sentences: Array  # those that teach, each as often as it counts


def listed_flags(word_lists: Sequence[Mapping[str, str | None]]) -> dict[int, Array]:
    entries = [entry for words in word_lists for entry in words.items()]
    flags = {1 << pos.LISTED_SHIFT: keys_of(word for word, _ in entries)}
    for bit, name in enumerate(pos.LISTED_CLASSES, pos.LISTED_SHIFT + 1):
        flags[1 << bit] = keys_of(word for word, upos in entries if upos == name)
    return flags


def tags_of(word: CommonWord, tags: Sequence[str]) -> tuple[str, ...]:
    """Those that it may have. The first is for a use that is labelled with none of them."""
    named = [tag for tag in word.xpos if tag in tags]
    found = list[str]()
    for upos in word.upos:
        of_class = [tag for tag in named if upos_of(tag, "VERB") == upos]
        found += of_class or [_PLAINEST.get(upos, ""), *(tag for tag in tags if upos_of(tag, "VERB") == upos)]
    return tuple(dict.fromkeys(tag for tag in found if tag in tags and tag != FOREIGN_WORD))


def _common_masks(words: Sequence[CommonWord], tags: Sequence[str], first_mask: int) -> tuple[Array, Array, Array]:
    """The tagger's table of common words; and for each mask that it adds, the tags that it favours, and the first."""
    by_word = {word.word: found for word in words if (found := tags_of(word, tags))}
    masks = {found: mask for mask, found in enumerate(sorted(set(by_word.values())), first_mask)}
    table = table_of(dict(zip(keys_of(by_word).tolist(), map(masks.__getitem__, by_word.values()), strict=True)))
    favoured = np.array([np.isin(tags, found) for found in masks], bool).reshape(-1, len(tags))
    return table, favoured, np.array([tags.index(found[0]) for found in masks], np.int64)


def _overruled(keys: Array, clashes: Array, is_judged: Array) -> Array:
    """Which labels give way to the common words. The gold's stand where they are exceptions among a word's uses."""
    _, word = np.unique(keys, return_inverse=True)
    is_habit = np.bincount(word, clashes & is_judged) > _HABIT * np.bincount(word, is_judged)
    return np.asarray(clashes & (is_habit[word] | ~is_judged))


def tagged_text(
    sentences: Sentences,
    is_gold: Array,
    choices: TagChoices,
    flags: Mapping[int, Array],
    clusters: Array,
    common_words: Sequence[CommonWord] = (),
) -> TaggedText:
    """`is_gold` says for each atom whether people labelled it, as text of this profile."""
    text, atoms, tokens = sentences
    first, last = sentences.atoms_at(tokens.start), sentences.atoms_at(tokens.end - 1)
    is_affix = tokens.start > atoms.start[first]
    rows = text.tags[first, is_affix.astype(int)]
    # A token that straddles two labels has neither, and of stacked affixes only the last is labelled.
    rows[np.where(is_affix, tokens.end < atoms.end[last], text.tags[last, 0] != rows)] = 0

    keys, narrow = tokens.keys(), choices.allowed.sum(axis=1)[rows] < len(choices.tags) / 2
    is_known = narrow | (rows >= choices.first_tag)
    lexicon = lexicon_of_keys({**flags, pos.SEEN: keys[is_known]})
    distinct = np.bincount(np.unique(keys << 16 | rows) & 0xFFFF, minlength=len(choices.allowed))[choices.first_tag :]
    is_open = distinct >= min(max(_WORDS_OF_AN_OPEN_CLASS, distinct.max() // 200), distinct.max() // 2)
    by_kind = pos.allowed_tags(choices.tags, is_open)
    common, favoured, plainest = _common_masks(common_words, choices.tags, len(by_kind))
    allowed = np.vstack([by_kind, np.broadcast_to(by_kind[0], favoured.shape)])
    chain = untrained(pos.TEMPLATES, _BITS, allowed)
    chain.masks[len(by_kind) :] -= _HANDICAP * ~favoured
    blank = pos.PosTagger(chain, lexicon, choices.tags, clusters, common)
    words = blank.describe(tokens)

    fits = (choices.allowed @ np.vstack([by_kind, favoured]).T)[rows, words.mask]
    is_common = words.mask >= len(by_kind)
    rows[~fits & ~is_common] = 0
    clashes = ~fits & is_common & (rows != choices.row_of(SANSKRIT))
    overruled = _overruled(keys, clashes, is_gold[first] & is_known)
    rows[overruled] = choices.first_tag + plainest[words.mask[overruled] - len(by_kind)]
    return TaggedText(blank, words, Answers(rows, choices.allowed), text.sequences(atoms.bounds, text.tags[:, 0] > 0))


def train_tagger(text: TaggedText, left_out: Array | None = None) -> pos.PosTagger:
    """`left_out` are the numbers of sentences that it must not learn from."""
    words = chosen(
        text.words, text.sentences if left_out is None else text.sentences[~np.isin(text.sentences, left_out)]
    )
    schedule = _SCHEDULE._replace(epochs=_EPOCHS_OF_MUCH_TEXT) if len(words.mask) > _MUCH_TEXT else _SCHEDULE
    chain = train_perceptron(text.blank.chain, words, text.answers, schedule)
    return text.blank._replace(chain=quantized(chain, _STEP))
