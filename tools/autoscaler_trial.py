#!/usr/bin/env python3
"""Are the nodes that `plimsoll fit` gives those that a real autoscaler ends with?

It gives seeded workloads both to `fit` and to Karpenter or the cluster autoscaler, each on its kwok provider, beside a real
kube-scheduler. Those programs listen on every address, so it runs only in a network namespace with nothing but loopback:

    unshare --net bash; ip link set lo up; export KUBECONFIG=$(tools/cluster.sh up)
    kubectl apply --server-side -f CRDS                            # Karpenter's, and its KWOKNodeClass
    autoscaler_trial.py karpenter --program BINARY --seeds 1-40 [--cheapest] >>FILE
    autoscaler_trial.py cluster-autoscaler --program BINARY --seeds 1-20 >>FILE
    autoscaler_trial.py karpenter|cluster-autoscaler --replay FILE # judge `fit` by those answers, with no cluster

All pods wait before the first node comes. The script stands in for the kubelets, so nodes are ready at once. A cluster has
settled when no pod waits and no node has changed for a while. With `--cheapest`, Karpenter gets only the types that
`fit --cheapest` tells it to require. Add those answers after the others, and the replay compares the savings.
"""

import argparse
import collections
import csv
import gzip
import json
import os
import pathlib
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from typing import Any

from scheduler_trial import fit
from trial_cluster import Cluster, Server
from trial_designs import HOST, MARK, POOL, ZONE, ZONES, Design, Json, make, node

CAPACITY = pathlib.Path(__file__).parents[1] / "crates/capacity"
FAMILIES = ["c6a m6a r6a", "c6a c6i m6a m6i r6a r6i", "c7g m7g r7g", "m6i", "c6i m6i"]
HOURS = 730
# The mean error, and the error that one in ten may pass. A pool's count is coarser than a cost: one node is often 7%.
LIMITS = {"karpenter": (0.05, 0.15), "cluster-autoscaler": (0.10, 0.20)}
STARTING = "startup-taint.cluster-autoscaler.kubernetes.io/trial"
READY = {"conditions": [{"type": "Ready", "status": "True"}]}
MERGE = {"Content-Type": "application/merge-patch+json"}
# Enough for several rounds of a Karpenter whose waits are a second at most. As released, it needs about 60.
QUIET_SECONDS = float(os.environ.get("QUIET_SECONDS", "6"))


def machines() -> dict[str, Json]:
    """With the allocatable that Karpenter publishes, and the price in us-east-1."""
    with gzip.open(CAPACITY / "data/prices-aws.csv.gz", "rt") as file:
        prices: dict[str, str] = {}
        for name, price, *_ in csv.reader(file):
            prices.setdefault(name, price)
    rows = csv.DictReader((CAPACITY / "tests/data/karpenter.csv").read_text().splitlines())
    wanted = re.compile(rf"({'|'.join(' '.join(FAMILIES).split())})\.(large|(|2|4|8|12|16)xlarge)")
    return {row["type"]: row | {"price": float(prices[row["type"]])} for row in rows if wanted.fullmatch(row["type"])}


def among(key: str, *values: str) -> Json:
    return {"key": key, "operator": "In", "values": list(values)}


def kwok_type(name: str, machine: Json) -> Json:
    offers = [{"Price": machine["price"], "Requirements": [among("karpenter.sh/capacity-type", "on-demand"), among(ZONE, zone)]} for zone in ZONES]
    # The provider takes 100m and 10Mi off.
    resources = {"cpu": f"{int(machine['millicores']) + 100}m", "memory": f"{int(machine['memory_mib']) + 10}Mi", "pods": machine["pods"]}
    return {"name": name, "offerings": offers, "architecture": "arm64" if "g." in name else "amd64", "operatingSystems": ["linux"], "resources": resources}


def node_pool(types: list[str], group: str, kind: str) -> Json:
    requirements = [among(POOL, *types), among(ZONE, *ZONES), among("karpenter.sh/capacity-type", "on-demand")]
    spec = {"nodeClassRef": {"group": group, "kind": kind, "name": "default"}, "requirements": requirements}
    template = {"metadata": {"labels": {MARK: "yes"}}, "spec": spec}
    return make("karpenter.sh/v1", "NodePool", "trial", spec={"template": template})


def karpenter_set(seed: int) -> tuple[Design, list[str]]:
    """The Deployments of a seed's general pool, up to some number of pods, and the types that its NodePool allows."""
    design = Design(seed, is_plain=False, is_small=False)
    left, kept = design.dice.randint(25, 130), []
    for each in design.workloads:
        name, replicas = each["metadata"]["name"], each["spec"].get("replicas", 0)
        if not name.startswith(("dat-", "gpu-")) and replicas <= left and not {"volume", "pod affinity"} & set(design.traits[name]):
            left -= replicas
            kept.append(each)
    design.workloads, design.volumes = kept, {}
    families, largest = design.dice.choice(FAMILIES).split(), design.dice.choice([15890, 31850, 63770])
    return design, [name for name, it in machines().items() if name.split(".")[0] in families and int(it["millicores"]) <= largest]


def fit_karpenter(design: Design, types: list[str], *flags: str) -> Any:
    # EKS's own DaemonSets are not on kwok's nodes.
    pod = {"spec": {"nodeSelector": {MARK: "no"}, "containers": [{"name": "app"}]}}
    absent = [make("apps/v1", "DaemonSet", name, spec={"template": pod}) for name in ("aws-node", "kube-proxy")]
    return fit(design, [node_pool(types, "karpenter.k8s.aws", "EC2NodeClass"), *absent], "--region", "us-east-1", *flags)


def suggested(design: Design, types: list[str]) -> list[str]:
    change = fit_karpenter(design, types, "--cheapest")["cheapest"]["pools"][0]["change"] or ""
    return [name for name in types if name in change]


def has_seen_all(nodes: int) -> bool:
    """Whether Karpenter's last try at consolidation passed over no node."""
    with urllib.request.urlopen("http://127.0.0.1:8080/metrics") as answer:
        return f'_eligible_nodes{{reason="underutilized"}} {nodes}\n' in answer.read().decode()


def settle(cluster: Cluster, quiet: float, watches: Callable[[int], bool] = lambda _: True) -> dict[str, int]:
    """The number of nodes of each type. A cluster that keeps changing is taken at a moment when no pod waits."""
    server, last, since, start = cluster.server, None, 0.0, time.monotonic()
    is_watched = False
    while (now := time.monotonic()) < start + 24 * QUIET_SECONDS:
        time.sleep(0.5)
        nodes = server.items("/api/v1/nodes?resourceVersion=0")
        for each in nodes:
            name, taints = each["metadata"]["name"], each["spec"].get("taints", [])
            if not any(condition["type"] == "Ready" for condition in each["status"].get("conditions", [])):
                server.call("PATCH", f"/api/v1/nodes/{name}/status", {"status": READY}, MERGE)
            elif any(taint["key"] == STARTING for taint in taints):
                own = [taint for taint in taints if taint["key"] != STARTING and not taint["key"].endswith("/not-ready")]
                server.call("PATCH", f"/api/v1/nodes/{name}", {"metadata": {"labels": {HOST: name}}, "spec": {"taints": own}}, MERGE)
        names = {each["metadata"]["name"] for each in nodes}
        for name in (last or set()) - names:  # The controller takes 40 s to see that those pods have no node.
            server.call("DELETE", f"{cluster.core}/pods?fieldSelector=spec.nodeName={name}")
        waits = any(not pod["metadata"]["name"].startswith("agent-") for pod in server.items(f"{cluster.core}/pods?resourceVersion=0&fieldSelector=spec.nodeName="))
        is_leaving = any(re.search("disrupted|Delet", taint["key"]) for each in nodes for taint in each["spec"].get("taints", []))
        if waits or is_leaving or names != last:
            last, since, is_watched = names, now, False
        elif not is_watched and now < start + 12 * QUIET_SECONDS:
            since, is_watched = now, watches(len(nodes))
        elif now - since >= quiet or now > start + 12 * QUIET_SECONDS:
            return dict(sorted(collections.Counter(each["metadata"]["labels"][POOL] for each in nodes).items()))
    print(f"{cluster.namespace} did not settle", file=sys.stderr)
    return {}


def launch(server: Server, design: Design, types: list[str]) -> dict[str, int]:
    karpenter = "/apis/karpenter.sh/v1"
    server.call("DELETE", f"{karpenter}/nodepools")
    Cluster.clear(server)
    server.call("DELETE", f"{karpenter}/nodeclaims")
    while server.items(f"{karpenter}/nodeclaims") or server.items("/api/v1/nodes"):
        time.sleep(0.5)
    cluster = Cluster(server, design, collections.Counter())
    pool = node_pool(types, "karpenter.kwok.sh", "KWOKNodeClass")
    # With short waits, it would remove new nodes before the scheduler has tried its pods again.
    pool["spec"]["disruption"] = {"consolidateAfter": "Never"}
    server.call("POST", f"{karpenter}/nodepools", pool)
    settle(cluster, 0.5)
    server.call("PATCH", f"{karpenter}/nodepools/trial", {"spec": {"disruption": {"consolidateAfter": "0s"}}}, MERGE)
    return settle(cluster, QUIET_SECONDS, has_seen_all)


def run_karpenter(server: Server, program: str, seeds: range, is_cheapest: bool) -> None:
    server.call("POST", "/apis/karpenter.kwok.sh/v1alpha1/kwoknodeclasses", make("karpenter.kwok.sh/v1alpha1", "KWOKNodeClass", "default"))
    with tempfile.NamedTemporaryFile("w") as file:
        print(json.dumps([kwok_type(*each) for each in machines().items()]), file=file, flush=True)
        command = [program, "--disable-leader-election", "--instance-types-file-path", file.name]
        with subprocess.Popen(command, stdout=sys.stderr) as process:
            try:
                for seed in seeds:
                    design, types = karpenter_set(seed)
                    answer: Json = {"seed": seed}
                    if is_cheapest:
                        types = answer["required"] = suggested(design, types)
                    if types:
                        print(json.dumps(answer | {"nodes": launch(server, design, types)}), flush=True)
            finally:
                process.kill()


def run_cluster_autoscaler(server: Server, program: str, seeds: range) -> None:
    """Each pool has a group in each zone. Only its waits are not the default."""
    config = {"apiVersion": "v1alpha1", "readNodesFrom": "configmap", "nodegroups": {"fromNodeLabelKey": "group"},
              "nodes": {"skipTaint": True, "gpuConfig": {"gpuLabelKey": "gpu", "availableGPUTypes": {}}}, "configmap": {"name": "templates"}}
    waits = ["scale-down-unneeded-time", "scale-down-delay-after-add", "unremovable-node-recheck-timeout", "node-delete-delay-after-taint", "scan-interval"]
    command = [program, "--cloud-provider=kwok", "--leader-elect=false", "--balance-similar-node-groups", "--balancing-ignore-label=group",
               "--kubeconfig", os.environ["KUBECONFIG"], *(f"--{wait}=1s" for wait in waits)]
    for seed in seeds:
        design, templates = Design(seed, is_plain=False, is_small=False), []
        for pool in design.pools:
            for index in range(len(ZONES)):
                templates.append(each := node(pool, index))
                each["metadata"] |= {"annotations": {"group": "yes"}, "labels": each["metadata"]["labels"] | {"group": each["metadata"]["name"]}}
                each["spec"] = {"taints": [*pool.taints, {"key": STARTING, "effect": "NoSchedule"}]}
        cluster, maps = Cluster(server, design, collections.Counter()), "/api/v1/namespaces/default/configmaps"
        server.call("DELETE", maps)
        server.call("POST", maps, make("v1", "ConfigMap", "kwok-provider-config", data={"config": json.dumps(config)}))
        server.call("POST", maps, make("v1", "ConfigMap", "templates", data={"templates": json.dumps({"apiVersion": "v1", "kind": "List", "items": templates})}))
        with subprocess.Popen(command, env=os.environ | {"KWOK_PROVIDER_MODE": "local", "POD_NAMESPACE": "default"}, stdout=sys.stderr) as process:
            try:
                print(json.dumps({"seed": seed, "nodes": settle(cluster, QUIET_SECONDS)}), flush=True)
            finally:
                process.kill()


def errors_of_karpenter(answers: list[Json]) -> list[float]:
    prices, errors = machines(), []
    costs: dict[int, tuple[float, float]] = {}
    for answer in answers:
        design, types = karpenter_set(answer["seed"])
        real = HOURS * sum(prices[name]["price"] * count for name, count in answer["nodes"].items())
        ours = fit_karpenter(design, answer.get("required", types))["monthlyCost"]
        before = costs.setdefault(answer["seed"], (ours, real))
        saving = f"; a saving of {1 - ours / before[0]:.1%} against {1 - real / before[1]:.1%}" if "required" in answer else ""
        print(f"seed {answer['seed']}: ${ours:.0f} against ${real:.0f}{saving}")
        errors.append(ours / real - 1)
    return errors


def errors_of_cluster_autoscaler(answers: list[Json]) -> list[float]:
    errors = []
    for answer in answers:
        design = Design(answer["seed"], is_plain=False, is_small=False)
        pools, real = fit(design, design.as_pools() + design.bound_volumes())["pools"], sum(answer["nodes"].values())
        ours, fewest = (sum(pool[key] for pool in pools) for key in ("nodes", "fewestNodes"))
        print(f"seed {answer['seed']}: {ours} nodes against {real}, and at fewest {fewest}")
        errors.append(ours / real - 1)
    return errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("autoscaler", choices=LIMITS)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--program", metavar="BINARY")
    source.add_argument("--replay", type=pathlib.Path, metavar="FILE", help="fails if `fit` is further off than LIMITS allows")
    parser.add_argument("--seeds", default="1-40", help="N, or FIRST-LAST")
    parser.add_argument("--cheapest", action="store_true")
    options = parser.parse_args()
    is_karpenter = options.autoscaler == "karpenter"
    if options.replay:
        answers = [json.loads(line) for line in options.replay.read_text().splitlines()]
        errors = (errors_of_karpenter if is_karpenter else errors_of_cluster_autoscaler)(answers)
        usual, worst = LIMITS[options.autoscaler]
        mean, far = statistics.mean(map(abs, errors)), sum(abs(error) > worst for error in errors)
        print(f"of {len(errors)}, the mean error is {mean:.1%}, or {statistics.mean(errors):+.1%} with its sign; {far} are over {worst:.0%} off")
        sys.exit(mean > usual or far * 10 > len(errors))
    if any(name != "lo" for _, name in socket.if_nameindex()):
        sys.exit("run this in a network namespace that has only loopback")
    first, _, last = options.seeds.partition("-")
    seeds = range(int(first), int(last or first) + 1)
    if is_karpenter:
        run_karpenter(Server(), options.program, seeds, options.cheapest)
    else:
        run_cluster_autoscaler(Server(), options.program, seeds)


if __name__ == "__main__":
    main()
