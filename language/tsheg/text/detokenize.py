"""From words or BPE pieces between spaces back to running Tibetan, with its tshegs, affixes and spaces."""

import re
from collections.abc import Iterable

from tsheg.text.spellings import PREFIXED_LETTER

_LETTER, _SHAD = "[ཀ-\u0fbc]", "[།-༒༔]"
_OPENING, _CLOSING = r"(\[{<“‘《〈「『【（༼༺", r")\]}>”’》〉」』】）༽༻"
_SPACE = "\t"  # a space that will stay. A plain one is a gap that no rule has settled yet

# Only an open syllable takes an affix: one that ends in a vowel sign, a stack or its root letter.
_PREFIXED = "|".join(f"(?<=[^ཀ-\u0fbc]{pair} )" for pair in PREFIXED_LETTER[3:-1].split("|"))
_AFTER_OPEN = f"(?:(?<=[\u0f71-\u0f7d\u0f80\u0f90-\u0fbc] )|(?<=[^ཀ-\u0fbc][ཀ-ཬ] )|{_PREFIXED})"
_WORD_END = f"(?!{_LETTER}|་{_LETTER})"
_AFFIX = f"(?:འ[ིྀ]ས?|འོ|འང|འམ|ས|ར){_WORD_END}"
# Some affixes are spelt like words: ས is also "earth", and ར "goat". They are words after a particle or a case affix,
# and before a case marker of their own. The mythical མི་འམ་ཅི is always written apart.
_WORD = "|".join(
    [
        *(f"(?<= {particle} )ས" for particle in "ཀྱི གྱི གི ཡི ནི ཏེ སྟེ དུ ཏུ ནས".split()),
        "(?:(?<=འི )|(?<= དང ))[སར]",
        "(?<= [སར] )ས",
        f"[སར] (?:འི|ར){_WORD_END}",
        f"ས (?:ལ|ནས|ཡིས?|འོག|སྟེང){_WORD_END}",
        "(?<=མི )འམ ཅི",
    ]
)

_RULES = [
    (re.compile(pattern), gap)
    for pattern, gap in (
        (f" (?={_AFFIX})(?!{_WORD}){_AFTER_OPEN}", ""),
        (f" (?={_SHAD})(?<=ང )", "་"),
        # After these letters a shad is left out, so the one that follows opens the next unit, as in "། །".
        (f" (?={_SHAD})(?:(?<=[ཀགཤ།] )|(?<=[ཀགཤ][ིེོུ] ))(.)(?: (?={_LETTER}))?", rf"{_SPACE}\1"),
        (f" (?=[0-9A-Za-z༠-༩(])(?:(?<={_LETTER} )|(?<=་ ))", f"་{_SPACE}"),
        (f" (?:(?=[{_CLOSING}་།-༒༔,.;:!?%，。])|(?<=[{_OPENING}་ཿ༄༅༸] )|(?<=[”’》〉」』】༽] )(?={_LETTER}))", ""),
        (f" (?:(?<!{_LETTER} )|(?![ཀ-ཬༀ༸{_OPENING}]))", _SPACE),
    )
]
_BEFORE_AFFIX = re.compile(f" (?={_AFFIX})")
_KEPT_TSHEG = re.compile(f"{_LETTER}་(?: |$)")


def detokenize(lines: Iterable[str]) -> list[str]:
    """A line for a line. Words may have their last tsheg or lack it, and any string is accepted."""
    words = [f"{' '.join(line.split())} ".replace("@@ ", "").rstrip() for line in lines]
    text = "\n".join(["", *words])
    for pattern, gap in _RULES:
        text = pattern.sub(gap, text)
    joined = text.replace(f"་་{_SPACE}", f"་{_SPACE}").split("\n")[1:]
    # Where words have kept their tshegs, one that has none stood before an affix or a space.
    return [
        (_BEFORE_AFFIX.sub("", line) if _KEPT_TSHEG.search(given) else line.replace(" ", "་")).replace(_SPACE, " ")
        for given, line in zip(words, joined, strict=True)
    ]
