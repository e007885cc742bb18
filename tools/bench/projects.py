#!/usr/bin/env python3
"""Times `plimsoll check` on a Project beside the same helm and kustomize commands, run on all cores."""

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import Job, commit, plimsoll, use_pinned_builders, write

CHARTS = 10
CLUSTERS = 16
HEAD = "apiVersion: plimsoll.dev/v1\nkind: Project\nmetadata: {name: bench}\nspec:\n  environments:\n"
DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {name}}}
spec:
  template:
    spec:
      containers:
        - name: app
          image: app:1
          resources: {{requests: {{cpu: {cpu}m, memory: 64Mi}}}}
"""


def make(root: Path, releases: int, overlays: int) -> list[list[str]]:
    """Writes a repository of `helm create` charts and overlays of one base. Returns the commands that build it."""
    (root / "charts").mkdir(parents=True)
    for n in range(min(CHARTS, releases)):
        subprocess.run(["helm", "create", f"charts/app{n}"], cwd=root, check=True, capture_output=True)
    commands, sources = [], []
    for n in range(releases):
        chart, values = f"charts/app{n % CHARTS}", f"values/r{n}.yaml"
        write(root / values, f"replicaCount: 2\nresources:\n  requests:\n    cpu: {100 + n}m\n    memory: 64Mi\n")
        commands.append(["helm", "template", f"r{n}", chart, "--namespace", f"n{n}", "--values", values])
        sources.append(f"helm: {{chart: {chart}, release: r{n}, namespace: n{n}, values: [{values}]}}")
    for n in range(5):
        write(root / f"base/d{n}.yaml", DEPLOYMENT.format(name=f"d{n}", cpu=100))
    write(root / "base/kustomization.yaml", f"resources: {[f'd{n}.yaml' for n in range(5)]}\n")
    for n in range(overlays):
        write(root / f"overlays/o{n}/size.yaml", DEPLOYMENT.format(name="d0", cpu=200 + n))
        text = f"namespace: o{n}\nresources: [../../base]\npatches: [path: size.yaml]\n"
        write(root / f"overlays/o{n}/kustomization.yaml", text)
        commands.append(["kustomize", "build", f"overlays/o{n}"])
        sources.append(f"kustomize: overlays/o{n}")
    parts = (f"    - name: e{n}\n      sources:\n" + "".join(f"        - {s}\n" for s in sources[n::CLUSTERS]) for n in range(CLUSTERS))
    write(root / "plimsoll.yaml", HEAD + "".join(parts))
    return commands


def own_peak(command: list[str]) -> float:
    """The peak memory of one process in MiB. `time` would report its largest child's instead."""
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
            peak = max([peak, *(int(line.split()[1]) for line in lines if line.startswith("VmHWM"))])
            time.sleep(0.002)
    return peak / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--releases", type=int, default=200)
    parser.add_argument("--overlays", type=int, default=50)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--binary", type=Path, help="a build of plimsoll to use, in place of a fresh one")
    options = parser.parse_args()
    ours = str(options.binary.resolve()) if options.binary else plimsoll()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        root, cache, output = scratch / "repository", scratch / "cache", scratch / "output"
        use_pinned_builders(scratch / "bin")
        os.environ["PLIMSOLL_CACHE_DIR"] = str(cache)
        commands = make(root, options.releases, options.overlays)
        commit(root)
        os.chdir(root)
        write(scratch / "commands", "".join(f"{shlex.join(command)}\n" for command in commands))
        cores = len(os.sched_getaffinity(0))
        peer = Job(["xargs", f"--arg-file={scratch}/commands", f"--max-procs={cores}", "-L1", "env"], output)
        check = Job([ours, "check", "--offline"], output)

        rounds = []
        for _ in range(options.rounds):
            shutil.rmtree(cache, ignore_errors=True)
            rounds.append((peer.run(), check.run(), statistics.mean(check.run() for _ in range(5))))
        tools, cold, warm = (statistics.median(times) for times in zip(*rounds, strict=True))
        shutil.rmtree(cache)
        peak = own_peak(check.command)

        report = json.loads(subprocess.check_output([ours, "show", "--offline", "--format", "json"]))
        pods = sum(environment["totals"]["pods"] for environment in report["environments"])
        if not report["complete"] or pods != 2 * options.releases + 5 * options.overlays:
            sys.exit(f"plimsoll counts {pods} pods")

        # Each build leaves one entry in the cache.
        entries = len(list((cache / "builds").iterdir()))
        write(root / "values/r0.yaml", (root / "values/r0.yaml").read_text().replace("Count: 2", "Count: 3"))
        changed = check.run()
        rebuilt = len(list((cache / "builds").iterdir())) - entries

        diffs = []
        for _ in range(options.rounds):
            shutil.rmtree(cache)
            diffs.append(Job([ours, "diff", "HEAD", "--offline"], output).run())
        if "1 workload changes" not in output.read_text():
            sys.exit("the diff misses the change")
        diff = statistics.median(diffs)

    print(f"| {options.releases} releases and {options.overlays} overlays | Wall time | Against the tools | Target |")
    print("| --- | ---: | ---: | ---: |")
    print(f"| helm and kustomize on {cores} cores | {tools:.2f} s | | |")
    print(f"| `plimsoll check`, cold | {cold:.2f} s | {cold / tools:.2f}× the time | at most 0.75× |")
    print(f"| `plimsoll check`, warm | {warm:.3f} s | {tools / warm:.0f}× the speed | at least 20× |")
    print(f"| After one values file changes | {changed:.3f} s | {rebuilt} built | 1 |")
    print(f"| `plimsoll diff` of that change, cold | {diff:.2f} s | {diff / cold:.2f}× a cold `check` | at most 0.25× |")
    print(f"\nPlimsoll's own process peaks at {peak:.0f} MiB, against a target of 200.")


if __name__ == "__main__":
    main()
