"""Before any work: whether the clusters and GPUs that a build was given can do it."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from tsheg.layers.refiner.presets import require_gpu
from tsheg_schemas.settings import Settings


@contextmanager
def engines_ready(settings: Settings) -> Iterator[None]:
    """One connection to Ray serves the Beam stages and the actors."""
    from tsheg_workers.joining import joined

    cluster = settings.cluster
    if settings.gpus and not cluster.ray:
        require_gpu()
    if cluster.beam:
        from tsheg_pipelines.engine.beam import check_cluster

        check_cluster(cluster)
    with joined(cluster.ray) if cluster.ray else nullcontext():
        yield
