"""Compile kernels ahead of their first use, by using them: `python -m tsheg.precompile tsheg.warm_up`."""

import argparse
import shutil
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path


def _files_loaded_by(module: str) -> set[Path]:
    from tsheg.compiled import LOADED

    import_module(module).warm_up()
    return LOADED


def _side_by_side(modules: list[str]) -> set[Path]:
    with ProcessPoolExecutor(len(modules), max_tasks_per_child=1) as processes:
        return set().union(*processes.map(_files_loaded_by, modules))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="+", help="each has a function warm_up")
    parser.add_argument("--ship", type=Path, help="a folder for the machine code that they need")
    given = parser.parse_args()
    _side_by_side(given.modules)
    if given.ship:  # a second run loads only the kernels that Python calls, and those hold all that they call
        for file in _side_by_side(given.modules):
            shutil.copyfile(file, given.ship / file.name)


if __name__ == "__main__":
    main()
