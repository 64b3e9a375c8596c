"""Time a build from nothing beside Botok, and watch the memory of all its processes.

Options that this script does not know, such as --skip, go to `tsheg build`.
"""

import argparse
import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from peer import botok_speed, sample


def resident_bytes(root: psutil.Process) -> int:
    """Shared pages count once for each process, so this errs high."""
    total = 0
    with suppress(psutil.Error):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                total += process.memory_info().rss
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of JSONL files")
    parser.add_argument("packs", type=Path, help="the folder that holds Botok's general pack")
    parser.add_argument("out", type=Path, help="a new folder for the build")
    arguments, options = parser.parse_known_args()
    if arguments.out.exists():
        parser.error(f"{arguments.out} exists, and its cache would flatter the build")
    peer = botok_speed(arguments.packs, sample(arguments.corpus, 2))

    began, peak = time.monotonic(), 0
    command = [sys.executable, "-m", "tsheg_app", "build", arguments.corpus, "--out", arguments.out, *options]
    with subprocess.Popen(command) as build:
        root = psutil.Process(build.pid)
        while build.poll() is None:
            peak = max(peak, resident_bytes(root))
            time.sleep(0.25)
    seconds = time.monotonic() - began
    if build.returncode:
        sys.exit(build.returncode)

    manifest = json.loads((arguments.out / "current" / "manifest.json").read_bytes())
    size, cores = sum(file["bytes"] for file in manifest["inputs"]) / 1e6, manifest["settings"]["workers"]
    peer_seconds = size / peer / cores
    print(f"{size:.0f} MB on {cores} cores: {seconds:.1f} s, peak memory {peak / 1e9:.2f} GB")
    print(f"Botok at {peer:.3f} MB/s a core needs {peer_seconds:.0f} s to segment it: {peer_seconds / seconds:.1f}x")


if __name__ == "__main__":
    main()
