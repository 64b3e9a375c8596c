"""BRAT files from Lexicography in Motion: labelled words, verbs' links, and the predicate spans derived from those."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from tsheg.errors import InputError
from tsheg.gold.documents import GoldDocument, LabelledSpan, LabelledWord, Link, Span, files_in, read_text

_LETTERS = "\u0f40-\u0fbc"
_SYLLABLE = re.compile(f"[{_LETTERS}]+")
_NOMINALISERS = {"པ", "བ", "རྒྱུ", "མཁན"}
_BETWEEN_VERBS = _NOMINALISERS | {"གི", "ཀྱི", "གྱི", "ཡི", "གིན", "ཀྱིན", "གྱིན", "བཞིན", "མ", "མི", "ར", "པར", "བར", "ཨེ"}
_AUXILIARIES = {"ཡིན", "རེད", "ཡོད", "འདུག", "མེད", "བྱུང", "སོང", "དགོས", "ཐུབ"}
_AFFIX = re.compile(f"(?:འ[ིོམང]|[སར])(?![{_LETTERS}])")
_NEGATION_BEFORE = re.compile(f"(?<![{_LETTERS}])མི?[་༌]$")
_PARTICLE_AFTER = re.compile("(?:[་༌]?འ|[་༌][གངདནབམརལསཏ])[ོམ](?=[་༌]?[།༎]|\\s)")
_NOTHING_BETWEEN = re.compile("[་༌]?(?:མི?[་༌])?")
Verbs = Sequence[LabelledWord]  # in the order of the text


def predicate_spans(text: str, groups: Sequence[Verbs], words: Sequence[LabelledWord]) -> tuple[list[Span], list[Span]]:
    """The spans of the finite groups, and those that are too unsure to train on or to score."""
    groups = sorted((group for group in groups if _syllables(text, group[-1])), key=lambda group: group[0][:2])
    ends = {word.end for word in words}
    unsure = [_span(text, group) for group in groups if _is_broken(text, group)]
    finite = [group for group in groups if _is_finite(text, group[-1]) and not _is_broken(text, group)]
    for one, other in pairwise(finite):
        (start, end), auxiliary = _span(text, one), other[0]
        if _NOTHING_BETWEEN.fullmatch(text, end, auxiliary.start) and _syllables(text, auxiliary)[0] in _AUXILIARIES:
            unsure.append((start, _span(text, other)[1]))
    spans = (_widened(text, *_span(text, group), ends) for group in finite)
    return [span for span in spans if not any(span[0] < end and start < span[1] for start, end in unsure)], sorted(
        unsure
    )


def _syllables(text: str, word: LabelledWord) -> list[str]:
    return _SYLLABLE.findall(text, word.start, word.end)


def _span(text: str, verbs: Verbs) -> Span:
    *_, last = _SYLLABLE.finditer(text, verbs[-1].start, verbs[-1].end)
    return verbs[0].start, last.end()


def _is_finite(text: str, verb: LabelledWord) -> bool:
    return not verb.is_nominalised and _NOMINALISERS.isdisjoint(_syllables(text, verb)[1:][-1:])


def _is_broken(text: str, verbs: Verbs) -> bool:
    """Another word stands between its verbs, or it cuts a syllable."""
    start, end = _span(text, verbs)
    between = " ".join(text[one.end : other.start] for one, other in pairwise(verbs))
    cuts = (start > 0 and _SYLLABLE.match(text, start - 1)) or (
        _SYLLABLE.match(text, end) and not _AFFIX.match(text, end)
    )
    return bool(cuts) or not _BETWEEN_VERBS.issuperset(_SYLLABLE.findall(between))


def _widened(text: str, start: int, end: int, labelled_ends: set[int]) -> Span:
    """With an unlabelled negation just before it, and a final or question particle just after."""
    negation = _NEGATION_BEFORE.search(text, max(start - 3, 0), start)
    particle = _PARTICLE_AFTER.match(text, end)
    if negation and start not in labelled_ends:
        start = negation.start()
    return start, particle.end() if particle else end


HEADLINES = "tibettimes-titles"  # in this folder, only an article's first line is annotated
_JOINING_LINKS = {"aux", "aux-lvc", "aux-redup"}
_COPULA = "cop"  # drawn the other way, from the complement to the verb
_ROLES = {
    **{name: name for name in ("arg1", "arg2", "arg3")},
    **dict.fromkeys(("arg2-lvc", "arg2-hon"), "light"),
    **dict.fromkeys(("obl", "obl-arg", "obl.arg", "obl-adv"), "oblique"),
    "argcl": "clause",
    _COPULA: "complement",
}
_Relation = tuple[str, str, str]  # its kind, and the names of the words that it runs from and to


def read_brat(path: Path) -> list[GoldDocument]:
    """One document for each file. Its text is the stretch that was annotated."""
    return [_document(file) for file in files_in(path, ".ann")]


def _document(file: Path) -> GoldDocument:
    text = read_text(file.with_suffix(".txt"))
    labelled, relations = _annotations(file, text)
    if file.resolve().parent.name == HEADLINES:
        text = text[: len(text) - len(text.lstrip())] + text.lstrip().partition("\n")[0].rstrip()
    labelled = {
        name: word._replace(end=min(word.end, len(text))) for name, word in labelled.items() if word.start < len(text)
    }
    words = {name: word for name, word in labelled.items() if word.upos not in ("NOTAG", "PART")}
    document = GoldDocument(file.stem, text, links={"arguments": _arguments(labelled, relations)})
    groups = []
    for group in _groups({name for name, word in words.items() if word.upos in ("VERB", "AUX")}, relations):
        head, *followers = sorted(group, key=lambda name: words[name][:2])
        words |= {name: words[name]._replace(is_auxiliary=True) for name in followers}
        groups.append([words[name] for name in (head, *followers)])
    document.tagged = sorted(words.values(), key=lambda word: word[:3])
    sure, unsure = predicate_spans(text, groups, document.tagged)
    document.spans["predicates"] = [
        *(LabelledSpan(*span) for span in sure),
        *(LabelledSpan(*span, is_unsure=True) for span in unsure),
    ]
    document.particles = sorted(word[:2] for word in labelled.values() if word.upos == "PART")
    return document


def _annotations(file: Path, text: str) -> tuple[dict[str, LabelledWord], list[_Relation]]:
    """The labelled spans by name, and the relations between them."""
    words: dict[str, LabelledWord] = {}
    nominalised, relations, lemmas = set(), [], {}
    for number, line in enumerate(read_text(file).splitlines(), 1):
        try:
            match line.split():
                case [name, tag, start, end, *form] if name[0] == "T":
                    if tag in ("VERB", "AUX") and text[int(start) : int(end)].split() != form:
                        raise ValueError(f"its offsets do not match {file.stem}.txt")
                    words[name] = LabelledWord(int(start), int(end), tag)
                case [name, kind, one, other] if name[0] == "R":
                    relations.append((kind, one.partition(":")[2], other.partition(":")[2]))
                case [_, "VerbForm", name, "Vnoun"]:
                    nominalised.add(name)
                case [_, "Reference", name, _, entry, *_]:
                    lemmas[name] = entry.partition("√")[0].rstrip("་")
                case [name, *_] if name[0] not in "AEMN#*":
                    raise ValueError("it has too few fields")
        except ValueError as error:
            raise InputError(f"{file}, line {number}: not a BRAT annotation: {error}.") from error
    return {
        name: word._replace(lemma=lemmas.get(name), is_nominalised=name in nominalised) for name, word in words.items()
    }, relations


def _arguments(words: dict[str, LabelledWord], relations: list[_Relation]) -> list[Link]:
    links = set()
    for kind, one, other in relations:
        verb, head = (other, one) if kind == _COPULA else (one, other)
        if kind in _ROLES and verb in words and head in words and words[verb].upos in ("VERB", "AUX"):
            links.add(Link(words[verb][:2], words[head][:2], _ROLES[kind]))
    return sorted(links)


def _groups(verbs: set[str], relations: list[_Relation]) -> set[frozenset[str]]:
    groups = {name: frozenset([name]) for name in verbs}
    for kind, one, other in relations:
        if kind in _JOINING_LINKS and one in verbs and other in verbs:
            merged = groups[one] | groups[other]
            groups.update(dict.fromkeys(merged, merged))
    return set(groups.values())
