"""A base and a patched build of one compiler version, from a campaign to a bisection."""

from planted import PlantedTest
from support import needs


@needs("gcc")
class LabelTest(PlantedTest):
    def setUp(self):
        super().setUp()
        self.release(30)
        (self.folder / "my patch").mkdir()
        (self.folder / "bin/gcc-30").rename(self.folder / "my patch/gcc")
        self.release(30, "compiler-crash=*in0")
        self.write("c.yaml", "device: cpu\nfamilies: [arith]\ntriage: {reduce_time: 0.01s}\n")
        self.config = ["--config", "c.yaml"]
        self.fuzz = ["fuzz", *self.config, "--seed", 0, "--count", 1]

    def replay(self, toolchain):
        [row] = self.warpdiff_json("replay", *self.config, "--toolchain", toolchain)
        return row["toolchain"], row["result"]

    def test_by_label(self):
        self.warpdiff("toolchains", "add", "my patch", "--label", "fix")
        both = ["--toolchain", "host-gcc+fix", "--baseline", "host-gcc@30"]
        [summary] = self.warpdiff_json(*self.fuzz, *both)
        self.assertEqual(summary["baseline"]["fixed"], ["B1"])
        self.assertEqual(self.warpdiff_json("fuzz", "--resume")[0]["builds"], 2)
        self.assertEqual(self.replay("host-gcc@30+fix"), ("host-gcc@30+fix", "fixed"))
        self.release(31, "compiler-crash=*in0")  # It never had the patch, so it has not regressed.
        self.assertEqual(self.replay("host-gcc@31"), ("host-gcc@31", "fails"))

    def test_by_path(self):
        self.warpdiff(*self.fuzz, "--toolchain", "bin/gcc-30", status=1)
        name, result = self.replay("my patch/gcc")
        self.assertEqual((name[:12], result), ("host-gcc@30+", "fixed"))
        self.assertEqual(self.replay("host-gcc@30"), ("host-gcc@30", "fails"))
        both = ["--toolchain", "host-gcc@30,host-gcc@my patch/gcc"]
        [bisection] = self.warpdiff_json("bisect", "B1", *both, status=1)
        self.assertEqual(bisection["fixed_in"], name)
        self.write("c.yaml", """device: cpu\nbuilds: ["'my patch/gcc' -O1"]\n""")
        self.assertIn(f"{name} -O1", self.warpdiff(*self.fuzz).stderr)
