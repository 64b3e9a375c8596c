"""BPE codes and word vectors are taken from an earlier build while the corpus has hardly moved."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tsheg.errors import DamagedError
from tsheg_app.build.plan import Plan
from tsheg_app.build.stages import key_with_sources
from tsheg_pipelines.engine.runner import Runner
from tsheg_pipelines.learn.documents import list_documents, lists_among, moved_share, named_lists
from tsheg_pipelines.learn.learner_stages import BPE
from tsheg_pipelines.learn.pinning import PINNED_PIECES
from tsheg_schemas.manifest import PIECE_FILES, PINNED, Learned
from tsheg_schemas.stage import DOCUMENT_IDS, Scope, Stage
from tsheg_schemas.storage.build import Build
from tsheg_schemas.storage.output import Output
from tsheg_schemas.storage.store import Blob, Shard, blobs_of, checksum_of, size_of

File = tuple[Path, str]  # where it is, and its checksum


class Learning:
    """Learners that `--skip` knows by one name are one kind, and are reused together."""

    def __init__(self, plan: Plan, output: Output, shards: Sequence[Shard], runner: Runner) -> None:
        self.learned: dict[str, Learned] = {}
        self.files: dict[str, File] = {}
        self._plan, self._output, self._runner = plan, output, runner
        self._kinds: dict[str, list[Stage]] = {}
        for stage in (each for each in plan.jobs if each.scope is Scope.LEARNER):
            self._kinds.setdefault(stage.skip or stage.name, []).append(stage)
        self._ids = blobs_of(shards, DOCUMENT_IDS.name)
        self._moved: dict[str, float] = {}  # by the build that was learned from

    def reuse(self, whole: Build | None) -> list[Stage]:
        """Take what an earlier build has, and return the learners that then need not run. `whole` was just checked."""
        return [stage for kind, stages in self._kinds.items() if self._reuse(kind, whole) for stage in stages]

    def add(self, made: Mapping[Stage, Shard], build_id: str) -> None:
        store = self._output.store
        new = sorted(self._kinds.keys() - self.learned.keys())
        lists = list_documents(self._ids, store, self._runner) if new else []
        for kind in new:
            outputs = [made[stage] for stage in self._kinds[kind]]
            blobs = {f"models/{name}": blob for files in outputs for name, blob in files.blobs.items()}
            blobs |= named_lists(kind, lists)
            self.files |= {name: (store.path(blob), checksum_of(blob)) for name, blob in blobs.items()}
            notes = sorted(note for files in outputs for note in files.notes)
            self.learned[kind] = Learned(words_from=build_id, recipe=self._key(kind), files=sorted(blobs), notes=notes)
        if BPE in self._plan.jobs and (pinned := self._plan.jobs[BPE].blank.resource(PINNED_PIECES)):
            self._pin({name: store.put_bytes(content, Path(name).suffix) for name, content in pinned.items()}, build_id)

    def _pin(self, blobs: Mapping[str, Blob], build_id: str) -> None:
        """They take the place of the files that were learned."""
        self.files |= {name: (self._output.store.path(blob), checksum_of(blob)) for name, blob in blobs.items()}
        learned = self.learned[BPE.name]
        notes = [] if PIECE_FILES[0] in blobs else learned.notes
        self.learned[BPE.name] = learned.model_copy(
            update={"files": sorted({*learned.files} - {*blobs}), "notes": notes}
        )
        self.learned[PINNED] = Learned(words_from=build_id, recipe="", files=sorted(blobs), notes=[])

    def _key(self, kind: str) -> str:
        return key_with_sources(self._kinds[kind], self._plan.jobs)

    def _reuse(self, kind: str, whole: Build | None) -> bool:
        """From the published build, or from the latest that has such models, if later ones skipped them."""
        manifests, current = self._output.manifests(), self._output.current_id()
        for name in sorted(manifests, key=lambda name: (name == current, name), reverse=True):
            if learned := manifests[name].learned.get(kind):
                build = whole if whole and whole.folder.name == name else Build(self._output.root / "builds" / name)
                if learned.recipe != self._key(kind) or not self._is_fresh(build, learned):
                    return False
                self.learned[kind] = learned
                self.files |= {file: (build.folder / file, manifests[name].checksums[file]) for file in learned.files}
                return True
        return False

    def _is_fresh(self, build: Build, learned: Learned) -> bool:
        try:
            paths = dict(zip(learned.files, build.files(learned.files), strict=True))
        except DamagedError:
            return False
        if learned.words_from not in self._moved:
            sizes, store = build.manifest().sizes, self._output.store
            then = [(paths[name], sizes[name]) for name in lists_among(learned.files)]
            now = [(store.path(blob), size_of(blob)) for blob in self._ids]
            self._moved[learned.words_from] = moved_share(then, now, self._runner)
        return self._moved[learned.words_from] <= self._plan.settings.learn.refresh_share
