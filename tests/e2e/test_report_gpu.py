"""Repros of users' cases, run on a GPU."""

import json

from planted import PlantedTest
from support import needs, needs_gpu
from test_saved import RICH_CASE, write_rich_case


@needs_gpu
@needs("nvcc", "ptxas")
class CaseRepros(PlantedTest):
    def confirm(self, case, toolchain):
        options = ("--no-reduce", "--toolchain", toolchain, "--json")
        done = self.warpdiff("report", case, "-o", "out", *options, status=None)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        report = json.loads(done.stdout)
        self.assertIn("FAIL: wrong results", self.follow(report, "bad", 1))
        self.assertIn("PASS", self.follow(report, "good", 0))
        return report["form"]

    def rich_case(self):
        text = RICH_CASE.replace("expect: [0.1, -0.0]", "output: true")
        return write_rich_case(self, text)

    def test_every_form_of_data_in_one_program(self):
        self.assertEqual(self.confirm(self.rich_case(), "nvcc"), "plain")

    def test_every_form_of_data_in_a_loaded_module(self):
        # Only a whole program has this name twice.
        case = self.rich_case()
        self.write("mine/k.cu", (self.folder / "mine/k.cu").read_text() + "struct repro {};\n")
        self.assertEqual(self.confirm(case, "nvcc"), "staged")
