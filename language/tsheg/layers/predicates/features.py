"""What the predicate CRF and the rules read of the words and tags around each syllable.

Labelling syllables frees a predicate's edges from any one segmentation.
"""

from collections.abc import Sequence

import numpy as np

from tsheg.compiled import Array, kernel, unsigned
from tsheg.layers.pos.tagger import ANY_TENSE, CLUSTER, WIDE_CLUSTER, WORD
from tsheg.layers.pos.upos import by_prefix
from tsheg.learners.chain import Items, Template, items_of, window
from tsheg.segmenter.tokens import Tokens, token_at
from tsheg.text.atoms import SYLLABLE, Atoms
from tsheg.text.lexicon import GRAMMAR, flags_of, lexicon_of

LINKING, EXISTENTIAL, ASPECT, NEGATIVE, NOMINALISER, LIGHT, MOOD, LAST_MOOD, DIRECTION, QUALITY, GENITIVE = (
    1 << bit for bit in range(11)
)

PHRASE = lexicon_of(
    {
        flag: syllables.split()
        for flag, syllables in {
            LINKING: "ཡིན རེད མིན ལགས",
            EXISTENTIAL: "ཡོད འདུག མེད མཆིས ཡོག གདའ",
            # With the linking and existential verbs, these mark aspect and evidence after a verb.
            ASPECT: "པ བ པར བར རྒྱུ གི ཀྱི གྱི ཡི གིན ཀྱིན གྱིན བཞིན སོང བྱུང ཤག བཞག",
            NEGATIVE: "མེད མིན",
            NOMINALISER: "པ བ རྒྱུ མཁན",
            # They make one predicate with a verb in པར before them.
            LIGHT: "འགྱུར གྱུར བྱ བྱེད བྱས བྱོས བགྱི བགྱིད བགྱིས མཛད འདོད ནུས དགོས རིགས ཤོག",
            MOOD: "གོ ངོ དོ ནོ བོ མོ རོ ལོ སོ ཏོ གམ ངམ དམ ནམ བམ མམ རམ ལམ སམ ཏམ ཅིག ཞིག ཤིག ཨེ",
            # Mood words only at the very end of a sentence; elsewhere པས gives a reason.
            LAST_MOOD: "པས བས ངས གས ཨང ཨ ཡ",
            DIRECTION: "ཕྱིར ཡར ཕར ཚུར སླར",
            # Adjective stems, which can stand as a predicate with no copula.
            QUALITY: "ཆེ ཆུང མང ཉུང མཐོ དམའ རིང ཐུང བཟང ངན ལེགས ཡག མཛེས སྙན ཞིམ གྲང ཚ དྲོ བསིལ ཟབ མཐུག སྲབ ལྕི "
            "དཀའ སླ དཀོན མགྱོགས མྱུར ཡངས དོག གཙང བཙོག ཕྱུག དབུལ ཞན སྐྱིད དཀར དམར མངར སྦོམ ཕྲ",
            GENITIVE: "གི ཀྱི གྱི ཡི པའི བའི དེའི ཅིའི འདིའི",
        }.items()
    }
)

OTHER, VERB, FOLLOWER, VERBAL_NOUN, FOLLOWING_NOUN, NEGATION, ADJECTIVE, ADVERB, DEGREE = range(9)
TERMINATIVE, CONTINUATIVE, MOOD_WORD, NOUN, PUNCTUATION = range(9, 14)

_BY_PREFIX = {
    "v": VERB, "v.aux": FOLLOWER, "v.cop": FOLLOWER, "n.v": VERBAL_NOUN, "n.v.aux": FOLLOWING_NOUN, "neg": NEGATION,
    "adj": ADJECTIVE, "adv": ADVERB, "adv.intense": DEGREE, "adv.proclausal": OTHER, "case.term": TERMINATIVE,
    "cv.term": TERMINATIVE, "cv.cont": CONTINUATIVE, "cv.gen": CONTINUATIVE, "cv.fin": MOOD_WORD,
    "cv.ques": MOOD_WORD, "cv.imp": MOOD_WORD, "n": NOUN, "punc": PUNCTUATION,
}  # fmt: skip


def classes_of(tags: Sequence[str]) -> Array:
    return by_prefix(tags, _BY_PREFIX, OTHER)


OUTSIDE, BEGIN, INSIDE = range(3)
ALLOWED = np.array([[True, True, True], [True, False, False]])  # for a syllable; for any other atom
FOLLOWS = np.ones((4, 4), bool)
FOLLOWS[[OUTSIDE, 3], INSIDE] = False

# WORDS, TAGS and CLASSES are five columns each: the syllable's own word, and two words to either side.
KEY, PLACE, TENSES, STEM, FORM, WORDS, TAGS, CLASSES = 0, 1, 2, 3, 4, 7, 12, 17
OWN_CLUSTER, OWN_WIDE_CLUSTER, NEXT_CLUSTER, NEXT_WIDE_CLUSTER, LAST_WIDE_CLUSTER = range(20, 25)
_COLUMNS, _MEMO_BITS = 25, 12


def _around(column: int, *offsets: int) -> Template:
    return [(column + offset, 0) for offset in offsets]


TEMPLATES: list[Template] = [
    # Sha and Pereira's chunking template, which the paper takes for its baseline.
    *(_around(WORDS, offset) for offset in (-2, -1, 0, 1, 2)),
    *(_around(WORDS, offset, offset + 1) for offset in (-1, 0)),
    *(_around(TAGS, offset) for offset in (-2, -1, 0, 1, 2)),
    *(_around(TAGS, offset, offset + 1) for offset in (-2, -1, 0, 1)),
    *(_around(TAGS, offset, offset + 1, offset + 2) for offset in (-2, -1, 0)),
    # What tells the syllables of one word apart.
    *(window(KEY, offset) for offset in (-1, 0, 1, 2)),
    *(window(KEY, offset, offset + 1) for offset in (-1, 0, 1)),
    [(PLACE, 0), (TAGS, 0)],
    [(PLACE, 0), (TENSES, 0)],
    [(TENSES, 0), (KEY, 1)],
    # Coarser views, which carry over to verbs that the gold lacks.
    window(STEM, 0),
    window(KEY, -2),
    window(KEY, 0, 1, 2),
    *(window(FORM, offset, offset + 1, offset + 2) for offset in (-1, 0)),
    *(_around(CLASSES, offset, offset + 1, offset + 2) for offset in (-1, 0)),
    *([(CLASSES, 0), (KEY, offset)] for offset in (-1, 1)),
    *([(CLASSES + offset, 0), (KEY, 0)] for offset in (-1, 1)),
    [(CLASSES, 0), (KEY, 0), (PLACE, 0)],
    [(CLASSES, 0), (KEY, 1), (KEY, 2)],
    [(CLASSES, 0), (KEY, 1), (CLASSES + 2, 0)],
    [(CLASSES - 1, 0), (KEY, 0), (KEY, 1)],
    [(TENSES, -1), (KEY, 0)],
    [(KEY, 0), (TENSES, 1), (FORM, 1)],
    # The paper's word embeddings, as clusters.
    *(window(column, 0) for column in (OWN_CLUSTER, OWN_WIDE_CLUSTER, NEXT_CLUSTER)),
    [(OWN_CLUSTER, 0), (CLASSES + 1, 0)],
    [(OWN_WIDE_CLUSTER, 0), (KEY, 1)],
    [(OWN_WIDE_CLUSTER, 0), (NEXT_WIDE_CLUSTER, 0), (PLACE, 0)],
    [(LAST_WIDE_CLUSTER, 0), (OWN_WIDE_CLUSTER, 0), (PLACE, 0)],
]


def syllable_items(tokens: Tokens, atoms: Atoms, words: Items, tags: Array, classes: Array, lexicon: Array) -> Items:
    """One sequence for each sentence. `tags` holds a number for each word's tag."""
    columns = _describe(atoms, tokens.bounds, tokens.start, tokens.end, words.columns, tags, classes, lexicon)
    return items_of(columns, (atoms.kind != SYLLABLE).view(np.uint8), atoms.bounds[:-1], atoms.bounds[1:])


def spans_of(labels: Array) -> tuple[Array, Array]:
    """The first and the last item of each span."""
    closes = (labels != OUTSIDE) & (np.append(labels[1:], OUTSIDE) != INSIDE)
    return np.flatnonzero(labels == BEGIN), np.flatnonzero(closes)


@kernel
def _describe(
    atoms: Atoms, bounds: Array, starts: Array, ends: Array, words: Array, tags: Array, classes: Array, lexicon: Array
) -> Array:
    columns = np.zeros((len(atoms.key), _COLUMNS), np.uint32)
    seen = np.zeros((1 << _MEMO_BITS if len(columns) > 1 << _MEMO_BITS else 1, 3), np.uint32)  # key, FORM and TENSES
    for sentence in range(len(bounds) - 1):
        first, limit = bounds[sentence], bounds[sentence + 1]
        token = first
        for atom in range(unsigned(atoms.bounds[sentence]), unsigned(atoms.bounds[sentence + 1] * (first < limit))):
            row, key, start = columns[atom], atoms.key[atom], atoms.start[atom]
            token = token_at(ends, token, limit, start)
            known = seen[key >> 32 - _MEMO_BITS & len(seen) - 1]
            if known[0] != key:
                known[0], known[1] = key, flags_of(PHRASE, key) << 16 | flags_of(GRAMMAR, key)
                known[2] = flags_of(lexicon, key) & ANY_TENSE
            row[KEY], row[STEM], row[FORM], row[TENSES] = key, atoms.stem[atom], known[1], known[2]
            spare = ends[unsigned(token)] - atoms.end[atom]
            row[PLACE] = (starts[unsigned(token)] == start) + 2 * (spare == 0) + 4 * (spare < 0)
            row[OWN_CLUSTER], row[OWN_WIDE_CLUSTER] = (
                words[unsigned(token), CLUSTER],
                words[unsigned(token), WIDE_CLUSTER],
            )
            if token > first:
                row[LAST_WIDE_CLUSTER] = words[unsigned(token - 1), WIDE_CLUSTER]
            if token + 1 < limit:
                following = words[unsigned(token + 1)]
                row[NEXT_CLUSTER], row[NEXT_WIDE_CLUSTER] = following[CLUSTER], following[WIDE_CLUSTER]
            for offset in range(-2, 3):
                if first <= token + offset < limit:
                    near = unsigned(token + offset)
                    row[WORDS + offset], row[TAGS + offset] = words[near, WORD], tags[near]
                    row[CLASSES + offset] = classes[near] + 1
    return columns
