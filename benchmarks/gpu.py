"""A bundle's refiners on a GPU beside the CPU: their speeds, and the share of words on which they agree.

With --host-only, which needs no GPU, it times the paper's refiner, or `--models large`, with its network left out.
"""

import time
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import torch

from corpus import command_line, megabytes, sample
from measuring import seconds, show, spread
from tsheg.bundle import Bundle
from tsheg.large import model as large
from tsheg.large.network import Network
from tsheg.layers import NETWORK, REFINE, STEPS, layers_of
from tsheg.layers.refiner.paper.network import PaperNetwork
from tsheg.layers.refiner.paper.pieces import LABELS
from tsheg.loaded import Models
from tsheg.segmenter.tokens import tokens_in
from tsheg.text.atoms import atoms_of
from tsheg.text.codepoints import from_strings


def host_side(bundle: Bundle, texts: list[str], profile: str) -> None:
    """The scores that stand in for the network's have no near ties."""
    models, scores = Models.of(bundle), torch.arange(LABELS, dtype=torch.float32)
    sentences = models.segment(pa.array(texts), profile)
    with patch.object(PaperNetwork, "forward", lambda _, rows, *__: scores.expand(*rows.shape, LABELS)):
        times = seconds(lambda: models.annotate(sentences, layers_of(REFINE)), rounds=3)
    show("The host's side", spread([megabytes(texts) / each for each in times], " MB/s"))


def host_side_of_large(bundle: Bundle, texts: list[str], profile: str) -> None:
    """In a GPU's batches. The real scores of one window stand in for the network's, over and over."""
    models, window = Models.of(bundle), large.LargeModel(bundle.arrays(NETWORK))
    sentences, start = models.segment(pa.array(texts), profile), from_strings([max(texts, key=len)[:1000]])
    records = window.scores(start.codes, atoms_of(start))
    with (
        patch.object(large.LargeModel.__init__, "__defaults__", (False, large._GPU_BATCH)),
        patch.object(Network, "forward", lambda _, ids, __: np.arange(ids.numel()).reshape(ids.shape)),
        patch.object(large, "records_of", lambda places: records.take(places, mode="wrap")),
    ):
        for step in STEPS:
            times = seconds(partial(models.annotate, sentences, layers_of(step), coded=True), rounds=2)
            show(f"The host's side: {step}", spread([megabytes(texts) / each for each in times], " MB/s"))
            sentences = models.annotate(sentences, layers_of(step))


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--models", type=Path)
    parser.add_argument("--megabytes", type=float, default=16)
    parser.add_argument("--host-only", metavar="PROFILE", help="the profile to time")
    arguments = parser.parse_args()
    bundle, texts = Bundle(arguments.models), sample(arguments.data, arguments.megabytes)
    if arguments.host_only and NETWORK in bundle.checksums:
        host_side_of_large(bundle, texts, arguments.host_only)
        return
    if arguments.host_only:
        if bundle.presets.get(arguments.host_only) != "paper":
            parser.error("that profile does not have the paper's refiner")
        host_side(bundle, texts, arguments.host_only)
        return
    if not torch.cuda.is_available():
        parser.error("torch sees no GPU")
    sentences = Models.of(bundle).segment(pa.array(texts))
    words = []
    for device, gpu in {torch.cuda.get_device_name(): True, f"CPU, {torch.get_num_threads()} threads": False}.items():
        models = Models.of(bundle, gpu)
        models.annotate(sentences[:200], layers_of(REFINE))
        began = time.monotonic()
        tokens = tokens_in(models.annotate(sentences, layers_of(REFINE)))
        print(f"{device}: {megabytes(texts) / (time.monotonic() - began):.2f} MB/s")
        words.append(tokens.start.astype(np.int64) << 32 | tokens.end)
    print(f"{len(np.intersect1d(*words)):,} of {len(words[1]):,} words agree")


if __name__ == "__main__":
    main()
