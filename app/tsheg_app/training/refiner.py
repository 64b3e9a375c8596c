"""`tsheg train --refiner`: a baseline, then a compact refiner or the paper's, for each profile that it improves."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tsheg.bundle import Bundle, write_bundle
from tsheg.compiled import Arrays
from tsheg.errors import InputError, SettingsError
from tsheg.folders import check_unused
from tsheg.layers.refiner.compact.training import CompactTrainer, has_student, starting_weights
from tsheg.layers.refiner.paper.pieces import Merges, merges_of
from tsheg.layers.refiner.paper.training import PaperTrainer
from tsheg.layers.refiner.presets import COMPACT, load_refiner
from tsheg.loaded import Models
from tsheg_app.progress import say
from tsheg_app.training.run import Material, Trained, TrainingRun, training_run
from tsheg_pipelines.learn.bpe import learn_bpe
from tsheg_pipelines.learn.files import Learner
from tsheg_pipelines.learn.learner_stages import learn_from
from tsheg_pipelines.learn.vectors import learn_piece_vectors
from tsheg_pipelines.training.baseline import ARRAYS, plan_folds, save_arrays, write_fold
from tsheg_pipelines.training.pieces import write_labelled, write_piece_lines, write_piece_table
from tsheg_pipelines.training.syllables import write_gold, write_raw, write_vectors
from tsheg_schemas.settings import LearnSettings, PaperSettings, TrainSettings


def train_compact(run: TrainingRun, start: Arrays | None) -> Trained:
    """`start` is a refiner to go on from."""
    gold, profiles, steps = run.material.gold, run.material.profiles, run.steps
    labelled = steps.run("gold syllables", list(enumerate(profiles)), write_gold, gold, len(profiles))
    gold_shards, settings = steps.files(labelled, ARRAYS) + steps.files(labelled, "extra"), run.settings.compact
    needed = run.raw if settings.raw_passes or has_student(start) else []
    raw = steps.run("raw syllables", needed, write_raw, profiles, run.shared_baseline)
    if start:
        weights = [save_arrays(starting_weights(start, len(profiles) + 1), steps.store)]
    else:
        weights = steps.run(
            "vectors", [gold_shards + steps.files(raw, profiles[0])], write_vectors, threads=run.settings.cores
        )
    trainer = partial(
        CompactTrainer,
        baseline=run.baseline.folder,
        start=steps.files(weights, ARRAYS)[0],
        raw=[steps.store.path(blob) for shard in raw for blob in shard.blobs.values()],
        gold=gold_shards,
        dev={profile: run.dev(profile)[0] for profile in profiles},
        **settings.model_dump(exclude={"from_bundle"}),
    )
    return run.train(trainer)


def train_paper(
    run: TrainingRun, profile: str, settings: PaperSettings, taught: Sequence[int] | None = None
) -> Trained:
    """`taught` are the gold documents that the baseline learned from; by default, all."""
    gold, steps = run.material.gold, run.steps
    documents = gold.words(profile)
    related = gold.modern_extra if profile == "modern" and taught is None else ()
    folds = plan_folds(taught or range(len(documents)), len(documents))
    if not folds[0].learn_from:
        raise InputError(f"the {profile} gold is one document, and out-of-fold output needs several. Split it.")
    examples = steps.run(f"{profile}-folds", folds, write_fold, documents, gold.word_lists, related)

    # Fewer merges are the start of more, so a sweep learns them once.
    most = max(settings.merges, run.settings.paper.merges)
    codes = _learn(run, profile, None, learn_bpe, LearnSettings(bpe_merges=most)) / "bpe.codes"
    merges = merges_of(codes.read_bytes().decode(), settings.merges)

    vector_settings = LearnSettings(dimensions=settings.width // 2, epochs=settings.vector_epochs, min_count=2)
    vectors = _learn(run, profile, merges, learn_piece_vectors, vector_settings)
    (table,) = steps.files(steps.run(f"{profile}-pieces", [vectors], write_piece_table, merges), ARRAYS)
    shards = steps.files(steps.run(f"{profile}-labels", steps.files(examples, ARRAYS), write_labelled, table), ARRAYS)

    network = settings.model_dump(include={"layers", "squash_candidate", "batch", "epochs"})
    return run.train(
        partial(PaperTrainer, profile=profile, shards=shards, pieces=table, dev=run.dev(profile)[0], **network)
    )


def _learn(run: TrainingRun, profile: str, merges: Merges | None, learner: Learner, settings: LearnSettings) -> Path:
    """Run one of a build's learners on the raw text, as words or as pieces, and return the folder of its files."""
    lines = run.steps.run(f"{profile}-lines", run.raw, write_piece_lines, run.shared_baseline, profile, merges)
    name = f"{profile}-{learner.__name__.removeprefix('learn_')}"
    (learned,) = run.steps.run(name, [lines], learn_from, learner, settings, threads=run.settings.cores)
    if len(learned.blobs) < 2:  # only the vocabulary
        raise InputError(f"{run.material.build}: {learned.notes[0]} Pass a larger --build.")
    for note in learned.notes:
        say(note)
    return run.steps.store.as_folder(learned)


_DEV_EVERY = 10


def with_dev(material: Material) -> Material:
    """A profile that has no dev gold gives up every tenth document for it."""
    for profile in material.profiles:
        documents = list(material.gold.words(profile))
        if material.dev.words(profile):
            continue
        if len(documents) < 2:
            raise InputError(f"the {profile} gold is one document, so none can be spared as dev. Pass dev gold too.")
        dev = documents[::_DEV_EVERY]
        del documents[::_DEV_EVERY]
        say(f"{profile}: {len(dev)} documents are set aside as dev")
        material = replace(
            material, gold=material.gold.with_words(profile, documents), dev=material.dev.with_words(profile, dev)
        )
    return material


def _compact_refiner(base: Bundle) -> Arrays:
    for profile, preset in base.presets.items():
        if preset == COMPACT:
            return base.arrays(f"refiner-{profile}")
    raise SettingsError(f"{base.folder}: has no compact refiner to go on from. Leave out compact.from_bundle.")


def _kept_refiners_f(run: TrainingRun, profile: str) -> float:
    """A baseline that comes out the same keeps its refiner, which a worse one must not replace."""
    if not (preset := run.baseline.presets.get(profile)):
        return 0
    dev, baseline = run.examples(run.material.dev, profile), Models.of(run.baseline).segmenter(profile)
    refiner = load_refiner(preset, run.baseline.arrays(f"refiner-{profile}"), baseline, gpu=False)
    return dev.word_f(dev.gated(refiner.refine(dev.units)[0], refiner.gate))


def train_refiner(
    preset: str,
    material: Material,
    base: Bundle,
    out: Path,
    settings: TrainSettings,
    made_by: Mapping[str, Any] | None = None,
) -> None:
    check_unused(out)
    if not material.profiles:
        raise InputError("a refiner learns from gold words. Pass --nanhai or --soas.")
    material = with_dev(material)
    start = _compact_refiner(base) if preset == COMPACT and settings.compact.from_bundle else None
    with training_run(material, material.gold, base, out, settings) as run:
        trained: Trained = {}
        if preset == COMPACT:
            trained = train_compact(run, start)
        else:
            for profile in material.profiles:
                trained |= train_paper(run, profile, settings.paper)
        models = {name: run.baseline.arrays(name) for name in run.baseline.checksums}
        notes = dict(run.baseline.notes)
        for profile, (dev_f, arrays) in sorted(trained.items()):
            baseline_f = run.dev(profile)[1]
            to_beat = max(baseline_f, _kept_refiners_f(run, profile))
            kept = "keeps the refiner that it had" if profile in run.baseline.presets else "has no refiner for it"
            verdict = "" if dev_f > to_beat else f"; that is no gain on {to_beat:.2f}, so the bundle {kept}"
            say(f"{profile}: dev F {baseline_f:.2f} for the baseline and {dev_f:.2f} refined{verdict}")
            if dev_f > to_beat:
                models[f"refiner-{profile}"] = arrays
                notes[f"refiner-{profile}"] = {"preset": preset, "dev_f": dev_f, "baseline_dev_f": baseline_f}
        write_bundle(out, models, notes, run.baseline, made_by)
