"""How the tables' time and memory grow with the corpus and with many small pages, and what a terabyte would take."""

import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from apart import Measured, measured
from corpus import command_line
from generated import like_the_corpus, one_line_documents, one_site
from measuring import TABLES_ONLY, ratio, show
from terabyte import PARTS, size_of, work_out
from tsheg_app.build.run import build
from tsheg_schemas.manifest import Manifest
from tsheg_schemas.settings import ClusterSettings, Settings

_TIMES, _DOCUMENTS, _PAGES = 20, 5_000_000, 1_000_000
# The driver's cost for a shard does not depend on its size. As at a terabyte, these are too many for the driver's own
# threads, and more than the batches.
_SMALL_PAGES, _SMALL_MEGABYTES, _SMALL_BATCHES = (2500, 25_000), 0.02, 16


def _build(folder: Path, megabytes: float, cluster: ClusterSettings) -> Manifest:
    settings = Settings(skip=TABLES_ONLY[1], shard_megabytes=megabytes, cluster=cluster)
    return build([str(folder / "in")], folder / "out", settings).manifest


def _run(label: str, folder: Path, write: Callable[[Path], None], small: bool = False) -> Measured:
    write(folder / "in")
    run = measured(partial(_build, folder, _SMALL_MEGABYTES if small else 16), _SMALL_BATCHES if small else sys.maxsize)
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


def _growth(data: Path, folder: Path, size: float) -> Measured:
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
    return large


def main() -> None:
    parser, cases = command_line(__doc__), ["growth", "terabyte", "documents", "site"]
    parser.add_argument("--size", type=float, default=1, help="a share of the full sizes, which need 25 GB in TMPDIR")
    parser.add_argument("--only", nargs="+", choices=cases, default=cases, help="terabyte needs growth, and runs it")
    arguments = parser.parse_args()
    data, size, only = arguments.data, arguments.size, set(arguments.only)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name) / "case"
        if only & {"growth", "terabyte"}:
            large = _growth(data, folder, size)
        if "terabyte" in only:
            counts = _SMALL_PAGES[0], int(_SMALL_PAGES[1] * max(size, 0.5))
            few, many = (_run("Small shards", folder, partial(one_site, data, count=at), True) for at in counts)
            work_out(folder, few, many, large, int(PARTS * max(min(size, 1), 0.25)))
        if "documents" in only:
            _run("One-line documents", folder, partial(one_line_documents, data, count=int(_DOCUMENTS * size)))
        if "site" in only:
            _run("One site", folder, partial(one_site, data, count=int(_PAGES * size)))


if __name__ == "__main__":
    main()
