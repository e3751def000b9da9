"""The alert rules and the dashboard are sound, and ask only for metrics that a server gives."""

import json
import re
import subprocess

import pytest

from tests.support.commands import program
from tests.support.hosts import paywall
from tests.support.manual import ROOT

RULES = ROOT / "deploy/alerts.yml"
PANELS = json.loads((ROOT / "deploy/dashboard.json").read_text(encoding="utf-8"))["panels"]
QUERIES = [target["expr"] for panel in PANELS for target in panel["targets"]]


def promtool(*arguments, **more):
    command = [program("promtool", "install Prometheus, as with `apt install prometheus`"), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, **more)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
def test_promtool_accepts_the_rules_and_the_dashboards_queries(tmp_path):
    records = [{"record": f"panel_{number}", "expr": query} for number, query in enumerate(QUERIES)]
    (queries := tmp_path / "queries.yml").write_text(json.dumps({"groups": [{"name": "panels", "rules": records}]}))
    promtool("check", "rules", RULES, queries)


@pytest.mark.slow
def test_a_crawler_that_stops_fires_its_alert_and_an_hourly_one_does_not(tmp_path):
    def case(seen, firing):
        pending = [{"labels": '{alertname="TollmapNoCrawler"}', "value": 1}] * firing
        asked = {
            "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
            "eval_time": "110m",
            "exp_samples": pending,
        }
        series = {"series": "tollmap_crawler_seen_seconds", "values": seen}
        return {"interval": "1m", "input_series": [series], "promql_expr_test": [asked]}

    cases = {"rule_files": [str(RULES)], "tests": [case("0+0x120", True), case("0+0x59 3600+0x60", False)]}
    (file := tmp_path / "cases.yml").write_text(json.dumps(cases))
    promtool("test", "rules", file)


def test_every_metric_that_they_name_is_served(world, host, serve):
    world.crawl(host.lists([host.on("/x", paywall())]))
    served = set(re.findall(r"^tollmap_\w+", serve().get("/metrics").text, re.MULTILINE))
    named = set(re.findall(r"tollmap_\w+", RULES.read_text(encoding="utf-8") + " ".join(QUERIES)))
    assert (named - served, len(named) > 10) == (set(), True)
