"""The few lines that end a build."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from tsheg.errors import TshegError
from tsheg.layers import LABELLED
from tsheg_schemas.manifest import PINNED, Manifest
from tsheg_schemas.storage.output import Output

_NAMED = 3  # files or sites


def of_build(manifest: Manifest, out: Path, is_new: bool) -> list[str]:
    counts, totals = manifest.counts, manifest.totals
    folder = out / "builds" / manifest.id
    if not is_new:
        return [f"Nothing has changed. {folder} stays published."]
    found = [(totals[shape.column], shape) for shape in LABELLED if manifest.labels(shape)]
    tagged = "".join(f", {count:,} {shape.item if count == 1 else shape.column}" for count, shape in found)
    lines = [
        f"Read     {_many(counts.read, 'record')} from {_many(len(manifest.inputs), 'file')}",
        f"Kept     {_many(counts.kept, 'document')}{_parts(manifest.profiles)}",
        f"         {_many(totals['sentences'], 'sentence')} ({totals['repeated_sentences']:,} flagged as repeats), "
        f"{totals['tokens']:,} tokens{tagged}",
        f"Dropped  {_many(counts.rejected, 'record')}{_parts(manifest.reasons)}",
    ]
    if manifest.removed:
        lines.append(f"Cleaned  documents by what was cut or masked{_parts(manifest.removed)}")
    lines += _cut(manifest)
    if unread := [f"{name} ({reason})" for name, reason in manifest.unread_files.items()]:
        lines.append(f"Unread   {_many(len(unread), 'file')}, in whole or in part: {_some(unread)}")
    lines += _skipped(manifest.skipped_files)
    learned = dict(manifest.learned)
    if pinned := learned.pop(PINNED, None):
        lines.append(f"Pinned   {', '.join(name.removeprefix('models/') for name in pinned.files if '/' in name)}")
    origins = {name: each.words_from for each in learned.values() for name in each.files}
    for origin in sorted(set(origins.values())):
        files = (name for name in sorted(origins) if origins[name] == origin and name.startswith("models/"))
        models = ", ".join(name.removeprefix("models/") for name in files)
        lines.append(f"Learned  {models}" if origin == manifest.id else f"Reused   {models} from {origin}")
    if changed := _changed_pieces(manifest, out):
        advice = "A model that was trained on its pieces needs the old ones: see learn.pin_pieces."
        lines.append(f"Changed  {' and '.join(changed)}, since {manifest.previous}. {advice}")
    lines += [f"Note     {note}" for note in manifest.notes]
    return [*lines, f"Output   {folder}"]


def _changed_pieces(manifest: Manifest, out: Path) -> list[str]:
    with suppress(TshegError):  # the build before may be damaged or pruned
        return manifest.pieces_changed_since(Output(out).build(manifest.previous).manifest())
    return []


def of_dry_run(facts: dict[str, Any]) -> list[str]:
    from tsheg_app.operating.changes import described  # it loads Numba, which a run with nothing to do need not

    if facts["up_to_date"]:
        return [f"Nothing has changed since {facts['published']}."]
    since = f"Since {facts['published']}:" if facts["published"] else "This would be the first build."
    changes = list(described(facts)) or ["The code, a word list, a test set or the build's own files have changed."]
    size = f"Found    {_many(facts['files'], 'file')}, {facts['bytes'] / 1e6:,.1f} MB"
    return [size, *_skipped(facts["skipped_files"]), since, *changes]


def _cut(manifest: Manifest) -> list[str]:
    if not (total := sum(manifest.syllables_cut.values())):
        return []
    kinds = ", ".join(f"{_percent(share)} {kind}" for kind, share in manifest.cut_shares.items())
    lines = [f"Cut      {_many(total, 'syllable')}, {_percent(total / manifest.syllables_read)} of theirs: {kinds}"]
    if sites := [f"{_percent(each.cut / each.read)} of {site}" for site, each in manifest.cut_by_site.items()]:
        lines.append(f"         {_some(sites)}")
    return lines


def _percent(share: float) -> str:
    return f"{share:.2%}" if share >= 0.0001 else "<0.01%"


def _skipped(files: list[str]) -> list[str]:
    return [f"Skipped  {_many(len(files), 'file')} of no known kind: {_some(files)}"] if files else []


def _some(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + (", ..." if len(names) > _NAMED else "")


def _many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _parts(counts: dict[str, int]) -> str:
    return ": " + ", ".join(f"{count:,} {name}" for name, count in counts.items()) if counts else ""
