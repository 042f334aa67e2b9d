"""Reports on kernels whose functions are in a second file."""

import test_report
from support import needs


@needs("nvcc", "ptxas")
class Linked(test_report.ReportTest):
    def test_the_commands_build_both_files(self):
        gen = ("gen", "--family", "arith", "--seed")
        seed = next(s for s in range(2, 200) if " f0(" in self.warpdiff(*gen, s).stdout)
        self.find(seed=seed)
        self.relabel("nvcc -rdc=true", "wrong-value")
        report = self.report("D1", check="not-run", env=test_report.NO_GPU)
        self.assertRegex(report["bad_commands"], "^nvcc .*-rdc=true repro.cu functions.cu ")
        self.assertRegex(self.read("repro.cu"), r"#ifdef __CUDACC_RDC__\n__device__ .* f0\(.*\);")
        self.assertRegex(self.read("functions.cu"), r"(?m)^__device__ .* f0\(.*\) \{")
