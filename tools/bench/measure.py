"""Runs programs and measures them. The benchmarks beside this file share it."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
RELEASE = REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target") / "release"


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float


def measure(command: list[str], output: Path, runs: int, statuses: tuple[int, ...] = (0,)) -> Cost:
    """The best wall time and the worst peak memory of several runs."""
    costs = []
    for _ in range(runs):
        with output.open("wb") as stdout, output.with_suffix(".log").open("w+b") as stderr:
            # A child's peak memory starts at its parent's, so a small program stands between.
            peak = output.with_suffix(".peak")
            start = time.perf_counter()
            process = subprocess.run(["time", "-qo", peak, "-f", "%M", *command], stdout=stdout, stderr=stderr, check=False)
            costs.append(Cost(time.perf_counter() - start, int(peak.read_text()) / 1024))
            if process.returncode not in statuses:
                stderr.seek(0)
                sys.exit(f"{command[0]} exited with {process.returncode}:\n{stderr.read().decode()[-2000:]}")
    return Cost(min(cost.seconds for cost in costs), max(cost.mebibytes for cost in costs))


def tool(group: str, name: str) -> str:
    """The path of a pinned program, which is installed if need be."""
    folder = subprocess.check_output([REPOSITORY / "tools/install.sh", group], text=True)
    return str(Path(folder.strip()) / name)


def plimsoll() -> str:
    """The path of a fresh release build."""
    subprocess.run([REPOSITORY / "tools/install-debian.sh"], check=True)
    command = ["cargo", "build", "--release", "--locked", "--quiet", "--bins", "--examples"]
    subprocess.run(command, cwd=REPOSITORY, check=True)
    return str(RELEASE / "plimsoll")


def example(name: str) -> str:
    """The path of a program that `plimsoll()` has built from a crate's examples."""
    return str(RELEASE / "examples" / name)


def print_table(heading: str, rows: dict[str, Cost]) -> None:
    """The first row is the peer."""
    peer, base = next(iter(rows.items()))
    print(f"| {heading} | Wall time | Peak memory | Speed against {peer} |\n| --- | ---: | ---: | ---: |")
    for label, cost in rows.items():
        print(f"| {label} | {cost.seconds:.3f} s | {cost.mebibytes:.0f} MiB | {base.seconds / cost.seconds:.1f}× |")
    print(flush=True)
