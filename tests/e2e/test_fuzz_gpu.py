"""Campaigns and repros on the GPU, against planted bugs."""

from planted import DeviceSymptoms, PlantedTest
from support import find_toolkit, needs, needs_gpu

UNTRIAGED = "device: gpu\ntriage: {enabled: false}\n"
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


@needs_gpu
@needs("nvcc", "ptxas")
class Symptoms(DeviceSymptoms, PlantedTest):
    compiler = "nvcc"
    config = UNTRIAGED + "builds: [nvcc | ptxas -O0]\n"  # So that ptxas's real bugs stay out.

    def test_a_read_of_unset_registers(self):
        target = self.catch("unset-registers", "wrong-value", "never written")
        self.check_repro(target, "FAIL: wrong results")
        self.assertIn("poison_registers<<<", (self.folder / target / "repro.cu").read_text())

    def test_kernel_hang(self):
        """The report is written with the GPU hidden, since each build that hangs costs seconds."""
        report = self.report(self.catch("kernel-hang", "hang", "."), check="not-run", env=NO_GPU)
        self.assertIn("FAIL: the kernel does not finish", self.follow(report, "bad", 1))


@needs_gpu
@needs("nvcc", "ptxas")
class Drivers(PlantedTest):
    def find(self):
        self.wrap("ptxas")
        self.plant("lost-ptx-store=ld.const")
        self.write("config.yaml", UNTRIAGED + "builds: [nvrtc | ptxas -O3]\nfamilies: printf\n")
        self.warpdiff("fuzz", "--config", "config.yaml", "--seed", 2, "--count", 2, status=1)

    def test_a_bug_that_nvcc_does_not_show_goes_stage_by_stage(self):
        self.find()
        self.assertEqual(self.report("D1")["form"], "staged")

    def test_the_nvrtc_driver_runs_its_kernel(self):
        self.find()
        self.query("UPDATE divergences SET stage = 'nvrtc', build = 'nvrtc -G'")
        libraries = find_toolkit() / "lib64"
        self.env["LD_LIBRARY_PATH"] = f"{libraries}:{self.env.get('LD_LIBRARY_PATH', '')}"
        for target in "D1", "D2":  # One of the two prints.
            report = self.report(target, check="not-run", env=NO_GPU)
            self.assertEqual(report["form"], "nvrtc")
            self.assertIn("PASS", self.follow(report, "bad", 0))
