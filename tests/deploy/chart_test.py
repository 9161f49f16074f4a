"""The chart, from installation to removal. Run it through `chart`."""

import json
import re
import ssl
import subprocess
import urllib.parse
import urllib.request

import yaml
from cluster import ClusterTest
from harness import PATIENCE_SECONDS, ROOT, SCENES, eventually, make_certificate
from monitoring_test import PANELS

PROXY = "127.0.2.1"
LOAD_TEST = (
    "--set=loadTest.enabled=true,loadTest.worlds=6,loadTest.duration=2s"
    ",loadTest.args={--json,--min-on-time=0}"
)


def identities(pods):
    return [(pod["metadata"]["uid"], pod["metadata"]["labels"]) for pod in pods]


def query(expression):
    url = "http://127.0.0.1:9090/api/v1/query?" + urllib.parse.urlencode({"query": expression})
    with urllib.request.urlopen(url) as response:
        return json.load(response)["data"]["result"]


def servers_up(name):
    with urllib.request.urlopen(f"http://{PROXY}:8404/metrics") as response:
        return response.read().decode().count(f'server="{name}",state="UP"}} 1')


class ChartTest(ClusterTest):
    def run_and_probe(self, pod, address):
        process = self.run_pod(pod, address)
        container = pod["spec"]["containers"][0]
        ports = {port["name"]: port["containerPort"] for port in container["ports"]}
        # The kubelet shows no certificate, and checks none.
        context = ssl._create_unverified_context()
        for probe in (container[key]["httpGet"] for key in container if key.endswith("Probe")):
            url = f"{probe['scheme']}://{address}:{ports[probe['port']]}{probe['path']}"
            eventually(lambda url=url: urllib.request.urlopen(url, context=context)).close()
        return process

    def run_fleet(self):
        self.shards = self.pods("daemon", 3)
        self.daemons = [
            self.run_and_probe(pod, f"127.0.1.{i + 1}") for i, pod in enumerate(self.shards)
        ]
        self.proxies = self.pods("proxy", 2)
        self.assertEqual(self.run_pod(self.proxies[0], PROXY, flags=["-c"]).wait(), 0)
        self.run_and_probe(self.proxies[0], PROXY)
        self.publish(self.get("service/physd")["metadata"]["name"], PROXY)

    def assert_load_test_passes(self, shards):
        job = self.run_pod(self.pods("load-test", 1)[0], "127.0.3.1", stdout=subprocess.PIPE)
        output = job.communicate(timeout=PATIENCE_SECONDS)[0]
        self.assertEqual(job.returncode, 0, output)
        report = json.loads(output.splitlines()[-1])
        self.assertEqual((report["worlds"], report["shards"]), (6, shards))

    def physctl(self, words, key="write"):
        token = self.files_of({"secret": {"secretName": "physd-tokens"}})[key].decode()
        return self.command("physctl", *words.split(), "--server=physd:50051", f"--token={token}")

    def test_install_scale_move_a_pod_and_uninstall(self):
        self.helm()
        self.run_fleet()
        self.physctl(f"create 1/match {SCENES}/drop.json --durable")
        with self.assertRaisesRegex(OSError, "read"):
            self.physctl("delete 1/match", key="read")
        for component, count in (("daemon", 3), ("proxy", 2)):
            budget = f"poddisruptionbudget/physd-{component}"
            eventually(lambda b=budget, n=count: self.get(b)["status"]["expectedPods"] == n)

        self.helm("--set=daemon.replicas=4", LOAD_TEST)
        shards = self.pods("daemon", 4)
        self.assertEqual(identities(shards[:3]), identities(self.shards))
        revisions = self.get("statefulset/physd")["status"]
        self.assertEqual(revisions["updateRevision"], revisions["currentRevision"])
        self.assertEqual(identities(self.pods("proxy", 2)), identities(self.proxies))
        self.run_and_probe(shards[3], "127.0.1.4")
        self.mount(self.proxies[0])
        # The token is read anew, so this also shows that the upgrade kept it.
        eventually(lambda: self.physctl("health 3"))
        self.assert_load_test_passes(shards=4)

        self.daemons[1].terminate()
        self.daemons[1].wait()
        self.run_and_probe(shards[1], "127.0.1.9")
        eventually(lambda: self.physctl("get 1/match"))
        eventually(lambda: servers_up("streams") == 4)

        for mistake in ("daemon.replica=5", "daemon.replicas=0", "tls.mutual=true"):
            with self.assertRaisesRegex(OSError, "replica|needs tls.secret"):
                self.helm(f"--set={mistake}")
        self.command("helm", "uninstall", "physd")
        claims = self.get("persistentvolumeclaims")["items"]
        self.assertEqual([claim["metadata"].get("ownerReferences") for claim in claims], [None] * 4)

    def test_an_upgrade_leaves_the_shards_below_its_partition(self):
        def tags():
            images = [pod["spec"]["containers"][0]["image"] for pod in self.pods("daemon", 3)]
            return [image.split(":")[1] for image in images]

        self.helm("--set=image.tag=old")
        before = self.pods("daemon", 3)
        self.helm("--set=image.tag=new,daemon.partition=2")
        eventually(lambda: tags() == ["old", "old", "new"])
        self.assertEqual(identities(self.pods("daemon", 3)[:2]), identities(before[:2]))

    def test_mutual_tls_with_tokens_and_a_scene_of_one_s_own(self):
        tls = make_certificate(self.folder / "tls", "DNS:physd")
        (tls / "write").write_text("a-token-of-one-s-own")
        (tls / "tokens").write_text("a-token-of-one-s-own write\n")
        for secret, keys in (("tls", "ca.crt tls.crt tls.key"), ("mine", "write tokens")):
            files = " ".join(f"--from-file={tls}/{key}" for key in keys.split())
            self.kubectl(f"create secret generic {secret} {files}")
        scene = f"--set-file=loadTest.scene={SCENES}/pyramid.json"
        self.helm("--set=tls.secret=tls,tls.mutual=true,tokens.secret=mine", LOAD_TEST, scene)
        self.run_fleet()
        self.assert_load_test_passes(shards=3)
        with self.assertRaises(OSError):
            self.command("physctl", "health", "--server=physd:50051", f"--ca={tls}/ca.crt")

    def start_prometheus(self):
        token = self.folder / "token"
        token.write_bytes(self.files_of({"secret": {"secretName": "physd-tokens"}})["read"])
        settings = yaml.safe_load((ROOT / "deploy/prometheus/kubernetes.yml").read_text())
        settings["global"]["scrape_interval"] = "1s"
        settings["scrape_configs"][0]["authorization"]["credentials_file"] = str(token)
        for job in settings["scrape_configs"]:
            job["kubernetes_sd_configs"][0]["kubeconfig_file"] = self.variables["KUBECONFIG"]
        path = self.folder / "prometheus.yml"
        path.write_text(yaml.safe_dump(settings))
        self.start_service(f"prometheus --config.file={path} --storage.tsdb.path={self.folder}/db")

    def test_prometheus_finds_the_pods_and_fills_every_panel(self):
        self.helm()
        self.run_fleet()
        self.start_prometheus()
        self.physctl(f"create 0/match {SCENES}/wrecking_ball.json")
        with self.assertRaisesRegex(OSError, "no world"):
            self.physctl("get 0/another")
        running = {pod["metadata"]["name"] for pod in [*self.shards, self.proxies[0]]}
        eventually(lambda: {each["metric"]["instance"] for each in query("up == 1")} == running)
        for target in (target for panel in PANELS for target in panel["targets"]):
            expression = re.sub(r"\$__\w+", "1m", target["expr"]).replace("$instance", ".*")
            with self.subTest(expression):
                eventually(lambda e=expression: query(e))
