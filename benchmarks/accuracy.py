"""Annotate reference files, and have an outside scorer judge the result."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scorer", type=Path, help="a program called as SCORER REFERENCE ANNOTATED")
    parser.add_argument("references", type=Path, nargs="+", help="JSONL files with id, text and the right spans")
    arguments, options = parser.parse_known_args()
    for reference in arguments.references:
        with tempfile.NamedTemporaryFile() as annotated:
            command = [sys.executable, "-m", "tsheg_app", "annotate", reference, "--to", "jsonl", *options]
            subprocess.run(command, stdout=annotated, check=True)
            print(reference.name, end=" ", flush=True)
            subprocess.run([arguments.scorer, reference, annotated.name], check=True)


if __name__ == "__main__":
    main()
