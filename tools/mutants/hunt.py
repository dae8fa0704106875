"""Runs seeds against one mutant until one fails that the real program passes."""

import contextlib
import json
import os
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .mutant import InputError

SEEDS_APART = 1_000_000_000
POLL_SECONDS = 0.1
# Never reached: the limit is on CPU time.
SHRINK_BUDGET = "24h"


@dataclass(frozen=True)
class Limits:
    seeds: int
    cpu_seconds: float


@dataclass
class Hunt:
    seeds: int = 0
    cpu_seconds: float = 0
    # As in the summary of a sweep. None if the mutant survived.
    failure: dict[str, Any] | None = None
    shrunk_faults: int | None = None
    # Commands that replay failures of the real program.
    real_failures: list[str] = field(default_factory=list)


def cpu_seconds_of(pid: int) -> float:
    """With its descendants, living and reaped."""
    try:
        times = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except (FileNotFoundError, ProcessLookupError):
        return 0
    own = sum(map(int, times)) / os.sysconf("SC_CLK_TCK")
    return own + sum(cpu_seconds_of(int(child)) for child in children)


def run_for(command: Sequence[str], cpu_seconds: float) -> str:
    """Interrupts the command at the limit. Its own --budget counts wall time, which load spoils.

    Returns what to say if it did not do its job.
    """
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        while process.poll() is None and cpu_seconds_of(process.pid) < cpu_seconds:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(POLL_SECONDS)
        process.send_signal(signal.SIGINT)
        process.wait()
        errors.seek(0)
        return errors.read().strip() or f"status {process.returncode}"


def summary_of(command: Sequence[str], cpu_seconds: float = float("inf")) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        summary = Path(folder, "summary.json")
        cause = run_for([*command, "--json", str(summary)], cpu_seconds)
        if not summary.exists() or summary.stat().st_size == 0:
            raise InputError(f"{shlex.join(command)}: {cause}")
        result: dict[str, Any] = json.loads(summary.read_text())
        return result


def hunt(program: Path, real: Path, scenario: Sequence[str], start: int, limits: Limits) -> Hunt:
    """`scenario` is a name and its overrides. Each `start`, from 0, has seeds of its own."""
    result = Hunt()
    base = start * SEEDS_APART
    while result.seeds < limits.seeds and result.cpu_seconds < limits.cpu_seconds:
        seeds = f"{base + result.seeds + 1}..{base + limits.seeds}"
        command = [str(program), "run", *scenario, "--seeds", seeds, "--fail-fast", "--jobs", "1"]
        summary = summary_of(command, limits.cpu_seconds - result.cpu_seconds)
        result.cpu_seconds += summary["cpu_seconds"]
        # A vacuous sweep has no seed, and is no finding.
        failures = [failure for failure in summary["failures"] if failure["seed"] is not None]
        if not failures:
            result.seeds += summary["runs"]
            break
        failure = min(failures, key=lambda each: int(each["seed"]))
        result.seeds = failure["seed"] - base
        control = [str(real), *shlex.split(failure["replay"])[1:]]
        if subprocess.run(control, capture_output=True, check=False).returncode == 0:
            result.failure = failure
            break
        result.real_failures.append(shlex.join(control))
    return result


def shrunk_faults(failure: dict[str, Any], cpu_seconds: float) -> int | None:
    """How many faults take effect in the shrunk run. None if it cannot be shrunk."""
    program, _, *run = shlex.split(failure["replay"])
    with tempfile.TemporaryDirectory() as folder:
        small = f"{folder}/small.toml"
        command = [program, "shrink", *run, "-o", small, "--jobs", "1", "--budget", SHRINK_BUDGET]
        run_for(command, cpu_seconds)
        if not Path(small).exists():
            return None
        summary = summary_of([program, "run", small, "--jobs", "1"])
        faults: dict[str, int] = summary["faults"]
        return sum(faults.values()) if summary["failed"] else None
