"""warpdiff check, bisect, reduce and report on users' kernels, with the interpreter as the device."""

import re
import unittest

from support import find_tool, needs
from test_check import CORPUS, FAKES, GPU_ONLY, HEAD, CheckTest, unseen

# The body is on line 7. `t` is the thread, `b` the block, `own` its word of `out`, and `s` shared.
PTX = """.version 8.0
.target sm_90a
.address_size 64
.visible .entry k(.param .u64 buffer) {{ .reg .b32 t, b, x, y; .reg .b64 out, own; .reg .pred p;
.shared .align 4 .b32 s[32]; mov.u32 t, %tid.x; mov.u32 b, %ctaid.x; ld.param.u64 out, [buffer];
mad.wide.u32 own, t, 4, out; setp.lt.u32 p, t, 16;
{body}
}}
"""
PTX_CASE = "source: k.ptx\nkernel: k\ngrid: {grid}\nblock: 32\nargs: [{{name: out, type: i32, count: 32, {out}}}]\n"


@needs("ptxas")
class PtxTest(CheckTest):
    options = ("--device", "ptx")

    def ptx(self, body, grid=1, out="fill: 0, output: true"):
        self.write("k.ptx", PTX.format(body=body))
        return self.write("k.yaml", PTX_CASE.format(grid=grid, out=out))

    def test_each_kind_of_bug_gets_its_line(self):
        for words, body in {
            "Threads race": "st.global.b32 [out], t;",
            "An access is out of bounds": "st.global.b32 [own+4], t;",
            "An access is misaligned": "st.global.b32 [own+2], t;",
            "An uninitialised value is used": "ld.shared.b32 x, [s]; st.global.b32 [own], x;",
            "A warp operation has a bad mask": "shfl.sync.idx.b32 x, t, 0, 31, 0xffff;",
            "A barrier splits a warp": "@p bar.sync 0; @!p bar.sync 1;",
            "The kernel traps": "@p trap;",
        }.items():
            with self.subTest(words):
                self.expect(self.ptx(body), "kernel-bug", f"{words} at k.ptx:7, in thread")

    def test_finding_nothing_is_untested(self):
        self.expect(self.ptx("st.global.b32 [own], t;"), "untested", "finds no race", "ptxas was not tested")
        self.expect(self.ptx("st.global.b32 [own], t;", out="expect: 5"), "unexpected")

    def test_a_branch_on_an_unset_value_counts_if_it_changes_the_result(self):
        body = "ld.shared.b32 x, [s]; setp.eq.u32 p, x, 0; @p bra L; st.global.b32 [own], {}; L: ret;"
        self.expect(self.ptx(body.format(0)), "untested", "finds no race")
        self.expect(self.ptx(body.format(1)), "kernel-bug", "a branch depends on memory that nothing wrote")

    def test_open_values_are_not_compared(self):
        for source in "ex2.approx.f32 x, 0f3F000000;", "div.u32 x, t, b;", "mov.u32 x, %clock;":
            with self.subTest(source):
                path = self.ptx(source + " st.global.b32 [own], x;", out="expect: 5")
                self.expect(path, "untested", "were not compared")

    def test_the_order_of_atomics_is_no_bug(self):
        path = self.ptx("atom.global.exch.b32 x, [out], t;", out="fill: 0, expect: 0")
        self.assertIn("order of its threads", self.expect(path, "untested")["summary"])

    def test_an_instruction_that_it_lacks_is_named(self):
        result = self.expect(self.ptx("wgmma.fence.sync.aligned; st.global.b32 [out], t;"), "untested")
        self.assertIn("line 7: wgmma.fence.sync.aligned: the interpreter lacks", "".join(result["not_checked"]))
        self.assertEqual(result["evidence"], [])

    def test_ptx_that_does_not_parse(self):
        ran = self.warpdiff("check", self.ptx("st.global.b32 [own, t;"), *self.options, status=125)
        self.assertRegex(ran.stderr, r"k\.ptx, line 7.*syntax error")

    def test_a_runaway_loop(self):
        options = (*self.options, "--timeout", "0.01s")
        self.expect(self.ptx("L: bra L;"), "untested", "after 2000000 steps", options=options)

    def test_a_sample_of_a_huge_grid_clears_nothing(self):
        options = (*self.options, "--timeout", "0.01s")
        body = "setp.eq.u32 p, b, {}; @p st.global.b32 [own+4], t;"
        grid = 2**31 - 1
        self.expect(self.ptx(body.format(grid - 1), grid), "kernel-bug", f"of block {grid - 1}", options=options)
        result = self.expect(self.ptx(body.format(grid // 2), grid), "untested", "a sample of its blocks", options=options)
        self.assertEqual(result["evidence"], [])


@needs("nvcc", "g++")
class CudaTest(CheckTest):
    options = ("--device", "ptx", "--toolchain", "nvrtc")

    def test_inline_ptx(self):
        self.expect(FAKES / "cas128-operands.yaml", "kernel-bug", "cas128-operands.cu:13", "a register that nothing wrote")

    def test_a_race_in_cub_names_the_users_call(self):
        body = """using Load = cub::WarpExchange<int, 2>;
            __shared__ Load::TempStorage storage;
            int items[2] = {t, in[t % 32]};
            Load(storage).BlockedToStriped(items, items);
            if (t < 32) out[t] = items[0];"""
        path = self.case(body, head="#include <cub/warp/warp_exchange.cuh>\n" + HEAD)
        path.write_text(path.read_text().replace("block: 32", "block: 64"))
        self.use_only("clang")  # Builds of CUB for the CPU would take most of the time.
        result = self.expect(path, "kernel-bug")
        self.assertRegex(result["evidence"][0], r"^Threads race at \S+\.cuh:\d+ \(called from k\.cu:7\)")

    def test_the_padding_of_a_struct_is_no_bug(self):
        body = """__shared__ struct alignas(4) { char c; short s; } copies[32];
            copies[t].c = 1, copies[t].s = in[t];
            __syncthreads();
            ((decltype(+copies))out)[t] = copies[31 - t];"""
        path = self.case(body)
        self.expect(path, "untested", "unless it is the padding of a struct")

    def test_one_front_end_alone_blames_nobody(self):
        self.env["WARPDIFF_SYSTEM_ROOTS"] = ""
        path = self.case(GPU_ONLY + "#ifdef __CUDACC_DEBUG__\nt /= 2;\n#endif\nout[t] = threadIdx.x;", "fill: 0, output: true")
        self.expect(path, "divergent", "may be the compiler's doing: Threads race at k.cu:7")

    def test_a_bug_of_nvvm(self):
        case = CORPUS / "findings/carry-test-in-loop.yaml"
        result = self.expect(case, "miscompile", "The PTX itself gives the wrong result", "ptxas was not tested")
        self.assertEqual((result["stage"], result["passed"]), ("nvrtc", True))
        [result] = self.warpdiff_json("bisect", case, "--device", "ptx", status=1)
        self.assertRegex(result["first_bad"], "^nvrtc@")

    def test_ptx_that_leaves_open_what_the_source_settles(self):
        body = """int nan = in[t] | 0x7fc00000 | (n - 36) << 31;
            #if defined(__CUDACC__) && %s
            asm("neg.f32 %%0, %%0;" : "+r"(nan));
            #else
            nan ^= 1u << 31;
            #endif
            out[t] = nan >> 31;"""
        only_optimised = "!defined(__CUDACC_DEBUG__) && !defined(__clang__)"
        path = self.case(unseen(body % only_optimised), "expect: 0")
        self.expect(path, "miscompile", "leaves open what the source settles")
        self.expect(self.case(body % "1", "expect: 0"), "untested", "were not compared")

    def test_an_address_in_the_result_is_no_bug(self):
        self.expect(self.case("out[t] = (size_t)(void *)(in + t) >> 12;"), "untested")

    def test_undefined_behaviour_that_only_the_cpu_sees(self):
        for words, body in {
            "ranges that overlap": "int a[3] = {1, 2, 3}; memcpy(a + n - 36, a, 8); out[t] = a[2];",
            "assumed to be aligned": "out[t] = (size_t)__builtin_assume_aligned(in + 1, 16) & 15;",
        }.items():
            with self.subTest(words):
                self.expect(self.case(body), "kernel-bug", words)

    def test_the_cpu_has_dot_products(self):
        body = """int signed_sums = __dp4a(0x01ff0203, 0x02030405, n) + __dp2a_hi(0x0002ffff, int(0xff030000), n);
            out[t] = signed_sums + __dp2a_lo(0x0002ffffu, 0x0302u, 1u) - 2 * n;"""
        result = self.expect(self.case(body, "expect: 131094"), "untested", "A build for the CPU runs clean")
        self.assertEqual(result["wrong"], [])

    def test_a_bug_of_ptxas_is_untested(self):
        result = self.expect(CORPUS / "min-of-negated.yaml", "untested", "takes a GPU to confirm")
        self.assertEqual(result["wrong"], [])


@needs("nvcc", "g++", "clang-14")
class ClangTest(CheckTest):
    options = ("--device", "ptx", "--toolchain", "clang@14")

    def test_bytes_that_a_front_end_leaves_unset(self):
        result = self.expect(FAKES / "union-argument-hole.yaml", "miscompile", "out[1] is")
        self.assertEqual(result["stage"], "clang")

    def test_a_source_with_several_right_results(self):
        for words, (body, expect) in {
            "Only a build for the CPU": ('asm("add.s32 %0, %0, 1;" :: "r"(n)); out[t] = n;', 37),
            "a math function": ("out[t] = sin(0.9) == 0.7833269096274834;", 1),
            "does not give what": ("#ifdef __clang__\nn++;\n#endif\nout[t] = n;", 37),
        }.items():
            with self.subTest(words):
                self.expect(self.case(body, f"expect: {expect}"), "divergent", words, options=(*self.options[:3], "nvrtc"))

    def test_a_struct_that_is_assigned_from_one_that_overlaps_it(self):
        body = (
            "struct S { int v[4]; };\nint a[8] = {1, 2, 3, 4, 5, 6, 7, 8};\n"
            "*(S *)(a + n - 35) = *(S *)(a + n - 36);\nout[t] = a[n - 34];"
        )
        options = (*self.options[:3], "nvrtc,clang@14")
        self.expect(self.case(body, "expect: 3"), "divergent", "may be undefined", options=options)

    def test_a_machine_with_no_sanitizer_runtime_for_clang(self):
        script = f'#!/bin/sh\ncase "$*" in *-print-file-name=libclang_rt*) exit 0;; esac\nexec {find_tool("clang-14")} "$@"\n'
        self.use_only("gcc", "g++", "as", "ld")
        self.write("../only/clang-14", script).chmod(0o755)
        self.env.update(CUDA_HOME="", CUDA_PATH="")
        self.expect(CORPUS / "findings/signed-field-abs.yaml", "miscompile")

    def test_a_miscompile_needs_no_expect_and_is_reduced(self):
        self.write("k.cu", (CORPUS / "findings/mul24-overflow.cu").read_text().replace("  out0[t] =", "int unused = t * 3;\nout0[t] ="))
        case = (CORPUS / "findings/mul24-overflow.yaml").read_text().replace("mul24-overflow", "k")
        path = self.write("k.yaml", re.sub(r", expect: 1|(?s:verdict.*)", "", case))
        options = ("--device", "ptx", "--toolchain", "nvrtc")
        [result] = self.warpdiff_json("check", path, *options, status=None)
        if result["verdict"] == "untested":
            self.skipTest("needs a toolkit that has this bug")
        self.assertEqual(result["verdict"], "miscompile", result)
        self.assertIn("the CPU and both kinds of front end", "".join(result["evidence"]))
        self.write("bin/cvise", "#!/bin/sh\nexit 1\n").chmod(0o755)
        self.env["PATH"] = f"{self.folder}/bin:{self.env['PATH']}"
        [result] = self.warpdiff_json("reduce", path, *options)
        self.assertNotIn("unused", result["source"])

    @needs("clang-22")
    def test_ptx_that_ptxas_rejects(self):
        path = CORPUS / "findings/virtual-argument-misaligned.yaml"
        result = self.expect(path, "compiler-crash", "Alignment of argument")
        self.assertEqual((result["stage"], result["passed"]), ("clang", True))
        self.assertEqual(result["catalogue"], "virtual-argument-misaligned")
        both = ("--toolchain", "clang@14,clang@22")
        self.warpdiff("pack", path, *both, "-o", "k.pack")
        for target in (path, *both), ("k.pack", "--over", "clang"):
            [result] = self.warpdiff_json("bisect", *target, "--device", "ptx", status=1)
            self.assertEqual([version["result"] for version in result["versions"]], ["bad", "good"])

    def test_a_rejection_that_the_source_may_cause_blames_nobody(self):
        for words, for_clang in {
            "Not a name of any known instruction": 'asm volatile("nothing;");',
            "Unresolved extern function": "extern __device__ void elsewhere(); elsewhere();",
            "too much shared data": "__shared__ volatile int s[1 << 20]; s[n] = t;",
            "out of range": "__nvvm_bar_sync(99);",
        }.items():
            with self.subTest(words):
                path = self.case(f"#ifdef __clang__\n{for_clang}\n#endif\nout[t] = n;", "expect: 37")
                self.expect(path, "untested", words)

    def test_with_no_cuda(self):
        for name in "clang-14", "gcc", "g++", "as", "ld":
            self.write(f"bin/{name}", "").unlink()
            (self.folder / "bin" / name).symlink_to(find_tool(name))
        self.env.update(PATH=str(self.folder / "bin"), WARPDIFF_SYSTEM_ROOTS="", CUDA_HOME="", CUDA_PATH="")
        result = self.expect(CORPUS / "findings/signed-field-abs.yaml", "miscompile")
        self.assertEqual((result["wrong"], result["passed"]), (["clang@14 -O2"], True))

    @needs("clang-22")
    def test_a_range_of_versions_whose_ptx_lets_ptxas_fuse(self):
        options = ("--device", "ptx", "--toolchain", "clang@14,clang@22")
        [result] = self.warpdiff_json("bisect", CORPUS / "fmod-binning.yaml", *options, status=1)
        self.assertEqual([version["result"] for version in result["versions"]], ["bad", "bad"])


if __name__ == "__main__":
    unittest.main()
