"""warpdiff check blames a party only on evidence that holds whichever compiler is wrong."""

import unittest

from support import find_tool, needs
from test_check import FAKES, GPU_ONLY, LEAST, FakeGpuCase, unseen

# The lowest integer in the first thread, in a way that no compiler can foresee.
LOWEST = "(in[t] - 5 | n - 36 << 31)"
FINDING = ["Invalid __global__ read of size 4 bytes", "    at k+0x70 in /a/k.cu:3"]
# It takes an instruction that the interpreter lacks.
PTXAS = f"""#!/bin/sh
for word; do
  case $word in *.ptx) /bin/sed -Ei 's/pmevent\\s+1;//' "$word" ;; esac
done
exec {FAKES}/ptxas "$@"
"""


@needs("nvcc", "g++")
class BlameTest(FakeGpuCase):
    def floats(self, body, out):
        path = self.case(body, out, head='extern "C" __global__ void k(const int *in, int *out, int n) {\nint t = threadIdx.x;\n')
        path.write_text(path.read_text().replace("out, type: i32", "out, type: f32"))
        return path

    def test_what_cpp_leaves_undefined_is_no_proof(self):
        for name, term in {
            "abs": f"abs({LOWEST})",
            "negation": f"-{LOWEST} >> 1",
            "shift": "1 << (n + t)",
        }.items():
            with self.subTest(name):
                path = self.case(GPU_ONLY + f"out[t] = {LEAST} ^ ({term});")
                self.expect(path, "divergent", "which C++ leaves undefined")

    def test_defined_operands_leave_the_proof_standing(self):
        path = self.case(GPU_ONLY + f"out[t] = {LEAST} ^ abs(in[t]) << (t & 7);")
        self.expect(path, "miscompile")

    def test_the_cpu_finds_abs_of_the_lowest(self):
        path = self.case(f"out[t] = {LEAST} ^ abs(in[t] << 31);")
        self.expect(path, "kernel-bug", "negation of -2147483648")

    def test_a_kernel_may_insist_on_aligned_buffers(self):
        path = self.case("if ((size_t)in % 256) __trap();\nout[t] = in[t];")
        self.expect(path, "agree", "may need more alignment")

    def test_a_kernel_may_round_an_aligned_pointer_up(self):
        path = self.case("out[t] = ((const int *)((size_t)in + 255 & ~(size_t)255))[t];")
        self.expect(path, "agree", "may need more alignment")
        path = self.case("out[t] = ((const int *)((size_t)in + 255 & ~(size_t)255))[t + n];")
        self.expect(path, "divergent", "An access is out of bounds", "ASan, for reads past a buffer's end")

    def test_a_report_that_the_cpu_contradicts(self):
        self.sanitizer_says("memcheck", *FINDING)
        self.expect(self.case("out[t] = in[t];"), "divergent", "not in that of a build for the CPU")
        self.expect(self.case(GPU_ONLY + "out[t] = in[t];"), "kernel-bug", "memcheck reports")

    def test_a_report_on_a_read_of_wgmma_is_not_trusted(self):
        self.sanitizer_says("memcheck", "Invalid __shared__ read of size 2048 bytes", "ERROR SUMMARY: 1 error")
        result = self.expect(self.case(GPU_ONLY + "out[t] = in[t];"), "agree")
        self.assertIn("memcheck: it did not run to a clean end", "".join(result["not_checked"]))

    def test_reports_that_correct_code_gets_too_blame_nobody(self):
        in_cub = "at void cub::CUB_300001_SM_900::BlockScan<int>::Sum(int)+0x70 in /a/block_scan.cuh:5"
        for tool, excuse, *lines in [
            ("initcheck", "in k.cu:3. That is a bug unless", "Uninitialized __global__ memory read of size 8 bytes",
             "    at k+0x70 in /a/k.cu:3", "    Address 0x7f00"),
            ("racecheck", "inside a library", f"Error: Race reported between Write access {in_cub}"),
            ("synccheck", "inside a library", "Barrier error detected. Divergent thread(s) in warp.", f"    {in_cub}"),
            ("memcheck", "inside a library", "Invalid __shared__ read of size 16 bytes", f"    {in_cub}"),
        ]:  # fmt: skip
            with self.subTest(tool):
                self.sanitizer_says(tool, *lines, "ERROR SUMMARY: 1 error")
                self.expect(self.case(GPU_ONLY + "out[t] = in[t];"), "agree", f"{tool} reports", excuse)
                self.expect(self.case(GPU_ONLY + f"out[t] = {LEAST};"), "divergent", excuse)
            (self.folder / f"bin/compute-sanitizer.{tool}").unlink()

    def test_a_report_in_a_library_hides_none_of_the_users(self):
        race = "Error: Race reported between Write access at {}+0x70 in /a/k.cu:5"
        self.sanitizer_says("racecheck", race.format("cub::Sum"), race.format("k"))
        self.expect(self.case(GPU_ONLY + "out[t] = in[t];"), "kernel-bug", "Write access at k in")
        self.sanitizer_says("memcheck", FINDING[0], "    at cub::Load+0x70 in /a/load.cuh:3")
        self.expect(self.case(GPU_ONLY + "out[t] = in[t];"), "kernel-bug", "memcheck reports")

    @needs("clang-16")
    def test_what_one_front_end_leaves_unset_is_not_the_users_bug(self):
        (self.folder / "bin/clang-16").symlink_to(find_tool("clang-16"))
        options = ("--toolchain", "ptxas,clang@16")
        result = self.expect(FAKES / "union-argument-hole.yaml", "miscompile", options=options)
        self.assertEqual(result["stage"], "clang")

    @needs("clang-16")
    def test_the_stage_is_not_certain_where_the_interpreter_cannot_run(self):
        (self.folder / "bin/clang-16").symlink_to(find_tool("clang-16"))
        self.write("first/ptxas", PTXAS).chmod(0o755)
        self.env["PATH"] = f"{self.folder}/first:{self.env['PATH']}"
        body = unseen('#if defined __clang__ && defined __NVPTX__\nasm volatile("pmevent 1;"); n++;\n#endif\n')
        path = self.case(body + "out[t] = n;", "expect: 37")
        self.expect(path, "miscompile", "stage is not certain", options=("--toolchain", "ptxas,clang@16"))

    def test_a_cpu_that_is_right_is_evidence(self):
        body = "#ifdef __CUDACC__\nn++;\n#endif\nout[t] = n;"
        self.expect(self.case(body, "expect: 37"), "divergent", "CPU gives what is expected")
        self.expect(self.case(body, "expect: 5"), "unexpected")

    def test_the_sign_of_an_expected_zero(self):
        body = "out[t] = (n - 37) << 31;"
        self.expect(self.floats(body, "expect: -0.0"), "unexpected", "is 0 instead of -0")
        self.expect(self.floats(body, "expect: 0"), "agree")
        self.expect(self.floats(body, "expect: -0.0, tolerance: {ulps: 1}"), "agree")

    def test_the_sign_of_a_zero_between_builds(self):
        path = self.floats(f"out[t] = {LEAST} & 0x80000000;", "output: true")
        self.expect(path, "float-variation", "out[0] is 0 instead of -0")


if __name__ == "__main__":
    unittest.main()
