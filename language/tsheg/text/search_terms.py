"""Terms for a search engine's index: syllables and pairs of them, whatever words a text is cut into."""

import re
from functools import lru_cache

from tsheg.text.codepoints import from_strings
from tsheg.text.normalize import normalize_codes
from tsheg.text.reading import reading_of
from tsheg.text.spellings import PREFIXED_LETTER

_SYLLABLE = "[ཀ-\u0f7e\u0f80-\u0f84\u0f90-\u0fbc]+ཿ?"
_IDEOGRAPH = "[\u3040-\u30ff\u3400-\u9fff]"
# A unit, and any tsheg or letter after it, which ties it to the next.
_UNIT = re.compile(rf"({_SYLLABLE}|{_IDEOGRAPH}|[༠-༩]+|(?:(?!{_IDEOGRAPH})[^\W_ༀ-࿿])+)(?=([་\w]?))")
_OPEN = rf"(?:.*[\u0f71-\u0f7d\u0f80\u0f90-\u0fbc]|[ཀ-ཬ]|{PREFIXED_LETTER})"
_WITH_AFFIX = re.compile(f"({_OPEN})(འིས?|འོ|འང|འམ|ས|ར)")
_HID_ACHUNG = re.compile(PREFIXED_LETTER)
# Common syllables whose ས or ར was almost never an affix in the news, the literature and the Kangyur.
_WHOLE = frozenset(
    """ཀྱིས ཁྲུས ཁྲོས གཉིས གཏེར གནས གཡོས གསར གིས གྱིས གྲས ངེས ངོས ཆོས ཉིས ཉེས ཉོས ཐར དཀར དཀྲིས དགྱེས དབུས དམར དར དུས དོར དྲིས
    ནས ནོར བགྱིས བཅོས བཙོས བཟོས བཟླས བརྩིས བལྟས བསྐུར བསྐོར བསྐོས བསྡུས བསྲེས བྱས བྲིས མཆིས མཉེས མཛེས མྱུར ཞེས ཟོས འཐུས འདར འདས
    འདུས འདྲེས འབྲོས འོས ཡིས རྒས རྒྱུས རྫས ལས ལྟོས ཤར ཤིས ཤེས ཤོར ཤོས སྐར སྐྱེས སྐྱོར སྒར སྒྱུར སྤོས སྤྲོས སྨྲས སྲས ཧུར ཧོར""".split()
)


def search_terms(text: str) -> list[str]:
    """The terms of a text or of a query. A query's terms are among those of every text that holds it."""
    usual = normalize_codes(reading_of(from_strings([text])).texts)[0].as_py()
    terms: list[str] = []
    before = ""
    for unit, tie in _UNIT.findall(usual.casefold().replace("ྭ", "")):  # a wa-zur is often left out
        forms, affixes = _forms_of(unit)
        terms += forms + affixes
        if before:
            for form in forms:
                terms.append(before + form)  # in Python 3.11, a comprehension would cost a call
        before = tie and unit + "་"
    return terms


@lru_cache(maxsize=1 << 16)
def _forms_of(syllable: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The syllable with each host that it may have, and the affixes that can be nothing else."""
    if syllable in _WHOLE or len(syllable) > 20 or not (cut := _WITH_AFFIX.fullmatch(syllable)):
        return (syllable,), ()
    host, affix = cut.groups()
    hosts, affixes = _forms_of(host + "འ" * bool(_HID_ACHUNG.fullmatch(host)))
    return (syllable, *hosts), (*affixes, affix) if affix[0] == "འ" else affixes
