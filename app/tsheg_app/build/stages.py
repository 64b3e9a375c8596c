"""The stages of a build, in order, and from each one's declaration to its key and to what its tasks are handed."""

from collections.abc import Collection, Iterable, Sequence
from operator import attrgetter
from pathlib import Path

from pydantic_core import to_jsonable_python

from tsheg.errors import SettingsError
from tsheg.layers import SKIPPABLE
from tsheg_pipelines.clean.footer_stage import FOOTERS
from tsheg_pipelines.clean.user_filters import FILTER
from tsheg_pipelines.dedup.duplicate_stage import DEDUPLICATE
from tsheg_pipelines.dedup.fingerprint_stage import FINGERPRINT
from tsheg_pipelines.learn.learner_stages import BPE, FASTTEXT, WORD2VEC
from tsheg_pipelines.learn.vocabulary_stage import COUNT_WORDS
from tsheg_pipelines.learn.words import WORDS
from tsheg_pipelines.read.read_stage import READ
from tsheg_pipelines.segment.repeat_stage import FIND_REPEATS
from tsheg_pipelines.segment.segment_stage import ASSEMBLE, SEGMENT
from tsheg_schemas.job import Job
from tsheg_schemas.settings import ClusterSettings
from tsheg_schemas.stage import Request, SameDocuments, Scope, Stage
from tsheg_schemas.storage.cache import Cache
from tsheg_schemas.storage.keys import key_for, work_key
from tsheg_schemas.storage.locations import absolute, write_whole
from tsheg_schemas.task import Task, only_settings
from tsheg_workers.annotating import REFINE_STAGE, TAG_STAGE

STAGES = (
    READ,
    FOOTERS,
    FINGERPRINT,
    FILTER,
    DEDUPLICATE,
    SEGMENT,
    REFINE_STAGE,
    TAG_STAGE,
    FIND_REPEATS,
    ASSEMBLE,
    WORDS,
    COUNT_WORDS,
    FASTTEXT,  # learners start in this order, so the slowest is first
    WORD2VEC,
    BPE,
)


def not_skipped(skip: Collection[str]) -> list[Stage]:
    known = [*SKIPPABLE, *sorted({stage.skip for stage in STAGES if stage.skip})]
    if unknown := set(skip) - set(known):
        raise SettingsError(f"--skip cannot be {min(unknown)!r}. Choose from: {', '.join(known)}.")
    written: set[str] = set()
    for stage in STAGES:
        if early := {table.name for table in stage.reads} - written:
            raise LookupError(f"the stage {stage.name} reads {min(early)}, which no stage before it writes")
        written |= {table.name for table in stage.writes}
    return needed([stage for stage in STAGES if stage.skip not in skip])


def needed(stages: Sequence[Stage]) -> list[Stage]:
    """Those that give a build some of its files, and those that they read from."""
    ends = (each for each in stages if each.scope is Scope.LEARNER or any(table.published_in for table in each.writes))
    return leading_to(ends, stages)


def in_running_order(stages: Sequence[Stage], learn_early: bool) -> list[Stage]:
    """The learners stand together: last, or else straight after all that they read from."""
    learners = [stage for stage in stages if stage.scope is Scope.LEARNER]
    before = leading_to(learners, stages) if learn_early else stages
    return sorted(stages, key=lambda stage: (stage not in before, stage in learners))


def leading_to(ends: Iterable[Stage], stages: Sequence[Stage]) -> list[Stage]:
    found = set(ends)
    for stage in reversed(stages):
        if {table.name for table in stage.writes} & {table.name for each in found for table in each.reads}:
            found.add(stage)
    return [stage for stage in stages if stage in found]


Jobs = dict[Stage, Job]  # in order


def jobs_for(request: Request) -> Jobs:
    settings, bundle, output = request
    stages = not_skipped(settings.skip)
    loaded = {each: each.load(request) for each in dict.fromkeys(used for stage in stages for used in stage.resources)}
    jobs: Jobs = {}
    for stage in (each for each in stages if not each.only_with or loaded[each.only_with]):
        resources = {each.name: loaded[each] for each in stage.resources}
        contents = [each.keyed_by(loaded[each]) for each in stage.resources]
        chosen = {name: to_jsonable_python(attrgetter(name)(settings)) for name in stage.settings}
        key = work_key(stage.name, chosen, bundle.fingerprint(stage.models), contents, _keys_below(stage, jobs))
        handed = only_settings(settings, stage.settings), resources, (_bundle_folder(request), bundle.id)
        jobs[stage] = Job(Cache(output.store, stage.name, key), Task(stage, output.store, *handed, settings.workers))
    return jobs


def key_with_sources(ends: Sequence[Stage], jobs: Jobs) -> str:
    """Stands for all that decides what these stages make, but for the input files."""
    return key_for([jobs[stage].cache.key for stage in leading_to(ends, list(jobs))])


def share_bundle(request: Request) -> None:
    """Put a user's bundle where a cluster's workers find it."""
    if (folder := _bundle_folder(request)) and folder.parent == request.output.scratch:
        for file in filter(Path.is_file, request.bundle.folder.iterdir()):
            write_whole(folder / file.name, file.read_bytes())


def _bundle_folder(request: Request) -> Path | None:
    """None for the shipped one."""
    if request.settings.models is None or request.settings.cluster == ClusterSettings():
        return request.settings.models and absolute(request.bundle.folder)
    return request.output.scratch / "bundle"


def _keys_below(stage: Stage, jobs: Jobs) -> list[str]:
    """Work that is found by a document's text alone must also match in how that text was segmented and refined."""
    if not isinstance(stage.reuses, SameDocuments):
        return []
    below = (each for each in leading_to([stage], list(jobs)) if isinstance(each.reuses, SameDocuments))
    return [jobs[each].cache.key for each in below]
