"""How many actors to ask Ray for. This imports no Ray, which may be loaded only once its environment is set."""

from collections.abc import Mapping
from dataclasses import dataclass

ACTORS_TO_A_GPU = 4  # each has a CUDA context of its own, and leaves the GPU idle while it prepares a batch


@dataclass(frozen=True)
class Demand:
    """It asks for more than can be had, since that is what an autoscaler sees."""

    gpus: int | None  # None for those that are free
    most: float  # actors of both kinds
    gpus_alone: bool = False  # whether the work is too slow for a CPU to share it

    def more(self, resource: str, held: Mapping[str, int], free: Mapping[str, float], tasks: int) -> int:
        """Once all the actors that were asked for with this resource have started. `held` counts both kinds."""
        if resource == "CPU" and self.gpus_alone:
            wanted = 0
        elif resource == "CPU":
            wanted = max(int(free.get("CPU", 0)), held["CPU"], 1)  # so a full cluster is asked to double
        elif self.gpus is None:
            wanted = int(free.get("GPU", 0) * ACTORS_TO_A_GPU)
        else:
            wanted = self.gpus * ACTORS_TO_A_GPU - held["GPU"]
        return int(max(0, min(wanted, tasks, self.most - sum(held.values()))))
