"""Users' cases go into the database, and stored bugs come out of it as cases."""

import json
import shutil
import struct

from planted import CPU_CONFIG, PlantedTest
from queued import kernel_text
from support import find_toolkit, needs
from test_check import FAKES, LEAST, FakeGpuCase
from test_outputs import CASE, CRASHING_PTXAS, KERNEL, contents

# Every form of data, in a kernel on which that ptxas crashes, and that gives other results under -G.
RICH_SOURCE = """#include "lib/view.h"
__constant__ int table[3];
template <int N> __global__ void scale(View view, float *out, float gain, const int *noise) {
  int i = blockIdx.x * N + threadIdx.x, negated = -noise[i + table[2] + view.tag];
  out[i] = fminf(view.data[view.shape[1]], gain) + (negated & 0xff00);
#ifdef __CUDACC_DEBUG__
  out[i] += 1;
#endif
}
"""
RICH_CASE = """source: k.cu
kernel: scale<4>
grid: [2, 1, 1]
block: 4
shared: 16
flags: [-Iinc, '-DWORD="a b"']
args:
  - name: view
    fields:
      - {name: tag, type: u8, value: 3}
      - {name: data, type: f32, count: 4, fill: {file: data.npy}, offset: 1}
      - {name: shape, type: i32, value: [1, 2], align: 16}
  - {name: out, type: f32, count: 8, expect: [0.1, -0.0], tolerance: {ulps: 2}}
  - {name: gain, type: f32, value: inf}
  - {name: noise, type: i32, count: 20000, fill: random}
constants:
  - {name: table, type: i32, count: 3, fill: iota}
"""
ODD_FLOATS = struct.pack("<4I", 0x7FC00123, 0x80000000, 1, 0x3F800000)
VIEW = "struct View { unsigned char tag; const float *data; alignas(16) int shape[2]; };\n"


def write_rich_case(test, text=RICH_CASE):
    test.write("mine/k.cu", RICH_SOURCE)
    test.write("mine/inc/lib/view.h", VIEW)
    header = b"{'descr': '<f4', 'fortran_order': False, 'shape': (4,)}\n"
    (test.folder / "mine/data.npy").write_bytes(b"\x93NUMPY\1\0%c\0" % len(header) + header + ODD_FLOATS)
    return test.write("mine/k.yaml", text)


@needs("nvcc", "gcc", "g++")
class SavedCrash(PlantedTest):
    def setUp(self):
        super().setUp()
        self.ptxas = self.write("bin/ptxas", CRASHING_PTXAS)
        self.ptxas.chmod(0o755)
        self.env["PATH"] = f"{self.folder}/bin:{self.env['PATH']}"
        self.env.update(REAL_PTXAS=str(find_toolkit() / "bin/ptxas"), CUDA_VISIBLE_DEVICES="")

    def check(self, case, *options, status=1):
        return self.warpdiff("check", case, "--toolchain", "ptxas", *options, status=status)

    def write_ptx_case(self):
        for name in "triton-least.ptx", "triton-least.yaml":
            self.write(f"mine/{name}", (FAKES / name).read_text())
        return "mine/triton-least.yaml"

    def test_a_case_keeps_its_headers_and_data(self):
        self.assertIn("Saved as B1", self.check(write_rich_case(self), "--save").stderr)
        shutil.rmtree(self.folder / "mine")

        self.warpdiff("show", "B1", "--case", "out")
        self.assertEqual((self.folder / "out/view.h").read_text(), VIEW)
        self.assertTrue((self.folder / "out/data1.npy").read_bytes().endswith(ODD_FLOATS))
        text = (self.folder / "out/case.yaml").read_text()
        for words in "offset: 1", "expect: [0.1, -0]", "ulps: 2", "fill: [0, 1, 2]", "shared: 16":
            self.assertIn(words, text)
        # What was written is the same case, so it is the same bug.
        self.assertIn("Already saved as B1", self.check("out/case.yaml", "--save").stderr)

        # As a wrong value, its repro has the whole launch. It needs the good build's results.
        self.query("UPDATE bugs SET kind = 'wrong-value', good_build = 'nvcc -G'")
        self.assertIn("no GPU", self.warpdiff("report", "B1", "-o", "r", status=125).stderr)
        self.assertEqual(self.warpdiff_json("replay", status=125)[0]["result"], "skip")

    def test_each_command_takes_a_saved_case(self):
        case = self.write_ptx_case()
        self.check(case)
        self.assertFalse((self.folder / "results").exists())
        for db in "results/warpdiff.db", "results/warpdiff.db", "other.db":
            self.check(case, "--save", "--db", db)
        shutil.rmtree(self.folder / "mine")
        self.warpdiff("merge", "other.db", status=None)
        [bug] = self.warpdiff_json("list", "--all")
        self.assertEqual((bug["kind"], bug["stage"], bug["hits"]), ("compiler-crash", "ptxas", 2))
        self.assertIn("triton-least.ptx crashes the compiler", bug["title"])
        self.warpdiff("merge", "other.db", "--db", "copy.db", status=None)
        for target in "B1", "D1":
            self.assertIn("neg.s32", self.warpdiff("show", target, "--db", "copy.db").stdout)
            self.assertIn("Internal error", self.follow(self.report(target), "bad", 139))
            self.assertIn("--case DIR", self.warpdiff("reduce", target, status=2).stderr)
        self.warpdiff("mark", "B1", "known")
        self.assertEqual(self.warpdiff_json("bisect", "B1", status=1)[0]["over"], "ptxas")
        self.warpdiff("dashboard", "-o", "page.html")
        self.assertIn("neg.s32", (self.folder / "page.html").read_text())
        self.assertEqual(self.warpdiff_json("replay")[0]["result"], "fails")
        against = ("--baseline", find_toolkit() / "bin/ptxas", "--toolchain", "ptxas", "--db", "copy.db")
        self.assertEqual(self.warpdiff_json("replay", *against, status=1)[0]["result"], "regressed")
        self.ptxas.write_text(CRASHING_PTXAS.replace("neg.s32", "nothing"))
        self.assertEqual(self.warpdiff_json("replay")[0]["result"], "fixed")

    def test_a_campaign_files_its_bugs_beside_a_saved_case(self):
        self.check(self.write_ptx_case(), "--save")
        # So that grouping asks whether the new failure is this bug.
        self.query("UPDATE bugs SET stage = 'host-gcc', kind = 'wrong-value'")
        self.wrap("gcc")
        self.plant("lost-store=in0")
        config = self.write("cpu.yaml", CPU_CONFIG)
        self.warpdiff("fuzz", "--config", config, "--family", "arith", "--seed", 2, "--count", 1, status=1)
        self.assertEqual([bug["hits"] for bug in self.warpdiff_json("list")], [1, 1])

    def test_what_is_not_saved(self):
        self.write("k.cu", KERNEL.replace("-o[1]", "o[1]"))
        self.check(self.write("k.yaml", CASE), "--save", status=125)
        self.assertIn("case files", self.warpdiff("check", "--run", "true", "--save", status=2).stderr)
        self.assertFalse((self.folder / "results").exists())
        refusal = self.check("k.yaml", "--save", "--db", "k.cu", status=2)
        self.assertIn("not a warpdiff database", refusal.stderr)

    def test_a_damaged_row_is_named(self):
        self.check(self.write_ptx_case(), "--save")
        for text in "case 2", "case 1\nfile ../case.yaml eA==", "case 1\nfile":
            self.query("UPDATE kernels SET text = ?", text)
            self.assertIn("stored kernel 1", self.warpdiff("show", "B1", status=2).stderr)


@needs("nvcc", "gcc", "g++")
class OnTheFakeGpu(FakeGpuCase, PlantedTest):
    def test_a_saved_miscompile_is_compared_with_its_good_build(self):
        case = self.case(f"out[t] = {LEAST};")
        self.warpdiff("check", case, *self.options, "--save", status=1)
        self.assertEqual(self.warpdiff_json("replay")[0]["result"], "fails")
        self.warpdiff("show", "B1", "--case", "out")
        self.expect("out/case.yaml", "miscompile")
        [report] = self.warpdiff_json("report", "B1", "-o", "r", status=125)
        self.assertEqual(report["check"], "not-run", report)  # Only the executor can use the fake.
        self.assertIn("(32, {-37, -100, -37, -37})", (self.folder / "r/repro.cu").read_text())

    def test_a_saved_miscompile_is_bisected(self):
        case = self.case(f"out[t] = {LEAST};", out="expect: [-37, -100, -37, -37]")
        self.warpdiff("check", case, *self.options, "--save", status=1)
        self.assertEqual(self.warpdiff_json("bisect", "B1", status=1)[0]["first_bad"], "ptxas@13.0")

    def test_a_generated_kernel_comes_out_with_its_answer(self):
        self.warpdiff("check", self.case(f"out[t] = {LEAST};"), *self.options, "--save", status=1)
        text = kernel_text("(min.i32 (min.i32 (neg.i32 A) B) C)")
        self.query("UPDATE kernels SET family = 'arith', text = ?", text)
        self.warpdiff("show", "B1", "--case", "out")
        result = self.expect("out/case.yaml", "miscompile", "The reference is the case's `expect`")
        self.assertEqual(result["stage"], "ptxas")


@needs("nvcc", "gcc", "g++")
class Exported(PlantedTest):
    def setUp(self):
        super().setUp()
        self.env["CUDA_VISIBLE_DEVICES"] = ""
        self.wrap("gcc")
        self.plant("lost-store=in0")
        config = self.write("cpu.yaml", CPU_CONFIG)
        args = ("--config", config, "--family", "arith", "--seed", 3, "--count", 1, "--no-triage")
        self.warpdiff("fuzz", *args, status=1)
        self.plant()

    def test_check_gives_the_verdict_of_a_crash(self):
        self.wrap("nvcc")
        self.plant("compiler-crash=in0")
        self.query("UPDATE divergences SET build = 'nvcc', symptom = 'compiler-crash'")
        [written] = self.warpdiff_json("show", "D1", "--case", "my cases/d1")
        self.assertRegex(written["next"], "^warpdiff check 'my cases/d1/case.yaml' --toolchain nvcc")
        [result] = self.warpdiff_json("check", "my cases/d1/case.yaml", "--toolchain", "nvcc", status=1)
        self.assertEqual((result["verdict"], result["stage"]), ("compiler-crash", "nvcc"))

    def test_nothing_is_replaced(self):
        self.assertIn("for the CPU", self.warpdiff("show", "D1", "--case", "out").stderr)
        self.write("out/kernel.cu", "Edited.")
        before = contents(self.folder / "out")
        for folder in "out", "out/kernel.cu", ".", "":
            self.assertIn("--case", self.warpdiff("show", "D1", "--case", folder, status=2).stderr)
        self.assertEqual(contents(self.folder / "out"), before)

    def test_cases_of_other_families_fit_their_kernels(self):
        for family in "float", "memory", "printf":
            with self.subTest(family):
                gen = self.warpdiff("gen", "--seed", 2, "--family", family, "--format", "stored")
                self.query("UPDATE kernels SET text = ?", gen.stdout)
                self.warpdiff("show", "D1", "--case", family)
                done = self.warpdiff("check", f"{family}/case.yaml", "--toolchain", "nvrtc", "--json", status=125)
                self.assertIn("no GPU", json.loads(done.stdout)["summary"], done.stdout)
