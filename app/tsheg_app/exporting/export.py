"""An export appears whole or not at all."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from tsheg.errors import SettingsError
from tsheg.folders import new_folder
from tsheg_app.exporting.choice import Choice
from tsheg_app.exporting.dataset import write_dataset
from tsheg_app.exporting.formats import Style, conllu, json_lines, pairs, plain_text, vertical
from tsheg_app.exporting.selection import portions
from tsheg_app.formats.strings import bytes_of
from tsheg_schemas.storage.output import Build

TEXT_FORMATS = {
    "text": plain_text,
    "bpe": plain_text,
    "jsonl": json_lines,
    "conllu": conllu,
    "vertical": vertical,
    "pairs": pairs,
}


def export_build(build: Build, to: str, choice: Choice, out: Path, wylie: bool, bpe: bool = False) -> Counter[str]:
    """Return each split's number of rows."""
    if to == "pairs":
        choice = replace(choice, unit="document", translated=True)
    elif (bpe or to == "bpe") and (to not in ("text", "bpe") or choice.unit == "document"):
        raise SettingsError("BPE is for sentences as text, and for --to pairs.")
    with new_folder(out) as folder:
        if to == "dataset":
            return write_dataset(build, choice, folder, wylie)
        form, counts = TEXT_FORMATS[to](build, Style(choice.unit, wylie, bpe or to == "bpe")), Counter[str]()
        for portion in portions(build, choice, form.columns, form.document_columns):
            for suffix, write in form.files.items():
                with (folder / f"{portion.split}.{suffix}").open("ab") as file:
                    file.write(bytes_of(write(portion)))
            counts[portion.split] += portion.size
        return counts
