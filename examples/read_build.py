"""Print a few sentences of a published build: python read_build.py DIR"""

import sys
from pathlib import Path

import pyarrow.dataset as ds

out = Path(sys.argv[1])
build = out / "builds" / (out / "CURRENT").read_text().strip()

for sentence in ds.dataset(build / "sentences").head(5, filter=~ds.field("duplicate")).to_pylist():
    print(" ".join(f"{token}/{tag}" for token, tag in zip(sentence["tokens"], sentence["upos"], strict=True)))
