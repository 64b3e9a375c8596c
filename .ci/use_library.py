"""Annotate and train with the language library alone."""

import tempfile
from pathlib import Path

import tsheg
from gold_files import LIM_TEXT, write_gold
from tsheg.bundle import Bundle
from tsheg.compiled import LOADED, SHIPPED
from tsheg.gold.sets import read_gold
from tsheg.training.train import train_bundle

assert tsheg.words("ཁོས་མི་ཤེས") == ["ཁོ", "ས་", "མི་", "ཤེས"]
assert tsheg.annotate(f"{LIM_TEXT} མྱི་གཤེགསོ། ཚེས་༥་པར").sentences[0].predicates
assert tsheg.normalize("ང༌") == "ང་"
assert {file.parent for file in LOADED} == {SHIPPED}, "the install lacks kernels"
with tempfile.TemporaryDirectory() as scratch:
    folder = write_gold(Path(scratch))
    gold = read_gold([folder / "nanhai"], [folder / "soas"], [folder / "lim"])
    train_bundle(gold, Bundle(), folder / "bundle", lambda _: None)
