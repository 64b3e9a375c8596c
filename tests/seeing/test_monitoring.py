"""Metrics, alert rules and Grafana's queries, against promtool and a real Prometheus."""

import json
import shutil
import subprocess
from urllib.parse import urlencode, urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest
from prometheus_client.parser import text_string_to_metric_families

from samples import ROOT
from servers import free_ports, running, until

MONITORING = ROOT / "infra" / "monitoring"
needs_prometheus = pytest.mark.skipif(not shutil.which("promtool"), reason="needs prometheus and promtool on PATH")


def test_the_file_holds_the_builds_counts(corpus):
    for file in (corpus.out / "metrics.prom", corpus.built.folder / "metrics.prom"):
        families = {family.name: family.samples for family in text_string_to_metric_families(file.read_text())}
        assert {sample.labels["state"]: sample.value for sample in families["tsheg_records"]} == corpus.built.manifest[
            "counts"
        ]
        assert families["tsheg_records"][0].labels["corpus"] == str(corpus.out)
        assert families["tsheg_last_success_timestamp_seconds"][0].value > 0


@needs_prometheus
def test_promtool_accepts_the_metrics_and_each_alert_fires_when_it_should(corpus):
    subprocess.run(["promtool", "check", "metrics"], input=(corpus.out / "metrics.prom").read_bytes(), check=True)
    subprocess.run(["promtool", "check", "rules", "alerts.yml"], cwd=MONITORING, check=True)
    subprocess.run(["promtool", "test", "rules", "alerts.test.yml"], cwd=MONITORING, check=True)


@needs_prometheus
def test_every_panel_has_data_in_a_real_prometheus(dashboard, tmp_path):
    (port,) = free_ports(1)
    scrape = {"job_name": "tsheg", "static_configs": [{"targets": [urlsplit(dashboard.url).netloc]}]}
    (tmp_path / "prometheus.yml").write_text(
        json.dumps({"global": {"scrape_interval": "1s"}, "scrape_configs": [scrape]})
    )
    options = [
        f"--config.file={tmp_path}/prometheus.yml",
        f"--storage.tsdb.path={tmp_path}/data",
        f"--web.listen-address=127.0.0.1:{port}",
    ]

    def result(query):
        with build_opener(ProxyHandler({})).open(
            f"http://127.0.0.1:{port}/api/v1/query?{urlencode({'query': query})}"
        ) as answer:
            return json.load(answer)["data"]["result"]

    with running("prometheus", *options):
        until(lambda: result("tsheg_records"))
        panels = json.loads((MONITORING / "grafana.json").read_bytes())["panels"]
        queries = [target["expr"].replace("${corpus:regex}", ".+") for panel in panels for target in panel["targets"]]
        assert len(queries) >= 8
        assert [query for query in queries if not result(query)] == []
