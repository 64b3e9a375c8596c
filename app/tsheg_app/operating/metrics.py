"""An output folder's state in Prometheus's text format."""

from collections.abc import Mapping
from contextlib import suppress

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from tsheg.errors import InputError, OutputError
from tsheg.layers import LABELLED
from tsheg_pipelines.read.formats import source_name
from tsheg_schemas.manifest import Manifest
from tsheg_schemas.status import Status
from tsheg_schemas.storage.locations import absolute, write_whole
from tsheg_schemas.storage.output import Output


def published_manifest(output: Output) -> Manifest | None:
    with suppress(InputError, OutputError):
        return output.build().manifest()
    return None


def write_metrics(output: Output, status: Status) -> None:
    write_whole(output.root / "metrics.prom", metrics_text(output, published_manifest(output), status))


def metrics_text(output: Output, manifest: Manifest | None, status: Status) -> bytes:
    """`corpus` tells the files of several output folders apart in one textfile collector."""
    registry, corpus = CollectorRegistry(), source_name(absolute(output.root))

    def gauge(name: str, meaning: str, value: float) -> None:
        Gauge(f"tsheg_{name}", meaning, ["corpus"], registry=registry).labels(corpus).set(value)

    def gauges(name: str, meaning: str, label: str, values: Mapping[str, float]) -> None:
        family = Gauge(f"tsheg_{name}", meaning, ["corpus", label], registry=registry)
        for key, value in values.items():
            family.labels(corpus, key).set(value)

    gauge("running", "Whether a build is running.", status.state == "running")
    beat = status.heartbeat.timestamp() if status.heartbeat else 0
    gauge("heartbeat_timestamp_seconds", "When a run last showed that it was alive, or 0.", beat)
    for name, moment in {"success": status.last_success, "failure": status.last_failure}.items():
        gauge(
            f"last_{name}_timestamp_seconds",
            f"When a run last ended in {name}, or 0.",
            moment.timestamp() if moment else 0,
        )
    gauge("last_run_failed", "Whether the latest run failed or was refused.", status.state in ("failed", "refused"))
    if manifest:
        gauge("published_timestamp_seconds", "When the published build was made.", manifest.created.timestamp())
        gauge("input_bytes", "The size of its input files.", sum(each.bytes for each in manifest.inputs))
        gauges("records", "Its records: read, kept and rejected.", "state", manifest.counts.model_dump())
        gauges("rejected_records", "Its rejected records.", "reason", manifest.reasons)
        gauges("documents", "Its documents.", "profile", manifest.profiles)
        gauges(
            "annotations",
            "Its sentences, its tokens, and each layer's spans or links.",
            "kind",
            {
                kind: manifest.totals.get(kind, 0)
                for kind in ("sentences", "tokens", *(shape.column for shape in LABELLED))
            },
        )
        gauges("stage_seconds", "How long each of its stages took.", "stage", manifest.timings)
    return generate_latest(registry)
