"""The training loop of any refiner: epochs, the best so far by dev F, and checkpoints to resume from."""

import json
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

import safetensors.numpy
import safetensors.torch
import torch
from torch import distributed

from tsheg.compiled import Arrays
from tsheg.errors import TshegError

Batch = TypeVar("Batch")


class Team(NamedTuple):
    """This worker's place among those that train one network."""

    rank: int = 0
    size: int = 1

    def share(self, batches: Sequence[Batch]) -> Sequence[Batch]:
        """Every worker takes as many steps, so a few batches may be seen twice."""
        steps = -(-len(batches) // self.size)
        return [batches[(step * self.size + self.rank) % len(batches)] for step in range(steps)]

    def average_gradients(self, network: torch.nn.Module) -> None:
        if self.size > 1:
            for gradient in (each.grad for each in network.parameters() if each.grad is not None):
                distributed.all_reduce(gradient)
                gradient /= self.size


class Trainer(Protocol):
    """One way to train one network. Making it twice gives the same starting weights."""

    epochs: int

    @property
    def network(self) -> torch.nn.Module: ...

    @property
    def optimizer(self) -> torch.optim.Optimizer: ...

    def train_epoch(self, epoch: int, team: Team) -> float:
        """Return the mean loss."""

    def examine(self, epoch: int) -> dict[str, tuple[float, Arrays]]:
        """For each profile, the dev F and the refiner as a bundle stores it. Empty while it is too early."""


class Fit:
    def __init__(self, trainer: Trainer, team: Team) -> None:
        self.trainer, self.team = trainer, team
        self.history: list[dict[str, Any]] = []
        self.best: dict[str, Arrays] = {}

    def run(self) -> Iterator[dict[str, Any]]:
        """Yield a record after each epoch that is still to do."""
        for epoch in range(len(self.history), self.trainer.epochs):
            began = time.monotonic()
            torch.manual_seed(epoch * self.team.size + self.team.rank)  # so that a resumed run is the same run
            loss = self.trainer.train_epoch(epoch, self.team)
            if not loss < float("inf"):
                raise TshegError(f"training diverged in epoch {epoch + 1}: the loss is {loss}.")
            results = self.trainer.examine(epoch) if self.team.rank == 0 else {}
            for profile, (dev_f, arrays) in results.items():
                if dev_f > max((record["dev_f"].get(profile, -1) for record in self.history), default=-1):
                    self.best[profile] = arrays
            record = {"epoch": epoch + 1, "epochs": self.trainer.epochs, "loss": round(loss, 4)}
            scores = {profile: dev_f for profile, (dev_f, _) in results.items()}
            self.history.append(record | {"dev_f": scores, "seconds": round(time.monotonic() - began, 1)})
            yield self.history[-1]

    def save(self, folder: Path) -> None:
        moments = self.trainer.optimizer.state_dict()["state"]
        flat = {f"{index}.{name}": value for index, values in moments.items() for name, value in values.items()}
        safetensors.torch.save_file(flat, folder / "optimizer.safetensors")
        safetensors.torch.save_file(self.trainer.network.state_dict(), folder / "network.safetensors")
        for profile, arrays in self.best.items():
            safetensors.numpy.save_file(arrays, folder / f"best-{profile}.safetensors")
        (folder / "history.json").write_text(json.dumps(self.history))

    def load(self, folder: Path) -> None:
        self.trainer.network.load_state_dict(safetensors.torch.load_file(folder / "network.safetensors"))
        moments: dict[int, dict[str, torch.Tensor]] = {}
        for key, value in safetensors.torch.load_file(folder / "optimizer.safetensors").items():
            index, name = key.split(".")
            moments.setdefault(int(index), {})[name] = value
        self.trainer.optimizer.load_state_dict(self.trainer.optimizer.state_dict() | {"state": moments})
        self.history, self.best = read_outcome(folder)


def read_outcome(folder: Path) -> tuple[list[dict[str, Any]], dict[str, Arrays]]:
    """A checkpoint's history, and its best refiner for each profile."""
    best = {file.stem.removeprefix("best-"): safetensors.numpy.load_file(file) for file in folder.glob("best-*")}
    return json.loads((folder / "history.json").read_bytes()), best
