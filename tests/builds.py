"""Running builds, and reading what they publish."""

import json
import subprocess
import sys

import pyarrow as pa
from typer.testing import CliRunner

from tsheg_app.build.run import build
from tsheg_app.cli import app
from tsheg_schemas.settings import Settings
from tsheg_schemas.storage.build import Build
from tsheg_schemas.storage.shards import checksum, read_shard

COMMAND = [sys.executable, "-m", "tsheg_app"]
TABLES_ONLY = ["refine", "tag", "bpe", "embeddings"]


def tsheg(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)


def command(*arguments):
    """In this process, which is far quicker. A failure is the result's `exception`."""
    return CliRunner().invoke(app, [*map(str, arguments)])


class Published:
    def __init__(self, out):
        self.folder = out / "builds" / (out / "CURRENT").read_text().strip()
        self.manifest = json.loads((self.folder / "manifest.json").read_bytes())
        self.documents = self._rows("documents", "doc_id")
        self.sentences = self._rows("sentences", "doc_id", "index")
        self.rejected = self._rows("rejected", "source", "line")
        self.tables = self.documents, self.sentences, self.rejected

    def _rows(self, table, *order):
        rows = pa.concat_tables(map(read_shard, Build(self.folder).shards(table)))
        return rows.sort_by([(name, "ascending") for name in order]).to_pylist()

    def is_whole(self):
        return all(checksum(self.folder / name) == right for name, right in self.manifest["checksums"].items())


def run_build(inputs, out, skip=TABLES_ONLY, force=False, relearn=False, **settings):
    build([str(path) for path in inputs], out, Settings(skip=skip, **settings), force, relearn)
    return Published(out)
