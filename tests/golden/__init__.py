"""A small model-written corpus, and the rows that every runner must make of it.

After a change that is meant to alter them, run `make golden` and read the diff of rows.txt.
"""

import json
from pathlib import Path

from builds import Published
from tsheg_app.build.run import build
from tsheg_schemas.config import load_settings
from tsheg_schemas.settings import Settings

FOLDER = Path(__file__).parent
ROWS = FOLDER / "rows.txt"
CORPUS, SETTINGS = FOLDER / "corpus.jsonl", FOLDER / "settings.toml"


def build_golden(out, **settings):
    build([str(CORPUS)], out, load_settings(Settings, SETTINGS, settings))


def rows_in(out):
    """As text, with a line for each column that holds something. Vectors differ from run to run, so are left out."""
    built = Published(out)
    documents = sorted(built.documents, key=lambda row: row["line"])
    blocks = []
    for document in documents:
        blocks.append(_block("document", document))
        sentences = (row for row in built.sentences if row["doc_id"] == document["doc_id"])
        blocks += [_block("sentence", row | {"doc_id": None}) for row in sentences]
    blocks += [_block("rejected", row) for row in built.rejected]
    blocks.append("bpe.codes\n" + (built.folder / "models" / "bpe.codes").read_text("utf-8"))
    return "".join(blocks).replace(f"{FOLDER}/", "")


def _block(title, row):
    """Numbers share the title's line."""
    filled = {name: value for name, value in row.items() if value not in (None, [])}
    numbers = [f"{name}={round(value, 2):g}" for name, value in filled.items() if isinstance(value, int | float)]
    others = [f"  {name}: {_shown(value)}" for name, value in filled.items() if not isinstance(value, int | float)]
    return "\n".join([" ".join([title, *numbers]), *others]) + "\n"


def _shown(value):
    if isinstance(value, list):
        return " ".join(map(_shown, value))
    if isinstance(value, dict):
        return "(" + " ".join(f"{name}={_shown(each)}" for name, each in value.items() if each is not None) + ")"
    if isinstance(value, float):
        return f"{value:.2f}"
    return json.dumps(value, ensure_ascii=False).strip('"')


def check_golden(out):
    assert rows_in(out) == ROWS.read_text("utf-8"), "If these rows are better, run `make golden`."
