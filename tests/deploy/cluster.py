"""A real Kubernetes control plane, and a stand-in for a node. Run it through `chart`."""

import base64
import json
import math
import signal
import subprocess

from harness import ENVIRONMENT, ROOT, SCENES, ProcessTest, eventually, make_certificate

NAMESPACE = "physd"


class ClusterTest(ProcessTest):
    def setUp(self):
        super().setUp()
        self.log = self.enterContext((self.folder / "cluster.log").open("w"))
        self.variables = {"HOME": str(self.folder), "KUBECONFIG": f"{self.folder}/kubeconfig"}
        self.addresses = {}
        self.start_control_plane()
        self.start_dns()

    def command(self, *command):
        environment = ENVIRONMENT | self.variables
        done = subprocess.run(command, env=environment, text=True, capture_output=True)
        if done.returncode:
            raise OSError(f"{command}: {done.stderr}")
        return done.stdout

    def kubectl(self, words):
        return self.command("kubectl", *words.split())

    def get(self, what):
        return json.loads(self.kubectl(f"get --output=json {what}"))

    def helm(self, *flags):
        verb = ["helm", "upgrade", "--install", "--reset-then-reuse-values"]
        return self.command(*verb, "physd", ROOT / "deploy/chart", *flags)

    def start_service(self, words):
        process = self.start(words.split(), stdout=self.log, stderr=self.log)
        self.addCleanup(process.kill)
        return process

    def start_control_plane(self):
        keys = make_certificate(self.folder / "keys", "IP:127.0.0.1")
        (keys / "users.csv").write_text("administrator,test,1,system:masters\n")
        self.start_service(f"etcd --data-dir={self.folder}/etcd --unsafe-no-fsync")
        self.start_service(
            "kube-apiserver --etcd-servers=http://127.0.0.1:2379 --bind-address=127.0.0.1"
            " --advertise-address=127.0.0.1 --endpoint-reconciler-type=none"
            f" --tls-cert-file={keys}/tls.crt --tls-private-key-file={keys}/tls.key"
            f" --token-auth-file={keys}/users.csv --service-cluster-ip-range=10.0.0.0/24"
            f" --service-account-issuer=https://test --service-account-key-file={keys}/tls.crt"
            f" --service-account-signing-key-file={keys}/tls.key"
        )
        for words in (
            "set-cluster test --server=https://127.0.0.1:6443",
            f"set-cluster test --certificate-authority={keys}/ca.crt",
            "set-credentials test --token=administrator",
            f"set-context test --cluster=test --user=test --namespace={NAMESPACE}",
            "use-context test",
        ):
            self.kubectl(f"config {words}")
        eventually(lambda: self.kubectl("get --raw=/readyz"))
        self.start_service(
            f"kube-controller-manager --kubeconfig={self.folder}/kubeconfig --secure-port=0"
            " --leader-elect=false"
            " --controllers=statefulset,deployment,replicaset,job,disruption,serviceaccount"
        )
        self.kubectl(f"create namespace {NAMESPACE}")
        self.kubectl(f"label namespace {NAMESPACE} pod-security.kubernetes.io/enforce=restricted")
        eventually(lambda: self.get("serviceaccount/default"))

    def start_dns(self):
        (self.folder / "hosts").touch()
        (self.folder / "resolv.conf").write_text("nameserver 127.0.0.1\n")
        self.command("mount", "--bind", self.folder / "resolv.conf", "/etc/resolv.conf")
        self.addCleanup(self.command, "umount", "/etc/resolv.conf")
        self.dns = self.start_service(
            "dnsmasq --no-daemon --conf-file=/dev/null --no-resolv --no-hosts --local=/#/"
            f" --bind-interfaces --listen-address=127.0.0.1 --addn-hosts={self.folder}/hosts"
        )
        eventually(lambda: "dnsmasq: read" in (self.folder / "cluster.log").read_text())

    def publish(self, name, address):
        self.addresses[name] = address
        lines = [f"{address} {name}\n" for name, address in self.addresses.items()]
        (self.folder / "hosts").write_text("".join(lines))
        self.dns.send_signal(signal.SIGHUP)

    def pods(self, component, count):
        selector = f"pods --selector=app.kubernetes.io/component={component}"
        return eventually(lambda: len(pods := self.get(selector)["items"]) == count and pods)

    def files_of(self, volume):
        if "secret" in volume:
            data = self.get(f"secret/{volume['secret']['secretName']}")["data"]
            items = volume["secret"].get("items", [{"key": key, "path": key} for key in data])
            return {item["path"]: base64.b64decode(data[item["key"]]) for item in items}
        if "configMap" in volume:
            found = self.get(f"configmap/{volume['configMap']['name']}")
            files = {name: text.encode() for name, text in found.get("data", {}).items()}
            return files | {k: base64.b64decode(v) for k, v in found.get("binaryData", {}).items()}
        return {}

    def mount(self, pod):
        """Brings a pod's volumes up to date. Returns where each of its paths really is."""
        paths = {"/usr/share/physd/scenes": SCENES}
        volumes = {volume["name"]: volume for volume in pod["spec"].get("volumes", [])}
        for mount in pod["spec"]["containers"][0].get("volumeMounts", []):
            folder = self.folder / pod["metadata"]["name"] / mount["name"]
            folder.mkdir(parents=True, exist_ok=True)
            for name, content in self.files_of(volumes[mount["name"]]).items():
                (folder / "new").write_bytes(content)
                (folder / "new").replace(folder / name)
            paths[mount["mountPath"]] = folder
        return paths

    def value_of(self, variable, pod):
        match variable.get("valueFrom"):
            case None:
                return variable["value"]
            case {"fieldRef": {"fieldPath": path}}:
                return pod["metadata"]["labels"][path.removeprefix("metadata.labels['")[:-2]]
            case {"resourceFieldRef": {"resource": "requests.cpu"}}:
                cpu = pod["spec"]["containers"][0]["resources"]["requests"]["cpu"]
                return str(math.ceil(float(cpu.replace("m", "e-3"))))
            case {"secretKeyRef": {"name": name, "key": key}}:
                return self.files_of({"secret": {"secretName": name}})[key].decode()
        raise NotImplementedError(variable)

    def run_pod(self, pod, address, flags=(), **options):
        """Runs its command with its variables and files, listening on `address` alone."""
        paths = self.mount(pod)

        def moved(text):
            for path, folder in paths.items():
                if f"{text}/".startswith(f"{path}/"):
                    return f"{folder}{text.removeprefix(path)}"
            return address + text if text.startswith(":") else text

        spec, container = pod["spec"], pod["spec"]["containers"][0]
        variables = {"PHYSD_LISTEN": ":50051", "PHYSD_HTTP": ":8080"}  # As in the image.
        variables |= {each["name"]: self.value_of(each, pod) for each in container["env"]}
        status = json.dumps({"status": {"podIP": address, "podIPs": [{"ip": address}]}})
        patch = ["--subresource=status", "--type=merge", f"--patch={status}"]
        self.command("kubectl", "patch", f"pod/{pod['metadata']['name']}", *patch)
        if "subdomain" in spec:
            self.get(f"service/{spec['subdomain']}")
            domain = f"{spec['subdomain']}.{NAMESPACE}.svc.cluster.local"
            self.publish(f"{spec['hostname']}.{domain}", address)
        command = [moved(word) for word in container["command"] + container.get("args", [])]
        variables = {name: moved(value) for name, value in variables.items()}
        return self.start([*command, *flags], variables, **({"stdout": self.log} | options))
