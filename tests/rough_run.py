"""Takes the kernels of the library and of a build over rough text. test_compiled.py runs it with bounds checked."""

import tempfile
from pathlib import Path

from hypothesis import given, settings

import tsheg
from samples import NEWS, TALE, rough_text, write_jsonl
from tsheg.warm_up import warm_up as use_library
from tsheg_app.warm_up import warm_up as make_build

ANNOTATOR = tsheg.Annotator(words=["རྒྱལ་པོ", "ང"])
TEXTS = [*NEWS, TALE]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(rough_text)
def annotate_alone(text):
    """Each alone, since only the last text of a batch ends where its arrays do."""
    TEXTS.append(f"{NEWS[0][:200]}{text}")
    tsheg.normalize(text)
    tsheg.words(text)
    for options in ({"profile": "modern"}, {"profile": "classical", "keep_affixes": True}, {"pretokenized": True}):
        [token.key for token in ANNOTATOR.annotate(text, **options).tokens]


if __name__ == "__main__":
    use_library()
    annotate_alone()
    make_build()
    with tempfile.TemporaryDirectory() as folder:
        pages = write_jsonl(Path(folder, "pages.jsonl"), ({"text": text} for text in TEXTS))
        tsheg.build(pages, Path(folder, "out"), skip=["bpe", "embeddings"], workers=1, gpus=0)
