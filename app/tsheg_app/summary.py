"""The few lines that end a build."""

from pathlib import Path

from tsheg_schemas.manifest import Manifest

_NAMED_FILES = 3


def summary(manifest: Manifest, out: Path) -> list[str]:
    counts, totals = manifest.counts, manifest.totals
    folder = out / "builds" / manifest.id
    tagged = "" if "tag" in manifest.settings.skip else f", {totals['predicates']:,} predicates"
    lines = [
        f"Read     {_many(counts.read, 'record')} from {_many(len(manifest.inputs), 'file')}",
        f"Kept     {_many(counts.kept, 'document')}{_parts(manifest.profiles)}",
        f"         {_many(totals['sentences'], 'sentence')} ({totals['repeated_sentences']:,} flagged as repeats), "
        f"{totals['tokens']:,} tokens{tagged}",
        f"Dropped  {_many(counts.rejected, 'record')}{_parts(manifest.reasons)}",
    ]
    if skipped := manifest.skipped_files:
        names = ", ".join(skipped[:_NAMED_FILES]) + (", ..." if len(skipped) > _NAMED_FILES else "")
        lines.append(f"Skipped  {_many(len(skipped), 'file')} of no known kind: {names}")
    if models := [name.removeprefix("models/") for name in manifest.checksums if name.startswith("models/")]:
        lines.append(f"Learned  {', '.join(models)}")
    lines += [f"Note     {note}" for note in manifest.notes]
    return [*lines, f"Output   {folder}"]


def _many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _parts(counts: dict[str, int]) -> str:
    return ": " + ", ".join(f"{count:,} {name}" for name, count in counts.items()) if counts else ""
