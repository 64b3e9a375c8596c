"""manifest.json: what went into a build, what came out, and how it was made."""

from datetime import datetime

from pydantic import BaseModel

from tsheg_schemas.settings import Settings

FORMAT_VERSION = 1


class Counts(BaseModel):
    read: int
    kept: int
    rejected: int


class Input(BaseModel):
    path: str
    bytes: int
    sha256: str
    records: int


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    id: str
    created: datetime
    tsheg_version: str
    bundle: str
    counts: Counts
    reasons: dict[str, int]  # rejected records for each reason
    profiles: dict[str, int]  # kept documents for each profile
    totals: dict[str, int]  # sentences, tokens and the like
    inputs: list[Input]
    skipped_files: list[str]  # of no kind that tsheg reads
    settings: Settings
    notes: list[str]  # such as what was too small to learn
    checksums: dict[str, str]  # SHA-256 by path within the build
    timings: dict[str, float]  # seconds for each stage
