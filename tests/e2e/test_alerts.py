"""The alert rules on their own. test_compose.py runs them, and the dashboards, against live services."""

import re
import subprocess

import yaml

from harness import ROOT
from harness.prometheus import RULES, alerts

UNIT_TESTS = RULES.with_name("rules_test.yaml")


def test_every_alert_fires_in_a_unit_test():
    subprocess.run(["promtool", "test", "rules", UNIT_TESTS], check=True)
    cases = [case for test in yaml.safe_load(UNIT_TESTS.read_text())["tests"] for case in test["alert_rule_test"]]
    assert {case["alertname"] for case in cases if "exp_alerts" in case} == {alert["alert"] for alert in alerts()}


def test_every_alert_links_to_its_entry_in_the_runbook():
    entries = re.findall(r"^### (\w+)$", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE)
    links = {alert["alert"]: alert["annotations"]["runbook_url"] for alert in alerts()}
    assert links == {entry: f"docs/runbook.md#{entry.lower()}" for entry in entries}
