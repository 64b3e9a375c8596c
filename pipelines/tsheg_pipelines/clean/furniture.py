"""The lines that a site puts round a page's text: its date, its counters and its share buttons."""

import re
from itertools import accumulate, groupby, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg_pipelines.clean.cuts import Edit, Edits, passage

_COLON = r"[\s་།༔:：]*"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_DAY = (
    r"\d{4}(?:[-/.།]\d\d?){2}|(?:\d\d?[-/.།]){2}\d{4}|\d{4} ?年 ?\d\d? ?月 ?\d\d? ?日"
    r"|(?:(?:ཕྱི|སྤྱི)་ལོ[་ ]*)?\d{4}[་ ]*ལོ(?:འི)?[་ ]*(?:ཕྱི་)?ཟླ(?:་བ)?[་ ]*\d\d?[་ ]*(?:པའི?་?)? ?ཚེས[་ ]*\d\d?[་ ]*(?:ཉིན)?"
    rf"|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}}|\d\d? {_MONTH},? \d{{4}}"
)
_CLOCK = r"\d\d?[:：]\d\d(?:[:：]\d\d)?(?: ?[AP]M|Z|[+-]\d\d:?\d\d)?"
_DATE_LABEL = (
    r"(?:སྤེལ|བཀོད|བཙུགས|གསར་སྒྱུར|གསར་སྣོན)་(?:བའི་|པའི་)?(?:དུས་ཚོད|དུས་ཡུན|ཟླ་ཚེས|ཚེས་གྲངས|དུས)"
    r"|(?:发布|更新|发表)(?:时间|日期)|(?:Last )?(?:Published|Posted|Updated|Modified)(?: on| at)?"
)
_DATE = rf"(?:(?:ཟླ་ཚེས|ཚེས་གྲངས|日期|Date){_COLON})?(?:{_DAY})"
_VIEWS = (
    r"(?:ཀློག|བཀླགས|ལྟ|བལྟས|གཟིགས|ལྟ་ཀློག|མཐོང|མནན|གནོན)་(?:པའི་|བའི་|མཁན་(?:གྱི་)?)?(?:ཐེངས་གྲངས|མི་གྲངས|གྲངས་ཀ|གྲངས|ཐེངས|ཚད)"
    r"|(?:浏览|阅读|点击|访问)(?:次数|量|数)?|Views?|Hits|Reads|Visits"
)
_REACTIONS = r"དཔྱད་མཆན|དགའ་རྟགས|评论|点赞|Comments?|Likes?|Shares"
_COUNT = r"[(（\[]?\d[\d,.]{0,11}[kK万]?[)）\]]?"
_NETWORK = (
    r"Facebook|Twitter|WhatsApp|Telegram|WeChat|Weibo|LinkedIn|Pinterest|Google\+|E-?mail|Print|Tweet|X|QQ(?:空间)?"
    r"|微信|(?:新浪|腾讯)?微博|朋友圈|打印|སྐད་འཕྲིན|ངོ་དེབ|ཀྲུའི་ཀྲར|གློག་འཕྲིན|པར་འདེབས"
)
_SHARE = (
    r"(?:(?:རྩོམ་ཡིག་|གསར་འགྱུར་)?འདི་|གཞན་ལ་)?(?:མཉམ་སྤྱོད|བརྒྱུད་སྐུར|བརྒྱུད་བསྐུར|བརྒྱུད་སྤེལ|མཉམ་རོལ)(?:་(?:བྱེད|བྱོས|གནང)(?:་པ|་རོགས)?|་རོགས)?"
    r"|分享(?:到|至)?|Share(?: this(?: article| post| page)?| on| via)?"
)
_PARTS = {
    "stamp": rf"(?:{_DATE_LABEL}){_COLON}(?:{_DAY})(?:[ T,།]*{_CLOCK})?",
    "time": rf"(?:དུས་ཚོད|时间|Time){_COLON}(?:{_DAY})(?:[ T,།]*{_CLOCK})?",  # an event's notice has such a line too
    "moment": rf"{_DATE}[ T,།]*{_CLOCK}",
    "date": _DATE,
    "views": rf"(?:{_VIEWS}){_COLON}{_COUNT}(?: ?(?:ཐེངས|次))?|{_COUNT} ?(?:views|hits|reads|次浏览|次阅读)"
    rf"|ཐེངས[་ ]*{_COUNT}[་ ]*(?:བཀླགས|བལྟས|གཟིགས)(?:་(?:ཟིན|ཡོད|འདུག))*",
    "share": _SHARE,
    "reactions": rf"(?:{_REACTIONS}|ཀློག་མཁན|ལྟ་མཁན){_COLON}{_COUNT}|{_COUNT} (?:{_REACTIONS})",
    "network": _NETWORK,
    "credit": r"(?:(?:ཡོང|རྩོམ|འབྱུང)་ཁུངས|རྩོམ་པ་པོ|རྩོམ་སྒྲིག་པ|来源|作者|编辑|Source|Author) ?[།༔:：] *[^\s|།\d]{1,60}",
}
_PART = re.compile(rf"[\W_]*(?:{'|'.join(f'(?P<{name}>{form})' for name, form in _PARTS.items())})", re.IGNORECASE)
_NO_WORDS = re.compile(r"[\W_]*")
HINT = f"(?i)[0-9༠-༩]|{_SHARE}|{_NETWORK}"


def parts_of(line: str) -> list[str]:
    """The kind of each part of a line; none if it says anything else."""
    parts, at = [], 0
    while part := _PART.match(line, at):
        parts.append(str(part.lastgroup))
        at = part.end()
    return parts if _NO_WORDS.fullmatch(line, at) else []


_LONGEST = 160  # code points in such a line
_EDGE = 3  # lines at either end of a page
_WEB_FILE = r"(?i)\.(?:x?html?|warc|wet)(?:\.\w+)?$"


def web_pages(records: pa.Table) -> Array:
    """Those with an address or a host's name, and those that were saved or archived as pages."""
    has_host = pc.match_substring_regex(records["site"], r"^[\w.-]+\.[a-z]{2,}$").fill_null(False)
    is_page = pc.or_(records["url"].is_valid(), pc.match_substring_regex(records["source"], _WEB_FILE))
    return np.asarray(pc.or_(has_host, is_page))


def furniture_in(texts: pa.Array, wanted: Array) -> Edits:
    """Python sees only short lines with a figure or a button's name."""
    rows = np.flatnonzero(wanted)
    pages = pc.split_pattern(texts if wanted.all() else texts.take(rows), "\n")
    lines, owners, firsts = pages.flatten(), pc.list_parent_indices(pages).to_numpy(), pages.offsets.to_numpy()
    short = np.flatnonzero(pc.binary_length(lines).to_numpy() <= 3 * _LONGEST)
    short = short[pc.match_substring_regex(lines.take(short), HINT).to_numpy(False)]
    found: dict[int, dict[int, list[str]]] = {}
    for at, line in zip(short.tolist(), lines.take(short).to_pylist(), strict=True):
        if parts := parts_of(line):
            found.setdefault(owners[at], {})[at - firsts[owners[at]]] = parts
    edits = {}
    for page, parts_by_line in found.items():
        page_lines = pages[page].as_py()
        edits[int(rows[page])] = _without_lines(page_lines, _furniture(page_lines, parts_by_line))
    return edits


def _without_lines(lines: list[str], cut: set[int]) -> list[Edit]:
    """An edit for each line. Lines that follow each other go as one passage would."""
    text, starts = "\n".join(lines), [0, *accumulate(len(line) + 1 for line in lines)]
    edits = []
    for is_cut, group in groupby((at for at, line in enumerate(lines) if line), cut.__contains__):
        if is_cut:
            run = list(group)
            whole = passage(text, starts[run[0]], starts[run[-1] + 1] - 1, "furniture")
            edges = [whole.start, *(starts[at] for at in run[1:]), whole.end]
            edits += [Edit(start, end, whole.kind) for start, end in pairwise(edges)]
    return edits


def _furniture(lines: list[str], parts: dict[int, list[str]]) -> set[int]:
    """A line that could be the writer's own goes only at the page's edge, or beside one that could not."""
    written = [at for at, line in enumerate(lines) if line]
    dates = [at for at, kinds in parts.items() if kinds in (["date"], ["moment"])]
    if len(dates) > 1:  # they head a diary's entries, or fill a table
        parts = {at: parts[at] for at in parts.keys() - dates}
    cut = {at for at, kinds in parts.items() if {"stamp", "views"} & set(kinds) or {"share", "network"} <= set(kinds)}
    head, foot = written[: min(_EDGE, len(written) - 1)], written[1:][-_EDGE:]
    for at in parts.keys() & {*head, *foot}:
        several = len(set(parts[at])) > 1 or parts[at].count("network") > 1
        # A bare date at the foot signs a notice or a poem.
        if several or parts[at][0] in ("moment", "share", "reactions") or (parts[at] == ["date"] and at in head):
            cut.add(at)
    for order in (written, written[::-1]):
        for before, at in pairwise(order):
            if before in cut and at in parts:
                cut.add(at)
    return cut
