"""Runs programs and measures them. The benchmarks beside this file share it."""

import os
import statistics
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


@dataclass(frozen=True)
class Job:
    command: list[str]
    output: Path
    #: A quick job is run several times in a row, so that it meets as much of the machine's noise as a slow one.
    runs: int = 1
    statuses: tuple[int, ...] = (0,)

    def run(self, *launcher: str) -> float:
        with self.output.open("wb") as stdout, self.output.with_suffix(".log").open("w+b") as stderr:
            start = time.perf_counter()
            status = subprocess.run([*launcher, *self.command], stdout=stdout, stderr=stderr, check=False).returncode
            seconds = time.perf_counter() - start
            if status not in self.statuses:
                stderr.seek(0)
                sys.exit(f"{self.command[0]} exited with {status}:\n{stderr.read().decode()[-2000:]}")
        return seconds

    def cost(self) -> Cost:
        # A child's peak memory starts at its parent's, so a small program stands between.
        peak = self.output.with_suffix(".peak")
        first = self.run("time", "--quiet", f"--output={peak}", "--format=%M")
        seconds = statistics.mean(self.run() for _ in range(self.runs)) if self.runs > 1 else first
        return Cost(seconds, int(peak.read_text()) / 1024)


def compare(jobs: dict[str, Job], rounds: int = 3) -> dict[str, Cost]:
    """The median wall time and the worst peak memory. The jobs take turns, as a shared machine's speed drifts."""
    by_job = zip(*([job.cost() for job in jobs.values()] for _ in range(rounds)), strict=True)
    return {
        label: Cost(statistics.median(cost.seconds for cost in costs), max(cost.mebibytes for cost in costs))
        for label, costs in zip(jobs, by_job, strict=True)
    }


def tool(group: str, name: str) -> str:
    """The path of a pinned program, which is installed if need be."""
    folder = subprocess.check_output([REPOSITORY / "tools/install.sh", group], text=True)
    return str(Path(folder.strip()) / name)


def use_pinned_builders(folder: Path) -> None:
    """Puts helm and kustomize, and nothing else of their groups, first on the PATH."""
    folder.mkdir()
    (folder / "helm").symlink_to(tool("kubernetes", "helm"))
    (folder / "kustomize").symlink_to(tool("integrations", "kustomize"))
    os.environ.update(PATH=f"{folder}:{os.environ['PATH']}", KUBECONFIG=os.devnull)


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def commit(root: Path) -> None:
    """Makes a folder a Git repository with one commit."""
    for step in ("init -q", "add -A", "-c user.name=bench -c user.email=bench@example.com commit -qm all"):
        subprocess.run(["git", *step.split()], cwd=root, check=True)


def plimsoll() -> str:
    """The path of a fresh release build, or of the one that PLIMSOLL names."""
    subprocess.run([REPOSITORY / "tools/install-debian.sh"], check=True)
    return os.environ.get("PLIMSOLL") or subprocess.check_output([REPOSITORY / "tools/dist.sh"], text=True).strip()


def example(name: str) -> str:
    """The path of a fresh build of a program among the crates' examples."""
    subprocess.run(["cargo", "build", "--release", "--locked", "--quiet", "--example", name], cwd=REPOSITORY, check=True)
    return str(RELEASE / "examples" / name)


def print_table(heading: str, rows: dict[str, Cost]) -> None:
    """The first row is the peer."""
    peer, base = next(iter(rows.items()))
    print(f"| {heading} | Wall time | Peak memory | Speed against {peer} |\n| --- | ---: | ---: | ---: |")
    for label, cost in rows.items():
        print(f"| {label} | {cost.seconds:.3f} s | {cost.mebibytes:.0f} MiB | {base.seconds / cost.seconds:.1f}× |")
    print(flush=True)
