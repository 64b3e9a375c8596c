"""`tsheg forget`: find, remember, erase, and learn the lost models again."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tsheg.errors import DamagedError, InputError, SettingsError
from tsheg_app.build.stages import STAGES
from tsheg_app.forgetting.erasing import Erasure
from tsheg_app.forgetting.finding import Inventory, find
from tsheg_app.forgetting.revising import Replacement, retire_replaced
from tsheg_app.progress import Stages
from tsheg_pipelines.engine.runner import Runner
from tsheg_pipelines.learn.documents import list_documents, named_lists
from tsheg_pipelines.learn.vocabulary_stage import COUNT_WORDS
from tsheg_pipelines.learn.words import WORD_COLUMNS, learning_words, save_words
from tsheg_pipelines.read.origin import bare_url
from tsheg_pipelines.takedown import Memory, stored_memory
from tsheg_schemas.manifest import PINNED, Learned
from tsheg_schemas.settings import Settings, whole_site
from tsheg_schemas.stage import DOCUMENT_IDS, Scope
from tsheg_schemas.storage.folder import Fence
from tsheg_schemas.storage.output import FORGETTING, FORGOTTEN_PAGES, MARKER, TRACEBACK, Output
from tsheg_schemas.storage.shards import read_shard
from tsheg_schemas.storage.store import Store, checksum_of, summed
from tsheg_schemas.task import Task

_OURS = {MARKER, FORGETTING, FORGOTTEN_PAGES, TRACEBACK}
_OURS |= {"CURRENT", "current", "builds", "work", "status.json", "metrics.prom"}


def names_of(urls: Sequence[str], sites: Sequence[str], doc_ids: Sequence[str]) -> Memory:
    if not (urls or sites or doc_ids):
        raise SettingsError("name what to forget, with --url, --site or --doc-id.")
    if not all(map(bare_url, urls)):
        raise SettingsError("--url is empty.")
    doc_ids = [each.strip().lower() for each in doc_ids]
    if wrong := [each for each in doc_ids if not re.fullmatch("[0-9a-f]{32}", each)]:
        raise SettingsError(f"--doc-id cannot be {wrong[0]!r}. Give all 32 digits of the column doc_id.")
    try:
        sites = list(map(whole_site, sites))
    except ValueError as error:
        raise SettingsError(f"--site {error}.") from error
    return Memory.of_names(urls, sites, doc_ids)


def preview(output: Output, names: Memory) -> tuple[dict[str, Any], Memory]:
    """What would go, and all that would then be remembered. Nothing is written."""
    inventory, before = Inventory(output), Memory(stored_memory(output))
    if (current := output.current_id()) in inventory.damaged:
        raise DamagedError(f"{output.root}: {current} is damaged, so it cannot be searched. Build again, or roll back.")
    found = find(names, inventory)
    builds = Erasure(inventory, memory := before | found.memory).touched_builds()
    if not found.pages and not builds and len((before | names).rows) > len(before.rows):
        raise InputError(f"{output.root}: holds no such page, in any build. Check it against url, site or doc_id.")
    others = sorted(set(output.folder.names()) - _OURS)
    return {"pages": found.pages, "builds": builds, "damaged": inventory.damaged, "not_searched": others}, memory


def forget(output: Output, names: Memory) -> dict[str, Any]:
    with output.claimed() as fence:
        retire_replaced(output, fence)
        facts, memory = preview(output, names)
        fence()
        output.folder.write(FORGETTING, b"")
        memory.save(output)
        finish_forgetting(output, fence)
        if output.current_id():
            relearn(output, fence)
        return facts | {"current": output.current_id()}


def finish_forgetting(output: Output, fence: Fence) -> None:
    retire_replaced(output, fence)
    if (rows := stored_memory(output)) is not None:
        Erasure(Inventory(output), Memory(rows)).run(output, fence)
    output.folder.remove(FORGETTING)


def relearn(output: Output, fence: Fence) -> None:
    """Give the published build the models that it has lost, learned from its own tables."""
    manifest = (build := output.build()).manifest()
    settled = {*manifest.settings["skip"], *manifest.learned}
    if not (learners := [stage for stage in STAGES if stage.scope is Scope.LEARNER and stage.skip not in settled]):
        return
    settings, store = Settings(learn=manifest.settings["learn"]), Store(output.scratch / "learning")
    words, ids = [], []
    for documents_file, sentences_file in zip(build.shards("documents"), build.shards("sentences"), strict=True):
        documents = read_shard(documents_file, ["site", "source", *DOCUMENT_IDS.schema.names])
        rows = read_shard(sentences_file, WORD_COLUMNS)
        words.append(save_words(learning_words(rows, documents, np.ones(len(rows), bool), settings.learn), store))
        ids.append(store.put(documents.select(DOCUMENT_IDS.schema.names)))
    runner = Runner(settings.workers, output.scratch, in_driver=True)
    task = Task(COUNT_WORDS, store, settings, {}, (None, ""), settings.workers, shards=words)
    counted, lists = COUNT_WORDS.run(task, runner), list_documents(ids, store, runner)
    replacement = Replacement(build, output)
    learned: dict[str, Learned] = {}
    pinned = manifest.learned[PINNED].files if PINNED in manifest.learned else []
    for stage in learners:
        with Stages().run(stage.name):
            made = stage.run(replace(task, stage=stage, shards=counted))
        kind = stage.skip or stage.name
        blobs = {f"models/{name}": blob for name, blob in made.blobs.items()} | named_lists(kind, lists)
        blobs = {name: blob for name, blob in blobs.items() if name not in pinned}
        for name, blob in blobs.items():
            replacement.take(name, store.path(blob), checksum_of(blob))
        entry = learned.setdefault(kind, Learned(words_from=replacement.id, recipe="", files=[], notes=[]))
        entry.files, entry.notes = sorted({*entry.files, *blobs}), entry.notes + made.notes
    totals = manifest.totals | summed(words + counted, "totals")
    replacement.finish(manifest.model_copy(update={"learned": manifest.learned | learned, "totals": totals}), fence)
