"""E-mail addresses and phone numbers, masked. Digits of any script count, and dates and amounts are left alone."""

import json
import re
from typing import Any

from tsheg_pipelines.clean.batch import Removal, removal

EMAIL, PHONE = "<email>", "<phone>"
CONTACT_HINT = r"[@＠]|%40|(?:[0-9༠-༩０-９][^0-9༠-༩０-９]{0,3}){7}"

_EMAIL = re.compile(r"[\w.+-]{0,63}?\w(?:[@＠]|%40)(?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24}", re.ASCII | re.IGNORECASE)
_AROUND_AT = re.compile("[@＠]|%40")
# It starts with a plain set of characters, which lets the search skip ahead.
_NUMBER = re.compile(
    r"[+＋(（\d](?<![\d,].)(?:(?<=\d)|(?<=[+＋])[(（]\d|(?<!\d)\d)"
    r"(?:[)）]?[ \xa0.\-‐–—－་]{0,3}[(（]?\d){6,40}(?![\d%])"
)
_CUE = re.compile(r"(?:ཁ་པར|ཞལ་པར|ལག་འཁྱེར|འབྲེལ་གཏུག|\b(?:tel|phone|mob|cell|fax|whatsapp)|电话|手机|传真)\D{0,24}$", re.I)
_AMOUNT = re.compile(r"(?:སྒོར|དངུལ|ཡོན|མི་གྲངས|མི་འབོར|ISBN|ISSN|Rs\.?|[$¥￥€£₹])\D{0,8}$")
_INSIDE_A_NAME = re.compile(r"(?:[A-Za-z_=]|[A-Za-z0-9][/-])$")  # of a page, a file or an article
_UNIT = re.compile(r" ?(?:[元万亿人]|སྒོར|ཙམ|ལྷག)")
_DATES = re.compile(r"(?:19|20)\d\d\W+(?:\d\d?\W+\d\d?|(?:19|20)\d\d)(?!\d)|\d\d?\W+\d\d?\W+(?:19|20)\d\d(?!\d)")
# Once each digit is ASCII and each run of separators is one hyphen.
_FORMATTED = re.compile(
    r"\+[1-9](?:-?\d){7,12}|00[1-9]\d{0,2}(?:-\d{2,11}){1,4}"  # international
    r"|0[1-9]\d{1,3}-(?:\d{6,8}|\d{3,4}-\d{3,4})"  # with an area code
    r"|1[3-9]\d-\d{4}-\d{4}|(?:1-)?[2-9]\d\d-[2-9]\d\d-\d{4}|0?[6-9]\d{4}-\d{5}"  # China, North America, India
)
_BARE = re.compile(r"(?:86-?)?1[3-9]\d{9}|0[1-9]\d{8,10}|[6-9]\d{9}")
_PHONE_FIELD = re.compile(r"phone|mobile|^tel|fax", re.IGNORECASE)


def _is_phone(number: str, before: str, after: str, bare_too: bool) -> bool:
    plain = "".join(str(int(sign)) if sign.isdecimal() else "+" if sign in "+＋" else "-" for sign in number)
    plain = re.sub("-+", "-", plain).strip("-").replace("+-", "+")
    digits = sum(map(str.isdecimal, plain))
    if _DATES.match(plain) or not plain.strip("0-+") or digits > 15 or _UNIT.match(after):
        return False
    if _AMOUNT.search(before):
        return plain[0] == "+"
    if _CUE.search(before):
        return True
    if _INSIDE_A_NAME.search(before):
        return False
    return bool(_FORMATTED.fullmatch(plain) or (bare_too and _BARE.fullmatch(plain) and not plain.endswith("0000")))


def _without_emails(text: str) -> tuple[str, int]:
    """Only the neighbourhood of each @ is searched, which keeps the time linear."""
    kept, done = [], 0
    for sign in _AROUND_AT.finditer(text):
        if sign.start() >= done and (found := _EMAIL.search(text, max(done, sign.start() - 64), sign.end() + 200)):
            kept += [text[done : found.start()], EMAIL]
            done = found.end()
    return "".join([*kept, text[done:]]), len(kept) // 2


def without_contacts(text: str, bare_too: bool = True) -> tuple[str, list[Removal]]:
    """`bare_too` also masks a plain run of digits that has a phone number's shape, which an id might."""
    text, emails = _without_emails(text)
    phones = 0

    def mask(found: re.Match[str]) -> str:
        nonlocal phones
        before, after = text[max(0, found.start() - 48) : found.start()], text[found.end() : found.end() + 8]
        # The run may be one number, or several with spaces between them.
        groups = re.split("( +)", found.group())
        out, at = [], 0
        while at < len(groups):
            ends = range(len(groups), at, -2)
            spans = ((end, "".join(groups[at:end])) for end in ends)
            end = next(
                (e for e, s in spans if sum(map(str.isdecimal, s)) > 6 and _is_phone(s, before, after, bare_too)), 0
            )
            phones += end > 0
            out += [PHONE if end else groups[at], *groups[end or at + 1 :][:1]]
            at = (end or at + 1) + 1
        return "".join(out)

    masked = _NUMBER.sub(mask, text)
    return masked, [removal(kind, count) for kind, count in {"email": emails, "phone": phones}.items() if count]


def masked_name(name: str) -> str:
    return without_contacts(name, bare_too=False)[0]


def masked_metadata(metadata: str) -> tuple[str, list[Removal]]:
    """It stays a JSON object."""
    removals: list[Removal] = []

    def masked(value: Any, key: str) -> Any:
        if isinstance(value, dict):
            return {masked_name(name): masked(each, name) for name, each in value.items()}
        if isinstance(value, list):
            return [masked(each, key) for each in value]
        if _PHONE_FIELD.search(key) and sum(map(str.isdecimal, str(value))) > 6:
            removals.append(removal("phone", 1))
            return PHONE
        if isinstance(value, str):
            value, found = without_contacts(value, bare_too=not value.isascii())
            removals.extend(found)
        return value

    return json.dumps(masked(json.loads(metadata), ""), ensure_ascii=False), removals
