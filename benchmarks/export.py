"""Each format of `export` and `annotate` on one core, beside only reading the tables and writing the bytes."""

import shutil
import subprocess
import sys
import tempfile
from functools import partial
from itertools import product
from pathlib import Path

from corpus import command_line, sample, write_records
from measuring import TSHEG, build, ratio, seconds, show, spread
from tsheg.annotator import AnnotatedTexts, Annotator
from tsheg_app.exporting.choice import Choice
from tsheg_app.exporting.export import export_build
from tsheg_app.formats.annotated import writer
from tsheg_schemas.storage.build import Build
from tsheg_schemas.storage.output import Output
from tsheg_schemas.storage.shards import read_shard

_MEGABYTES, _ROUNDS = 8, 3
# In a small process of its own, since a child's peak starts at its parent's.
_PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""
_COLUMNS = {  # that each format cannot do without; None for all
    "text": ["tokens"],
    "vertical": ["tokens", "lemmas", "upos", "xpos"],
    "conllu": None,
    "jsonl": None,
}


def export(built: Build, to: str, out: Path) -> None:
    shutil.rmtree(out, ignore_errors=True)
    export_build(built, to, Choice(), out, False)


def floor(built: Build, to: str, out: Path, content: bytes) -> None:
    for shard in built.shards("sentences"):
        read_shard(shard, _COLUMNS[to])
    (out / "floor").write_bytes(content)


def written(to: str, batches: list[AnnotatedTexts]) -> int:
    return sum(len(piece) for batch in batches for piece in writer(to, False)(["name"] * len(batch.texts), batch))


def built_from(texts: list[str], scratch: str) -> Path:
    write_records(source := Path(scratch, "in.jsonl"), [{"text": text} for text in texts])
    build(source, "--out", out := Path(scratch, "built"), "--skip", "refine,bpe,embeddings")
    return out


def memory(text: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        built = built_from([text], scratch)
        for to, unit in product([*_COLUMNS, "dataset"], ["sentence", "document"]):
            command = [*TSHEG, "export", built, "--to", to, "--unit", unit, "--out", out := Path(scratch, "out")]
            kibibytes = int(subprocess.check_output([sys.executable, "-c", _PEAK, *command]).split()[-1])
            show(f"{to}, by {unit}", spread([kibibytes * 1024 / 1e9], " GB"))
            shutil.rmtree(out)


def speed(texts: list[str]) -> None:
    size, annotator = sum(len(text.encode()) for text in texts) / 1e6, Annotator()
    with tempfile.TemporaryDirectory() as scratch:
        built, out = Output(built_from(texts, scratch)).build(), Path(scratch, "out")
        for to in _COLUMNS:
            own = seconds(partial(export, built, to, out), rounds=_ROUNDS)
            content = b"".join(file.read_bytes() for file in out.iterdir())
            least = seconds(partial(floor, built, to, out, content), rounds=_ROUNDS)
            show(f"export --to {to}", spread([size / each for each in own], " MB/s"), f"{ratio(own, least)} the floor")

    def labelled() -> list[AnnotatedTexts]:
        return [batch._replace(blocks=list(batch.blocks)) for batch in annotator.batches(texts)]

    batches, labelling = labelled(), seconds(labelled, rounds=1)
    for to in ("text", "conllu", "jsonl"):
        own = seconds(partial(written, to, batches), rounds=_ROUNDS)
        show(
            f"annotate --to {to}", spread([size / each for each in own], " MB/s"), f"{ratio(own, labelling)} labelling"
        )


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--long", action="store_true", help="instead, the memory to export one document of 60 MB")
    options = parser.parse_args()
    if options.long:
        memory("\n".join(sample(options.data, 60)))
    else:
        speed(sample(options.data, _MEGABYTES))


if __name__ == "__main__":
    main()
