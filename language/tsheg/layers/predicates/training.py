"""Learn a profile's predicate CRF from gold spans, and from a teacher's."""

import numpy as np

from tsheg.layers.pos.learning import TaggingText, linked_gold
from tsheg.layers.predicates.features import ALLOWED, FOLLOWS, INSIDE, TEMPLATES
from tsheg.layers.predicates.model import predicate_items
from tsheg.learners.chain import Chain, quantized, untrained
from tsheg.learners.chain_training import train_likelihood
from tsheg.profiles import PROFILES
from tsheg.training.gold_labels import BY_TEACHER, GOLD, RELATED
from tsheg.training.labelled import answers_of
from tsheg.training.train import Training

_BITS, _STEP, _RATE, _DROPOUT = 19, 1 / 128, 0.05, 0.3
_RELATED_SHARE = 0.6  # of its weights that are kept: the two kinds of gold draw their spans a little differently
# The Kangyur is less like its gold than the news is, so there the gold counts for more, and the student's vote nothing.
_GOLD_EPOCHS_AFTER_TEACHER, STUDENT_VOTES = {"modern": 2, "classical": 5}, {"modern": 1.0}


def learn_predicates(training: Training) -> None:
    for profile, documents in linked_gold(training.gold).items():
        if documents and (name := PROFILES[profile].predicates):
            text = training.shared(TaggingText, profile)
            training.begin(name, text.linked_characters())
            training.models[name] = quantized(_learned_from(text, profile), _STEP)._asdict()


def _learned_from(text: TaggingText, profile: str) -> Chain:
    sentences, tagger, words, tags = text.predicted
    syllables = predicate_items(tagger, sentences.tokens, sentences.atoms, words, tags)
    answers = answers_of(text.labelled.predicates, INSIDE + 1)

    def trained(start: Chain, epochs: int, *origins: int) -> Chain:
        return train_likelihood(start, text.linked(syllables, *origins), answers, epochs, _RATE, _DROPOUT)

    blank = untrained(TEMPLATES, _BITS, ALLOWED, FOLLOWS)
    if BY_TEACHER in text.origins:
        chain = trained(trained(blank, 1, BY_TEACHER, GOLD, GOLD), _GOLD_EPOCHS_AFTER_TEACHER[profile], GOLD)
        # It learns apart from the student, so that the two err in different places.
        return (
            chain._replace(dense_weights=np.eye(INSIDE + 1) * STUDENT_VOTES[profile])
            if profile in STUDENT_VOTES
            else chain
        )
    start = trained(blank, 3, RELATED)
    return trained(start._replace(weights=start.weights * np.float32(_RELATED_SHARE)), 10, GOLD)
