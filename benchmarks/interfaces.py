"""Every feature through every interface, on a sentence, a page, a book and a corpus, beside Botok.

The first three are modern literature, on which no speed was tuned. Times are wall seconds, with warm models where a
process can keep them.
"""

import itertools
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.json
import spacy

import tsheg
import tsheg.beam
from corpus import command_line, drawn, files, megabytes, records, write_records
from measuring import TSHEG
from peer import botok_tokenizer
from tsheg_app.dashboard.server import application
from tsheg_app.dashboard.site import Site
from tsheg_pipelines.engine.beam import FnApiRunner, beam
from tsheg_schemas.storage.output import Output

_LONG_ENOUGH = 1.0  # seconds; quicker work is repeated, and the least time counts
_QUERY = '[upos="NOUN"] [upos="VERB"]'
_serial = itertools.count()


class Input(NamedTuple):
    texts: list[str]
    folder: Path

    def new_folder(self) -> Path:
        return self.folder / str(next(_serial))


def inputs(data: Path, size: float, folder: Path) -> dict[str, Input]:
    pieces = [record["text"] for record in records(data / "raw" / "tibetcm.jsonl")]
    page = min(pieces, key=lambda text: abs(len(text) - 3000))
    sizes = {
        "Sentence": [min(tsheg.sentences(page), key=lambda text: abs(len(text) - 100))],
        "Page": [page],
        "Book": ["\n\n".join(drawn(pieces, 1))],
        "Corpus": drawn([record["text"] for file in files(data) for record in records(file)], size),
    }
    for name, texts in sizes.items():
        (folder / name).mkdir()
        write_records(folder / name / "in.jsonl", [{"id": number, "text": text} for number, text in enumerate(texts)])
        (folder / name / "in.txt").write_text("\n".join(texts) + "\n", "utf-8")
    return {name: Input(texts, folder / name) for name, texts in sizes.items()}


def command(*words: object, out: Path | None = None, fed: Path | None = None) -> None:
    with out.open("wb") if out else tempfile.TemporaryFile() as printed:
        subprocess.run(
            [*TSHEG, *map(str, words)],
            input=fed.read_bytes() if fed else b"",
            stdout=printed,
            stderr=subprocess.DEVNULL,
            check=True,
        )


def annotate(form: str, given: Input) -> None:
    command("annotate", given.folder / "in.jsonl", "--to", form, out=given.folder / form)


def build(given: Input) -> None:
    command("build", given.folder / "in.jsonl", "--out", out := given.new_folder(), "--skip", "bpe,embeddings")
    (given.folder / "built").unlink(missing_ok=True)
    (given.folder / "built").symlink_to(out)


@cache
def _with_pieces(folder: Path) -> Path:
    """The build of the largest input lends its pieces to all."""
    command("build", folder / "Corpus" / "in.jsonl", "--out", folder / "pieces", "--skip", "tag,embeddings")
    return folder / "pieces"


@cache
def _opened(folder: Path):
    return tsheg.open_build(_with_pieces(folder))


def filtered(name: str, source: str, given: Input) -> None:
    command(name, _with_pieces(given.folder.parent), out=given.folder / name, fed=given.folder / source)


def export(form: str, given: Input) -> None:
    command("export", given.folder / "built", "--to", form, "--out", given.new_folder())


def train(given: Input) -> None:
    """With the commonest common noun corrected to a name."""
    text = (given.folder / "conllu").read_text("utf-8")
    nouns = re.findall(r"\t[^\t]+\tNOUN\t", text)
    noun = max(sorted(set(nouns)), key=nouns.count)
    (file := given.folder / "corrected.conllu").write_text(text.replace(noun, noun.replace("NOUN", "PROPN")), "utf-8")
    command("train", "--from", "shipped", "--conllu", file, "--out", given.new_folder())


def _tables_in(file: Path) -> Iterable[pa.RecordBatch]:
    return pyarrow.json.open_json(file, pyarrow.json.ReadOptions(block_size=1 << 23))


def in_beam(given: Input) -> None:
    """From a file, since Beam would compress whatever `Create` is given."""
    with beam.Pipeline(FnApiRunner()) as pipeline:
        tables = pipeline | beam.Create([given.folder / "in.jsonl"]) | beam.FlatMap(_tables_in)
        _ = tables | tsheg.beam.Clean() | tsheg.beam.Annotate() | beam.Map(len)


@cache
def _pipeline(tags: bool) -> spacy.Language:
    nlp = spacy.blank("xx", config={"nlp": {"tokenizer": {"@tokenizers": "tsheg.Tokenizer.v1"}}})
    nlp.max_length = 10**7
    if tags:
        nlp.add_pipe("tsheg_tagger")
    return nlp


@cache
def _large() -> tsheg.Annotator:
    return tsheg.Annotator("large")


@cache
def _dashboard(folder: Path):
    return application(Site(Output(folder / "built"), tsheg.Annotator()), []).test_client()


def page(path: str, given: Input) -> None:
    client = _dashboard(given.folder)
    sent = partial(client.post, data={"text": given.texts[0]}) if path == "/annotate" else client.get
    if (status := sent(path, query_string={"q": _QUERY}).status_code) != 200:
        raise RuntimeError(f"{path}: {status}")


def read(given: Input, **options: bool) -> None:
    for document in tsheg.annotate_many(given.texts, **options):
        [token.text for token in document.tokens]


def rows(data: Path) -> dict[str, tuple[Callable[[Input], object], int]]:
    """Each with how many of the sizes it is meant for."""
    botok = botok_tokenizer(data)
    return {
        "Botok, words": (lambda given: [botok.tokenize(text, split_affixes=True) for text in given.texts], 3),
        "`tsheg.words`": (lambda given: [len(tsheg.words(text)) for text in given.texts], 4),
        "`annotate_many`, words read": (partial(read, tag=False), 4),
        "`annotate_many`, every layer": (read, 4),
        "`annotate_table`, every layer": (lambda given: tsheg.annotate_table(given.texts), 4),
        "`tsheg.search_terms`": (lambda given: [len(tsheg.search_terms(text)) for text in given.texts], 4),
        "`Corpus.encode`": (lambda given: [_opened(given.folder.parent).encode(text) for text in given.texts], 4),
        "`annotate_table`, the large model": (lambda given: _large().annotate_table(given.texts), 2),
        "spaCy, words": (lambda given: sum(map(len, _pipeline(False).pipe(given.texts))), 4),
        "spaCy, every layer": (lambda given: sum(map(len, _pipeline(True).pipe(given.texts))), 4),
        "Beam, `Clean` and `Annotate`": (in_beam, 4),
        "`tsheg annotate --to jsonl`": (partial(annotate, "jsonl"), 4),
        "`tsheg annotate --to conllu`": (partial(annotate, "conllu"), 4),
        "`tsheg build --skip bpe,embeddings`": (build, 4),
        "`tsheg export --to jsonl`": (partial(export, "jsonl"), 4),
        "`tsheg export --to conllu`": (partial(export, "conllu"), 4),
        "`tsheg encode`": (partial(filtered, "encode", "in.txt"), 4),
        "`tsheg decode`": (partial(filtered, "decode", "encode"), 4),
        "`tsheg search`, two tokens": (lambda given: command("search", given.folder / "built", _QUERY), 4),
        "Dashboard, the same": (partial(page, "/concordance"), 4),
        "Dashboard, Annotate": (partial(page, "/annotate"), 2),
        "`tsheg train --from`": (train, 3),
    }


def least_seconds(work: Callable[[], object]) -> float:
    """Quick work runs at least twice, since the first time may load models."""
    times: list[float] = []
    while sum(times) < _LONG_ENOUGH or (len(times) < 2 and times[0] < 6 * _LONG_ENOUGH):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def shown(seconds: float) -> str:
    value, unit = (seconds, "s") if seconds >= 1 else (seconds * 1000, "ms")
    return f"{float(f'{value:.2g}'):g} {unit}"


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--megabytes", type=float, default=50, help="how much of the corpus")
    parser.add_argument("--only", default="", help="a pattern for the rows' names")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sizes = inputs(arguments.data, arguments.megabytes, Path(folder))
        _opened(Path(folder))  # so that no row's time includes learning the pieces
        print("| |", *(f"{name}, {megabytes(given.texts) * 1000:,.1f} kB |" for name, given in sizes.items()))
        for name, (work, count) in rows(arguments.data).items():
            if re.search(arguments.only, name):
                times = [shown(least_seconds(partial(work, given))) for given in list(sizes.values())[:count]]
                print(f"| {name} |", *(f"{each} |" for each in (times + [""] * 4)[:4]), flush=True)


if __name__ == "__main__":
    main()
