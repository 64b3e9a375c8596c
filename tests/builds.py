"""Running builds, and reading what they publish."""

import json
import subprocess
import sys

import pyarrow.dataset as ds

from tsheg_app.build import build
from tsheg_schemas.settings import Settings

COMMAND = [sys.executable, "-m", "tsheg_app"]
TABLES_ONLY = ["refine", "tag", "bpe", "embeddings"]


def tsheg(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)


class Published:
    def __init__(self, out):
        self.folder = out / "builds" / (out / "CURRENT").read_text().strip()
        self.manifest = json.loads((self.folder / "manifest.json").read_bytes())
        self.documents = self._rows("documents", "doc_id")
        self.sentences = self._rows("sentences", "doc_id", "index")
        self.rejected = self._rows("rejected", "source", "line")
        self.tables = self.documents, self.sentences, self.rejected

    def _rows(self, table, *order):
        return ds.dataset(self.folder / table).to_table().sort_by([(name, "ascending") for name in order]).to_pylist()


def run_build(inputs, out, skip=TABLES_ONLY, **settings):
    build([str(path) for path in inputs], out, Settings(skip=skip, **settings))
    return Published(out)
