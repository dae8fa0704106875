"""Plants each mutant of a folder, and measures how soon its system's swarm finds it."""

import argparse
import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from math import inf
from pathlib import Path

from .hunt import SEEDS_APART, Hunt, Limits, hunt, shrunk_faults, summary_of
from .mutant import SWARMS, InputError, Mutant, load
from .program import Programs, build
from .score import Score, totals, with_table

ROOT = Path(__file__).resolve().parents[2]
OWN_MUTANTS = ROOT / "tests/mutants"
STORY_SEEDS = 2000
DIGEST_SEEDS = "1..5"


def positive(text: str) -> int:
    if not 0 < int(text) <= SEEDS_APART:
        raise ValueError
    return int(text)


def seconds(text: str) -> float:
    if not float(text) > 0:
        raise ValueError
    return float(text)


def parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="ci/mutants", description=__doc__)
    add = parser.add_argument
    add("--dir", type=Path, default=OWN_MUTANTS, help="by default tests/mutants")
    add("--json", type=Path, metavar="FILE", help="write the scores")
    add("--markdown", type=Path, metavar="FILE", help="write the table, or renew it in a page")
    add("--only", metavar="ID,ID", help="hunt only these")
    add("--part", choices=["tuning", "held-out"], help="hunt only that part")
    add("--starts", type=positive, default=5, metavar="N", help="hunts of each; by default 5")
    add("--cpu", type=seconds, default=60, metavar="SECONDS", help="of one hunt; by default 60")
    add("--seeds", type=positive, default=SEEDS_APART, metavar="N", help="the most of one hunt")
    add("-j", "--jobs", type=positive, default=len(os.sched_getaffinity(0)), metavar="N")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="override a scenario key")
    add("--client", action="store_true", help="the same as --set checks=client")
    add(
        "--shrink",
        type=seconds,
        nargs="?",
        const=60,
        metavar="SECONDS",
        help="shrink each failure for this much CPU time, by default 60, and count its faults",
    )
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--gate", type=positive, metavar="N", help="fail if one survives seeds 1..N")
    mode("--stories", action="store_true", help="fail if one survives the story that it names")
    mode("--build", action="store_true", help="only build the programs")
    mode("--match", action="store_true", help="only check that each text is still there")
    flags = parser.parse_args()
    if flags.client:
        flags.set.append("checks=client")
    if flags.gate or flags.stories:
        flags.starts, flags.cpu, flags.seeds = 1, inf, flags.gate or STORY_SEEDS
    for output in (flags.json, flags.markdown):
        if output and (output.is_dir() or not output.parent.is_dir()):
            parser.error(f"cannot write {output}")
    return flags


def select(mutants: list[Mutant], flags: argparse.Namespace) -> list[Mutant]:
    if flags.only:
        ids = set(flags.only.split(","))
        if unknown := ids - {mutant.id for mutant in mutants}:
            raise InputError(f"{flags.dir} has no mutant {', '.join(sorted(unknown))}")
        mutants = [mutant for mutant in mutants if mutant.id in ids]
    if flags.part:
        mutants = [mutant for mutant in mutants if mutant.held_out == (flags.part == "held-out")]
    if flags.gate:
        mutants = [mutant for mutant in mutants if mutant.gate]
    if flags.stories:
        mutants = [mutant for mutant in mutants if mutant.story]
    if not mutants:
        raise InputError(f"{flags.dir}: these flags leave no mutant to hunt")
    return mutants


def build_folder(mutants: Path) -> Path:
    if mutants.resolve() == OWN_MUTANTS:
        return ROOT / "build/mutants"
    return ROOT / f"build/mutants-{hashlib.sha256(bytes(mutants.resolve())).hexdigest()[:8]}"


def check_switches_are_inert(programs: Programs, mutants: Sequence[Mutant]) -> None:
    swarms = sorted({SWARMS[mutant.system] for mutant in mutants})
    real, switched = (
        summary_of([str(program), "run", *swarms, "--seeds", DIGEST_SEEDS, "--jobs", "1"])["digest"]
        for program in (programs.real, programs.shared)
    )
    if real != switched:
        raise InputError(f"with no mutant chosen, {programs.shared} differs from the real program")


def score_all(
    programs: Programs, mutants: Sequence[Mutant], flags: argparse.Namespace
) -> list[Score]:
    def run(mutant: Mutant, start: int) -> Hunt:
        scenario = [mutant.story if flags.stories else SWARMS[mutant.system]]
        scenario += [f"--set={assignment}" for assignment in flags.set]
        limits = Limits(flags.seeds, flags.cpu)
        result = hunt(programs.of(mutant), programs.real, scenario, start, limits)
        if flags.shrink and result.failure:
            result.shrunk_faults = shrunk_faults(result.failure, flags.shrink)
        return result

    pool = ThreadPoolExecutor(flags.jobs)
    try:
        hunts = [[pool.submit(run, each, n) for n in range(flags.starts)] for each in mutants]
        scores = []
        for mutant, futures in zip(mutants, hunts):
            scores.append(Score(mutant, [future.result() for future in futures]))
            print(scores[-1].line(), flush=True)
        return scores
    finally:
        pool.shutdown(cancel_futures=True)


def report(scores: Sequence[Score], flags: argparse.Namespace) -> int:
    for name, held_out in (("tuning", False), ("held out", True)):
        if part := [score for score in scores if score.mutant.held_out == held_out]:
            print(totals(name, part, bool(flags.shrink)))
    print(totals("all", scores, bool(flags.shrink)))
    if flags.json:
        flags.json.write_text(json.dumps([score.json() for score in scores], indent=1) + "\n")
    if flags.markdown:
        page = flags.markdown.read_text() if flags.markdown.exists() else ""
        flags.markdown.write_text(with_table(page, scores))

    real_failures = {line for score in scores for h in score.hunts for line in h.real_failures}
    for line in sorted(real_failures):
        print(f"fails with no mutant: {line}")
    must_find = flags.gate or flags.stories
    return 1 if real_failures or (must_find and not all(score.found for score in scores)) else 0


def main() -> int:
    flags = parse_flags()
    os.environ.pop("FAULTLINE_MUTANT", None)
    mutants = load(flags.dir, ROOT)
    if flags.match:
        return 0
    chosen = select(mutants, flags)
    subprocess.check_call([ROOT / "ci/build", "faultline"])
    programs = build(ROOT, build_folder(flags.dir), mutants, flags.jobs)
    check_switches_are_inert(programs, mutants)
    print(f"Each mutant is a program: {programs.folder}/faultline-ID", flush=True)
    return 0 if flags.build else report(score_all(programs, chosen, flags), flags)


try:
    sys.exit(main())
except (InputError, OSError, subprocess.CalledProcessError) as error:
    print(error, file=sys.stderr)
    sys.exit(2)
except KeyboardInterrupt:
    sys.exit(130)
