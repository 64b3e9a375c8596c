"""All that a build would be made from, with its inputs' checksums and splits, found out before anything is written."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from tsheg.bundle import Bundle
from tsheg_app.build.stages import Jobs, jobs_for
from tsheg_pipelines.engine.runner import Runner
from tsheg_pipelines.read.discover import Discovered
from tsheg_pipelines.read.input_file import InputFile
from tsheg_pipelines.read.splits import Stretch
from tsheg_pipelines.read.survey import RANGE, Range, Survey, ranges_of, survey_of, survey_range
from tsheg_schemas.manifest import Input
from tsheg_schemas.settings import InputSettings, Settings
from tsheg_schemas.stage import Request
from tsheg_schemas.storage.cache import sealed, unsealed
from tsheg_schemas.storage.keys import key_for, work_key
from tsheg_schemas.storage.locations import folder_at
from tsheg_schemas.storage.output import Output

_FILE = "checksums.json"
_LEAST_RANGE = 1 << 16  # what opening a file counts for, when ranges are shared out
# Files count by their content, in the jobs' keys.
_NOT_IN_THE_RESULT = {"workers", "gpus", "publish", "models", "words", "exclude", "filters"}


class Surveys:
    """The inputs' checksums and splits. A file is surveyed again only when the system says that it has changed."""

    def __init__(self, files: Sequence[InputFile], output: Output, settings: Settings) -> None:
        self._files, self._folder, self._settings = files, folder_at(output.store.folder), settings
        self._key = work_key(settings.input.text_field, settings.shard_megabytes)
        known = json.loads(unsealed(self._key, self._folder.read(_FILE)) or "{}")
        self.by_source: dict[str, Survey] = {
            file.source: Survey(noted[1], noted[2], [Stretch(*each) for each in noted[3]])
            for file in files
            if (noted := known.get(file.source)) and noted[0] == file.stamp
        }

    @property
    def is_complete(self) -> bool:
        return len(self.by_source) == len(self._files)

    @property
    def bytes_left(self) -> int:
        return sum(map(_cost, self._ranges_left(self._settings.shard_megabytes)))

    def complete(self, runner: Runner, to_split: bool = True) -> None:
        megabytes = self._settings.shard_megabytes if to_split else float("inf")
        tasks, found = list(_tasks(self._ranges_left(megabytes))), defaultdict(list)
        results = runner.each(tasks, partial(_survey, self._settings.input, megabytes))
        for ranges, surveys in zip(tasks, results, strict=True):
            for span, survey in zip(ranges, surveys, strict=True):
                found[span.file.source].append(survey)
        for file in (each for each in self._files if each.source not in self.by_source):
            self.by_source[file.source] = survey_of(found[file.source], megabytes)

    def save(self) -> None:
        known = {file.source: [file.stamp, *self.by_source[file.source]] for file in self._files if file.stamp}
        self._folder.write(_FILE, sealed(self._key, json.dumps(known).encode()))

    def _ranges_left(self, megabytes: float) -> list[Range]:
        return [
            span for file in self._files if file.source not in self.by_source for span in ranges_of(file, megabytes)
        ]


def _survey(settings: InputSettings, megabytes: float, ranges: Sequence[Range]) -> list[Survey]:
    return [survey_range(span, settings, megabytes) for span in ranges]


def _cost(span: Range) -> int:
    return max(span.end - span.start, _LEAST_RANGE)


def _tasks(ranges: Sequence[Range]) -> Iterator[list[Range]]:
    task: list[Range] = []
    size = 0
    for span in ranges:
        task.append(span)
        if (size := size + _cost(span)) >= RANGE:
            yield task
            task, size = [], 0
    if task:
        yield task


@dataclass(frozen=True)
class Plan:
    settings: Settings
    bundle: Bundle
    found: Discovered
    jobs: Jobs
    surveys: Surveys  # to be completed before `inputs` or `key` is used

    @cached_property
    def inputs(self) -> dict[str, Input]:
        """By source."""
        return {
            file.source: _described(file, self.surveys.by_source[file.source].checksum) for file in self.found.files
        }

    @cached_property
    def key(self) -> str:
        settings = self.settings.model_dump(mode="json", exclude=_NOT_IN_THE_RESULT)
        contents = [(source, each.content) for source, each in self.inputs.items()]
        return key_for(
            settings, self.bundle.id, contents, self.found.skipped, [job.cache.key for job in self.jobs.values()]
        )


def _described(file: InputFile, checksum: str) -> Input:
    if file.is_remote or "-" in checksum:
        return Input(path=file.source, bytes=file.bytes, etag=checksum or file.version)
    return Input(path=file.source, bytes=file.bytes, sha256=checksum or None)


def make_plan(found: Discovered, output: Output, settings: Settings) -> Plan:
    bundle = Bundle(settings.models)
    output.check_ours()
    jobs = jobs_for(Request(settings, bundle, output))
    return Plan(settings, bundle, found, jobs, Surveys(found.files, output, settings))
