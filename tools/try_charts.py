#!/usr/bin/env python3
"""Sizes public charts with one `--set`, and checks each result with plain `helm template`.

Give chart folders with their dependencies in `charts/`. Each is installed from a copy, with an empty values file. No
schema is fetched. Fails if anything but the size changes, if fewer than 90% of the containers get it, if a second run
changes a file, or if a release is built more than four times. Needs helm and kubectl.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SIZE = "17m"
MOST_BUILDS = 4
PROJECT = """apiVersion: plimsoll.dev/v1
kind: Project
metadata: {name: trial}
spec:
  environments:
    - name: trial
      sources: [{helm: {chart: chart, release: trial, namespace: trial, values: [values.yaml]}}]
"""
CONTAINER = re.compile(r"(.*/(?:containers|initContainers)/\d+)/name")
HASH = re.compile(r"[0-9a-f]{32,}")

Fields = dict[str, object]


@dataclass
class Result:
    containers: int
    reached: int
    builds: int
    faults: list[str]


def run(folder: Path, *command: str, stdin: str = "", path: str = "") -> subprocess.CompletedProcess[str]:
    settings = {"KUBECONFIG": os.devnull, "PLIMSOLL_CACHE_DIR": str(folder / "cache"), "PATH": path or os.environ["PATH"]}
    return subprocess.run(command, cwd=folder, input=stdin, text=True, capture_output=True, env=os.environ | settings, check=False)


def leaves(value: object, path: str) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, f"{path}/{key}")
    elif value is not None:
        yield path, value


def build(folder: Path) -> Fields | None:
    """Every field of every object but the tests, by its path."""
    flags = ["-n", "trial", "-f", "values.yaml", "--skip-tests", "--skip-schema-validation"]
    manifests = run(folder, "helm", "template", "trial", "chart", *flags)
    if manifests.returncode:
        return None
    rest = run(folder, "kubectl", "label", "--local", "-f", "-", "-o", "json", "unused-", stdin=manifests.stdout).stdout
    fields: Fields = {}
    while rest := rest.strip():
        item, end = json.JSONDecoder().raw_decode(rest)
        fields.update(leaves(item, f"{item['kind']} {item['metadata'].get('name')}"))
        rest = rest[end:]
    return fields


def attempt(plimsoll: str, chart: Path, folder: Path) -> Result | None:
    shutil.copytree(chart, folder / "chart")
    (folder / "plimsoll.yaml").write_text(PROJECT)
    (folder / "values.yaml").write_text("")
    before, again = build(folder), build(folder)
    if before is None or again is None:
        return None
    counter = folder / "bin/helm"
    counter.parent.mkdir()
    log, helm = shlex.quote(str(folder / "builds")), shlex.quote(shutil.which("helm") or "helm")
    counter.write_text(f'#!/bin/sh\necho "$1" >>{log}\nexec {helm} "$@"\n')
    counter.chmod(0o755)
    command = [plimsoll, "render", "--offline", "--set", f"requests.cpu={SIZE}"]
    written = run(folder, *command, "--write", path=f"{counter.parent}:{os.environ['PATH']}")
    builds = (folder / "builds").read_text().split().count("template")
    after = build(folder) or {}

    containers = [found[1] for path in before if (found := CONTAINER.fullmatch(path))]
    reached = sum(after.get(f"{container}/resources/requests/cpu") == SIZE for container in containers)
    faults = [
        f"{path} changed"
        for path in sorted(before.keys() | after.keys())
        if before.get(path) == again.get(path) != after.get(path)
        and not (path.endswith("/resources/requests/cpu") and after.get(path) == SIZE)
        and not ("/annotations/" in path and HASH.fullmatch(str(after.get(path))))
    ]
    if written.returncode > 1:
        faults.append(written.stderr)
    if builds > MOST_BUILDS:
        faults.append("too many builds")
    if run(folder, *command, "--diff").stdout:
        faults.append("a second run changes a file")
    for line in written.stderr.splitlines():
        if line.startswith("error"):
            print(f"    {line}")
    return Result(len(containers), reached, builds, faults)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("charts", nargs="+", type=Path)
    parser.add_argument("--plimsoll", default="plimsoll", help="the binary")
    arguments = parser.parse_args()
    plimsoll = os.path.abspath(shutil.which(arguments.plimsoll) or arguments.plimsoll)
    results = []
    for chart in arguments.charts:
        print(chart.name, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            result = attempt(plimsoll, chart, Path(folder))
        if result is None or not result.containers:
            print("    left out: with its defaults, helm gives no container")
            continue
        print(f"    {result.reached} of {result.containers} containers, {result.builds} builds")
        for fault in result.faults[:5]:
            print(f"    FAULT: {fault}")
        results.append(result)
    reached, containers = sum(each.reached for each in results), sum(each.containers for each in results)
    faulty = sum(bool(each.faults) for each in results)
    print(f"{len(results)} charts: {reached} of {containers} containers reached, {faulty} with a fault")
    sys.exit(bool(faulty or not results or reached < 0.9 * containers))


if __name__ == "__main__":
    main()
