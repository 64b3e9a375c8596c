"""What every gold reader returns: raw text with the right spans, in code points."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import webencodings

from tsheg.errors import InputError

Span = tuple[int, int]


class LabelledWord(NamedTuple):
    start: int
    end: int
    upos: str
    lemma: str | None = None
    is_auxiliary: bool = False  # linked to an earlier verb
    is_nominalised: bool = False  # marked as a verbal noun


class Link(NamedTuple):
    """From one word to another, as from a verb to the head of an argument."""

    source: Span
    target: Span
    label: str


class LabelledSpan(NamedTuple):
    start: int
    end: int
    label: str = ""
    is_unsure: bool = False  # neither trained on nor scored


@dataclass
class GoldDocument:
    name: str
    text: str
    words: list[Span] = field(default_factory=list)
    xpos: list[str] = field(default_factory=list)  # one for each word, if any
    spans: dict[str, list[LabelledSpan]] = field(default_factory=dict)  # these three by their layers' columns
    links: dict[str, list[Link]] = field(default_factory=dict)
    values: dict[str, dict[Span, str]] = field(default_factory=dict)  # by word; UPOS and XPOS are not among them
    tagged: list[LabelledWord] = field(default_factory=list)  # where only some words are labelled
    particles: list[Span] = field(default_factory=list)  # BRAT's PART, which its sets use too unevenly to score
    sentences: list[Span] = field(default_factory=list)  # where the format has them
    profile: str = ""  # the one that annotated it, where the file says

    @property
    def predicates(self) -> list[Span]:
        return [span[:2] for span in self.spans.get("predicates", ()) if not span.is_unsure]

    @property
    def unsure(self) -> list[Span]:
        """What may be a predicate or not."""
        return [span[:2] for span in self.spans.get("predicates", ()) if span.is_unsure]

    @property
    def arguments(self) -> list[Link]:
        return self.links.get("arguments", [])


def files_in(path: Path, *suffixes: str) -> list[Path]:
    """`path` itself, or the files with those suffixes below it, in a fixed order."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    if not path.is_dir():
        return [path]
    files = sorted(file for file in path.rglob("*") if file.suffix.lower() in suffixes and file.is_file())
    if not files:
        raise InputError(f"{path}: no {' or '.join(suffixes)} files in this folder.")
    return files


def read_text(path: Path) -> str:
    try:
        return str(webencodings.decode(path.read_bytes(), "utf-8", errors="strict")[0])
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InputError(f"{path}, line {line}: not {error.encoding} text. Save it as UTF-8.") from error
