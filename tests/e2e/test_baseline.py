"""--baseline, between two versions of a host compiler with planted bugs."""

from planted import CPU_CONFIG, SMALL_KERNELS, PlantedTest
from support import needs


@needs("gcc")
class BaselineTest(PlantedTest):
    uses_cuda = False

    def setUp(self):
        super().setUp()
        self.write("c.yaml", CPU_CONFIG.replace("gcc", "gcc@91") + SMALL_KERNELS)

    def test_sorts_bugs_and_fails_only_for_a_regression(self):
        marks = self.landmarks(range(10), "arith", "--config", "c.yaml")
        first, second, third = list(marks.values())[:3]
        old, both, new = f"lost-store={first}", f"out-of-bounds={second}", f"compiler-crash={third}"
        self.release(90, old, both)
        self.release(91, both, new)
        fuzz = ["fuzz", "--config", "c.yaml", "--seed", 0, "--count", 10, "--family", "arith"]
        against = ["--baseline", "host-gcc@90"]
        [summary] = self.warpdiff_json(*fuzz, *against, status=1)
        kinds = {bug["id"]: bug["kind"] for bug in self.warpdiff_json("list")}
        wanted = {"regressed": "compiler-crash", "fixed": "wrong-value", "shared": "fault"}
        for change, kind in wanted.items():
            self.assertEqual({kinds[bug] for bug in summary["baseline"][change]}, {kind})

        replay = ["replay", "--config", "c.yaml", *against]
        lines = self.warpdiff_json(*replay, status=1)
        self.assertEqual({line["result"]: kinds[line["id"]] for line in lines}, wanted)
        self.release(91, both)
        self.assertRegex(self.warpdiff(*replay).stdout, "0 regressed, [1-9] fixed, [1-9] shared")
        self.assertIn("itself", self.warpdiff(*replay, "--toolchain", "host-gcc@90", status=2).stderr)
        self.write("bin/ptxas", "#!/bin/sh\necho 'Cuda compilation tools, release 13.0, V13.0.1'").chmod(0o755)
        [line] = self.warpdiff_json("replay", "B1", "--device", "cpu", "--toolchain", "ptxas")
        self.assertRegex(line["toolchain"], "^host-gcc@")

    def test_refuses_a_baseline_that_compares_nothing(self):
        self.release(91)
        fuzz = ["fuzz", "--config", "c.yaml", "--count", 1, "--family", "arith", "--baseline"]
        self.assertIn("no build has another", self.warpdiff(*fuzz, "host-gcc@91", status=2).stderr)
        self.assertIn("not one compiler", self.warpdiff(*fuzz, "host-gcc@all", status=2).stderr)
        self.assertIn("not installed", self.warpdiff(*fuzz, "host-gcc@89", status=125).stderr)
