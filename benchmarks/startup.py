"""How long the quick commands take to answer, once the kernels are compiled."""

import subprocess
import time
from functools import partial

from corpus import command_line
from measuring import TSHEG, seconds, show, spread


def main() -> None:
    command_line(__doc__).parse_args()
    for word in ("--help", "annotate"):
        run = partial(subprocess.run, [*TSHEG, word], input="ང་འགྲོ་གི་ཡིན།".encode(), capture_output=True, check=True)
        show(f"tsheg {word}", spread(seconds(run, time.monotonic), " s"))


if __name__ == "__main__":
    main()
