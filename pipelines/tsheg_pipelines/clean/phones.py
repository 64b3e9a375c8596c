"""Phone numbers in any digits, known by a word such as ཁ་པར beside them or by their shape. Other numbers stay."""

import re

PHONE_HINT = r"(?:[0-9༠-༩０-９][^0-9༠-༩０-９]{0,4}){7}"

_SEPARATOR = r"[ \n.\-‐‑–—－−་·]"
# It starts with a plain set of characters, which lets the search skip ahead.
_RUN = re.compile(
    r"[+＋(（\d](?<!\d.)(?:(?<=\d)|(?<=[+＋]) ?[(（]?\d|(?<=[(（])[+＋]?\d)"
    rf"(?:[)）]?{_SEPARATOR}{{0,3}}[(（]?\d){{6,60}}(?![\d%％])"
)
_PIECE = re.compile(r"\S+")
_CUE = (
    r"(?:ཁ་པར|ཞལ་པར|ལག་འཁྱེར|འབྲེལ་གཏུག|འབྲེལ་བ་(?:བྱ|བྱེད|གནང)|སྐད་འཕྲིན|པར་འཕྲིན|电话|電話|手机|手機|传真|热线|微信|联系|☎|📞"
    r"|(?<![a-z])(?:tel|telephone|phone|ph|mob|mobile|cell|fax|call|contact|hotline|whatsapp|wechat|viber|qq)(?![a-z]))"
)
_NUMBER_WORD = r"(?:ཨང་གྲངས|ཨང་རྟགས|ཨང་ཀི|ཨང|གྱི|གི|ནི|号码|号|是|为|no|number|us|me|at|on|is)"
_LABELLED = re.compile(rf"{_CUE}(?:[\s་།༔:：.#/()（）-]|{_NUMBER_WORD})*\Z", re.IGNORECASE)
_IN_A_PATH = re.compile(r"/[\w-]*/\Z", re.ASCII)  # "/mobile/" labels nothing
_NEAR_A_CUE = re.compile(rf"{_CUE}\D{{0,40}}[།༔:：] *$", re.IGNORECASE)
_CALLED = re.compile(r"[ ་]*(?:ལ|ར|ཐོག|དེར)[་ ](?:ཁ་པར|ཞལ་པར|འབྲེལ་གཏུག|འབྲེལ་བ)")
_OR = r"(?:[,，/、;；&]|or|或|་?དང་?།?|་?ཡང་ན།?|།(?= *\d{7}))"
_NEXT = re.compile(rf"(?: *{_OR}){{1,2}} *(\d{{5,12}}|(?<=/)\d{{1,4}})(?![\d%]|[.,:/-]\d)")
_SOMETHING_ELSE = re.compile(
    r"(?:(?:སྒོར|སྒོར་མོ|དངུལ|ཡོན|\bRs|\bINR|\bUSD|\bRMB|[$¥￥€£₹])[་ .:]*"
    r"|(?:IS[BS]N(?:-?1[03])?|\bID|\bDOI|\bOCLC|\bLCCN|\bASIN|\border|A/C|account|书号|编号|账号|དཔེ་རྟགས|དེབ་རྟགས|རྩིས་ཐོ)[^\d\n]{0,16})\Z",
    re.IGNORECASE,
)
# A word for a total, earlier in the clause.
_A_TOTAL = re.compile(
    r"(?:འབོར|(?<!ཨང་)(?<!རྟགས་)གྲངས|བསྡོམས|རྒྱ་ཁྱོན|རིན་གོང|ཡོང་འབབ|ཐོན་ཚད|མ་དངུལ|人口|总[数额计]|共计|population|total|amount)"
    r"[^\d།༔。.\n]{0,40}[།༔]? *\Z",
    re.IGNORECASE,
)
_ANY_CUE = re.compile(_CUE, re.IGNORECASE)
_HAS_SO_MANY = re.compile(r"[ ་]?(?:ཡོད|འདུག|ལ་སླེབས|ལ་སོན|ལས་བརྒལ|ཡས་མས|ཡན|མན)(?![ཀ-\u0fbc])")
_INSIDE_A_NAME = re.compile(r"(?:[A-Za-z_=#]|[A-Za-z0-9][/-]|\d[.,:])$")  # of a page, a file or a longer number
_COUNTED = re.compile(r"[ ་]?(?:[元万亿人°]|(?:སྒོར|ཙམ|ལྷག|བཙོངས|ཉོས|ཐོན|ཟིན|བརྒལ|km|kg)(?![ཀ-\u0fbc]))")
_GOES_ON = re.compile(r"[.,]\d{1,2}\b|:\d\d\b|\.[a-z]{3}")  # as a fraction, a time or a file's name
# The rest read a number once each digit is ASCII and each run of separators is one hyphen.
_YEAR = r"(?:1[5-9]|20)\d\d"
_DATES = re.compile(
    rf"{_YEAR}-(?:[01]?\d-[0-3]?\d|{_YEAR})(?!\d)|[0-3]?\d-[0-3]?\d-{_YEAR}(?!\d)|(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d$"
)
_SHAPED = re.compile(
    r"(?:86-?|0)?1[3-9]\d-?\d{4}-?\d{4}|1[3-9]\d\d-\d{3}-\d{4}|1[3-9]\d-\d{3}-\d{5}|[48]00-\d{3,4}-\d{3,4}"  # China
    r"|(?:91-|0)?[6-9]\d{4}-?\d{5}|9\d{2,3}-\d{3}-\d{3,4}|9\d\d-\d{7}|977-\d-\d{7}|977-9\d{9}"  # India, Nepal
    r"|(?:1-)?[2-9]\d\d-[2-9]\d\d-\d{4}"  # North America
    r"|0[1-9]\d{0,3}-(?:\d{6,8}|\d{3,4}-\d{3,4}|\d{3}-\d\d-\d\d)|0[1-9](?:-\d\d){4}|0[1-9]\d{8,10}"  # with an area code
)
_DIGITS_IN_ORDER = "01234567890 9876543210"


def phone_spans(text: str, labelled: bool = False, bare_too: bool = True) -> list[tuple[int, int]]:
    """`labelled` text is known to be for phone numbers. Without `bare_too`, a plain run of digits needs a cue."""
    spans: list[tuple[int, int]] = []
    for run in _RUN.finditer(text):
        # A run may be one number, or several with spaces between them.
        pieces = [piece.span() for piece in _PIECE.finditer(text, *run.span())]
        for first, (start, _) in enumerate(pieces):
            done = spans[-1][1] if spans else 0
            if start < done:
                continue
            listed = bool(spans) and not text[done:start].strip(" ,，/、;；") if start - done < 4 else False
            for _, end in reversed(pieces[first : first + 6]):
                alone = listed or (
                    (start == run.start() or text[start - 1] == "\n") and (end == run.end() or text[end] == "\n")
                )
                if _is_phone(text, start, end, labelled, bare_too, listed, alone):
                    spans.append((start + (text[start] in "(（" and not re.search("[)）]", text[start:end])), end))
                    break
        while spans and spans[-1][1] >= run.end() and (more := _NEXT.match(text, spans[-1][1])):
            if (
                _COUNTED.match(text, more.end())
                or _GOES_ON.match(text, more.end())
                or ((longer := _RUN.match(text, more.start(1))) and longer.end() > more.end())
            ):
                break
            spans.append(more.span(1))
    return spans


def _is_phone(text: str, start: int, end: int, labelled: bool, bare_too: bool, listed: bool, alone: bool) -> bool:
    number, before = text[start:end], text[max(0, start - 64) : start]
    plain = "".join(str(int(sign)) if sign.isdecimal() else "+" if sign in "+＋" else "-" for sign in number)
    plain = re.sub("-+", "-", plain).strip("-").replace("+-", "+")
    digits = plain.replace("-", "")
    if not 7 <= len(digits) <= 16 or not number[-1].isdecimal() or _DATES.match(plain) or _GOES_ON.match(text, end):
        return False
    labelled = labelled or bool(_LABELLED.search(before) and not _IN_A_PATH.search(before))
    is_shaped = plain[0] == "+" or bool(_SHAPED.fullmatch(plain))
    if "\n" in number and not _runs_over_a_break(number, labelled, is_shaped):
        return False
    # A word such as 人 or ཟིན after a figure counts with it, but may as well start the next phrase.
    is_sure = (plain[0] in "0+" and is_shaped) or (labelled and (is_shaped or before.rstrip()[-1:] in "།༔:："))
    if _COUNTED.match(text, end) and not is_sure:
        return False
    if number.count(".") == 1 and plain.count("-") == 1 and len(plain.partition("-")[2]) < 10:  # a decimal fraction
        return labelled and plain[0] in "0+"
    if _SOMETHING_ELSE.search(before) and not labelled:
        return False
    if re.match(r"\+|00[1-9](?:\d{0,2}-|\d+$)", plain):
        return labelled or _is_international(digits)
    is_round = plain[0] != "0" and all(re.fullmatch(r"[1-9]\d*0", part) for part in plain.split("-"))
    is_quantity = is_round and (plain.count("-") == 1 or digits.endswith("0000"))
    if labelled:
        return not (is_quantity and before.rstrip().endswith("་") and "ཨང" not in before[-12:])
    if is_quantity:
        return False
    if listed or _NEAR_A_CUE.search(before) or _CALLED.match(text, end):
        return alone or bool(_SHAPED.fullmatch(plain))
    if plain[0] != "0" and number.isdecimal() and _is_a_total(before, text, end):
        return False
    if _INSIDE_A_NAME.search(before) or digits in _DIGITS_IN_ORDER or not _SHAPED.fullmatch(plain):
        return False
    if "-" not in plain:
        return bare_too
    return " " not in number or not _may_be_a_row(number, plain, alone, before + text[end : end + 64])


def _runs_over_a_break(number: str, labelled: bool, is_shaped: bool) -> bool:
    """Whether the figures that open a line finish the number that ends the one before."""
    first = number.partition("\n")[0].rstrip()
    digits, is_hyphenated = sum(map(str.isdecimal, first)), first[-1] in "-‐‑–"
    if number.count("\n") > 2 or (digits >= 10 and not is_hyphenated):
        return False
    return (is_shaped or digits < 7) if labelled else is_shaped and (is_hyphenated or first[0] in "+＋(（")


def _is_a_total(before: str, text: str, end: int) -> bool:
    is_had = before.rstrip().endswith("་") and _HAS_SO_MANY.match(text, end) and "ཨང" not in before[-16:]
    return bool(is_had or _A_TOTAL.search(before)) and not _ANY_CUE.search(before[-40:])


def _may_be_a_row(number: str, plain: str, alone: bool, around: str) -> bool:
    """Whether figures with only spaces between them could as well be pages or prices."""
    if not number.replace(" ", "").isdecimal() or re.search("(?:^|-)0", plain) or len(plain.replace("-", "")) > 10:
        return False
    return not alone or plain.count("-") > 1 or bool(re.search(r"\d{4}", around))


def _is_international(digits: str) -> bool:
    import phonenumbers

    try:
        number = phonenumbers.parse(digits if digits[0] == "+" else f"+{digits[2:]}")
    except phonenumbers.NumberParseException:
        return False
    whole = phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE
    return whole and len(digits.removeprefix("00").lstrip("+")) > 9
