#!/usr/bin/env python3
"""Times `plimsoll render` beside yq on a synthetic fleet, and checks that their results agree."""

import argparse
import filecmp
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import REPOSITORY, measure, plimsoll, tool

SIZES = {"requests.cpu": "150m", "requests.memory": "192Mi", "limits.cpu": "750m", "limits.memory": "768Mi"}
WORKLOADS = 'select(.kind == "Deployment" or .kind == "StatefulSet")'


def as_sorted_json(yq: str, manifests: Path) -> Path:
    data = manifests.with_suffix(".json")
    with data.open("wb") as stdout:
        subprocess.run([yq, "--output-format=json", "--indent=0", "sort_keys(..)", manifests], stdout=stdout, check=True)
    return data


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", type=int, default=10_000)
    workloads = parser.parse_args().workloads
    ours, yq = plimsoll(), tool("bench", "yq")
    assignments = " | ".join(f'.resources.{field} = "{size}"' for field, size in SIZES.items())
    expression = f"with({WORKLOADS} | .spec.template.spec.containers[]; {assignments})"
    flags = ",".join(f"{field}={size}" for field, size in SIZES.items())

    with tempfile.TemporaryDirectory() as name:
        fleet, rendered, edited = (Path(name) / f"{stem}.yaml" for stem in ("fleet", "rendered", "edited"))
        measure([sys.executable, str(REPOSITORY / "tools/make_fleet.py"), str(workloads)], fleet, runs=1)
        peer = measure([yq, expression, str(fleet)], edited, runs=2)
        render = measure([ours, "render", str(fleet), "--set", flags], rendered, runs=5)
        if not filecmp.cmp(as_sorted_json(yq, rendered), as_sorted_json(yq, edited), shallow=False):
            sys.exit("plimsoll and yq disagree")
        print(f"{workloads:,} workloads, {fleet.stat().st_size / 1e6:.1f} MB; the results agree\n")

    print("| Command | Wall time | Peak memory | Speed against yq |\n| --- | ---: | ---: | ---: |")
    for label, cost in (("yq", peer), ("plimsoll render", render)):
        print(f"| `{label}` | {cost.seconds:.2f} s | {cost.mebibytes:.0f} MiB | {peer.seconds / cost.seconds:.1f}× |")


if __name__ == "__main__":
    main()
