"""The usual spelling of a syllable that is written otherwise, alone or beside a certain other syllable."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

_STACKS = "[ཀཁགཔཕབམ]ྱ [ཀཁགཏཐདཔཕབསཧ]ྲ [ཀགབཟརས]ླ ར[ྐྒྔྗྙྟྡྣྦྨྩྫ] ར[ྐྒྨ]ྱ ལ[ྐྒྔྕྗྟྡྤྦྷ] ས[ྐྒྔྙྟྡྣྤྦྨྩ] ས[ྐྒྤྦྨ][ྱྲ] སྣྲ"
_PREFIXED_STACKS = "ད[ཀགཔབམ]ྱ ད[ཀགཔབ]ྲ བ[ཀག][ྱྲ] བ[ཀཟརས]ླ བསྲ བར[ྐྒྔྗྙྟྡྣྩྫ] བར[ྐྒ]ྱ བལ[ྟྡ] བས[ྐྒྔྙྟྡྣྩ] བས[ྐྒ][ྱྲ] མ[ཁག][ྱྲ] འ[ཁགཕབ][ྱྲ] འདྲ"
_PREFIXED_LETTERS = "ག[ཅཉཏདནཙཞཟཡཤས] ད[ཀགངཔབམ] བ[ཀགཅཏདཙཞཟཤས] མ[ཁགངཆཇཉཐདནཚཛ] འ[ཁགཆཇཐདཕབཚཛ]"
_LETTERS = "[ཀཁགངཅཆཇཉཏཐདནཔཕབམཙཚཛཝཞཟའཡརལཤསཧཨ]"


def _any_of(*patterns: str) -> str:
    return f"(?:{'|'.join(' '.join(patterns).split())})"


PREFIXED_LETTER = _any_of(_PREFIXED_LETTERS)  # with no vowel and no suffix, it takes a final འ
PREFIXED = _any_of(_PREFIXED_STACKS, _PREFIXED_LETTERS)
ONSET = _any_of(_PREFIXED_STACKS, _STACKS, _PREFIXED_LETTERS, _LETTERS) + "ྭ?"
VOWEL = "[ིེོུ]"
OPEN = f"{ONSET}{VOWEL}?"
SUFFIX = "(?:[གངབམ]ས?|[དནརལས])"
AFFIX = "(?:འིས?|འོ|འང|འམ|ས|ར)"
SYLLABLE = f"{OPEN}(?:{SUFFIX}|འ|(?:འུ)?{AFFIX}*)"


class Spelling(NamedTuple):
    text: str
    origins: tuple[int, ...]  # where each of its characters stands in what was written


_OLD = {"སྩོགས": "སོགས", "གསྩན": "གསན", "བསྩགས": "བསགས", "སྩོག": "སོག", "བརྩན": "བཙན", "དངས": "དྭངས", "ཁྱང": "ཀྱང", "རྣཾ": "རྣམ"}
_OTHER_BREATH = str.maketrans("ཀཅཏཔཙཁཆཐཕཚ", "ཁཆཐཕཚཀཅཏཔཙ")
_SANSKRIT_R = "(?:[ཀཏནཔམཝཤཧ]|ཛ|.*ས[ྐྨ])ྲྀ|.*[ཌདབགཛ]ྷ|.*(?:[ཱཊ-ཎཥཾྂྃྚ-ྞྵ]|[ྲླ]ྀ.[ྐ-ྼ])"
_ODD = "(?#odd)"  # opens a pattern that is tried only on what is no Tibetan syllable as it stands

# In order. What a pattern's first group matches is replaced, and \2 is its second.
_RULES = (
    (".*(ༀ).*", "ཨོཾ"),
    (".*(ཪ).*", "ར"),
    ("[དརས]?[མྨ](?<!སྨ)(ྱ)[ིེྀ].*", ""),
    ("སྨ(ྱ)[ིྀ]ན.*", ""),
    ("(?s).*?[ཀ-ྼ].*?([\\s༵༷]+).*", ""),  # emphasis marks, and a break inside the syllable
    ("([༵༷]+)[ཀ-ཬ].*", ""),
    (f"(?!{_SANSKRIT_R}).*?(ྀ).*", "ི"),
    (f"(?!ཕཊ){OPEN}(ཊ)", "གས"),
    (f"(?:{PREFIXED}{VOWEL}?|{OPEN}(?=ཾས))(ཾ)ས?", "མ"),
    (f"{_ODD}{OPEN}[ནརལ](ད)", ""),  # the da-drag
    (f"(?!{PREFIXED_LETTER}འ){OPEN}(འ)", ""),
    (f"(?!དབའས){PREFIXED_LETTER}(འ)[སར]", ""),  # དབའས is a clan
    (f"(པ)ྱ(?:ི|{VOWEL}?{SUFFIX})", "ཕ"),
    # A particle that shares a letter with the word before it, or is stacked under that word's last.
    ("ལ(སྩ)ོགས", "་ས"),
    (f"{_ODD}(?={OPEN}{SUFFIX}ོ$).*?()([གངདནརལས])ོ", "\\2་"),
    (f"{_ODD}(?={PREFIXED}[ིེུ]?[བམ]ོ$).*?()([བམ])ོ", "\\2་"),
    (f"{_ODD}(?={OPEN}{SUFFIX}ུ$).*?()([དས])ུ", "\\2་"),
    (f"{_ODD}{OPEN}()(ག)ིས?", "\\2་"),
    (f"{_ODD}(?={OPEN}{SUFFIX}ྟ[ེོ]$).*?()([རལས])(?=ྟ).*", "\\2་"),
    (".*་([རལས]ྟ)[ེོ]", "ཏ"),
    (f"{_ODD}(?={OPEN}{SUFFIX}ྣ$).*?()(ས)ྣ", "\\2་"),
    (".*་(སྣ)", "ན"),
    (f"{ONSET}{VOWEL}(?:[གངབམ]?ས|[རལ])()(?:ཏ[ེོ]|ནས?)", "་"),
    (f"{OPEN}འོ()འ[ངམ]", "་"),  # a particle after the final one
)

_SYLLABLE = re.compile(SYLLABLE)
_SPACED = re.compile(r"(?s)(.+)[ \xa0]([ཀ-ཬ].*)")
# A space does the work of a shad after ཀ, ག and ཤ, and some typists put one alone after any clause.
_TWO_CLAUSES = re.compile(f"(?!(?:གི|ཤེ) ས).*[ཀགཤ]{VOWEL}? (?:[ཀ-ཬ]|ངས)|(?:ནི|ཏེ|[ཏནསངལདརབམ]ོ|.+འ[ིོ]) (?:ངས?|མ)")
_LATE_VOWEL = re.compile(f"(?s)(.*[ཀ-ཬྐ-ྼ])[་༌]?།+({VOWEL})( ?།)?")
_MAY_BE_SANSKRIT = re.compile("(?!(?:ལ|ནི|གི|ཀྱི|གྱི|ཡི|སུ)$)(?:[ཀ-ཬ][ྱྲྭ]?|ས[ྐྟྣྤྨ]|ར[ྒྟྨ])[ིུ]?|[ཧཨ].")


@cache
def _rules() -> list[tuple[re.Pattern[str], str, bool]]:
    return [(re.compile(pattern), new, pattern.startswith(_ODD)) for pattern, new in _RULES]


@lru_cache(maxsize=1 << 16)
def usual_spelling(syllable: str) -> Spelling:
    """`syllable` has no last tsheg. It may come back as two, or with a sign after it."""
    if spaced := _SPACED.fullmatch(syllable):  # before what may be its suffix
        first, second = usual_spelling(spaced[1]), spaced[2]
        if _TWO_CLAUSES.fullmatch(f"{first.text} {second}") or not _SYLLABLE.fullmatch(first.text + second):
            return _followed(first, syllable[spaced.end(1) :], spaced.end(1))
    elif late := _LATE_VOWEL.fullmatch(syllable):  # the shad before it is read after it, unless another follows
        return _followed(_by_rules(late[1] + late[2]), late[3] or "།", late.end(2))
    elif syllable.endswith("ཿ"):  # after a Tibetan word it stands for the terma mark, which looks like it
        word = usual_spelling(syllable[:-1]) if len(syllable) > 1 else Spelling("", ())
        last = word.text.rpartition("་")[2]
        is_tibetan = not last or (_SYLLABLE.fullmatch(last) and not _MAY_BE_SANSKRIT.fullmatch(last))
        return _followed(word, "༔" if is_tibetan else "ཿ", len(syllable) - 1)
    elif "།" in syllable:
        return _followed(Spelling("", ()), syllable, 0)
    return _by_rules(syllable)


def _followed(spelling: Spelling, rest: str, origin: int) -> Spelling:
    return Spelling(spelling.text + rest, (*spelling.origins, *range(origin, origin + len(rest))))


def _by_rules(syllable: str) -> Spelling:
    text, origins = syllable, [*range(len(syllable) + 1)]

    def replace(start: int, end: int, new: str) -> str:
        origins[start:end] = [origins[start]] * len(new)
        return text[:start] + new + text[end:]

    is_odd = not _SYLLABLE.fullmatch(text)
    for pattern, new, only_if_odd in _rules():
        while (is_odd or not only_if_odd) and (found := pattern.fullmatch(text)):
            text = replace(*found.span(1), found.expand(new))
            is_odd = not _SYLLABLE.fullmatch(text)
    if text in _OLD:
        text = replace(0, len(text), _OLD[text])
    elif len(text) > 2 and text[0] in "གདབམའ" and is_odd:
        # Old Tibetan writes an aspirate and its plain letter alike. After a prefix, only one of them can stand.
        other = text[1].translate(_OTHER_BREATH)
        text = replace(1, 2, other) if _SYLLABLE.fullmatch(text[0] + other + text[2:]) else text
    return Spelling(text, (0, *(max(origin, 1) for origin in origins[1:-1])))


_WITH_WA_ZUR = (
    "རི་དྭགས ཡི་དྭགས ལ་དྭགས དྭགས་པོ སློབ་གྲྭ བཟོ་གྲྭ ཆོས་གྲྭ བཤད་གྲྭ སྒྲུབ་གྲྭ འདུ་གྲྭ གྲྭ་ཚང གྲྭ་པ གྲྭ་ཤག གྲྭ་བཙུན ཞྭ་མོ དབུ་ཞྭ རྨོག་ཞྭ "
    "ཞྭ་དམར ཞྭ་ནག ཞྭ་སེར རྩྭ་ཐང སྔོ་རྩྭ རྭ་ཅོ རྭ་ཅོག རྭ་སྒྲེང དྭ་ཕྲུག ཀྭ་ཡེ"
)
# Old Tibetan writes an aspirate and its plain letter alike, and an anusvara for མ. Written, then usual.
_OLD_PAIRS = (
    "ཆེན་ཕོ>ཆེན་པོ ཅེན་པོ>ཆེན་པོ ཅེན་ཕོ>ཆེན་པོ ཆེད་པོ>ཆེན་པོ ཆེད་ཕོ>ཆེན་པོ ཅེན་མོ>ཆེན་མོ རྒྱལ་ཕོ>རྒྱལ་པོ བཙན་ཕོ>བཙན་པོ བློན་ཕོ>བློན་པོ "
    "དམག་ཕོན>དམག་དཔོན བློན་ཅེ>བློན་ཆེ པོ་བྲང>ཕོ་བྲང ཐམས་ཆད>ཐམས་ཅད སེམས་ཆན>སེམས་ཅན ཁུན་ཏུ>ཀུན་ཏུ ཡིན་ཕ>ཡིན་པ "
    "མེད་ཕ>མེད་པ ཡོད་ཕ>ཡོད་པ གྱུར་ཕ>གྱུར་པ ཞེས་ཕ>ཞེས་པ ནཾ་མཁའ>ནམ་མཁའ ཐཾ་ཅད>ཐམས་ཅད"
)
_AS_WRITTEN = "ཕོ་བྲང ཕོ་ཉ ཕོ་མོ"  # these win over a pair that they overlap
_AFFIXES = ("འི", "འིས", "འོ", "འང", "འམ", "ས", "ར")


@cache
def usual_pairs() -> dict[tuple[str, str], tuple[str, str]]:
    """From two syllables as they are written to the two that they stand for."""
    words = [[word.replace("ྭ", ""), word] for word in _WITH_WA_ZUR.split()] + [
        each.split(">") for each in _OLD_PAIRS.split()
    ]
    words += [[word, word] for word in _AS_WRITTEN.split()]
    pairs = {}
    for written, usual in words:
        (first, second), (usual_first, usual_second) = written.split("་"), usual.split("་")
        pairs[first, second] = usual_first, usual_second
        if len(second) == 1 or second[-1] > "ཬ" or second[-1] == "འ":  # an open syllable
            for affix in _AFFIXES[: -1 if second == "ཕ" else None]:  # ཕར is a word
                pairs[first, second.removesuffix("འ") + affix] = usual_first, usual_second.removesuffix("འ") + affix
    return pairs
