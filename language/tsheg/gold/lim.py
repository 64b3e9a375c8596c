"""BRAT files from Lexicography in Motion. They link verbs; predicate spans are derived from the links."""

import re
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from tsheg.errors import InputError
from tsheg.gold.documents import GoldDocument, LabelledWord, Span, files_in, read_text

_JOINING_LINKS = {"aux", "aux-lvc", "aux-redup"}
_LETTERS = "\u0f40-\u0fbc"
_SYLLABLE = re.compile(f"[{_LETTERS}]+")
_NOMINALISERS = {"པ", "བ", "རྒྱུ", "མཁན"}
_BETWEEN_VERBS = _NOMINALISERS | {"གི", "ཀྱི", "གྱི", "ཡི", "གིན", "ཀྱིན", "གྱིན", "བཞིན", "མ", "མི", "ར", "པར", "བར", "ཨེ"}
_NEGATION_BEFORE = re.compile(f"(?<![{_LETTERS}])མི?[་༌]$")
_PARTICLE_AFTER = re.compile("(?:[་༌][གངདནབམརལསཏ]|འ)[ོམ](?=[་༌]?[།༎]|\\s)")
_AUXILIARY_AFTER = re.compile("(?:[་༌](?:གི|ཀྱི|གྱི|བཞིན|པ|བ))?[་༌](?:ཡིན|རེད|ཡོད|འདུག|མེད|སོང)(?=[་༌]?[།༎]|\\s)")


class _Verb(NamedTuple):
    start: int
    end: int
    nominalised: bool


def read_lim(path: Path) -> list[GoldDocument]:
    return [_document(file) for file in files_in(path, ".ann")]


def _document(file: Path) -> GoldDocument:
    document = GoldDocument(file.stem, read_text(file.with_suffix(".txt")))
    words, nominalised, links = _annotations(file, document.text)
    inside_words = {at for word in words.values() for at in range(word.start, word.end)}
    verbs = {name for name, word in words.items() if word.upos in ("VERB", "AUX")}
    for group in _groups(verbs, links):
        head, *followers = sorted(group, key=lambda name: words[name][:2])
        words |= {name: words[name]._replace(is_auxiliary=True) for name in followers}
        chain = [_Verb(*words[name][:2], name in nominalised) for name in (head, *followers)]
        span, sure = _predicate(document.text, chain, inside_words)
        if span:
            (document.predicates if sure else document.unsure).append(span)
    document.predicates.sort()
    document.unsure.sort()
    document.tagged = sorted(words.values(), key=lambda word: word[:3])
    return document


def _annotations(file: Path, text: str) -> tuple[dict[str, LabelledWord], set[str], list[tuple[str, str]]]:
    """The labelled words by name, the names of nominalised verbs, and the links that join verbs."""
    words: dict[str, LabelledWord] = {}
    nominalised, links, lemmas = set(), [], {}
    for number, line in enumerate(read_text(file).splitlines(), 1):
        try:
            match line.split():
                case [name, tag, start, end, *form] if name[0] == "T":
                    if tag in ("VERB", "AUX") and text[int(start) : int(end)].split() != form:
                        raise ValueError(f"its offsets do not match {file.stem}.txt")
                    if tag not in ("NOTAG", "PART"):
                        words[name] = LabelledWord(int(start), min(int(end), len(text)), tag)
                case [name, link, one, other] if name[0] == "R":
                    if link in _JOINING_LINKS:
                        links.append((one.partition(":")[2], other.partition(":")[2]))
                case [_, "VerbForm", name, "Vnoun"]:
                    nominalised.add(name)
                case [_, "Reference", name, _, entry, *_]:
                    lemmas[name] = entry.partition("√")[0].rstrip("་")
                case [name, *_] if name[0] not in "AEMN#*":
                    raise ValueError("it has too few fields")
        except ValueError as error:
            raise InputError(f"{file}, line {number}: not a BRAT annotation: {error}.") from error
    return {name: word._replace(lemma=lemmas.get(name)) for name, word in words.items()}, nominalised, links


def _groups(verbs: set[str], links: list[tuple[str, str]]) -> set[frozenset[str]]:
    groups = {name: frozenset([name]) for name in verbs}
    for one, other in links:
        if one in verbs and other in verbs:
            merged = groups[one] | groups[other]
            groups.update(dict.fromkeys(merged, merged))
    return set(groups.values())


def _predicate(text: str, verbs: list[_Verb], tagged: set[int]) -> tuple[Span | None, bool]:
    """A group's span, if it is finite, and whether the span is sure."""
    syllables = list(_SYLLABLE.finditer(text, verbs[-1].start, verbs[-1].end))
    if not syllables or verbs[-1].nominalised or syllables[-1].group() in _NOMINALISERS:
        return None, False
    start, end = verbs[0].start, syllables[-1].end()
    negation = _NEGATION_BEFORE.search(text, max(start - 3, 0), start)
    if negation and negation.start() not in tagged:
        start = negation.start()
    if particle := _PARTICLE_AFTER.match(text, end):
        end = particle.end()
    between = " ".join(text[one.end : other.start] for one, other in pairwise(verbs))
    interrupted = not _BETWEEN_VERBS.issuperset(_SYLLABLE.findall(between))
    cuts_syllable = _SYLLABLE.match(text, end) or (start > 0 and _SYLLABLE.match(text, start - 1))
    if auxiliary := _AUXILIARY_AFTER.match(text, end):
        return (start, auxiliary.end()), False
    return (start, end), not (interrupted or cuts_syllable)
