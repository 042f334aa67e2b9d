"""Builds with no front end, from a campaign to a report, with a ptxas that crashes on one word."""

import contextlib
import re
import sqlite3

from support import ROOT, WarpdiffTest, find_tool, needs

PTXAS = """#!/bin/sh
case "$*" in {spared}) ;; *kernel.ptx*|*repro.ptx*)
  for word; do case $word in *.ptx) grep -q '{word}' "$word" && {deed};; esac; done;;
esac
exec {real} "$@"
"""
CRASH = "echo 'ptxas fatal : Internal error: planted' && kill -SEGV $$"
REJECT = "echo 'ptxas fatal : Unknown instruction' && exit 255"


@needs("ptxas", "nvcc")
class NoFrontEnd(WarpdiffTest):
    def hunt(self, word, deed=CRASH, spared="*-O0*", count=16):
        script = PTXAS.format(word=word, deed=deed, spared=spared, real=find_tool("ptxas"))
        self.write("bin/ptxas", script).chmod(0o755)
        self.env["PATH"] = f"{self.folder / 'bin'}:{self.env['PATH']}"
        self.write("config.yaml", "device: cpu\nfamilies: [arith]\nbuilds: [ptxas -O3]\n"
                   "generator: {min_ops: 8}\n")
        self.warpdiff("fuzz", "--config", "config.yaml", "--seed", 16, "--count", count, "--jobs", 1,
                      status=None)
        return self.warpdiff_json("list")

    def test_the_summary_counts_the_kernels_that_were_not_tested(self):
        self.write("c.yaml", "device: ptx\nfamilies: [object, tensor]\nbuilds: [ptxas -O0, ptxas -O1]\n")
        fuzz = ("fuzz", "--config", "c.yaml", "--seed", 0, "--count", 32, "--no-triage")
        [summary] = self.warpdiff_json(*fuzz)
        unsupported = [unrun["kernels"] for unrun in summary["not_run"]]
        self.assertEqual(len(unsupported), 2)  # Both builds have some with wgmma.
        self.assertEqual(summary["compared"] + sum(unsupported), 2 * (32 - summary["left_out"]))
        said = self.warpdiff(*fuzz, "--db", "again.db").stdout
        self.assertRegex(said, rf"\n{summary['left_out']} kernels were left out")
        self.assertEqual(re.findall(r"(\d+) kernels were not checked", said), [str(sum(unsupported))])

    def test_a_bug_that_needs_a_style_stays_ptx(self):
        [bug] = self.hunt("ld.global.cs")
        self.assertEqual(bug["stage"], "ptxas")
        self.assertRegex(bug["bad_build"], r"^ptxas@[^|]*$")
        self.assertRegex(bug["good_build"], r"^ptxas@\S+ -O0$")
        [shown] = self.warpdiff_json("show", "B1")
        self.assertIn("ld.global.cs", shown["source"])
        self.assertLess(shown["source"].count(";"), 25)

        [report] = self.warpdiff_json("report", "B1", "-o", "B1")
        self.assertEqual(report["check"], "confirmed")
        self.assertIn("ld.global.cs", (self.folder / "B1/repro.ptx").read_text())
        self.assertIn("```ptx", (self.folder / "B1/report.md").read_text())
        [replayed] = self.warpdiff_json("replay")
        self.assertEqual(replayed["result"], "fails")
        [bisected] = self.warpdiff_json("bisect", "B1", status=1)
        self.assertIn("bad", [version["result"] for version in bisected["versions"]])
        self.warpdiff("pack", "B1", "-o", "b1.pack")
        self.warpdiff("show", "B1", "--case", "case")
        self.assertIn("ld.global.cs", (self.folder / "case/kernel.ptx").read_text())

    def test_a_bug_that_shows_from_source_is_reported_so(self):
        [bug] = self.hunt("popc", count=64)
        self.assertRegex(bug["bad_build"], r"^nvrtc@.* \| ptxas@")
        [shown] = self.warpdiff_json("show", "B1")
        self.assertIn("__global__", shown["source"])

    def test_a_wrong_value_gets_a_repro_that_loads_the_ptx(self):
        self.hunt("ld.global.cs")
        with contextlib.closing(sqlite3.connect(self.folder / "results/warpdiff.db")) as db, db:
            db.execute("UPDATE bugs SET kind = 'wrong-value'")
            db.execute("UPDATE divergences SET symptom = 'wrong-value'")
        (self.folder / "bin/ptxas").unlink()
        self.env["CUDA_VISIBLE_DEVICES"] = ""
        [report] = self.warpdiff_json("report", "B1", "-o", "B1", status=None)
        self.assertEqual(report["check"], "not-run")
        self.assertRegex(report["bad_commands"], r"^ptxas .*repro.ptx(.|\n)*./repro kernel.cubin")
        self.assertIn("compare<", (self.folder / "B1/repro.cu").read_text())

    def test_source_needs_a_front_end(self):
        case = ROOT / "tests/check/abs-of-lowest.yaml"
        done = self.warpdiff("check", case, "--toolchain", "ptxas -O3", status=2)
        self.assertIn("has no front end", done.stderr)

    def test_ptx_that_no_level_takes_is_no_bug(self):
        self.assertEqual(self.hunt("ld.global.cs", REJECT, spared="--version"), [])
        self.assertEqual(self.warpdiff_json("show", "D1")[0]["state"], "suspect")
