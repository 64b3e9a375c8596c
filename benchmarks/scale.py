"""The tables of ten times the corpus against those of the corpus. Both are new documents, shuffled from its clauses."""

import tempfile
from pathlib import Path

from corpus import command_line, files, reshuffled, write_records
from measuring import TABLES_ONLY, build, ratio, show, spread

_TIMES = 10


def main() -> None:
    data = command_line(__doc__).parse_args().data
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for seed in range(_TIMES):
            (folder / "in" / str(seed)).mkdir(parents=True)
            for file in files(data):
                write_records(folder / "in" / str(seed) / file.name, reshuffled(file, seed))
        small = build(folder / "in" / "0", "--out", folder / "small", *TABLES_ONLY)
        large = build(folder / "in", "--out", folder / "large", *TABLES_ONLY)
        for label, run, out in (("Once", small, "small"), ("Ten times", large, "large")):
            stored = sum(file.stat().st_size for file in (folder / out / "work").rglob("*")) / 1e9
            show(label, spread([run.seconds], " s"), spread([run.gigabytes], " GB"), spread([stored], " GB on disk"))
    time, memory = (ratio([one], [other]) for one, other in zip(large, small, strict=True))
    show("Growth", f"{time} the time", f"{memory} the memory")


if __name__ == "__main__":
    main()
