"""manifest.json: what went into a build, what came out, and how it was made."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, model_validator

from tsheg.layers import LABELLED
from tsheg.shapes import Links, Spans

FORMAT_VERSION = 1
PIECE_FILES = ("models/bpe.codes", "models/tokenizer.json", "models/tokenizer_config.json")
PINNED = "pinned"  # their entry in `learned`, where they were not learned anew


class Counts(BaseModel):
    read: int
    kept: int
    rejected: int


class Input(BaseModel):
    path: str
    bytes: int
    sha256: str | None = None  # of a file on a disk, up to 1 GiB
    etag: str | None = None  # of an object in S3; for a larger file on a disk, a checksum of its ranges' checksums
    records: int = 0

    @property
    def content(self) -> str:
        return f"{self.sha256 or self.etag}-{self.bytes}"


class Learned(BaseModel):
    words_from: str  # the id of the build whose words it learned from
    recipe: str  # a key for all that went into it but the input files
    files: list[str]
    notes: list[str]  # such as what was too small to learn


class SiteCuts(BaseModel):
    read: int  # syllables
    cut: int


class Manifest(BaseModel, extra="allow"):
    """It also has a field for each layer of spans or links, which `labels` reads."""

    format_version: int = FORMAT_VERSION
    id: str
    previous: str | None  # the build that it replaced
    forced: str | None = None  # why it would have been refused, but for --force
    key: str  # stands for all that went into it
    created: datetime
    tsheg_version: str
    bundle: str
    counts: Counts
    reasons: dict[str, int]  # rejected records for each reason
    removed: dict[str, int]  # kept documents from which each kind of text was removed
    syllables_read: int = 0  # of the kept documents, with all that was cut from them; 0.2.0 counted none
    syllables_cut: dict[str, int] = {}  # by kind
    cut_by_site: dict[str, SiteCuts] = {}  # for the sites that lost most
    profiles: dict[str, int]  # kept documents for each profile
    totals: dict[str, int]  # sentences, tokens and the like
    inputs: list[Input]
    skipped_files: list[str]  # of no kind that tsheg reads
    unread_files: dict[str, str] = {}  # the reason why each was rejected, in whole or in part
    settings: dict[str, Any]  # not the class, so that a later release with other settings can read it
    learned: dict[str, Learned]  # for bpe and embeddings
    checksums: dict[str, str]  # SHA-256 by path within the build
    sizes: dict[str, int]
    timings: dict[str, float]  # seconds for each stage
    from_nothing: bool = False  # it reused no stored work, so its timings are those of the whole input

    @model_validator(mode="before")
    @classmethod
    def _with_later_layers(cls, fields: dict[str, Any]) -> dict[str, Any]:
        return {shape.counted_as: {} for shape in LABELLED} | fields

    def labels(self, shape: Spans | Links) -> dict[str, int]:
        """How often each occurs. There are none if the layer was skipped, or if the build is older than the layer."""
        return dict(getattr(self, shape.counted_as))

    @property
    def cut_shares(self) -> dict[str, float]:
        return {kind: count / self.syllables_read for kind, count in self.syllables_cut.items()}

    def pieces_changed_since(self, earlier: "Manifest") -> list[str]:
        """The files that a model which was trained on the earlier build can no longer be used with."""
        shared = [name for name in PIECE_FILES[:2] if name in self.checksums and name in earlier.checksums]
        return [name.removeprefix("models/") for name in shared if self.checksums[name] != earlier.checksums[name]]

    @property
    def seconds(self) -> float:
        return sum(seconds for stage, seconds in self.timings.items() if "." not in stage)

    @property
    def notes(self) -> list[str]:
        return [note for learned in self.learned.values() for note in learned.notes]
