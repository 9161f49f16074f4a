"""The alerts, the dashboard and the manual, against what a daemon really exports."""

import http.client
import json
import re
import subprocess

import yaml
from harness import HOST, ROOT, SCENES, TOKEN, FleetTest

ALERTS = yaml.safe_load((ROOT / "deploy/prometheus/alerts.yml").read_text())["groups"][0]["rules"]
PANELS = json.loads((ROOT / "deploy/grafana/dashboard.json").read_text())["panels"]
QUERIES = [rule["expr"] for rule in ALERTS] + [
    re.sub(r"\$__\w+", "1m", target["expr"]) for panel in PANELS for target in panel["targets"]
]
NAME = r"\b(?:physd|process)_\w+"


def family(name):
    return re.sub("_(bucket|count|sum)$", "", name)


class MonitoringTest(FleetTest):
    def scrape(self):
        self.start_daemon(0)
        self.client["PHYSD_SERVER"] = f"{HOST}:{self.ports[0][0]}"
        self.physctl("create", "pyramid", SCENES / "pyramid.json")
        connection = http.client.HTTPConnection(HOST, self.ports[0][1])
        self.addCleanup(connection.close)
        connection.request("GET", "/metrics", headers={"Authorization": f"Bearer {TOKEN}"})
        return connection.getresponse().read().decode()

    def promtool(self, *arguments, text=None):
        done = subprocess.run(["promtool", *arguments], input=text, text=True, capture_output=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_metrics_follow_the_conventions_of_prometheus(self):
        self.promtool("check", "metrics", text=self.scrape())

    def test_queries_use_names_and_labels_that_are_exported(self):
        series = re.findall(rf"^({NAME})(\S*)", self.scrape(), re.MULTILINE)
        for query in QUERIES:
            for name, matchers in re.findall(rf"({NAME})({{.*?}})?", query):
                labels = [labels for exported, labels in series if exported == name]
                self.assertTrue(labels, f"{name} is not exported")
                # An equality must hold for some series; other matchers need the label.
                for wanted, label in re.findall(r'((\w+)(?:="\w+"|!=|=~))', matchers):
                    if label not in ("job", "instance"):
                        self.assertIn(wanted if '"' in wanted else f"{label}=", "".join(labels))

    def test_the_dashboard_and_the_manual_cover_every_metric(self):
        exported = set(re.findall(r"^# TYPE (\w+)", self.scrape(), re.MULTILINE))
        self.assertEqual({family(name) for name in re.findall(NAME, json.dumps(PANELS))}, exported)
        manual = (ROOT / "docs/deployment.md").read_text()
        self.assertEqual({family(name) for name in re.findall(NAME, manual)}, exported)

    def test_queries_parse(self):
        rules = [{"record": f"query:{i}", "expr": query} for i, query in enumerate(QUERIES)]
        path = self.folder / "queries.yml"
        path.write_text(yaml.safe_dump({"groups": [{"name": "queries", "rules": rules}]}))
        self.promtool("check", "rules", path)

    def test_every_alert_is_seen_to_fire(self):
        tests = yaml.safe_load((ROOT / "tests/deploy/alerts_test.yml").read_text())["tests"]
        checks = [check for test in tests for check in test["alert_rule_test"]]
        fired = {check["alertname"] for check in checks if check.get("exp_alerts")}
        self.assertEqual(fired, {rule["alert"] for rule in ALERTS})
