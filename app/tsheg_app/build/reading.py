"""Sharing a build's input files out among the tasks that read them."""

import math
from collections import defaultdict
from functools import partial

from tsheg.loaded import shared_models
from tsheg_app.build.plan import Plan
from tsheg_app.build.processes import meanwhile
from tsheg_app.build.stored_work import sweep
from tsheg_pipelines.engine.runner import Runner
from tsheg_pipelines.read.read_stage import check_fields, to_read_instead
from tsheg_pipelines.read.splits import FileGroup, group_files, splits_of
from tsheg_pipelines.read.streams import DECOMPRESSORS
from tsheg_schemas.job import Job
from tsheg_schemas.storage.cache import entries_of
from tsheg_schemas.storage.store import Shard

_PACKED, _PACKING = (*DECOMPRESSORS, ".parquet", ".tgz", ".zip"), 7  # about how many times Tibetan text shrinks


def text_bytes(plan: Plan, unread_by: Job | None = None) -> int:
    """About how much text the inputs hold: all of them, or those that this job has not read in an earlier run."""
    groups = _groups(plan)
    if job := unread_by:
        stored = set(entries_of(job.cache.store).names(job.cache.folder))
        groups = [group for group in groups if _key(job, plan, group) not in stored]
    return sum(map(_text_bytes, groups))


def _text_bytes(group: FileGroup) -> int:
    sizes = [group.bytes] if group.split else [file.bytes for file in group.files]
    is_packed = (file.source.lower().endswith(_PACKED) for file in group.files)
    return sum(size * (_PACKING if packed else 1) for size, packed in zip(sizes, is_packed, strict=True))


def read_inputs(job: Job, plan: Plan, runner: Runner) -> dict[str, list[Shard]]:
    """The shards of each task, by its key."""
    made: dict[str, list[Shard]] = {}
    surveys = plan.surveys.by_source
    while True:
        groups = {_key(job, plan, group): group for group in _groups(plan)}
        made |= _read(job, plan, {key: group for key, group in groups.items() if key not in made}, runner)
        outcomes = defaultdict(list)
        for key in (key for key, group in groups.items() if group.split):
            outcomes[groups[key].files[0].source].append(made[key][-1])
        instead = {source: to_read_instead(surveys[source].stretches, read) for source, read in outcomes.items()}
        if not (wrong := {source: stretches for source, stretches in instead.items() if stretches is not None}):
            break
        surveys |= {source: surveys[source]._replace(stretches=right) for source, right in wrong.items()}
        plan.surveys.save()
    if len(made) > len(groups):  # a split that began inside a record has stored its lines, even a forgotten page's
        sweep(runner, job.cache.store, {job.cache: groups}, len(made))
    for read in outcomes.values():
        check_fields(read)
    return {key: made[key][:-1] if group.split else made[key] for key, group in groups.items()}


def _groups(plan: Plan) -> list[FileGroup]:
    if plan.settings.input.aligned:
        return [FileGroup(plan.found.files, plan.settings.shard_megabytes)]
    surveys = plan.surveys.by_source
    splits = {source: splits_of(each.stretches, each.header) for source, each in surveys.items() if each.stretches}
    return group_files(plan.found.files, splits, plan.settings.shard_megabytes)


def _key(job: Job, plan: Plan, group: FileGroup) -> str:
    contents = [(file.source, None if group.split else plan.inputs[file.source].content) for file in group.files]
    return job.key([], (contents, group.split and group.split.content, group.megabytes))


def _read(job: Job, plan: Plan, groups: dict[str, FileGroup], runner: Runner) -> dict[str, list[Shard]]:
    keys = list(groups)
    made = {keys[at]: shards for at, shards in runner.stored([(job.cache, key) for key in keys]).items()}
    left = sorted(groups.keys() - made.keys(), key=lambda key: (-groups[key].bytes, key))  # so that few idle at the end
    size = sum(groups[key].bytes for key in left)
    tasks = [(key, _with_threads(groups[key], size, runner.workers)) for key in left]
    if runner.in_driver and tasks and runner.workers > 1:
        names = dict.fromkeys(name for stage in plan.jobs for name in stage.models)
        meanwhile(shared_models(*job.blank.bundle, False).arrays, names)
    return made | dict(zip(left, runner.each(tasks, partial(_read_group, job)), strict=True))


def _with_threads(group: FileGroup, size: int, workers: int) -> FileGroup:
    """A task that holds much of what is to be read would end last, so it cleans on more threads."""
    return group._replace(threads=1 if group.split else min(workers, math.ceil(2 * workers * group.bytes / size)))


def _read_group(job: Job, task: tuple[str, FileGroup]) -> list[Shard]:
    return job.run(task[0], [], task[1])
