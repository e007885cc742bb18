#!/usr/bin/env python3
"""Times `plimsoll fit` at Kubernetes's own ceiling and at ten times that, beside `plimsoll show` on the same input."""

import json
import random
import sys
import tempfile
from pathlib import Path

from measure import REPOSITORY, Job, commit, compare, plimsoll, write

CAPACITY = """\
apiVersion: plimsoll.dev/v1
kind: ClusterCapacity
metadata: {name: bench}
spec:
  pools:
    - {name: all, machine: {cpu: 16, memory: 64Gi}, autoscale: {}, zones: [a, b, c]}
"""
ONE_TYPE = CAPACITY.replace("cpu: 16, memory: 64Gi", "type: m6i.4xlarge")
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def workload(rng: random.Random, index: int) -> str:
    """Fifteen pods. A tenth of the workloads keep off each other's hosts, and a tenth spread over zones."""
    term = f"labelSelector: {{matchLabels: {{app: w{index}}}}}, topologyKey"
    constraint = {
        0: f"affinity: {{podAntiAffinity: {{{REQUIRED}: [{{{term}: kubernetes.io/hostname}}]}}}}",
        1: f"topologySpreadConstraints: [{{{term}: topology.kubernetes.io/zone, maxSkew: 1}}]",
    }.get(index % 10, "")
    return f"""\
---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: w{index}}}
spec:
  replicas: 15
  template:
    metadata: {{labels: {{app: w{index}}}}}
    spec:
      {constraint}
      containers:
        - name: app
          image: app
          resources: {{requests: {{cpu: {rng.randrange(50, 1010)}m, memory: {rng.randrange(100, 4000)}Mi}}}}
"""


def many_pools(ours: str, folder: Path, rng: random.Random) -> None:
    """`diff` of one more replica among 200 workloads, on one pool and on 200 of different shapes."""
    workloads, jobs = "".join(workload(rng, index) for index in range(200)), {}
    shapes = (f"cpu: {4 * (1 + index % 8)}, memory: {16 * (1 + index % 5)}Gi" for index in range(199))
    more = "".join(f"    - {{name: p{index}, machine: {{{shape}}}, autoscale: {{}}, zones: [a, b, c]}}\n" for index, shape in enumerate(shapes))
    for label, text in {"one": CAPACITY + workloads, "many": CAPACITY + more + workloads}.items():
        root = folder / label
        write(root / "all.yaml", text)
        commit(root)
        write(root / "all.yaml", text.replace("replicas: 15", "replicas: 16", 1))
        jobs[label] = Job(["env", f"--chdir={root}", ours, "diff", "HEAD", "."], folder / "diff.txt", statuses=(0, 1))
    one, many = compare(jobs).values()
    print(f"\n`diff` takes {many.seconds:.2f} s with 200 pools, {many.seconds / one.seconds:.0f} times as long as with one.")


def main() -> None:
    ours, rng = plimsoll(), random.Random(1)
    print("| Workloads | Pods | Nodes | `fit` | Peak memory | Against `show` |\n| ---: | ---: | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as name:
        manifests, report = Path(name) / "fleet.yaml", Path(name) / "report.json"
        for count in (10_000, 100_000):
            with manifests.open("w") as file:
                file.write(CAPACITY)
                file.writelines(workload(rng, index) for index in range(count))
            commands = {"show": [ours, "show", str(manifests)], "fit": [ours, "fit", str(manifests), "--format", "json"]}
            show, fit = compare({verb: Job(command, report) for verb, command in commands.items()}).values()
            result = json.loads(report.read_text())
            if result["unplaced"]:
                sys.exit("some pods did not fit")
            figures = f"{fit.seconds:.2f} s | {fit.mebibytes:.0f} MiB | {fit.seconds / show.seconds:.1f}×"
            print(f"| {count:,} | {count * 15:,} | {result['pools'][0]['nodes']:,} | {figures} |")
        print("\n| Pools | A month | With `--cheapest` | Time against `fit` |\n| --- | ---: | ---: | ---: |")
        workloads = "".join(workload(rng, index) for index in range(10_000))
        node_pool = (REPOSITORY / "examples/karpenter/nodes.yaml").read_text().replace("limits: {cpu: 400}", "")
        for label, pools in {"One type": ONE_TYPE, "A NodePool": node_pool}.items():
            manifests.write_text(pools + workloads)
            plain = [ours, "fit", str(manifests), "--region", "us-east-1", "--format", "json"]
            fit, cheapest = compare({"fit": Job(plain, report), "cheapest": Job([*plain, "--cheapest"], report)}).values()
            result = json.loads(report.read_text())
            costs = f"${result['monthlyCost']:,.0f} | ${result['cheapest']['monthlyCost']:,.0f}"
            print(f"| {label} | {costs} | {cheapest.seconds / fit.seconds:.1f}× |")
        many_pools(ours, Path(name), rng)


if __name__ == "__main__":
    main()
