"""SRT and WebVTT: what is said, without times, numbers, styles or comments."""

import html
import re
from dataclasses import replace
from typing import IO

from tsheg_pipelines.read.lines import flowed, paragraphs_of, read_plain
from tsheg_pipelines.read.records import Broken, Records
from tsheg_schemas.settings import InputSettings

_TIMES = re.compile(r"\d{1,3}:[\d:.,]{2,12} *-{1,3}> *\d{1,3}:\d")
_NO_SPEECH = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)\b")
_STYLE = re.compile(r"<rt>[^<]*</rt>|</?[a-zA-Z0-9][^<>]{0,200}>|\{\\[^{}]{0,200}\}")
_SHAD = re.compile("[།-༑༔]")


def records_of(stream: IO[bytes], source: str, settings: InputSettings) -> Records:
    for record in read_plain(stream, source, settings):
        if isinstance(record, Broken):
            yield record
            continue
        cues = [flowed("\n".join(lines)) for lines in _cues(record.text) if lines]
        # Where shads are used at all, a cue that ends in a tsheg goes on in the next.
        runs_on = 4 * sum(bool(_SHAD.search(cue)) for cue in cues) >= len(cues)
        text = "".join(cue if runs_on and cue.endswith("་") else f"{cue}\n\n" for cue in cues)
        yield replace(record, text=text.strip())


def _cues(text: str) -> list[list[str]]:
    cues: list[list[str]] = []
    for block in (each.split("\n") for each in paragraphs_of(re.sub("\r{0,2}\n|\r", "\n", text))):
        is_speech = not _NO_SPEECH.match(block[0])
        cues.append([])
        for at, line in enumerate(block):
            is_name = at + 1 < len(block) and _TIMES.match(block[at + 1]) and (not at or line.isdigit())
            if _TIMES.match(line):
                cues.append([])
                is_speech = True
            elif is_speech and not is_name and (said := html.unescape(_STYLE.sub("", line)).strip()):
                cues[-1].append(said)
    return cues
