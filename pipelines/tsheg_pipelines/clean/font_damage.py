"""Text that a font has garbled: a legacy font's codes, or a PDF's wrong map from its glyphs to Unicode.

Each sign is one that neither Tibetan nor Sanskrit can give, so that mantras stay.
"""

import re
from collections import Counter
from functools import cache

import numpy as np
import pyarrow as pa

from tsheg.compiled import Array, inner_kernel, kernel
from tsheg.text.atoms import PARAGRAPH, SYLLABLE, TOUCHING, Atoms
from tsheg.text.characters import ATTACHED, FOREIGN, MARK, SHAD, TSHEG, class_of
from tsheg.text.codepoints import from_arrow
from tsheg.text.keys import word_keys
from tsheg.text.language import DZONGKHA, UNDETERMINED
from tsheg_pipelines.clean.batch import Documents, Rejection
from tsheg_schemas.settings import CleanSettings

CURE = "Put it through a font converter, such as UDP or Attu, or through OCR"

_FEWEST = 4  # wrong syllables; fewer are slips of typing
_DISORDER = 0.4  # the weight of a syllable with its letters out of order, since names and shorthand have them too
_WRONG_MAP = (
    "as when a PDF maps its font to the wrong letters. Build from the file that the PDF was made from, "
    "or put its pages through OCR"
)
_DETAILS = (
    f"{{:.0%}} of its syllables are impossible. {CURE}",
    f"about {{:.0%}} of its syllables have a stray letter under a vowel (པའྱི for པའི), {_WRONG_MAP}",
    f"about {{:.0%}} of its syllables have a wrong stack (ཕིར for ཕྱིར), {_WRONG_MAP}",
    f"many of its syllables have letters doubled or out of order (སླབོ for སློབ), or lack tshegs, {_WRONG_MAP}",
    f"about {{:.0%}} of its text is rows of shads with no letters, {_WRONG_MAP}",
)


def font_damage(documents: Documents, settings: CleanSettings) -> Rejection:
    codes, atoms = documents.texts.codes, documents.atoms
    impossible, disordered, vowels, stacks = _count_syllables(codes, atoms, *_common_stacks())
    syllables, lost = documents.table["syllable_count"].to_numpy(), _lost_between_shads(atoms)
    languages = documents.table["language"].to_numpy()
    stacks[languages == DZONGKHA] = disordered[languages == DZONGKHA] = 0  # it is spelled otherwise
    mapped = [_under_stray_letters(vowels), _with_wrong_stacks(stacks, syllables), _DISORDER * disordered]
    seen = np.stack([impossible, *mapped])
    wrong = np.vstack([seen * (languages != UNDETERMINED), lost])
    shares = wrong * (wrong >= _FEWEST) / np.maximum(syllables + lost, 1)
    applies = shares.max(axis=0) > settings.max_impossible_share
    return Rejection("font_damage", applies, lambda row: _DETAILS[shares[:, row].argmax()].format(shares[:, row].max()))


# A font from before Unicode, such as Sambhota or TibetanMachine, draws Tibetan for other codes.

_SAMPLE = 600  # code points, from each of three places
_TIBETAN = re.compile("[\u0f00-\u0fff]+")
# Newer fonts keep only their stacks under other codes.
_STRAY_STACK = re.compile("[\u00c0-\u02af\ue000-\uf8ff](?:(?<=[\u0f40-\u0fbc].)|(?=[\u0f40-\u0fbc་]))")


def is_legacy_font(text: str) -> bool:
    starts = [len(text) * quarter // 4 for quarter in (1, 2, 3)]
    sample = "".join((text if len(text) < 4 * _SAMPLE else "".join(text[at : at + _SAMPLE] for at in starts)).split())
    if _TIBETAN.search(sample) and 10 * sum(map(len, _TIBETAN.findall(sample))) > len(sample):
        return len(_STRAY_STACK.findall(sample)) > max(3, sample.count("་") / 10)
    if len(sample) < 40:
        return False
    # The tsheg's code is a sign as common as no letter is, and it stands alone. Many other signs stand for letters.
    counts = Counter(sample)
    tsheg, count = counts.most_common(1)[0]
    signs = sum(times for code, times in counts.items() if code != tsheg and not (code.isascii() and code.isalnum()))
    digits = sum(counts[digit] for digit in "0123456789")
    is_tsheg = not tsheg.isalnum() and 8 * (count - 2 * sample.count(tsheg * 2)) > len(sample)
    return is_tsheg and 10 * signs > len(sample) > 2 * digits


# Word maps each glyph by the first syllable that it draws with it. If that is བྱི, the glyph for བྱ becomes བ, and the
# glyph for ི becomes ྱི, all through the book. Either fault may come alone.

_VOWELS = np.array(list(map(ord, "\u0f72\u0f74\u0f7a\u0f7c")))
_NEVER_ON_TOP = tuple(map(ord, "ཅཆཞའཡ"))  # of a stack, in Tibetan or in Sanskrit
_MAY_BE_UNDER = tuple(map(ord, "\u0fad\u0fb7\u0f96\u0faa\u0fbb"))  # a wa-zur, and what spells a foreign sound, as in ཅྪ
_PALATALS, _YA_BTAGS = tuple(map(ord, "ཅཆཞ")), 0x0FB1  # together they spell Chinese names, as in ཅྱང
_ELSEWHERE, _BARE, _STACKED = range(3)  # where a vowel stands: on another letter, or on one of those


def _under_stray_letters(vowels: Array) -> Array:
    """A vowel is taken to be wrong as often everywhere as it is on the letters where that shows."""
    bare, stacked = vowels[:, :, _BARE], vowels[:, :, _STACKED]
    wrong = (vowels.sum(axis=2) * stacked / np.maximum(bare + stacked, 1)).sum(axis=1)
    return np.asarray(wrong * (stacked.sum(axis=1) >= 2))


# Common syllables that are no word, or a rare one, without their subjoined letters.
_COMMON_STACKS = (
    "ཀྱི ཀྱིས ཀྱང ཕྱིར ཕྱིན ཕྱོགས བྱེད བྱུང བྱིན འབྱུང འབྱོར དབྱེ ཁྱེད ཁྱོད ཁྱིམ ཁྱེར མཁྱེན འགྱུར བསྒྱུར མགྱོགས "
    "ཁྲིམས གྲུབ འགྲུབ འགྲེལ འགྲིག གྲོགས དྲིན འཕྲིན འབྲི བྲིས འབྲེལ གླིང གླེང སློབ རྣམས རྒྱུད བརྒྱུད རྒྱུན རྗེས བརྗོད "
    "བརྟེན རྩོམ བརྩོན ལྟར སྐྱེས སྐྱེད བསྐྱེད བསྐོར སྒྲིག སྒྲུབ བསྟན སྟོབས སྤྱོད སྤྱིར སྲིད"
).split()
_STACKED_SHARE = 0.2  # of the syllables of sound text


@cache
def _common_stacks() -> tuple[Array, Array]:
    """Sorted keys, and for each twice its stack's number, plus one if it is garbled."""
    places: dict[str, int] = {}
    for syllable in _COMMON_STACKS:
        bare = re.sub("[\u0f90-\u0fbc]", "", syllable)
        doubled = syllable.translate(
            str.maketrans("\u0f7a\u0f7c", "\u0f7b\u0f7d")
        )  # the stack's glyph took a vowel too
        sound = places.setdefault(bare, 2 * _COMMON_STACKS.index(syllable) + 1) - 1
        places |= {doubled: sound + 1, syllable: sound}
    keys = word_keys(*from_arrow(pa.array(places)))
    return np.sort(keys), np.array(list(places.values()))[np.argsort(keys)]


def _with_wrong_stacks(stacks: Array, syllables: Array) -> Array:
    """A name or a rare word may look like one of these. So several must be far commoner than their right spelling."""
    sound, garbled = stacks[:, ::2], stacks[:, 1::2]
    telling, met = (garbled > 3 * sound).sum(axis=1), (garbled + sound > 0).sum(axis=1)
    return np.asarray(syllables * _STACKED_SHARE * telling / np.maximum(met, 1) * (telling >= 4))


# The counts for all of these, in one pass.

_TALLEST_STACK = 5
_MEMO_BITS = 13


@kernel
def _is_stray_glyph(code: int) -> bool:
    """Plain Latin and Chinese do stand against Tibetan letters in good text, and ༾ and ༿ serve as brackets."""
    is_foreign = 0xC0 <= code < 0x2000 and code >> 8 != 0x0F and class_of(code) in (FOREIGN, ATTACHED)
    return 0xE000 <= code < 0xF900 or code == 0xFFFD or is_foreign


@inner_kernel
def _is_misspelt(codes: Array, start: int, end: int) -> bool:
    impossible, vowels, height = class_of(codes[start]) == MARK, 0, 0
    for at in range(start, end):
        code = codes[at]
        vowels = 0 if code < 0x0F71 else vowels + (0x0F72 <= code <= 0x0F7D or code == 0x0F80)
        height = 0 if code < 0x0F71 else height + (code >= 0x0F90)
        impossible |= (vowels > 1) | (height >= _TALLEST_STACK)
    return impossible


_PREFIXES, _ACHUNG, _MOST_LETTERS = tuple(map(ord, "གདབམའ")), ord("འ"), 6
_SANSKRIT_SIGNS = tuple(map(ord, "ཊཋཌཎཥ\u0f71\u0f7b\u0f7d\u0f7e\u0f7f\u0f82\u0f83\u0f85\u0f9c\u0fb5\u0fb7"))


@inner_kernel
def _disorder(codes: Array, start: int, end: int) -> int:
    """1 if a vowel or a stack is where Tibetan has none. Sanskrit has them anywhere, so a sign of it gives -1."""
    root = start + (codes[start] in _PREFIXES and end - start > 1 and codes[start + 1] < 0x0F71)
    letter, letters, is_disordered = start, 0, False
    for at in range(start, end):
        if codes[at] in _SANSKRIT_SIGNS:
            return -1
        if codes[at] < 0x0F71:
            letter, letters = at, letters + 1
        else:
            is_disordered |= letter > root and codes[letter] != _ACHUNG
    return int(is_disordered or letters > _MOST_LETTERS)


@inner_kernel
def _is_quoted(codes: Array, start: int, end: int) -> bool:
    """A lesson shows a vowel sign by itself, after a space or a dotted circle."""
    return end - start == 1 and start > 0 and end < len(codes) and codes[start - 1] in (32, 0x25CC) and codes[end] == 32


@inner_kernel
def _last_vowel(codes: Array, start: int, end: int) -> int:
    """Three times its number, plus where it stands; or -1."""
    found, place = -1, _ELSEWHERE
    for at in range(start, end):
        code = codes[at]
        if code < 0x0F71:
            place = _BARE if code in _NEVER_ON_TOP else _ELSEWHERE
        elif code >= 0x0F90 and place == _BARE:
            is_chinese = code == _YA_BTAGS and codes[start] in _PALATALS and codes[end - 1] != ord("ག")
            place = _ELSEWHERE if is_chinese or code in _MAY_BE_UNDER else _STACKED
        elif code in _VOWELS:
            found = 3 * int(np.searchsorted(_VOWELS, code)) + place
    return found


@kernel
def _count_syllables(codes: Array, atoms: Atoms, stack_keys: Array, stack_places: Array) -> tuple[Array, ...]:
    """For each text: impossible and disordered ones, each vowel by where it stands, and the common stacks."""
    size = len(atoms.bounds) - 1
    impossible, disordered = np.zeros(size, np.int32), np.zeros(size, np.int32)
    # The last column of each takes the syllables that are of no account.
    vowels, stacks = np.zeros((size, 13), np.int32), np.zeros((size, stack_places.max() + 2), np.int32)
    known, facts = np.full(1 << _MEMO_BITS, -1, np.int64), np.zeros((1 << _MEMO_BITS, 4), np.int16)  # by key
    for text in range(size):
        first, limit = atoms.bounds[text], atoms.bounds[text + 1]
        kinds, keys, starts, ends = (
            atoms.kind[first:limit],
            atoms.key[first:limit],
            atoms.start[first:limit],
            atoms.end[first:limit],
        )
        for atom in range(len(kinds)):
            if kinds[atom] != SYLLABLE:
                continue
            key, start, end = keys[atom], starts[atom], atoms.body_end[first + atom]
            slot = key >> (32 - _MEMO_BITS)
            if known[slot] != key:
                nearest = min(np.searchsorted(stack_keys, key), len(stack_keys) - 1)
                known[slot], facts[slot, 0] = key, _is_misspelt(codes, start, end)
                facts[slot, 1] = _last_vowel(codes, start, end)
                facts[slot, 3] = _disorder(codes, start, end)
                facts[slot, 2] = stack_places[nearest] if stack_keys[nearest] == key else -1
            is_impossible = facts[slot, 0] > 0 and not _is_quoted(codes, start, end)
            if atom and ends[atom - 1] == start:  # typists and OCR put a last vowel after its shad
                is_impossible = (is_impossible and kinds[atom - 1] != SHAD) or _is_stray_glyph(codes[start - 1])
            if atom + 1 < len(kinds) and starts[atom + 1] == end:
                is_impossible |= _is_stray_glyph(codes[end])
            impossible[text] += is_impossible
            disordered[text] += facts[slot, 3]
            vowels[text, facts[slot, 1]] += 1
            stacks[text, facts[slot, 2]] += 1
    return impossible, disordered, vowels[:, :-1].copy().reshape((size, 4, 3)), stacks[:, :-1]


_LONGEST_RULE = 30  # shads in a line of their own, which parts two sections
_CLAUSE = 6  # syllables that stood before each shad, at a low guess


@kernel
def _lost_between_shads(atoms: Atoms) -> Array:
    """Where letters are mapped to spaces, shads stand apart in rows. An ornament is one row, short or of pairs."""
    lost = np.zeros(len(atoms.bounds) - 1, np.int64)
    for text in range(len(lost)):
        limit = atoms.bounds[text + 1]
        apart = paired = lines = 0
        for atom in range(atoms.bounds[text], limit + 1):
            if atom < limit and atoms.kind[atom] in (SHAD, TSHEG):
                touches = atoms.gap[atom] == TOUCHING and atoms.kind[atom - 1] != TSHEG
                apart += atoms.kind[atom] == SHAD and not touches
                paired += touches
                lines += atoms.gap[atom] == PARAGRAPH
            elif apart or paired or lines:
                is_alone = lines == 1 and atom < limit and atoms.gap[atom] == PARAGRAPH
                is_row = apart >= max(_LONGEST_RULE if is_alone else 12, 2 * paired) or (apart >= 6 and lines >= 3)
                lost[text] += _CLAUSE * apart * is_row
                apart = paired = lines = 0
    return lost
