#!/usr/bin/env python3
"""Times `plimsoll show` and `diff` beside flate, on one Flux cluster whose Kustomizations each hold a release of one chart."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import Job, commit, plimsoll, use_pinned_builders, write

SOURCE = "{kind: GitRepository, name: flux-system, namespace: flux-system}"
REPOSITORY = """\
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {url: "https://git.example.com/fleet", interval: 1h, ref: {branch: main}}
"""
KUSTOMIZATION = """\
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: {name}, namespace: flux-system}}
spec: {{path: ./{path}, prune: true, interval: 1h, sourceRef: {source}}}
"""
RELEASE = """\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: r{n}, namespace: n{n}}}
spec:
  interval: 1h
  chart: {{spec: {{chart: ./charts/app, sourceRef: {source}}}}}
  values: {{replicaCount: 2, resources: {{requests: {{cpu: {cpu}m, memory: 64Mi}}}}}}
"""
PROJECT = "apiVersion: plimsoll.dev/v1\nkind: Project\nspec: {environments: [{name: prod, sources: [flux: cluster]}]}\n"


def make(root: Path, releases: int) -> None:
    write(root / "plimsoll.yaml", PROJECT)
    (root / "charts").mkdir()
    subprocess.run(["helm", "create", "charts/app"], cwd=root, check=True, capture_output=True)
    part = {"type": "object", "properties": {f"key{n}": {"type": "string"} for n in range(10)}}
    schema = {"type": "object", "properties": {"replicaCount": {"type": "integer"}} | {f"part{n}": part for n in range(30)}}
    write(root / "charts/app/values.schema.json", json.dumps(schema))
    paths = {"flux-system": "cluster"} | {f"a{n}": f"apps/a{n}" for n in range(releases)}
    write(root / "cluster/all.yaml", REPOSITORY + "".join(KUSTOMIZATION.format(name=name, path=path, source=SOURCE) for name, path in paths.items()))
    for n in range(releases):
        write(root / f"apps/a{n}/kustomization.yaml", "resources: [release.yaml]\n")
        write(root / f"apps/a{n}/release.yaml", RELEASE.format(n=n, cpu=100 + n, source=SOURCE))
    commit(root)
    subprocess.run(["git", "remote", "add", "origin", "https://git.example.com/fleet"], cwd=root, check=True)


def cold_and_warm(jobs: list[Job], cache: Path) -> list[float]:
    """Each job's median time with an empty cache, and then each one's with a full cache."""
    rounds = []
    for _ in range(5):
        shutil.rmtree(cache, ignore_errors=True)
        rounds.append([job.run() for job in jobs + jobs])
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flate", type=Path, help="its binary")
    parser.add_argument("--releases", type=int, default=60)
    options = parser.parse_args()
    ours, flate = plimsoll(), str(options.flate.resolve())
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        root, cache = scratch / "repository", scratch / "cache"
        use_pinned_builders(scratch / "bin")
        os.environ.update(PLIMSOLL_CACHE_DIR=f"{cache}/plimsoll", FLATE_CACHE_DIR=f"{cache}/flate")
        make(root, options.releases)
        os.chdir(root)
        print("| Job | flate, cold | Plimsoll, cold | flate, warm | Plimsoll, warm |\n| --- | ---: | ---: | ---: | ---: |")

        def row(label: str, theirs: str, own: str, signs: tuple[str, str], times: int) -> None:
            # flate has no switch that keeps it off the network.
            commands = ([flate, *theirs.split(), "--path", "cluster"], [ours, *own.split(), "--offline"])
            jobs = [Job(["unshare", "--net", *command], scratch / f"output{n}") for n, command in enumerate(commands)]
            cold, our_cold, warm, our_warm = cold_and_warm(jobs, cache)
            for job, sign in zip(jobs, signs, strict=True):
                if job.output.read_text().count(sign) != times:
                    sys.exit(f"{job.command[2]} does not print `{sign}` {times} times")
            print(f"| {label} | {cold:.2f} s | {our_cold:.2f} s ({our_cold / cold:.1f}×) | {warm:.2f} s | {our_warm:.2f} s ({our_warm / warm:.1f}×) |")

        row("Build all", "build all", "show", ("kind: Deployment", "Deployment n"), options.releases)
        write(root / "apps/a0/release.yaml", RELEASE.format(n=0, cpu=777, source=SOURCE))
        row("Diff of one release", "diff hr --base HEAD", "diff HEAD", ("777m", "→ 777m"), 1)


if __name__ == "__main__":
    main()
