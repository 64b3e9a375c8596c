"""Builds of the whole corpus from nothing, beside Botok's segmenting alone and beside the floor; then reruns."""

import json
import shutil
import tempfile
from pathlib import Path

from corpus import command_line, files, reshuffled, write_records
from floor import floor_seconds
from measuring import TABLES_ONLY, Run, build, ratio, show, spread
from peer import botok_speeds
from tsheg_schemas.settings import available_cores

_TAGGED = ["--skip", "bpe,embeddings"]
_ROUNDS = 3  # of the tables alone; longer builds run once


class Bench:
    def __init__(self, data: Path, folder: Path, other_python: Path | None) -> None:
        self.other_python = other_python
        self.files, self.folder, self.out = files(data), folder, folder / "out"
        size = sum(file.stat().st_size for file in self.files) / 1e6
        self.peer = [size / speed / available_cores() for speed in botok_speeds(data)]
        show("Corpus", f"{size:,.0f} MB", f"{available_cores()} cores")

    def fresh(self, *options: str) -> Run:
        shutil.rmtree(self.out, ignore_errors=True)
        return build(*self.files, "--out", self.out, *options)

    def in_rounds(self, name: str, rounds: int, *options: str) -> list[float]:
        """Another installation takes turns with this one, so that both meet the same machine."""
        runs, others = [], []
        for _ in range(rounds):
            if self.other_python:
                shutil.rmtree(self.out, ignore_errors=True)
                others.append(build(*self.files, "--out", self.out, *options, python=self.other_python).seconds)
            runs.append(self.fresh(*options))
        times = self.report(name, runs)
        if others:
            show("The other installation", spread(others, " s"), f"{ratio(others, times)} this one")
        return times

    def report(self, name: str, runs: list[Run]) -> list[float]:
        times, floor = [run.seconds for run in runs], [floor_seconds(self.files, self.out / "current")]
        memory = spread([max(run.gigabytes for run in runs)], " GB")
        floors = f"{ratio(times, floor)} the floor of {spread(floor, ' s')}"
        show(name, spread(times, " s"), memory, f"{ratio(self.peer, times)} Botok", floors)
        show("", *(f"{stage} {seconds:.1f}" for stage, seconds in self.timings().items()))
        return times

    def rerun(self, name: str, whole: list[float], *arguments: object) -> None:
        seconds = build(*self.files, *arguments, "--out", self.out).seconds
        show(name, spread([seconds], " s"), f"{spread([100 * seconds / each for each in whole], '%')} of that")

    def reruns(self, whole: list[float], *options: str) -> None:
        self.rerun("Nothing changed", whole, *options)
        write_records(more := self.folder / "more.jsonl", [row for file in self.files for row in _hundredth(file)])
        self.rerun(f"{more.stat().st_size / 1e6:.1f} MB more input", whole, more, *options)

    def timings(self) -> dict[str, float]:
        return json.loads((self.out / "current" / "manifest.json").read_bytes())["timings"]

    def tables(self) -> None:
        times = self.in_rounds("Tables only", _ROUNDS, *TABLES_ONLY)
        reading = self.timings()["read"]
        alone = [self.fresh(*TABLES_ONLY, "--workers", "1").seconds for _ in range(_ROUNDS)]
        show("All cores against one", ratio(alone, times), f"of that, read: {self.timings()['read'] / reading:.2f}x")

    def tagged(self) -> None:
        self.reruns(self.in_rounds("Refined and tagged", 1, *_TAGGED), *_TAGGED)

    def default(self) -> None:
        self.reruns(self.in_rounds("Every stage", 1))


def _hundredth(file: Path) -> list[dict[str, str]]:
    """New documents that fill a hundredth of the file's size."""
    room, rows = file.stat().st_size / 100, []
    for row in reshuffled(file, 0):
        if (size := len(row["text"].encode())) <= room:
            room, rows = room - size, [*rows, row]
    return rows


def main() -> None:
    parser, kinds = command_line(__doc__), ["tables", "tagged", "default"]
    parser.add_argument("--only", nargs="+", choices=kinds, default=kinds)
    parser.add_argument("--beside", type=Path, metavar="PYTHON", help="that of another installation, such as a release")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.data, Path(folder), arguments.beside)
        build(Path(__file__).parent.parent / "examples" / "corpus", "--out", bench.out, *_TAGGED)  # compiles
        for kind in arguments.only:
            getattr(bench, kind)()


if __name__ == "__main__":
    main()
