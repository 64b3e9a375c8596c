"""`tsheg build`: the stages, in order."""

import secrets
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path

import pyarrow as pa

from tsheg.bundle import Bundle
from tsheg.errors import InputError
from tsheg.gold.wordlists import read_user_words
from tsheg.segment.user_words import user_lexicon
from tsheg_app.progress import Stages
from tsheg_pipelines.inputs.discover import Discovered, discover
from tsheg_pipelines.jobs import repeats
from tsheg_pipelines.jobs.assemble import AssembleTask, assemble_shard
from tsheg_pipelines.jobs.learn import run_learner
from tsheg_pipelines.jobs.read import group_files, read_and_clean
from tsheg_pipelines.jobs.segment import SegmentTask, segment_shard
from tsheg_pipelines.jobs.weights import check_weights
from tsheg_pipelines.jobs.words import gather_words, write_words
from tsheg_pipelines.learn.files import LearningFiles, Lesson
from tsheg_pipelines.runner import Runner
from tsheg_schemas.cache import Cache, library_key, pack_in
from tsheg_schemas.manifest import Counts, Input, Manifest
from tsheg_schemas.output import Workspace, claim
from tsheg_schemas.settings import Settings
from tsheg_schemas.shards import atomically, checksum, key_of, read_shard, write_shard
from tsheg_schemas.tables import REFINED, REJECTED, SEGMENTED, TAGGED
from tsheg_workers.annotating import PackActor, RefiningActor, TaggingActor, annotate_packs
from tsheg_workers.pool import Pools


def build(inputs: Sequence[str], out: Path, settings: Settings) -> Manifest:
    found, bundle = discover(inputs), Bundle(settings.models)
    with claim(out) as workspace:
        run = _Run(workspace, settings, bundle)
        shards = run.read(found.files)
        run.drop_duplicates(shards)
        packs = run.segment(shards)
        run.annotate(packs)
        run.assemble(packs)
        run.learn(sorted(packs))
        return run.publish(found, packs)


class _Run:
    """One run's stages, and what they have counted so far. `packs` maps a shard to its cached rows."""

    def __init__(self, workspace: Workspace, settings: Settings, bundle: Bundle) -> None:
        self.workspace, self.settings = workspace, settings
        self.bundle = bundle.folder.absolute(), bundle.id
        self.runner, self.stages = Runner(settings.workers, workspace.scratch), Stages()
        self.words = user_lexicon(read_user_words(settings.words)) if settings.words else None
        made_by = [library_key(), bundle.id.encode(), settings.profile.encode()]
        self.segmented = workspace.cache("segmented", key_of([*made_by, str(SEGMENTED).encode()]))
        self.refined = self.tagged = None
        if bundle.presets and "refine" not in settings.skip:
            made_by.append(str(REFINED).encode())
            self.refined = workspace.cache("refined", key_of(made_by))
        if "tag" not in settings.skip:
            made_by.append(b"" if self.words is None else self.words.tobytes())
            self.tagged = workspace.cache("tagged", key_of([*made_by, str(TAGGED).encode()]))
        self.inputs: list[Input] = []
        self.reasons: Counter[str] = Counter()
        self.profiles: Counter[str] = Counter()
        self.totals: Counter[str] = Counter()
        self.notes: list[str] = []

    def read(self, files: Sequence[Path]) -> list[str]:
        with self.stages.run("read") as progress:
            groups = group_files(files, self.settings)
            results = self.runner.each(groups, read_and_clean, self.workspace, self.settings, progress=progress)
        self.inputs = sorted((Input(**file) for each in results for file in each["inputs"]), key=lambda f: f.path)
        for result in results:
            self.reasons.update(result["reasons"])
        shards = sorted(shard for result in results for shard in result["shards"])
        if not shards:
            raise InputError(self._nothing_usable())
        sites = (site for result in results for site in result["sites"])
        check_weights(self.settings.learn.weights, [*sites, *(file.path for file in self.inputs)])
        return shards

    def _nothing_usable(self) -> str:
        rejected = sorted((self.workspace.build / "rejected").glob("*.parquet"))
        if not rejected:
            return f"no usable text: {self.inputs[0].path} has no records."
        first = read_shard(rejected[0]).to_pylist()[0]
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.reasons.most_common())
        return f"no usable text ({reasons}). {first['source']}, line {first['line']}: {first['detail']}."

    def _find_repeats(self, kind: str, rows: dict[str, Path], keys: Callable[[Path], pa.Table], stage: str) -> int:
        splits = [repeats.Shard(path, self.workspace.temporary(kind, shard)) for shard, path in rows.items()]
        with self.stages.run(stage) as progress:
            results = self.runner.run(splits, partial(repeats.FindRepeats, keys), progress)
        return sum(result["repeats"] for result in results)

    def drop_duplicates(self, shards: list[str]) -> None:
        cleaned = {shard: self.workspace.temporary("cleaned", shard) for shard in shards}
        found = self._find_repeats("repeated-documents", cleaned, repeats.document_keys, "deduplicate")
        self.reasons += Counter(duplicate=found)

    def segment(self, shards: list[str]) -> dict[str, str]:
        with self.stages.run("segment") as progress:
            donors = self.segmented.donors([self.workspace.temporary("cleaned", shard) for shard in shards])
            tasks = [SegmentTask(*task) for task in zip(shards, donors, strict=True)]
            arguments = self.workspace, self.segmented, self.bundle, self.settings.profile
            results = self.runner.each(tasks, segment_shard, *arguments, progress=progress)
        for result in results:
            self.profiles.update(result["profiles"])
            self.totals.update(newly_segmented=result["newly_segmented"])
        return dict(sorted((result["shard"], result["pack"]) for result in results))

    def annotate(self, packs: dict[str, str]) -> None:
        paths = [self.segmented.folder / pack for pack in packs.values()]
        stages: list[tuple[str, str, type[PackActor], Cache | None, Cache | None]] = [
            ("refine", "newly_refined", RefiningActor, self.refined, None),
            ("tag", "newly_tagged", TaggingActor, self.tagged, self.refined),
        ]
        with Pools(min(self.settings.workers, len(paths))) as pools:
            for stage, total, actor, cache, tokens in stages:
                if cache:
                    with self.stages.run(stage) as progress:
                        self.totals[total] = annotate_packs(
                            pools, actor, self.bundle, self.words, cache, paths, tokens, progress
                        )

    def assemble(self, packs: dict[str, str]) -> None:
        segmented = {shard: self.segmented.folder / pack for shard, pack in packs.items()}
        self._find_repeats("repeated-sentences", segmented, repeats.sentence_keys, "flag repeats")
        tasks = [
            AssembleTask(shard, path, pack_in(self.refined, path), pack_in(self.tagged, path))
            for shard, path in segmented.items()
        ]
        with self.stages.run("assemble") as progress:
            for result in self.runner.each(
                tasks, assemble_shard, self.workspace, self.words, self.settings.keep_affixes, progress=progress
            ):
                self.totals.update(result)

    def learn(self, shards: list[str]) -> None:
        # In this order two workers split the time about evenly.
        stage_of = {"bpe": "bpe", "fasttext": "embeddings", "word2vec": "embeddings"}
        learners = [learner for learner, stage in stage_of.items() if stage not in self.settings.skip]
        if not learners:
            return
        workspace, settings = self.workspace, self.settings
        files = LearningFiles(sentences=workspace.scratch / "words.txt", models=workspace.build / "models")
        with self.stages.run("words") as progress:
            results = self.runner.each(shards, write_words, workspace, settings.learn, progress=progress)
            parts = [workspace.temporary("words", shard) for shard in shards]
            results += self.runner.each([parts], gather_words, files, progress=progress)
        for result in results:
            self.totals.update(result)
        lessons = [
            Lesson(learner=learner, files=files, settings=settings.learn, threads=settings.workers)
            for learner in learners
        ]
        with self.stages.run("learn") as progress:
            results = self.runner.each(lessons, run_learner, progress=progress)
        for result in sorted(results, key=lambda result: result["learner"]):
            self.stages.seconds[f"learn.{result['learner']}"] = round(result["seconds"], 2)
            self.notes += [result["note"]] if result["note"] else []

    def publish(self, found: Discovered, packs: dict[str, str]) -> Manifest:
        staged, now = self.workspace.build, datetime.now(UTC).replace(microsecond=0)
        with self.stages.run("checksums"):
            if not self.reasons:  # readers expect every table to have a file
                write_shard(REJECTED.empty_table(), self.workspace.staged("rejected", "none"))
            files = sorted(path for path in staged.rglob("*") if path.is_file())
            checksums = {path.relative_to(staged).as_posix(): checksum(path) for path in files}
        manifest = Manifest(
            id=f"{now:%Y%m%dT%H%M%SZ}-{secrets.token_hex(3)}",
            created=now,
            tsheg_version=version("tsheg"),
            bundle=self.bundle[1],
            counts=Counts(
                read=sum(file.records for file in self.inputs),
                kept=self.profiles.total(),
                rejected=self.reasons.total(),
            ),
            reasons=dict(self.reasons.most_common()),
            profiles=dict(self.profiles.most_common()),
            totals=self.totals,
            inputs=self.inputs,
            skipped_files=found.skipped,
            settings=self.settings,
            notes=self.notes,
            checksums=checksums,
            timings=self.stages.seconds,
        )
        with atomically(staged / "manifest.json") as path:
            path.write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
        self.workspace.publish(manifest.id)
        for cache in filter(None, (self.segmented, self.refined, self.tagged)):
            cache.keep_only(set(packs.values()))
        return manifest
