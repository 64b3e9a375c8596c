"""Refiners with random weights, and units to give them."""

import numpy as np
import torch

from samples import NEWS, TALE
from tsheg import Annotator
from tsheg.layers.refiner.compact.refiner import CompactRefiner
from tsheg.layers.refiner.paper.network import PaperNetwork
from tsheg.layers.refiner.paper.pieces import pieces_of
from tsheg.text.codepoints import from_strings
from tsheg.training.examples import baseline_units

MODELS = Annotator().models
COMPACT = CompactRefiner(MODELS.arrays("refiner-modern"), MODELS.segmenter("modern"))
TEXTS = [*NEWS, TALE]


def units_of(texts):
    return baseline_units(from_strings(texts), MODELS.segmenter("modern"))[0]


def random_paper_arrays(width=16, layers=3):
    vocabulary = np.unique(pieces_of(units_of(TEXTS), None).keys())
    torch.manual_seed(0)
    weights = PaperNetwork(len(vocabulary) + 1, width, layers, False).state_dict()
    no_merges = dict.fromkeys(["merge_pairs", "merge_ranks"], np.zeros(1, np.int64))
    arrays = {name: tensor.numpy() for name, tensor in weights.items()}
    return arrays | no_merges | {"vocabulary": vocabulary, "shape": np.array([layers, 0])}
