"""SRT and WebVTT: what is said, once, without times, numbers or styles."""

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import IO

from tsheg_pipelines.read.cuts import CUT, boilerplate, hidden, uncut, with_cuts
from tsheg_pipelines.read.lines import PARAGRAPH, flowed, read_plain
from tsheg_pipelines.read.records import Broken, Records
from tsheg_schemas.settings import InputSettings

_TIMES = re.compile(r"\d{1,3}:[\d:.,]{2,12} *-{1,3}> *\d{1,3}:\d")
_NO_SPEECH = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)\b")
_BESIDE = re.compile(r"<rt>([^<]*+)(?:</rt>)?|<v(?:\.[\w.-]*+)? ([^<>]*+)>")  # a gloss, or the speaker's name
_STYLE = re.compile(r"</?(?:font|lang|span|[a-zA-Z0-9](?![^<>]*[\u0f00-\u0fff]))[^<>]{0,200}>|\{\\[^{}]{0,200}\}")
_BREAK = re.compile(r"<br ?/?>|\\N", re.IGNORECASE)
_SHAD = re.compile("[།-༑༔]")
_MOST_LINES = 4  # that rolling captions show at once


def records_of(stream: IO[bytes], source: str, settings: InputSettings) -> Records:
    for record in read_plain(stream, source, settings):
        if isinstance(record, Broken):
            yield record
            continue
        cues = list(_cues(record.text))
        said = [uncut(cue).strip() for cue in cues]
        # Where shads are used at all, a cue that ends in a tsheg goes on in the next.
        runs_on = 4 * sum(bool(_SHAD.search(cue)) for cue in said) >= sum(map(bool, said))
        pieces, last = [], ""
        for cue, plain, repeated in zip(cues, said, _repeated(said), strict=True):
            goes_on = 0 < repeated < len(plain) and plain[repeated] != "\n"  # a line that grows word by word
            if plain[repeated:] and last and not goes_on and not (runs_on and last.endswith("་")):
                pieces.append(PARAGRAPH)
            if repeated:
                cue = boilerplate(plain[:repeated]) + "".join(CUT.findall(cue)) + plain[repeated:].lstrip("\n")
            pieces.append(cue)
            last = plain or last
        text, cuts = with_cuts("".join(pieces), _laid_out)
        yield replace(record, text=text, cuts=cuts)


def _laid_out(text: str) -> str:
    return "\n\n".join(map(str.strip, flowed(text).split(PARAGRAPH)))


def _cues(text: str) -> Iterator[str]:
    """Each as a draft. So is a comment, or a cue's name."""
    lines = [line.strip() for line in re.split("\r{0,2}\n|\r" if "\r" in text else "\n", text)]
    is_time = [">" in line and bool(_TIMES.match(line)) for line in lines]
    cue: list[str] = []
    set_aside: Callable[[str], str] | None = None  # within a block that is not speech
    for before, line, has_time, is_before_time in zip(
        ["", *lines], lines, is_time, [*is_time[1:], False], strict=False
    ):
        if has_time or not line:
            if cue:
                yield "\n".join(cue)
            cue, set_aside = [], None
        elif is_before_time and line.isdigit():
            continue
        elif set_aside or (not before and (is_before_time or _NO_SPEECH.match(line))):
            set_aside = set_aside or (hidden if line.startswith("NOTE") else boilerplate)
            if not line.isascii():
                yield set_aside(line)
        elif spoken := _spoken(line):
            cue.append(spoken)
    yield "\n".join(cue)


def _spoken(line: str) -> str:
    if "<" in line or "\\" in line:
        line = _BESIDE.sub(lambda found: boilerplate(found[1] or found[2] or ""), _BREAK.sub("\n", line))
        line = _STYLE.sub("", line)
    return html.unescape(line).strip()


def _repeated(cues: list[str]) -> list[int]:
    """How much of each cue's start was on the screen already. A song repeats whole cues, but does not roll."""
    sizes, rolls, before = [], 0, ""
    for cue in cues:
        lines = before.split("\n")[-_MOST_LINES:] if cue and cue[:1] in before else []
        ends = ("\n".join(lines[at:]) for at in range(len(lines)))
        shown = next((end for end in ends if cue.startswith(end) and _is_edge(cue, len(end))), "")
        sizes.append(len(shown))
        rolls += bool(shown) and cue != before
        before = cue or before
    return sizes if rolls and 3 * rolls >= len(set(cues) - {""}) else [0] * len(cues)


def _is_edge(cue: str, at: int) -> bool:
    return at == len(cue) or not all("ཀ" <= letter <= "ྼ" for letter in cue[at - 1 : at + 1])
