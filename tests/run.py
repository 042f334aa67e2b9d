#!/usr/bin/env python3
"""Runs the unit and end-to-end tests on all cores. They must be built already."""

import argparse
import collections
import concurrent.futures
import io
import os
import re
import subprocess
import sys
import time
import unittest
from pathlib import Path

TESTS = Path(__file__).resolve().parent
UNIT_SECONDS = 600
SPARE_JOBS = 1  # Tests of time limits mostly sleep.
TAP_LINE = re.compile(r"^(ok|not ok) \d+ (\S+)(?: # SKIP *(.*))?(.*)$", re.MULTILINE)

GPU_TEST = re.compile(r"/gpu/|_gpu\.|_with_a_gpu$")

Outcome = collections.namedtuple("Outcome", "status name detail")


def run_unit(program):
    """Runs a GLib test program. One that stops early or exits badly counts as a failed test."""
    try:
        done = subprocess.run(
            [program, "--keep-going"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=UNIT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return [Outcome("failed", program.name, str(error))]
    output = done.stdout.decode(errors="replace")
    outcomes = []
    for line in TAP_LINE.finditer(output):
        word, name, reason, _ = line.groups()
        if word != "ok":
            outcomes.append(Outcome("failed", name, output[max(0, line.end() - 2000) : line.end()]))
        else:
            outcomes.append(Outcome("passed" if reason is None else "skipped", name, reason))
    finished = outcomes and re.search(rf"^1\.\.{len(outcomes)}$", output, re.MULTILINE)
    expected_status = int(any(outcome.status == "failed" for outcome in outcomes))
    if not finished or done.returncode != expected_status:
        detail = f"{output[-4000:]}\nIt ended with status {done.returncode}."
        outcomes.append(Outcome("failed", program.name, detail))
    return outcomes


def flatten(suite):
    for test in suite:
        yield from flatten(test) if isinstance(test, unittest.TestSuite) else [test]


def discover(root):
    return list(flatten(unittest.TestLoader().discover(str(root / "e2e"))))


def run_e2e(root, names):
    """Runs the named Python tests. A test with failed subtests counts once."""
    tests = [test for test in discover(root) if test.id() in names]
    runner = unittest.TextTestRunner(stream=io.StringIO(), buffer=True)
    result = runner.run(unittest.TestSuite(tests))
    surprises = [(test, "It was expected to fail.") for test in result.unexpectedSuccesses]
    notes = [("skipped", *note) for note in result.skipped]
    notes += [("failed", *note) for note in result.failures + result.errors + surprises]
    outcomes = {name: Outcome("passed", name, None) for name in names}
    for status, test, detail in notes:
        name = getattr(test, "test_case", test).id()
        if name in outcomes:
            affected = [name]
        else:  # A class's or a module's set-up, which speaks for all of its tests.
            affected, detail = names, f"{name}: {detail}"
        if test.id() != name:
            detail = f"{test.id()}: {detail}"
        for name in affected:
            earlier = outcomes[name].detail if outcomes[name].status == status else ""
            outcomes[name] = Outcome(status, name, f"{earlier}\n{detail}".strip())
    return list(outcomes.values())


def starts_first(test):
    return hasattr(getattr(test, test._testMethodName), "starts_first")


def find_jobs(root, build, words):
    """Returns {name: (function, arguments...)}. Tests that share a setUpClass stay in one job.

    The long ones come first, so that none is left running alone at the end."""

    def chosen(name):
        return not words or any(word in name for word in words)

    jobs = {}
    for source in sorted(root.glob("unit/test_*.c")):
        if chosen(f"unit/{source.stem}"):
            jobs[f"unit/{source.stem}"] = (run_unit, build / "tests/unit" / source.stem)
    for test in sorted(discover(root), key=starts_first, reverse=True):
        if chosen(test.id()):
            shared = test.setUpClass.__func__ is not unittest.TestCase.setUpClass.__func__
            job = test.id().rpartition(".")[0] if shared else test.id()
            jobs.setdefault(job, (run_e2e, root, []))[2].append(test.id())
    return jobs


def fail_if_skipped_on_gpu(outcome):
    if outcome.status != "skipped" or not GPU_TEST.search(outcome.name):
        return outcome
    detail = f"It was skipped, and WARPDIFF_REQUIRE_GPU is set: {outcome.detail}"
    return Outcome("failed", outcome.name, detail)


def timed(function, *args):
    start = time.monotonic()
    return function(*args), time.monotonic() - start


def run_jobs(jobs, cores):
    outcomes = []
    with concurrent.futures.ProcessPoolExecutor(cores) as pool:
        futures = {pool.submit(timed, *job): name for name, job in jobs.items()}
        for future in concurrent.futures.as_completed(futures):
            found, seconds = future.result()
            if os.environ.get("WARPDIFF_REQUIRE_GPU", "0") not in ("", "0"):
                found = [fail_if_skipped_on_gpu(outcome) for outcome in found]
            statuses = {outcome.status for outcome in found}
            word = "FAIL" if "failed" in statuses else "ok" if "passed" in statuses else "skip"
            print(f"{word:4} {seconds:5.1f}s  {futures[future]}", flush=True)
            outcomes += found
    return sorted(outcomes, key=lambda outcome: outcome.name)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only tests with one of these in their name")
    parser.add_argument("--build", type=Path, default=TESTS.parent / "build")
    parser.add_argument("--tests", type=Path, default=TESTS, help="the folder with unit/ and e2e/")
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)) + SPARE_JOBS)
    options = parser.parse_args()
    root, build = options.tests.resolve(), options.build.resolve()
    os.environ.setdefault("WARPDIFF", str(build / "warpdiff"))
    os.chdir(root.parent)

    outcomes = run_jobs(find_jobs(root, build, options.words), options.jobs)
    for status, layout in ("skipped", "skipped {}: {}"), ("failed", "\nFAILED {}\n{}\n"):
        for outcome in outcomes:
            if outcome.status == status:
                print(layout.format(outcome.name, outcome.detail))
    counts = collections.Counter(outcome.status for outcome in outcomes)
    if not outcomes:
        print("No test has such a name.")
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] or not outcomes else 0


if __name__ == "__main__":
    sys.exit(main())
