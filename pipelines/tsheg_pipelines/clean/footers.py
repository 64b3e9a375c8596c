"""Footers: the credits, navigation and notices that close a page.

A role with a name is known by its form, and on a web page so is a sentence that credits someone. All else must also
follow many different bodies on one site.
"""

import re
import zlib
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg.text.atoms import atoms_of
from tsheg.text.codepoints import Texts, combined, gather, slices, to_arrow
from tsheg.text.units import unit_bounds
from tsheg_pipelines.clean.cuts import Draft, passage
from tsheg_pipelines.engine.hashes import among, distinct, hashes_of
from tsheg_schemas.tables import conform

# What a credit, a piece of navigation or a notice looks like. Nothing else is ever cut as a footer.


def _any_of(words: str) -> str:
    return "(?:" + "|".join(sorted(words.split(), key=len, reverse=True)).replace("_", " ") + ")"


_LETTER = "[ཀ-\u0fbc]"
_ROLE = _any_of(
    "གསར་འགོད་པ རྩོམ་སྒྲིག་པ རྩོམ་སྒྲིག་འགན་འཁུར་[པབ] རྩོམ་སྒྲིག་འགན་འཛིན(?:་པ)? གཙོ་སྒྲིག་པ རྩོམ་འགན་པ ཞུ་དག་པ "
    "ཞུས་དག་པ རྩོམ་པ་པོ སྒྱུར་བ་པོ ཡིག་སྒྱུར་[པབ] སྒྲིག་པ་པོ སྤེལ་མཁན པར་ལེན་པ 责任编辑 责编 编辑 记者 作者 翻译 "
    "Editor Reporter Author Translator"
)
_TASK = _any_of("རྩོམ་སྒྲིག ཞུ་དག ཞུས་དག ཡིག་སྒྱུར པར་ལེན")
_SOURCE = _any_of("རྩོམ་ཁུངས ཡོང་ཁུངས འབྱུང་ཁུངས གསར་འགྱུར་ཡོང་ཁུངས 来源 Source")
_LINK = _any_of(
    "(?:རྩོམ་ཡིག་|ཤོག་ངོས་|གསར་འགྱུར་)?(?:སྔོན|རྗེས|གོང|འོག)་མ འབྲེལ་ཡོད་(?:རྩོམ་ཡིག|གསར་འགྱུར|གནས་ཚུལ) "
    "[上下]一[篇条页] (?:Previous|Next)(?:_post|_article)? Tags"
)
_NOTICE = _any_of(
    "པར་དབང བདག་དབང དྲ་ཚིགས དྲ་བ དྲ་རྒྱ དྲ་ངོས དྲ་གནས སྤྱི་སྟེགས སྐད་འཕྲིན མཉམ་སྤྱོད བརྒྱུད་སྤེལ བརྒྱུད་བསྐུར བརྒྱུད་འགོད "
    "ཕབ་ལེན འབྲེལ་ཐག གཙོ་ངོས མདུན་ངོས དཔྱད་མཆན མངགས་ཉོ འབྲེལ་གཏུག ང་ཚོའི་སྐོར ཀློག་གྲངས འདིར་སྣོན འདིར་ནོན མུ་མཐུད་ཀློག "
    "© [Cc]opyright [Rr]ights_[Rr]eserved https?:// www\\. <email> <phone> ICP 版权 转载 分享 关注 扫码 打印 返回 "
    "Share Subscribe Follow_us Read_more Click_here Contact_us Privacy Powered_by Facebook Twitter"
)
_DONE = _any_of("སྤེལ བསྒྱུར བསྒྲིགས བྲིས (?:ཞུ་དག|ཞུས་དག|(?:བསྡུ|སྒྱུར|བསྒྱུར|རྩོམ)་(?:སྒྲིག|བསྒྱུར)|ཡིག་སྒྱུར)་(?:བྱས|ཞུས)")
# Most Tibetan names are made of these.
_NAME_SYLLABLE = _any_of(
    "ཀརྨ ཀུན ཀླུ དཀར དཀོན བཀྲ སྐལ བསྐལ སྐྱབས སྐྱིད སྐྱོང མཁའ མཁས འཁོར གངས གྲགས གྲུབ དགའ དགེ མགོན འགྱུར འགྲུབ རྒྱ རྒྱལ རྒྱས "
    "སྒྲོལ སྒྲོན ངག དངོས ཅན གཅོད ཆུང ཆུབ ཆེན ཆོས མཆོག འཇམ འཇིགས རྗེ ཉི སྙིང རྟ སྟག སྟོབས བརྟན བསྟན ཐར ཐུབ མཐར དར དོན བདེ "
    "བདུད འདུལ འདུན རྡོ རྡོར ལྡན ནམ ནམས ནོར རྣམ སྣང པ པོ པད པདྨ དཔའ དཔལ སྤེན ཕུན ཕུར ཕྱུག འཕེལ འཕྲིན བ བུ བོ བྱང བྱམས བླ བློ "
    "དབང དབྱངས འབུམ འབྱོར འབྲུག སྦྱིན མ མིག མེ མེད མོ དམར སྨོན བཙན བརྩོན ཚུལ ཁྲིམས ཚེ ཚོགས མཚན མཚོ མཛེས འཛིན འཛོམས བཞི ཟླ "
    "བཟང འོད ཟེར ཡང ཡེ ཡོན ཏན ཏོག གཡང གཡུ རབ རིག རིང རིན ལས ལེགས ཤིས ཤེས བཤད སངས སེང སེམས གེ བསམ བསོད སྲུང ལྷ ལྷག ལྷུན ཨོ རྒྱན"
)
_NAME = rf"{_NAME_SYLLABLE}(?:་{_NAME_SYLLABLE}){{1,5}}"
_BY = "(?:ས|་(?:[ཀག]ྱིས|གིས|ཡིས|ནས))"
_END = r"[\s།༎༔་)）\]】༽〕.。]*"
# Pronouns, copulas, question words and courtesies: what someone says, and no name.
_SPEECH = re.compile(
    f"(?<!{_LETTER})"
    + _any_of(
        "ང ངས ངའི ང་ཚོ ཁྱེད ཁྱོད ཁོང ཁོ ཁོས ནི ཡིན མིན རེད ཡོད འདུག སོང བྱུང དགོས ལགས ཤོག རོགས ཨེ ཅི སུ གང ག་རེ ག་ཚོད ག་འདྲ ནམ་ཡང "
        "ཞེས ཅེས ཐུགས་རྗེ བཀའ་དྲིན བཀྲ་ཤིས་བདེ་ལེགས བདེ་མོ ཡག་པོ ལོས འོ་ཡ ཡ་ཡ"
    )
    + f"(?!{_LETTER})|[?？!！]"
)
_OPENING = r"[(（\[【༼〔\s]*"
_QUALIFIER = rf"(?P<qualifier>(?:{_LETTER}+་){{0,10}}?)"
_LABEL = re.compile(
    rf"{_OPENING}(?:{_QUALIFIER}(?P<role>{_ROLE})|(?P<source>{_SOURCE}|{_TASK})|(?P<link>{_LINK}))"
    rf"(?:་?\s*[།༔:：]+|(?<=ག) |\n)\s*"
)
_TEAM = rf"{_NAME}(?:(?:་དང་?|་?།|་?[ 、,]){{1,3}}{_NAME}){{0,3}}"
_SIGNED = re.compile(
    rf"{_OPENING}{_QUALIFIER}{_ROLE}[་ ]{_TEAM}(?:{_BY}(?:(?:་{_LETTER}+){{1,12}}?་ནས(?:་{_DONE})?|་{_DONE}))?{_END}"
)
_NAMES = re.compile(rf"{_TEAM}(?:{_BY}་{_DONE})?{_END}")
_IS_NOTICE = re.compile(_NOTICE)
_CUED = re.compile(rf"{_NOTICE}|{_ROLE}|་{_DONE}{_END}$")
_LEANING = re.compile(r"\W*(?:ཞེས|ཅེས|[ཀག]ྱིས?|གིས?)[་ ]")
_ASKS_WHO = re.compile(
    rf"(?<!{_LETTER})(?:སུས|སུ་(?:ཡིན|རེད|ཞིག))(?:་{_LETTER}+){{0,6}}་?[།༔?？\s]*\Z"
)  # a name then answers it
_DIGITS = re.compile(r"[\d\s]+")
_LONGEST_NAME, _LONGEST_QUESTION, _LONGEST_NOTICE = 80, 80, 400  # code points

HINT = f"{_ROLE}|{_TASK}|{_SOURCE}|{_LINK}|{_NOTICE}|{_DONE}"


class Candidate(NamedTuple):
    start: int
    wording: str | None  # what must recur on the site before it is cut; None if its form is proof enough


def closing_candidates(text: str, units: list[list[int]], is_web_page: bool) -> list[Candidate]:
    """The run of possible footers that ends a text, the last first. `units` span its shad units that match HINT."""
    starts, value = [], 0
    for start, end in units:
        if label := _LABEL.match(text, start):
            starts.append(start)
            value = label.end()
        elif start > value and _CUED.search(text, start, end) and not _LEANING.match(text, start):
            starts.append(start)
    candidates, end = [], len(text)
    for start in reversed(starts):
        if not (candidate := _candidate(text[start:end].rstrip(), text[:start], is_web_page)):
            break
        candidates.append(candidate)
        end = start
    return candidates


def _candidate(piece: str, before: str, is_web_page: bool) -> Candidate | None:
    if _ASKS_WHO.search(before[-_LONGEST_QUESTION:]) and not _IS_NOTICE.search(piece):
        return None
    certain, worded = Candidate(len(before), None), Candidate(len(before), _DIGITS.sub("", piece))
    if not (label := _LABEL.match(piece)):
        if (signed := _SIGNED.fullmatch(piece)) and not _SPEECH.search(signed["qualifier"]):
            return certain if is_web_page else worded
        fits = len(piece) <= _LONGEST_NOTICE and (_IS_NOTICE.search(piece) or not _SPEECH.search(piece))
        return worded if fits else None
    value, role = piece[label.end() :], label["role"]
    if "\n" in value or len(value) > (_LONGEST_NOTICE if label["link"] else _LONGEST_NAME):
        return None
    if not label["link"] and _SPEECH.search(f"{label['qualifier'] or ''} {value}"):
        return None
    if role and _NAMES.fullmatch(value):
        return certain
    if role and (not value or role in before):  # in an interview, it says who speaks
        return worded if value else None
    return Candidate(len(before), role or label["source"] or label["link"])


_TAIL = 800  # code points
_BODY = 100  # code points before a footer, by which copies of one page are known
_CERTAIN = -1  # in place of a key
_NO_EVIDENCE = 1 << 32  # in place of a body's key, and after them all


def tails_of(texts: Texts, wanted: Array, web_pages: Array) -> pa.Table:
    """For each wanted text, its possible footers, the last first, and a key for what precedes them."""
    firsts, limits = texts.bounds[:-1], texts.bounds[1:]
    offsets = np.maximum(limits - firsts - _TAIL, 0)
    tails = gather(texts.codes, firsts + offsets, limits)
    atoms, strings = atoms_of(tails), to_arrow(tails)
    units = np.append(atoms.start[unit_bounds(tails.codes, atoms)[:-1]], len(tails.codes))
    hinted = np.flatnonzero(pc.match_substring_regex(slices(tails.codes, units[:-1], units[1:]), HINT))
    # A tail's first unit is never a footer: it is all that the page says, or a fragment of the body.
    hinted = np.setdiff1d(hinted, np.searchsorted(units, tails.bounds))
    edges = np.searchsorted(units[hinted], tails.bounds)
    bodies, keys, starts = [0] * len(strings), [[]] * len(strings), [[]] * len(strings)  # type: ignore[var-annotated]
    for row in np.flatnonzero(wanted & (np.diff(edges) > 0)).tolist():
        tail, cued = strings[row].as_py(), hinted[edges[row] : edges[row + 1]]
        if found := closing_candidates(tail, (units[[cued, cued + 1]].T - tails.bounds[row]).tolist(), web_pages[row]):
            bodies[row] = zlib.crc32(tail[: found[-1].start][-_BODY:].encode())
            keys[row] = [zlib.crc32(each.wording.encode()) if each.wording else _CERTAIN for each in found]
            starts[row] = [offsets[row] + each.start for each in found]
    return pa.table({"body_key": bodies, "footer_keys": keys, "footer_starts": starts})


def endings_of(tails: pa.Table, pages: int) -> pa.Table:
    """Each `ending` that needs evidence, with at most `pages` of the bodies that it follows."""
    rows, endings, is_certain = _candidates(tails)
    bodies = np.where(tails["modern"].to_numpy(), tails["body_key"].to_numpy(), _NO_EVIDENCE)[rows]
    pairs = distinct(pa.table({"ending": endings, "body": bodies}).filter(~is_certain))
    endings = pairs["ending"].to_numpy()
    return pairs.filter(np.arange(len(endings)) - np.searchsorted(endings, endings) < pages)


def footers_among(endings: pa.Table, pages: int) -> Array:
    """The endings that follow as many different bodies. Only modern documents are evidence."""
    pairs = distinct(endings.select(["ending", "body"]).filter(pc.not_equal(endings["body"], _NO_EVIDENCE)))
    found, counts = np.unique(pairs["ending"].to_numpy(), return_counts=True)
    return np.asarray(found[counts >= pages])


def cuts_at(tails: pa.Table, footers: Array) -> pa.Table:
    """The `row` of each document that has a footer, and its `start`. It is as many of the last candidates as hold."""
    rows, endings, is_certain = _candidates(tails)
    fails = ~(is_certain | among(endings, footers))
    failed = np.cumsum(fails)
    held = np.flatnonzero(failed == (failed - fails)[np.searchsorted(rows, rows)])
    earliest = held[np.diff(rows[held], append=len(tails)) > 0]
    return pa.table({"row": rows[earliest], "start": pc.list_flatten(tails["footer_starts"]).take(earliest)})


def footer_cuts(tails: pa.Table, pages: int) -> dict[int, int]:
    """Where footers start, by row, on the evidence of these documents alone."""
    cuts = cuts_at(tails, footers_among(endings_of(tails, pages), pages))
    return dict(zip(*cuts.to_pydict().values(), strict=True))


def _candidates(tails: pa.Table) -> tuple[Array, Array, Array]:
    """For each possible footer: its row, a key for its site and wording, and whether its form is proof enough."""
    lists = combined(tails["footer_keys"])
    rows, keys = pc.list_parent_indices(lists).to_numpy(), lists.flatten().to_numpy()
    return rows, hashes_of(tails["site"].fill_null(""))[rows] ^ keys.astype(np.uint64), keys == _CERTAIN


Cuts = Mapping[int, int]  # where the footer starts, by row


def without_footers(documents: pa.Table, cuts: Cuts) -> pa.Table:
    if not cuts:
        return documents
    draft = Draft(documents["text"], documents["removed"])
    texts = {row: draft.texts[row].as_py() for row in cuts}
    draft.cut({row: [passage(text, cuts[row], len(text), "footer")] for row, text in texts.items()})
    return conform(documents.schema, [documents], text=draft.texts, removed=draft.removed())
