"""Kernels of C++ objects, from the campaign to the case file."""

from planted import PlantedTest
from support import needs


@needs("gcc", "g++")
class Objects(PlantedTest):
    def fuzz(self, builds, seed, count, **options):
        self.write("c.yaml", f"families: [object]\nbuilds: {builds}\n")
        args = ("--config", "c.yaml", "--seed", seed, "--count", count, "--no-triage")
        return self.warpdiff("fuzz", *args, "--device", "cpu", **options)

    def test_the_host_compiler_agrees_on_meaning_and_layout(self):
        self.fuzz("[host-gcc -O0]", 0, 64)
        self.assertEqual(self.query("SELECT detail FROM divergences"), [])
        self.assertEqual(self.query("SELECT sum(kernels) FROM blocks"), [(64,)])

    @needs("ptxas")
    def test_a_build_with_no_front_end_gets_no_batch(self):
        done = self.fuzz("[host-gcc -O0, ptxas -O3]", 0, 1)
        self.assertRegex(done.stdout + done.stderr, r'skipped "ptxas.*cannot take kernels of the object family')

    @needs("clang-14")
    def test_a_case_file_holds_the_objects_that_are_parameters(self):
        gen = ("gen", "--family", "object", "--format", "stored", "--seed")
        texts = ((seed, self.warpdiff(*gen, seed).stdout) for seed in range(50))
        seed = next(s for s, text in texts if "kernel-parameter" in text and "grid-c" not in text)
        self.wrap("gcc")
        self.plant("lost-store=in0")
        self.fuzz("[host-gcc -O1]", seed, 1, status=1)
        self.warpdiff("show", "D1", "--case", "case")
        self.assertIn('name: "bytes"', (self.folder / "case/case.yaml").read_text())
        check = ("check", "case/case.yaml", "--device", "ptx", "--toolchain", "clang@14")
        [checked] = self.warpdiff_json(*check, status=None)
        self.assertEqual(checked["wrong"], [])
        self.assertRegex(" ".join(checked["agreeing"]), "clang@14")
