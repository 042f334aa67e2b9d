"""`bisect` on a GPU gives the corpus's known answers, for whichever versions are installed."""

import os

from support import ROOT, WarpdiffTest, needs_gpu


def numbers(version):
    return tuple(map(int, version.split(".")[:2]))


@needs_gpu
class KnownAnswerTest(WarpdiffTest):
    def setUp(self):
        super().setUp()
        del self.env["WARPDIFF_HOME"]  # Use the machine's own versions. Nothing is installed.
        self.env.update({k: v for k, v in os.environ.items() if k == "WARPDIFF_HOME"})
        self.tools = self.warpdiff_json("toolchains", "list")
        if "sm_90" not in self.warpdiff("doctor", status=None).stdout:
            self.skipTest("the answers are known for sm_90")

    def need(self, kind, *majors):
        versions = [tool["version"] for tool in self.tools if tool["kind"] == kind]
        found = [v for v in versions if not majors or numbers(v)[0] in majors]
        if not found:
            self.skipTest(f"needs {kind} {' or '.join(map(str, majors))}")
        return found[0]

    def expect_range(self, case, kind, low, high):
        self.need(kind)
        path = ROOT / f"corpus/{case}.yaml"
        self.warpdiff("pack", path, "-o", "case.pack", "--toolchain", f"{kind}@all")
        for target in path, "case.pack":
            [result] = self.warpdiff_json("bisect", target, "--over", kind, status=None)
            for step in result["versions"]:
                wrong = numbers(low) <= numbers(step["toolchain"].split("@")[1]) <= numbers(high)
                self.assertEqual(step["result"], "bad" if wrong else "good", step)

    def test_min_of_negated_over_nvrtc(self):
        self.expect_range("min-of-negated", "nvrtc", "12.6", "13.3")

    def test_min_of_negated_over_ptxas(self):
        self.expect_range("min-of-negated", "ptxas", "12.6", "13.3")

    def test_packed_add_narrowed(self):
        self.expect_range("packed-add-narrowed", "nvrtc", "12.0", "13.0")

    def test_saturating_subtract(self):
        self.expect_range("saturating-subtract", "nvrtc", "12.0", "12.9")

    def test_rotate_by_large_count(self):
        self.expect_range("rotate-by-large-count", "clang", "14", "16")

    def test_ptxas_is_blamed(self):
        self.need("nvrtc", 13)
        [result] = self.warpdiff_json("bisect", ROOT / "corpus/min-of-negated.yaml", status=None)
        if not result["first_bad"]:
            self.skipTest("needs a CUDA from 12.6 to 13.3")
        self.assertEqual(result["over"], "ptxas")

    def test_rotate_over_passes(self):
        clang = f"clang@{numbers(self.need('clang', 14, 16))[0]}"
        args = [ROOT / "corpus/rotate-by-large-count.yaml", "--over", "passes"]
        [result] = self.warpdiff_json("bisect", *args, "--toolchain", clang, status=1)
        self.assertEqual(result["pass"], "front end or mandatory code generation")
