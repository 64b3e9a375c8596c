"""The output formats, for `annotate --to` and `export --to` alike.

Their functions are given as "module:function", so that reading the list loads nothing.
"""

from typing import NamedTuple


class Format(NamedTuple):
    """With `sentences`, a format serves both commands. The other two functions replace it for one command."""

    # (a table of sentences, whether words are to be in Wylie) -> a text for each sentence. Besides its text, offsets
    # and layers, a sentence has its document's `name` and `profile`, its `number` there, whether it `opens` it, and
    # whether it is `spaced`, with white space or the document's end after it.
    sentences: str = ""
    annotate: str = ""  # (names, AnnotatedTexts, whether words are to be in Wylie) -> bytes
    export: str = ""  # (Export) -> the Selection that it wrote
    takes_bpe: bool = False
    needs_whole_input: bool = False  # so a pipe is not answered piece by piece


FORMATS = {
    "text": Format("tsheg_app.formats.text:tagged_lines", export="tsheg_app.formats.text:export_text", takes_bpe=True),
    "bpe": Format(export="tsheg_app.formats.text:export_bpe", takes_bpe=True),
    "jsonl": Format(
        annotate="tsheg_app.formats.jsonl:document_lines",
        export="tsheg_app.formats.jsonl:export_jsonl",
        needs_whole_input=True,
    ),
    "conllu": Format("tsheg_app.formats.conllu:conllu_of"),
    "dataset": Format(export="tsheg_app.exporting.dataset:export_dataset"),
    "vertical": Format(export="tsheg_app.formats.vertical:export_vertical"),
    "pairs": Format(export="tsheg_app.formats.text:export_pairs", takes_bpe=True),
}
FOR_ANNOTATE = [name for name, form in FORMATS.items() if form.sentences or form.annotate]
FOR_EXPORT = [name for name, form in FORMATS.items() if form.sentences or form.export]
