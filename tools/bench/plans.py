#!/usr/bin/env python3
"""Times `plimsoll check` beside yq on a large plan, and checks that both find the pools that shrink."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from measure import REPOSITORY, Job, compare, plimsoll, print_table, tool

SHRINKING = (
    ".resource_changes[] | select(.change.after.scaling_config[0].desired_size"
    " < .change.before.scaling_config[0].desired_size) | .address"
)


def large_plan(megabytes: int) -> str:
    """Repeats the resources of a real plan, of which three in five are pools, under other names."""
    text = (REPOSITORY / "examples/plans/eks-revert.json").read_text()
    plan = json.loads(text)
    lists = [plan["resource_changes"], plan["planned_values"]["root_module"]["resources"]]
    lists.append(plan["prior_state"]["values"]["root_module"]["resources"])
    copies = megabytes * 10**6 // len(json.dumps(lists, separators=(",", ":")))
    for resources in lists:
        resources[:] = [r | {"address": f"module.m{n}.{r['address']}"} for n in range(copies) for r in resources]
    return json.dumps(plan, separators=(",", ":"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=50)
    megabytes = parser.parse_args().megabytes
    ours, yq = plimsoll(), tool("bench", "yq")
    with tempfile.TemporaryDirectory() as name:
        plan, report, addresses = (Path(name) / file for file in ("plan.json", "report.json", "addresses.txt"))
        plan.write_text(large_plan(megabytes))
        check = Job([ours, "check", str(plan), "--format", "json"], report, runs=5, statuses=(1,))
        rows = compare({"yq": Job([yq, "--unwrapScalar", SHRINKING, str(plan)], addresses), "`plimsoll check`": check})
        found = [finding["address"] for finding in json.loads(report.read_text())["findings"]]
        if not found or found != addresses.read_text().split():
            sys.exit("plimsoll and yq disagree")
        print(f"{plan.stat().st_size / 1e6:.1f} MB; both find the same {len(found):,} pools\n")

    print_table("Command", rows)


if __name__ == "__main__":
    main()
