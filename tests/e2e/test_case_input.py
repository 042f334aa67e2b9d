"""Ordinary kernels and flags that a case file may have. They are compiled, and not run."""

from support import WarpdiffTest, needs

CASE = "source: {source}\nkernel: '{kernel}'\ngrid: 1\nblock: 128\nflags: {flags}\n"
ARGS = "args: [{type: i32, count: 128, output: true}]\n"
WGMMA = '__global__ void k(int *o) { asm volatile("wgmma.fence.sync.aligned;"); *o = 1; }\n'
WGMMA_PTX = """.version 8.0
.target sm_90a
.address_size 64
.visible .entry k(.param .u64 o) { wgmma.fence.sync.aligned; ret; }
"""


@needs("nvcc", "clang-19")
class CompileTest(WarpdiffTest):
    def builds(self, text, kernel="k", flags="[]", source="k.cu", tools="nvrtc,nvcc,clang@19", more=()):
        """Asserts that each toolchain compiles it, and returns the architecture."""
        self.write(source, text)
        case = CASE.format(source=source, kernel=kernel, flags=flags) + ARGS
        self.write("k.yaml", case.replace("output: true", "expect: 1"))
        [pack] = self.warpdiff_json("pack", "k.yaml", "-o", "k.pack", "--toolchain", tools, *more)
        self.assertEqual([b["note"] for b in pack["builds"]], [None] * len(tools.split(",")))
        return pack["builds"][0]["arch"]

    def test_targets_with_a_suffix(self):
        self.assertEqual(self.builds(WGMMA, flags="[-arch=sm_90a]"), "sm_90a")
        self.assertEqual(self.builds(WGMMA, tools="nvrtc", more=("--arch", "sm_90a")), "sm_90a")
        self.assertEqual(self.builds(WGMMA_PTX, source="k.ptx", tools="ptxas"), "sm_90a")
        for flags in (
            "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90a,code=sm_90a",
            "--gpu-architecture compute_90a",
        ):
            self.assertEqual(self.builds(WGMMA, flags=flags, tools="nvrtc"), "sm_90a")

    def test_other_targets(self):
        plain = "__global__ void k(int *o) { *o = 1; }"
        for flags, more, arch in [
            ("-arch=sm_100f", (), "sm_100f"),
            ("-arch=sm_75", (), "sm_90"),
            ("-arch=sm_90a", ("--arch", "sm_80"), "sm_80"),
        ]:
            self.assertEqual(self.builds(plain, flags=flags, tools="nvrtc", more=more), arch)

    def test_a_template(self):
        text = "namespace n { template <class T, int N> __global__ void k(T *o) { *o = N; } }"
        self.builds(text, kernel="n::k<int, 1>")

    def test_includes_with_the_names_of_temporary_files(self):
        for number, name in enumerate(["kernel.cu", "kernel.ptx", "kernel.cpp"]):
            self.write(name, f"#define N{number} 1\n")
        text = '#include "kernel.cu"\n#include "kernel.ptx"\n#include "kernel.cpp"\n'
        self.builds(text + "__global__ void k(int *o) { *o = N0 * N1 * N2; }")

    def test_each_compiler_gets_the_same_headers_and_macros(self):
        self.write("config.h", "#define BESIDE 1\n")
        self.write("inc/config.h", "#error this one is hidden\n")
        self.write("inc/first.h", "#define FIRST 1\n")
        text = '#include "config.h"\n__global__ void k(int *o) { *o = BESIDE + FIRST + HOST + LONG; }'
        self.builds(text, flags="-Iinc -include first.h -Xcompiler -DHOST --define-macro LONG -x cu -c")

    def test_the_toolkits_libraries(self):
        text = """#include <stdint.h>
            #include <cooperative_groups.h>
            #include <cuda/std/array>
            #include <thrust/pair.h>
            __global__ void k(int *o) {
              cuda::std::array<int64_t, 1> one{thrust::make_pair(1, 2).first};
              o[cooperative_groups::this_thread_block().thread_rank()] = one[0];
            }"""
        self.builds(text, tools="nvrtc,clang@19")

    def test_a_rejection_is_in_the_compilers_words(self):
        self.write("k.cu", "#ifdef __clang__\n#include <nowhere/missing42.h>\n#endif\n__global__ void k(int *) {}")
        self.write("k.yaml", CASE.format(source="k.cu", kernel="k", flags="[]") + ARGS)
        done = self.warpdiff("pack", "k.yaml", "-o", "k.pack", "--toolchain", "nvrtc,clang@19")
        self.assertIn("k.cu:2:10: fatal error: 'nowhere/missing42.h' file not found", done.stdout)

    def test_a_draft_has_readable_names_that_work(self):
        text = """namespace { __global__ void hidden(int *o) { *o = 1; } }
            __device__ auto *use = &hidden;
            __global__ void twice(int *o) { *o = 1; }
            __global__ void twice(float *o) { *o = 1; }
            template <int N> __global__ void many(int *o) { *o = N; }
            template __global__ void many<1>(int *);"""
        draft = self.warpdiff("check", "--init", self.write("k.cu", text)).stdout
        names = [line.split("kernel: ")[1].strip("'") for line in draft.split("\n") if "kernel: " in line]
        self.assertEqual(sorted(names), ["hidden", "many<1>", "twice(float*)", "twice(int*)"])
        for name in "hidden", "many<1>", "twice(int *)":
            self.builds(text, kernel=name, tools="nvrtc")
        self.write("k.yaml", CASE.format(source="k.cu", kernel="twice", flags="[]") + ARGS)
        refusal = self.warpdiff("check", "k.yaml", "--toolchain", "nvrtc", status=125)
        self.assertRegex(refusal.stderr, r"more than one .* choose from twice\(")
