"""Rewrite rows.txt from today's code and models."""

import tempfile
from pathlib import Path

from golden import ROWS, build_golden, rows_in

with tempfile.TemporaryDirectory() as out:
    build_golden(Path(out), shard_megabytes=16, skip="embeddings")
    ROWS.write_text(rows_in(Path(out)), "utf-8")
