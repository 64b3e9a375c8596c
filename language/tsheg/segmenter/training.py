"""Learn a profile's segmenter from labelled text, whichever word convention that follows.

Where the two are known to differ, its choice is left open, and the gold that follows the convention decides.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from tsheg.compiled import Array, kernel
from tsheg.gold.common_words import CommonWord
from tsheg.learners.chain import Answers, Items, chosen, quantized, untrained
from tsheg.learners.chain_training import Schedule, train_perceptron
from tsheg.segmenter.features import LONGEST_MATCH, TEMPLATES, dictionary_of, syllable_items
from tsheg.segmenter.labels import ALLOWED, FOLLOWS, MAY_CONTINUE, MAY_CUT, MAY_END_WHOLE, labels_of, tokens_of
from tsheg.segmenter.segmenter import Segmenter
from tsheg.segmenter.tokens import Tokens
from tsheg.text.atoms import Atoms, atoms_of
from tsheg.text.codepoints import from_strings
from tsheg.text.keys import join
from tsheg.text.lexicon import flags_of, keys_of, table_of
from tsheg.text.units import unit_bounds
from tsheg.training.labelled import Labelled, unlabelled

_NEGATIONS = "མ མི"
_GRAMMAR_WORDS = "མ མི ཡོད མེད འདུག རེད ཡིན རྒྱུ བཞིན མཁན དག རྣམས ཞིག ནི"  # that it joins to the word before, or not
_PRONOUNS = "ཁོ མོ སུ ཅི དེ འདི ཚོ རྒྱུ ཕྱི"  # and others on which it often leaves a case affix
_ENDINGS = "པ བ མ"
_VOWELS = list(map(ord, "\u0f72\u0f74\u0f7a\u0f7c"))
_RARE = 3
_ENDS, _LONGEST_LISTED = MAY_CUT | MAY_END_WHOLE, 8


def _among(keys: Array, syllables: str) -> Array:
    return np.isin(keys, keys_of(syllables.split()))


def with_disputed_cuts_open(nanhai: Labelled) -> Labelled:
    atoms, cuts = nanhai.atoms(), nanhai.cuts
    opens = np.append(True, cuts[:-1] != MAY_CONTINUE)
    negation = opens & _among(atoms.key, _NEGATIONS) & (cuts == MAY_CONTINUE)
    before_grammar = np.append(_among(atoms.stem[1:], _GRAMMAR_WORDS) | _among(atoms.key[1:], _GRAMMAR_WORDS), False)
    # A last མ is the ending of a noun such as ཉི་མ, and never a negation.
    before_grammar &= ~np.append(_among(atoms.stem[1:], "མ") & (cuts[1:] != MAY_CONTINUE), False)
    is_open = np.isin(nanhai.codes[atoms.cut - 1], _VOWELS) | _among(atoms.stem, _ENDINGS)
    affixed = (cuts == MAY_END_WHOLE) & (_among(atoms.stem, _PRONOUNS) | (~opens & is_open & _rare(atoms.key)))
    opened = (
        np.where(negation | before_grammar & (cuts != MAY_CUT), MAY_CONTINUE | MAY_END_WHOLE, 0) | affixed * MAY_CUT
    )
    return nanhai._replace(cuts=((cuts | opened) & unlabelled(nanhai.texts).cuts).astype(np.uint8))


def with_plurals_open(verb_corpus: Labelled) -> Labelled:
    """The verb corpus leaves the plural on half of its nouns, so here Nanhai decides, which cuts it."""
    stems, cuts = verb_corpus.atoms().stem, verb_corpus.cuts
    joined = np.append(_among(stems[1:], "ཚོ") & (cuts[1:] != MAY_CONTINUE), False) & (cuts == MAY_CONTINUE)
    return verb_corpus._replace(cuts=(cuts | joined * MAY_END_WHOLE).astype(np.uint8))


def _rare(keys: Array) -> Array:
    """Whether each atom and the one before it seldom stand together, as in a name with an affix."""
    keys = keys.astype(np.uint64)
    _, pair, counts = np.unique(np.roll(keys, 1) << np.uint64(32) | keys, return_inverse=True, return_counts=True)
    return np.asarray(counts[pair] <= _RARE)


def with_common_cuts(text: Labelled, words: Sequence[CommonWord]) -> Labelled:
    """Cut the listed phrases and join the listed words, wherever the labels let a word start and end with them."""
    if not (words := [word for word in words if word.parts]):
        return text
    listed = atoms_of(from_strings(word.word for word in words))
    wanted = np.array([cut for word in words for cut in _cuts_of(word)], np.uint8)
    table = table_of({key: number for number, key in enumerate(keys_of(word.word for word in words).tolist(), 1)})
    cuts = _with_listed_cuts(text.atoms(), text.cuts, unlabelled(text.texts).cuts, table, listed.bounds, wanted)
    return text._replace(cuts=cuts)


def _cuts_of(word: CommonWord) -> list[int]:
    """For each of its syllables. A part that no tsheg comes before is an affix."""
    cuts, at = list[int](), 0
    for part in word.parts:
        if at and word.word[at] != "་":
            cuts[-1] = MAY_CUT
        else:
            cuts += [MAY_CONTINUE] * part.count("་") + [MAY_END_WHOLE]
        at = word.word.index(part, at) + len(part)
    return cuts


@kernel
def _with_listed_cuts(atoms: Atoms, known: Array, possible: Array, table: Array, bounds: Array, wanted: Array) -> Array:
    """The longest match decides. `wanted[bounds[i]:bounds[i + 1]]` are the cuts of the table's word i + 1."""
    cuts, first = known.copy(), 0
    while first < len(cuts):
        key, word, end, last_cut = 0, 0, first + 1, 0
        for last in range(first, min(first + _LONGEST_LISTED, len(cuts)) * (first == 0 or cuts[first - 1] & _ENDS > 0)):
            host, key = flags_of(table, join(key, int(atoms.stem[last]))), join(key, int(atoms.key[last]))
            whole = flags_of(table, key)
            if (whole or host) and known[last] & _ENDS:
                word, end, last_cut = whole or host, last + 1, MAY_END_WHOLE if whole else MAY_CUT
            if not possible[last] & MAY_CONTINUE and not possible[last] & MAY_CUT:
                break
        for atom in range(first, end if word else first):
            cut = wanted[bounds[word - 1] + atom - first] if atom + 1 < end else last_cut
            cuts[atom] = cut if cut & possible[atom] else cuts[atom]
        first = end
    return cuts


_BUCKET_BITS = 20
_FOLDS, _MOST_SEEN = 8, 100_000
_WARM_UP = Schedule(epochs=3, margin=40, dropout=0.1)
_SCHEDULE = Schedule(epochs=8, margin=100, dropout=0.2)
_STEP = 1.0
_UNKNOWN_WORD_PENALTY = 8.0


def train_segmenter(text: Labelled, lists: Sequence[Iterable[str]], related: Labelled | None = None) -> Segmenter:
    """`related` follows another convention. It gives the starting weights, which `text` then corrects."""
    items, dictionary = held_out_items(text, lists)
    chain = untrained(TEMPLATES, _BUCKET_BITS, ALLOWED, FOLLOWS)
    if related:
        chain = train_perceptron(chain, *_examples(related, items_with(related, dictionary)), _WARM_UP)
    chain = train_perceptron(chain, *_examples(text, items), _SCHEDULE)
    return Segmenter(quantized(chain, _STEP), dictionary, _UNKNOWN_WORD_PENALTY / _STEP)


def teaching_units(text: Labelled, items: Items) -> Array:
    """Those of which something is known, each as often as it counts."""
    return text.sequences(np.append(items.starts, len(text.cuts)), text.cuts != items.mask)


def _examples(text: Labelled, items: Items) -> tuple[Items, Answers]:
    return chosen(items, teaching_units(text, items)), Answers(text.cuts.astype(np.uint16), ALLOWED)


def items_with(text: Labelled, dictionary: Array) -> Items:
    """One sequence for each shad unit."""
    atoms = text.atoms()
    units = unit_bounds(text.codes, atoms)
    return syllable_items(text.codes, atoms, units[:-1], units[1:], dictionary)


def known_labels(text: Labelled) -> Array:
    """Where the cut is not known, the word ends whole."""
    return labels_of(text.cuts == MAY_CONTINUE, text.cuts == MAY_CUT)


def held_out_items(text: Labelled, lists: Sequence[Iterable[str]]) -> tuple[Items, Array]:
    """Each fold as the other folds' words describe it, or the model would trust "seen" blindly; and the dictionary."""
    atoms = text.atoms()
    units = unit_bounds(text.codes, atoms)
    first_atoms, keys = _known_words(text, atoms)
    words, word = np.unique(keys, return_inverse=True)
    beginnings = np.unique(_beginnings(atoms.key, text.cuts))

    def dictionary(among: Array) -> Array:
        counts = np.bincount(word[among], text.times[first_atoms[among]], len(words))
        seen = np.argsort(-counts, kind="stable")[: min(_MOST_SEEN, np.count_nonzero(counts))]
        return dictionary_of(lists, words[seen], beginnings)

    whole = dictionary(np.ones(len(word), bool))
    items = syllable_items(text.codes, atoms, units[:-1], units[1:], whole)
    edges = np.unique(np.linspace(0, len(units) - 1, _FOLDS + 1).astype(np.int64))
    for first, limit in pairwise(edges):
        others = dictionary((first_atoms < units[first]) | (first_atoms >= units[limit]))
        fold = syllable_items(text.codes, atoms, units[first:limit], units[first + 1 : limit + 1], others)
        items.columns[units[first] : units[limit]] = fold.columns[units[first] : units[limit]]
    return items, whole


def _known_words(text: Labelled, atoms: Atoms) -> tuple[Array, Array]:
    """The first atom and the key of each token whose edges are all known."""
    starts, ends = tokens_of(text.codes, atoms, known_labels(text))
    first, last = (np.searchsorted(atoms.start, edges, "right") - 1 for edges in (starts, ends - 1))
    unknown = text.cuts & (text.cuts - 1) > 0
    known = ~unknown[last] & ~np.append(False, unknown & (text.cuts & MAY_CONTINUE > 0))[first]
    bounds = np.searchsorted(starts[known], text.bounds)
    return first[known], Tokens(text.texts, bounds, starts[known], ends[known]).keys()


@kernel
def _beginnings(keys: Array, cuts: Array) -> Array:
    found, count, word, length = np.empty(len(keys), np.int64), 0, 0, 0
    for atom in range(len(keys)):
        word, length = (join(word, int(keys[atom])), length + 1) if cuts[atom] == MAY_CONTINUE else (0, 0)
        found[count] = word
        count += 0 < length < LONGEST_MATCH
    return found[:count]
