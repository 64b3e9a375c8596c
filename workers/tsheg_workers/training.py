"""Train a network with Ray Train: on a GPU where Ray sees one, with a checkpoint after every epoch.

Ray's controller loads this module and its config too, and is spared torch: so the trainer comes as a pickle.
"""

import json
import logging
import pickle
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from tsheg.compiled import Arrays
from tsheg.errors import PassingError, SettingsError
from tsheg.layers.refiner.fitting import Trainer, read_outcome
from tsheg.layers.refiner.presets import gpu_fault, require_gpu
from tsheg_schemas.background import while_running
from tsheg_schemas.faults import explained
from tsheg_schemas.notices import Waiting, notice
from tsheg_schemas.settings import TrainSettings
from tsheg_workers.launcher import ray_session


def train_loop(config: dict[str, Any]) -> None:
    import torch
    from ray import train
    from ray.train.collective import broadcast_from_rank_zero

    from tsheg.layers.refiner.device import CPU, GPU, process_group_backend
    from tsheg.layers.refiner.fitting import Fit, Team
    from tsheg.layers.refiner.presets import require_gpu

    context, device = train.get_context(), GPU if config["gpu"] else CPU
    if config["gpu"]:
        require_gpu()
    team = Team(context.get_world_rank(), context.get_world_size())
    torch.set_num_threads(config["threads"])
    if team.size > 1:
        # Ray's own process group looks the host up in DNS and listens on every interface. A file does neither.
        meeting = broadcast_from_rank_zero(config["folder"] / f"meeting-{uuid.uuid4().hex}")
        # torch would not unescape a file:// URL.
        store = torch.distributed.FileStore(str(meeting), team.size)  # type: ignore[attr-defined]
        torch.distributed.init_process_group(
            process_group_backend(device), store=store, rank=team.rank, world_size=team.size
        )
    (config["folder"] / "started").touch()
    fit = Fit(pickle.loads(config["trainer"])(device), team)
    if checkpoint := train.get_checkpoint():
        with checkpoint.as_directory() as folder:
            fit.load(Path(folder))
    for record in fit.run():
        with tempfile.TemporaryDirectory(dir=config["folder"]) as folder:
            if team.rank == 0:
                fit.save(Path(folder))
            train.report(record, train.Checkpoint.from_directory(folder) if team.rank == 0 else None)
        if team.rank == 0:
            with (config["folder"] / "progress.jsonl").open("a") as log:
                log.write(json.dumps(record) + "\n")


Record = dict[str, Any]
_RETRIES = 2


def train_in_ray(
    trainer: Callable[[torch.device], Trainer],
    folder: Path,
    settings: TrainSettings,
    progress: Callable[[Record], None],
) -> tuple[list[Record], dict[str, Arrays]]:
    """Return the history and the best networks. A run that `folder` already holds is resumed."""
    folder.mkdir(parents=True, exist_ok=True)
    log = folder / "progress.jsonl"
    log.write_text("")
    (started := folder / "started").unlink(missing_ok=True)
    with ray_session(settings.workers, settings.ray):
        import ray
        from ray import train
        from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

        logging.getLogger("ray").setLevel(logging.CRITICAL)
        on_gpus = _on_gpus(settings, int(ray.cluster_resources().get("GPU", 0)))
        job = DataParallelTrainer(
            train_loop,
            train_loop_config={
                "trainer": pickle.dumps(trainer),
                "folder": folder,
                "gpu": on_gpus,
                "threads": max(1, settings.cores // settings.workers),
            },
            scaling_config=train.ScalingConfig(num_workers=settings.workers, use_gpu=on_gpus),
            run_config=train.RunConfig(
                name="run",
                storage_path=str(folder),
                checkpoint_config=train.CheckpointConfig(num_to_keep=2),
                failure_config=train.FailureConfig(max_failures=_RETRIES),
            ),
        )
        waiting = Waiting(ray.available_resources, ray.cluster_resources)
        with log.open() as lines:

            def report() -> None:
                waiting.tell(None if started.exists() or not settings.ray else "GPU" if on_gpus else "CPU")
                for line in lines.readlines():
                    progress(json.loads(line))

            # Off the main thread, where Ray Train would take over Ctrl-C and end as if all were well.
            result = while_running(lambda: _fit(job), report)
            report()
        with result.checkpoint.as_directory() as checkpoint:
            return read_outcome(Path(checkpoint))


def _on_gpus(settings: TrainSettings, seen: int) -> bool:
    """A cluster may yet grow to the number that was asked for."""
    if settings.gpus == 0 or not (settings.gpus or seen):
        return False
    if not settings.gpus and not settings.ray and (fault := gpu_fault()):
        notice(f"the GPU cannot be used: {fault}. CPUs do its work; --gpus 0 leaves GPUs alone")
        return False
    if settings.gpus not in (None, settings.workers):
        raise SettingsError(f"--gpus must be 0, or one for each of the {settings.workers} workers.")
    if settings.gpus and not settings.ray:
        require_gpu()
    if seen < settings.workers and not (settings.ray and settings.gpus):
        raise SettingsError(f"each of the {settings.workers} workers needs a GPU of its own, and Ray sees {seen}.")
    return True


def _fit(job: Any) -> Any:
    try:
        return job.fit()
    except Exception as error:
        if not isinstance(known := explained(error), PassingError):
            raise
        raise PassingError(f"training failed: {known} Run the same command to resume.") from error
