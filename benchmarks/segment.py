"""Speed on one core beside Botok, and the time that `tsheg annotate` takes to answer."""

import argparse
import statistics
import subprocess
import sys
import time
from pathlib import Path

import pyarrow as pa

from peer import botok_speed, megabytes, sample, seconds
from tsheg import Annotator


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of JSONL files")
    parser.add_argument("packs", type=Path, help="the folder that holds Botok's general pack")
    arguments = parser.parse_args()
    texts = sample(arguments.corpus, 16)
    peer = botok_speed(arguments.packs, texts[: len(texts) // 8])
    print(f"{'Botok':<10} {peer:7.3f} MB/s")

    models = Annotator().models
    stages = {
        "baseline": lambda: models.segment(pa.array(texts)),
        "refined": lambda: models.refine(models.segment(pa.array(texts))),
    }
    for name, work in stages.items():
        speeds = sorted(megabytes(texts) / each for each in seconds(work, time.process_time))
        median = statistics.median(speeds)
        print(f"{name:<10} {median:7.1f} MB/s ({speeds[0]:.1f} to {speeds[-1]:.1f}), {median / peer:.0f}x Botok")

    command, sentence = [sys.executable, "-m", "tsheg_app", "annotate"], "ང་སློབ་གྲྭར་འགྲོ་གི་ཡིན།".encode()
    times = seconds(lambda: subprocess.run(command, input=sentence, capture_output=True, check=True), time.monotonic)
    print(f"{'annotate':<10} {statistics.median(times):7.2f} s for one sentence")


if __name__ == "__main__":
    main()
