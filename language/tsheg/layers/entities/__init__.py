"""Entities: the names of people, places and organisations."""

from tsheg.document import Entity
from tsheg.shapes import Spans

TYPES = ("PERSON", "PLACE", "ORG")
ENTITIES = Spans(
    "entities",
    "entity",
    label="type",
    labels=TYPES,
    conllu="NE",  # which `spacy convert` reads. Entity= is taken by CorefUD
    record=Entity,
    brackets="",
    are_entities=True,
    counts_texts=True,
)
