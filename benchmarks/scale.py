"""How the tables' time and memory grow with the corpus and with many small pages."""

import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from apart import Measured, measured
from corpus import command_line
from generated import like_the_corpus, one_line_documents, one_site
from measuring import TABLES_ONLY, ratio, show
from tsheg_app.build.run import build
from tsheg_schemas.manifest import Manifest
from tsheg_schemas.settings import ClusterSettings, Settings

_TIMES, _DOCUMENTS, _PAGES = 20, 5_000_000, 1_000_000


def size_of(run: Measured) -> tuple[float, int]:
    """A build's gigabytes of input, and its shards."""
    gigabytes = sum(each.bytes for each in run.result.inputs) / 1e9
    return gigabytes, sum(name.startswith("documents/") for name in run.result.checksums)


def _build(folder: Path, cluster: ClusterSettings) -> Manifest:
    settings = Settings(skip=TABLES_ONLY[1], cluster=cluster)
    return build([str(folder / "in")], folder / "out", settings).manifest


def _run(label: str, folder: Path, write: Callable[[Path], None]) -> Measured:
    write(folder / "in")
    run = measured(partial(_build, folder))
    stored = sum(file.stat().st_size for file in (folder / "out" / "work").rglob("*")) / 1e9
    shutil.rmtree(folder)
    (gigabytes, shards), (longest, stage), records = size_of(run), run.longest_task, run.result.counts.read
    show(label, f"{gigabytes:.3g} GB", f"{records:,} records", f"{shards:,} shards", f"{stored:.3g} GB stored")
    show(
        "",
        f"{run.seconds:.1f} s",
        f"{run.serial_seconds:.1f} s serial",
        f"{run.driver_seconds:.1f} s of the driver's CPU",
    )
    show("", f"{run.task_seconds:.1f} s of tasks", f"the longest {longest:.1f} s, in {stage}")
    show("", f"driver {run.driver_gigabytes:.2f} GB", f"largest task {run.task_gigabytes:.2f} GB")
    show("", *(f"{stage} {seconds:.1f}" for stage, seconds in run.result.timings.items()))
    return run


def _growth(data: Path, folder: Path, size: float) -> None:
    sizes = (size, size * _TIMES)
    small, large = (_run(f"{at:g} times the corpus", folder, partial(like_the_corpus, data, times=at)) for at in sizes)
    times = size_of(large)[0] / size_of(small)[0]
    whole, tasks = (
        ratio([large.seconds], [times * small.seconds]),
        ratio([large.task_seconds], [times * small.task_seconds]),
    )
    show("Time against linear", whole, f"{tasks} in the tasks alone")
    driver, task = (ratio([one], [other]) for one, other in zip(large[-2:], small[-2:], strict=True))
    show("Memory", f"{driver} in the driver", f"{task} in the largest task")


def main() -> None:
    parser, cases = command_line(__doc__), ["growth", "documents", "site"]
    parser.add_argument("--size", type=float, default=1, help="a share of the full sizes, which need 25 GB in TMPDIR")
    parser.add_argument("--only", nargs="+", choices=cases, default=cases)
    arguments = parser.parse_args()
    data, size, only = arguments.data, arguments.size, set(arguments.only)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name) / "case"
        if "growth" in only:
            _growth(data, folder, size)
        if "documents" in only:
            _run("One-line documents", folder, partial(one_line_documents, data, count=int(_DOCUMENTS * size)))
        if "site" in only:
            _run("One site", folder, partial(one_site, data, count=int(_PAGES * size)))


if __name__ == "__main__":
    main()
