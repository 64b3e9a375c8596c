"""ijson's events, from JSON as programs really write it, in a stream that goes on after a broken record."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile
from typing import Any

from tsheg_pipelines.read.records import CUT_OFF, LARGEST_RECORD, TOO_LARGE, UNDECODABLE, UnreadableError, mended

SEAM = "\0"  # stands before an array's object, for any comma. There reading can start again after a broken one

_HIGH = r"\\u[dD][89abAB][0-9a-fA-F]{2}"
_SURROGATES = re.compile(rf"({_HIGH}\\u[dD][c-fC-F][0-9a-fA-F]{{2}})|\\u[dD][89a-fA-F][0-9a-fA-F]{{2}}")
_CONTROLS = bytes(range(32))
_NOT_A_NUMBER = re.compile("NaN|-?Infinity")
_LAST_COMMA = re.compile(r",(?=\s*+[\]}])")
_BEFORE_AN_OBJECT = re.compile(r"(?:(\})\s*+,?|(\[))\s*+(?=\{)")
# What the next chunk may complete, outside a string and inside one.
_UNFINISHED = re.compile(r"(?:\}\s*+,?|[\[,]|[-A-Za-z]++)\s*+\Z"), re.compile(rf"(?:{_HIGH})?(?:\\(?:u.{{0,4}})?)?\Z")

Events = Iterator[tuple[str, Any]]
_EXCERPT = 12_000
_STEPS = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}


def strict_json(chunks: Iterable[str]) -> Iterator[str]:
    """NaN becomes null, a raw tab or line break in a string is escaped, and BOMs and last commas go."""
    in_string, rest = 0, ""
    for chunk in chain(filter(None, chunks), [""]):
        text = mended(rest + chunk, UNDECODABLE)[0].replace("\\\\", "\\u005c").replace('\\"', "\\u0022")
        ends_in_string = (in_string + text.count('"')) % 2
        unfinished = _UNFINISHED[ends_in_string].search(text, max(text.rfind('"') + 1, len(text) - 256))
        cut = unfinished.start() if unfinished and chunk else len(text)
        parts, rest = text[:cut].split('"'), text[cut:]
        if outside := parts[in_string::2]:
            parts[in_string::2] = _strict_structure('"'.join(outside)).split('"')
        if inside := parts[1 - in_string :: 2]:
            parts[1 - in_string :: 2] = _strict_strings('"'.join(inside)).split('"')
        yield '"'.join(parts)
        in_string = ends_in_string


def _strict_structure(text: str) -> str:
    text = _LAST_COMMA.sub("", _NOT_A_NUMBER.sub("null", text.replace("\ufeff", "").replace(SEAM, "\x01")))
    return _BEFORE_AN_OBJECT.sub(rf"\1\2{SEAM}", text)


def _strict_strings(text: str) -> str:
    if len((content := text.encode()).translate(None, _CONTROLS)) < len(content):  # far quicker than a search
        text = text.translate({code: f"\\u{code:04x}" for code in _CONTROLS})
    return (
        _SURROGATES.sub(lambda found: found.group(1) or UNDECODABLE, text) if "\\ud" in text or "\\uD" in text else text
    )


class BrokenJsonError(Exception):
    def __init__(self, reason: str, detail: str) -> None:
        self.reason, self.detail = reason, detail


class JsonStream:
    def __init__(self, chunks: Iterable[str]) -> None:
        # Each piece of text, and whether a seam comes before it.
        self._pieces: Iterator[tuple[bool, str]] = (
            (at > 0, piece) for text in strict_json(chunks) for at, piece in enumerate(text.split(SEAM))
        )
        self.size = 0  # bytes; the reader sets it back after each record
        self.excerpt = ""

    def events(self, opening: str | None = None) -> Events:
        """With an `opening`, they go on from the next object, as if that text stood before it."""
        import ijson

        found = ijson.sendable_list()
        parser = ijson.basic_parse_coro(found, multiple_values=True)
        pieces = self._pieces if opening is None else dropwhile(lambda piece: not piece[0], self._pieces)
        waiting, depth, started, last = [(opening or "").encode()], 0, False, ""
        for seam, text in pieces:
            self.excerpt = (("" if seam else self.excerpt) + text[:_EXCERPT])[:_EXCERPT]
            waiting.append(b"," * (seam and depth > 0 and last == "}") + text.encode())
            last = text[-1:] or last
            if (size := self.size + len(waiting[-1])) > LARGEST_RECORD:
                raise BrokenJsonError("too_large", TOO_LARGE)
            self.size, started = size, started or bool(text.strip())
            if not any(sign in text for sign in '"}[]'):  # ijson would scan a long string again for each piece
                continue
            problem = _sent(parser, waiting)
            for event in found:
                depth += _STEPS.get(event[0], 0)
                yield event
            found.clear()
            if problem:
                raise BrokenJsonError("invalid_json", problem)
        if started:
            problem = _sent(parser, waiting)
            yield from found
            if problem:
                raise BrokenJsonError("invalid_json", problem)
            found.clear()
            try:
                parser.close()
            except (ijson.JSONError, ValueError, ArithmeticError):
                raise UnreadableError(CUT_OFF) from None
            yield from found


def _sent(parser: Any, waiting: list[bytes]) -> str | None:
    """What is wrong with the JSON, if anything."""
    import ijson

    content = b"".join(waiting)
    waiting.clear()
    try:
        parser.send(content or b" ")  # nothing would mean the end
    except (ijson.JSONError, ValueError, ArithmeticError) as error:
        return str(error).partition("\n")[0].strip(" .")[:100] or "it is not JSON"
    return None
