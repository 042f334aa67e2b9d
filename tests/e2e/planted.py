"""Tests that put tests/planted/compiler.c in the place of a real compiler."""

import contextlib
import json
import re
import shlex
import sqlite3
import subprocess

from support import WarpdiffTest, built, find_tool

CHAINS = ["min-of-max", "min-of-difference", "abs-of-or"]
CPU_CONFIG = "device: cpu\nbuilds: [host-gcc -O1]\n"
# For a test that is not about kernels or their reduction.
SMALL_KERNELS = "generator: {min_ops: 12, depth: 1}\n"


def planted_command(compiler):
    """The start of a shell command that runs a compiler with the planted bugs."""
    program = built("planted", "gcc", "-O1", "-D_GNU_SOURCE", "tests/planted/compiler.c")
    return shlex.join([str(program), find_tool(compiler)])


class PlantedTest(WarpdiffTest):
    def wrap(self, *compilers):
        """Puts wrappers for gcc, clang, nvcc or ptxas first on PATH, so they are the defaults."""
        folder = self.folder.parent / "planted/bin"
        folder.mkdir(parents=True, exist_ok=True)
        for name in compilers:
            (folder / name).write_text(f'#!/bin/sh\nexec {planted_command(name)} "$@"\n')
            (folder / name).chmod(0o755)
        self.env["PATH"] = f"{folder}:{self.env['PATH']}"

    def release(self, version, *bugs):
        """Installs host-gcc@VERSION."""
        self.env["PATH"] = f"{self.folder}/bin:{self.env['PATH']}"
        planted = shlex.quote("\n".join(bugs))
        self.write(
            f"bin/gcc-{version}",
            f'#!/bin/sh\n[ "$1" = --version ] && exec echo "gcc (planted) {version}.1.0"\n'
            f'PLANTED_BUGS={planted} exec {planted_command("gcc")} "$@"\n',
        ).chmod(0o755)

    def plant(self, *bugs):
        """Chooses the wrappers' bugs from now on: "min-of-max", "lost-store=TEXT", or none."""
        self.env["PLANTED_BUGS"] = "\n".join(bugs)

    def landmarks(self, seeds, family, *options):
        """{seed: a constant that its kernel alone holds}, for a TEXT. Some seeds may have none."""
        gen = ("gen", "--family", family, *options, "--seed")
        sources = {seed: self.warpdiff(*gen, seed).stdout for seed in seeds}
        found = {}
        for seed, source in sources.items():
            body = source[source.index("__global__") :]
            for constant in re.findall(r"\b0x[0-9a-f]{6,}", body):
                if sum(constant in other for other in sources.values()) == 1:
                    found.setdefault(seed, constant)
        return found

    def query(self, sql, *values, db="results/warpdiff.db"):
        """The rows of one statement, which is committed."""
        with contextlib.closing(sqlite3.connect(self.folder / db)) as connection, connection:
            return connection.execute(sql, values).fetchall()

    def report(self, target, *args, check="confirmed", **options):
        """Writes a report to the folder named `target`. A failure shows all that it holds."""
        args = (target, "-o", target, "--json", *args)
        done = self.warpdiff("report", *args, status=None, **options)
        files = sorted((self.folder / target).glob("rep*.[cm]*"))
        story = "\n".join([done.stdout, done.stderr, *(f.read_text()[:9000] for f in files)])
        self.assertEqual(done.returncode, 0 if check == "confirmed" else 125, story)
        result = json.loads(done.stdout)
        self.assertEqual(result["check"], check, story)
        return result

    def follow(self, report, side, status):
        """Types a report's "bad" or "good" commands into a shell, and returns what they print."""
        commands = report[f"{side}_commands"]
        done = subprocess.run(
            ["sh", "-ec", commands],
            cwd=self.folder / report["folder"],
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
        self.assertEqual(done.returncode, status, commands + done.stdout)
        return done.stdout


class DeviceSymptoms:
    """For a PlantedTest with a `compiler` to wrap and a `config` that builds with it."""

    def catch(self, bug, symptom, detail):
        """Plants a bug in one of four kernels. Returns the id of what was found."""
        self.wrap(self.compiler)
        self.write("config.yaml", self.config + "batch: 2\nseed: 2\ncount: 4\n")
        family = "printf" if bug == "wrong-printf" else "arith"
        if family == "printf":  # Of each two, one prints.
            self.plant(f"{bug}=printf(")
            gen = ("gen", "--family", family, "--seed")
            seeds = [s for s in range(2, 6) if "printf(" in self.warpdiff(*gen, s).stdout]
        else:
            seed, text = min(self.landmarks(range(2, 6), family).items())
            self.plant(f"{bug}={text}")
            seeds = [seed]
        done = self.warpdiff("fuzz", "--config", "config.yaml", "--family", family, status=1)
        rows = self.query(
            "SELECT seed, symptom, detail, repeats = tries, bug FROM divergences"
            " JOIN kernels ON kernels.id = kernel ORDER BY seed"
        )
        story = f"{done.stdout}{done.stderr}{rows}"
        self.assertEqual([row[:2] for row in rows], [(seed, symptom) for seed in seeds], story)
        self.assertRegex(rows[0][2], detail, story)
        self.assertTrue(rows[0][3], story)
        self.assertIn("4 kernels in 1 builds", done.stdout)
        self.assertEqual({row[4] for row in rows} - {None, 1}, set(), story)
        return "B1" if rows[0][4] else "D1"

    def check_repro(self, target, words):
        report = self.report(target, "--config", "config.yaml")
        page = (self.folder / target / "report.md").read_text()
        self.assertEqual(report["form"], "plain", page)
        self.assertRegex(page, "(?s)These commands fail.*" + words + ".*These commands pass")

    def test_wrong_value(self):
        target = self.catch("wrong-value", "wrong-value", r"^out\d+\[\d+\].*: expected .*, got")
        self.check_repro(target, "expected .*, got .*FAIL: wrong results")

    def test_lost_store(self):
        target = self.catch("lost-store", "wrong-value", "never written")
        self.check_repro(target, "FAIL: wrong results")

    def test_wrong_printf(self):
        target = self.catch("wrong-printf", "wrong-print", "^printf: expected")
        self.check_repro(target, r"expected \d+\.0:.*got +\d+\.\d+:.*FAIL: wrong results")

    def test_out_of_bounds(self):
        target = self.catch("out-of-bounds", "fault", "ILLEGAL_ADDRESS|Segmentation|SEGV")
        self.check_repro(target, "FAIL: the kernel faults")

    def test_kernel_hang(self):
        self.check_repro(self.catch("kernel-hang", "hang", "."), "FAIL: the kernel does not finish")
