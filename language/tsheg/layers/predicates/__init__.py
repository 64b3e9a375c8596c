"""Predicates: their spans, and the kind, head and parts of each."""

from tsheg.document import Predicate, PredicatePart
from tsheg.shapes import BY_RULE, Parts, Spans

KINDS = ("verbal", "linking", "existential", "adjectival", "quotative")
ROLES = ("adverb", "negation", "verb", "adjective", "auxiliary", "aspect", "mood")
PARTS = Parts(label="role", labels=ROLES, record=PredicatePart)
PREDICATES = Spans(
    "predicates",
    "predicate",
    label="kind",
    labels=KINDS,
    label_by_rule=True,
    has_head=True,
    words=("headword",),
    flags=("negated", BY_RULE),
    parts=PARTS,
    record=Predicate,
    empty_when_skipped=True,
)
