"""Tables from word keys to flags, which kernels probe, and the closed classes of words that the text rules consult."""

from collections.abc import Iterable, Mapping

import numpy as np

from tsheg.compiled import Array, inner_kernel, kernel, signed, unsigned
from tsheg.simd import bits_above, leading, load, xor
from tsheg.text.codepoints import from_strings
from tsheg.text.keys import word_keys

_ROOMY = 2047  # slots
_PROBED = 4  # slots at once


def keys_of(words: Iterable[str]) -> Array:
    return word_keys(*from_strings(words))


def lexicon_of(words_by_flag: Mapping[int, Iterable[str]]) -> Array:
    return lexicon_of_keys({flag: keys_of(words) for flag, words in words_by_flag.items()})


def lexicon_of_keys(keys_by_flag: Mapping[int, Array]) -> Array:
    flagged = [keys << 16 | flag for flag, keys in keys_by_flag.items()]
    entries = np.unique(np.concatenate([np.empty(0, np.int64), *flagged]))
    # At most half full, so that a miss ends soon. A small one is emptier, and nearly every search ends at once.
    words = len(np.unique(entries >> 16))
    return _fill(entries, 1 << max(2 * words, min(16 * words, _ROOMY)).bit_length())


def table_of(numbers: Mapping[int, int]) -> Array:
    """A lexicon whose flags are one number for each key."""
    entries = np.array([key << 16 | number for key, number in sorted(numbers.items())], np.int64)
    return _fill(entries, 1 << (2 * len(entries)).bit_length())


def keys_with(lexicon: Array, flag: int) -> Array:
    return np.asarray(lexicon[lexicon & flag != 0] >> 16)


@inner_kernel
def first_slot(lexicon: Array, key: int) -> int:
    """Where the search for a key starts."""
    return signed(unsigned(key) * unsigned(0x5851F42D4C957F2D)) >> 36 & len(lexicon) - 1


@inner_kernel
def _slot(lexicon: Array, key: int) -> int:
    slot, mask = first_slot(lexicon, key), len(lexicon) - 1
    while slot + _PROBED <= len(lexicon):  # a branch for each slot would often be mispredicted
        entries = load(lexicon, slot, _PROBED)
        passed = leading(bits_above(entries, 0) & bits_above(xor(entries, key << 16), 0xFFFF))
        if passed < _PROBED:
            return int(slot + passed)
        slot = (slot + _PROBED) & mask
    while lexicon[slot] and lexicon[slot] >> 16 != key:
        slot = (slot + 1) & mask
    return slot


@inner_kernel
def flags_of(lexicon: Array, key: int) -> int:
    return int(lexicon[unsigned(_slot(lexicon, key))] & 0xFFFF)


@kernel
def _fill(entries: Array, size: int) -> Array:
    lexicon = np.zeros(size, np.int64)
    for entry in entries:
        lexicon[_slot(lexicon, entry >> 16)] |= entry
    return lexicon


(
    AUXILIARY, CONNECTIVE, NEGATION, IMPERATIVE, QUESTION, QUOTATIVE, BOUND, HONOURED, BEFORE_NUMBER,
    AFTER_NUMBER, TIBETAN_ONLY, DZONGKHA_ONLY, GENITIVE_SUFFIX,
) = (1 << bit for bit in range(13))  # fmt: skip

_CASE = "གི ཀྱི གྱི ཡི གིས ཀྱིས གྱིས ཡིས ལ ན སུ ཏུ དུ རུ ནས ལས དང"

_SYLLABLES = {
    # Finite wherever they stand last, even inside what looks like a compound.
    AUXILIARY: "ཡིན རེད མིན ཡོད འདུག མཆིས གདའ སོང བྱུང དགོས ཐུབ ཤོག ཤག ཟེར སྙམ",
    # They lead on to another clause, though some are spelt like verbs.
    CONNECTIVE: f"{_CASE} ནི ཏེ སྟེ དེ ཅིང ཞིང ཤིང ཀྱང ཡང མོད རུང ཟད སྟབས སྐབས དུས ཚེ རྗེས བཞིན ལྟར ཕྱིར ཆེད "
    "བརྟེན བརྒྱུད གཏོགས བསྟུན ཐོག འོག སོགས བཅས བར",
    NEGATION: "མ མི",
    IMPERATIVE: "ཅིག ཞིག ཤིག",
    QUESTION: "གམ ངམ དམ ནམ བམ མམ རམ ལམ སམ ཏམ",
    QUOTATIVE: "ཞེས ཅེས ཞེའོ ཅེའོ",
    # They lean on what precedes them, so within a paragraph they start no sentence.
    BOUND: "གི ཀྱི གྱི གིས ཀྱིས གྱིས ཞེ ཅེ ཟེར སྙམ",
    # First syllables of the titles that most often take the honorific ༧.
    HONOURED: "གོང རྒྱལ སྐྱབས པཎ སྐུ སྐུའི དཔལ ཏཱ ཀུན མགོན བླ རྗེ ཡོངས ཞབས ཀརྨ ཡབ",
    BEFORE_NUMBER: "ཟླ ཚེས ལོ ཉིན ཚོད སྐར ཐེངས ཨང གྲངས ངོས ཁྲི ཕྱུར སྒོར མི རྒྱ ལེ ཆ",
    AFTER_NUMBER: f"{_CASE} པ བ པའི བའི པར བར པས པོ ཚེས ཉིན ཙམ ལྷག བཅས ཡས ཡོད ཡིན རེད ཟིན རིང ནང སྟེང ཐོག དེ",
    # A noun's suffix with the genitive. Gold data leaves a few set phrases uncut; here all are cut alike.
    GENITIVE_SUFFIX: "པའི བའི པོའི བོའི མའི མོའི",
    # Grammar words of one language that the other seldom uses.
    TIBETAN_ONLY: "ལ ནས དུ ཡིན རེད བྱས བྱེད ཞིག རྣམས ཚོ ཚོས ཞེས",
    DZONGKHA_ONLY: "ལུ ཨིན ཨིནམ ཚུ སྦེ ཡོདཔ མེདཔ ནུག འགྱོ བཟུམ འབདཝ དགོཔ འདྲཝ རྐྱབ སླབ",
}

GRAMMAR = lexicon_of({flag: syllables.split() for flag, syllables in _SYLLABLES.items()})


AFTER_VERB, FINAL, NOT_FINAL, NOT_ALONE, VOCATIVE, ENDS_SPEECH, AFTER_QUOTE = (1 << bit for bit in range(7))

_WORDS = {
    # Requests, exclamations and Amdo's endings. After a noun they are something else.
    AFTER_VERB: "རོགས ཨང ཡ ཨ གི ཀི ཀྱི གྱི",
    FINAL: "ཆེ ཞོག མི་རུང མ་རུང ཐབས་མེད དབང་མེད ཁོམ་མེད རྒྱུ་མེད ཡང་མེད ཀྱང་མེད",
    NOT_FINAL: "ནས་བཟུང ནས་བརྩམས མ་ཐག པོ་ཆེ མོ་ཆེ བོ་ཆེ ཕལ་ཆེ བློན་ཆེ",
    # As a whole shad unit, they open a sentence.
    NOT_ALONE: "འོ ཕོ དེ་མིན མིན་ན ཡང་མིན གཞན་མིན དེ་བཞིན གང་ལྟར ཕལ་ཆེར ཚོད་ཀྱིས",
    VOCATIVE: "ལགས",
    # Before a closing quote, they end what is said though no shad is written.
    ENDS_SPEECH: "རེད ཡིན མིན ཡོད མེད འདུག སོང བྱུང དགོས ཐུབ ཤོག ཟེར ཆོག འདྲ སྲིད ཤེས འགྲོ རོགས ཨང ཡ གི ཀི ནམ དམ གམ ངམ སམ ལམ རམ",
    # After a closing quote, they go on with the sentence that holds the quotation.
    AFTER_QUOTE: "ཞེས ཅེས ཞེ ཅེ ཞེའོ ཅེའོ ཤེས ཟེར སྙམ བསམ འདོད བྱས བཤད ལབ གསུངས གསུང བརྗོད དྲིས ཞུས སྨྲས "
    "དང སོགས ལ ན ནི དུ ཏུ སུ རུ ནས ལས ཀྱང ཞིག ཅིག ཤིག ལྟ ལྟར ཡིན རེད པ པའི པར པས བ བའི བར གི ཀྱི གྱི ཡི གིས ཀྱིས གྱིས ཡིས འི ས ར",
}

EDGE_WORDS = lexicon_of({flag: words.split() for flag, words in _WORDS.items()})
