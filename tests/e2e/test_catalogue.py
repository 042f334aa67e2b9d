"""Known bugs are named and are no news, and other bugs do not hide behind them."""

import subprocess
import xml.etree.ElementTree as ElementTree

from planted import PlantedTest
from queued import branch_on, kernel_text
from support import ROOT, WARPDIFF, cuda_release, find_tool, needs

STORE_TO_CONSTANT = """warpdiff-kernel 4 object 1 1 1 1 1 1
input u32 1 1 1
(program (object f32 0 device-variable constant-variable (const f32 0)) (block
(if (eq.u32 (load u32 0 0 (builtin u32 0)) (const u32 0)) (block
(object f32 1 reference (name f32 0))
(set (name f32 1) (const f32 0))) (block))))
"""
VIRTUAL_CALL = """warpdiff-kernel 4 object 1 1 1 1 1 1
input u8 1 1 0
(program (class class=1 virtual) (class class=2 (field u8 0))
(routine 0 virtual method (block) (block) (object 0 class=1 reference) (object 1 class=2)) (block
(object 2 class=1 (make class=1))
(invoke 0 (choice class=1 (const bool 0) (name 2 class=1) (name 2 class=1))
(make class=2 (load u8 0 0 (builtin u32 0))))))
"""


def widened(expression, number):
    """The stored form of a kernel that stores 64 bits. In `expression`, X is an input of 64 bits and N one of 32."""
    value = expression.replace("X", "(load i64 0 0 (builtin u32 0))").replace("N", "(param i32 2)")
    return (
        f"warpdiff-kernel 3 arith 1 1 1 1 1 1\ninput i64 1 1 {number:x}\noutput u64 1 1\nparam i32 1 1 1\n"
        f"(program (block (store 1 0 (builtin u32 0) {value})))\n"
    )


# clang 14 alone gets this wrong, though 16 and 19 have the bug.
SIGNED_BYTES = """warpdiff-kernel 1 arith 1 1 1 1 1 1
input u32 1 1 1
input u32 1 1 fffffffd
output u32 1 1
(program (block (store 2 0 (builtin u32 0) (vsads4.u32
(to_u32.bool (ne.u32 (load u32 0 0 (builtin u32 0)) (load u32 1 0 (builtin u32 0))))
(byte_perm.u32 (load u32 0 0 (builtin u32 0)) (load u32 1 0 (builtin u32 0)) (const u32 5d4f))))))
"""


def conversion(rounding, type="i32"):
    """The stored form of a kernel that makes a float of 2^31 - 1."""
    value = f"(to_f32_{rounding}.{type} (load {type} 0 0 (builtin u32 0)))"
    return (
        f"warpdiff-kernel 3 arith 1 1 1 1 1 1\ninput {type} 1 1 7fffffff\noutput f32 1 1\n"
        f"(program (block (store 1 0 (builtin u32 0) {value})))\n"
    )


class CatalogueTest(PlantedTest):
    def fuzz(self, text, build, *options, status, symptom="wrong-value"):
        """Runs a campaign of one harmless kernel, in which `text` is queued too."""
        self.write("c.yaml", f"device: ptx\nbuilds: ['{build}']\ngenerator: {{min_ops: 1}}\n")
        campaign = ("fuzz", "--config", "c.yaml", "--seed", 0, "--count", 1, "--family", "memory", "-j", 1)
        if not (self.folder / "results").exists():
            self.warpdiff(*campaign, "--no-triage")
        [(row,)] = self.query(
            "INSERT INTO kernels (seed, family, ops, unit_index, text)"
            " VALUES ((SELECT count(*) + 1 FROM kernels), 'arith', 9, 0, ?) RETURNING id",
            text,
        )
        self.query(
            "INSERT INTO divergences (campaign, kernel, build, symptom, detail, tries, repeats, state,"
            " reduce_seconds) VALUES ((SELECT max(id) + 1 FROM campaigns), ?, ?, ?, '', 1, 1, 'queued', 0)",
            row,
            build,
            symptom,
        )
        return self.warpdiff(*campaign, "--junit", "fuzz.xml", *options, status=status)

    def bugs(self):
        return [(bug["status"], bug["catalogue"], bug["likeness"]) for bug in self.warpdiff_json("list")]

    def failures(self):
        return [node.get("message") for node in ElementTree.parse(self.folder / "fuzz.xml").iter("failure")]


@needs("clang-14")
class Clang(CatalogueTest):
    NAME = "int-to-float-toward-zero"
    WORDS = f"this is {NAME}, fixed in clang 22"

    def test_a_known_bug_is_named_and_does_not_fail_the_campaign(self):
        done = self.fuzz(conversion("rz"), "clang@14 -O2", status=0)
        self.assertRegex(done.stderr, rf"Known bug B1 .*\[{self.WORDS}\]")
        self.assertIn("from 1 bugs, 0 of them new", done.stdout)
        self.assertEqual(self.failures(), [])
        self.assertEqual(self.bugs(), [("known", self.NAME, "same")])
        self.assertIn(self.WORDS, self.warpdiff("list").stdout)
        self.assertIn(self.WORDS, self.warpdiff("show", "B1").stdout)
        self.warpdiff("merge", "results/warpdiff.db", "--db", "team.db")
        [merged] = self.warpdiff_json("list", "--db", "team.db")
        self.assertEqual((merged["status"], merged["likeness"], merged["fixed_in"]), ("known", "same", "22"))

    def test_without_the_catalogue_it_is_new(self):
        self.fuzz(conversion("rz"), "clang@14 -O2", "--no-catalogue", status=1)
        self.assertEqual(self.bugs(), [("new", self.NAME, "alike")])

    def test_a_planted_bug_in_the_same_operation_is_new(self):
        self.wrap("clang-14")
        self.plant("wrong-value== __int2float_rd(")
        self.fuzz(conversion("rd"), "clang@14 -O2", status=1)
        self.assertEqual(self.bugs(), [("new", None, None)])

    @needs("clang-22")
    def test_a_planted_bug_of_the_same_shape_is_told_apart_by_a_version(self):
        self.fuzz(conversion("rz"), "clang@14 -O2", status=0)
        self.wrap("clang-22")
        self.plant("wrong-value== __uint2float_rz(")
        self.fuzz(conversion("rz", "u32"), "clang@14 -O2", status=1)
        self.assertEqual(self.bugs(), [("known", self.NAME, "same"), ("new", self.NAME, "unlike")])

    def test_new_shapes_are_known_by_the_wrong_code_that_clang_writes(self):
        self.fuzz(SIGNED_BYTES, "clang@14 -O2", status=0)
        self.fuzz(widened("(shl.u64 (to_u64.i32 (xor.i32 N (to_i32.i64 X))) (const u32 1f))", 0), "clang@14 -O2", status=0)
        top = "(to_u64.u16 (to_u16.i64 (shr.i64 X (const u32 3a))))"
        self.fuzz(widened(top, 1 << 63), "clang@14 -O2", status=0)
        names = "sign-mask-widened", "signed-field-abs", "wide-product-by-top-bit"
        self.assertEqual(sorted(bug[:2] for bug in self.bugs()), [("known", name) for name in names])

    @needs("clang-22")
    def test_that_wrong_code_does_not_hide_a_bug_that_outlives_the_fix(self):
        self.wrap("clang-22")
        self.plant("wrong-value== __vsads4(")
        self.fuzz(SIGNED_BYTES, "clang@14 -O2", status=1)
        self.assertEqual([bug[0] for bug in self.bugs()], ["new"])

    @needs("clang-19")
    def test_a_hit_in_a_version_with_the_fix_is_a_regression(self):
        script = '#!/bin/sh\n[ "$1" = --version ] && exec echo "clang version 99.0.0"\nexec clang-19 "$@"\n'
        self.write("bin/clang-99", script).chmod(0o755)
        self.env["PATH"] = f"{self.folder}/bin:{self.env['PATH']}"
        done = self.fuzz(conversion("rz"), "clang@99 -O2", status=1)
        self.assertRegex(done.stderr, rf"Regressed: B1 .*\[{self.WORDS}\]")
        self.assertRegex(self.failures()[0], f"^regressed: .*{self.NAME}")

    @needs("ptxas")
    def test_ptx_that_ptxas_rejects_is_known_by_the_message(self):
        for text in STORE_TO_CONSTANT, VIRTUAL_CALL:
            self.fuzz(text, "clang@14 -O1 | ptxas", status=0, symptom="rejected")
        names = "unreached-store-to-constant", "virtual-argument-misaligned"
        self.assertEqual(sorted(self.bugs()), [("known", name, "same") for name in names])

    def check_unlabelled(self, name, *arguments):
        case = ROOT / f"corpus/findings/{name}.yaml"
        self.write("k.cu", case.with_suffix(".cu").read_text())
        self.write("k.yaml", case.read_text().split("verdict:")[0].replace(name, "k"))
        return self.warpdiff("check", "k.yaml", "--device", "ptx", *arguments, status=1)

    def test_check_names_it(self):
        name = "bit-field-returned-crash"
        done = self.check_unlabelled(name, "--toolchain", "clang@14", "--save")
        self.assertIn(f"Known bug: this looks like {name}, fixed in clang 16.", done.stdout)
        self.assertEqual(self.bugs(), [("new", name, "alike")])

    @needs("clang-16")
    def test_check_tells_bugs_with_one_message_apart_by_their_versions(self):
        for name, fix in ("bit-fields-by-value-crash", 16), ("wide-bit-fields-crash", 19):
            done = self.check_unlabelled(name, "--toolchain", "clang@14", "--toolchain", "clang@16")
            self.assertIn(f"Known bug: this looks like {name}, fixed in clang {fix}.", done.stdout)

    def test_check_promises_no_fix_too_early_if_the_versions_cannot_tell(self):
        done = self.check_unlabelled("wide-bit-fields-crash", "--toolchain", "clang@14")
        self.assertRegex(done.stdout, r"Known bug: this looks like \S+, fixed in clang 19.")


@needs("nvcc", "ptxas")
class Ptxas(CatalogueTest):
    def test_a_crash_with_no_message_is_known_by_its_ptx(self):
        text = kernel_text(branch_on("(to_i32.u32 (ptx_lop3_0xb8.u32 (to_u32.i32 A) (to_u32.i32 B) (to_u32.i32 C)))"))
        self.fuzz(text, "nvrtc | ptxas", status=0, symptom="compiler-crash")
        if not self.bugs():
            self.skipTest("needs a ptxas that has this bug")
        self.assertEqual([bug[:2] for bug in self.bugs()], [("known", "lop3-compared-crash")])
        self.report("B1", "--device", "ptx")
        self.assertIn("lop3-compared-crash, not fixed yet", (self.folder / "B1/report.md").read_text())

    def test_a_crash_is_known_where_older_versions_give_wrong_code_unseen(self):
        script = f"""#!/bin/sh
            [ "$1" = --version ] && echo 'Cuda compilation tools, release 13.9, V13.9.1' && exit
            case "$*" in *-O0*) ;; *) grep -q cnot kernel.ptx && grep -q shl.b16 kernel.ptx && kill -SEGV $$;; esac
            exec {find_tool("ptxas")} "$@"
            """
        ptxas = self.write("newer/ptxas", script)
        ptxas.chmod(0o755)
        self.warpdiff("toolchains", "add", ptxas)
        text = kernel_text("(to_i32.u16 (ptx_shl.u16 (to_u16.i32 A) (ptx_cnot.u32 (to_u32.i32 B))))")
        self.fuzz(text, "nvrtc | ptxas@13.9", status=0, symptom="compiler-crash")
        self.assertEqual([bug[:2] for bug in self.bugs()], [("known", "shift-by-cnot")])

    def test_check_is_sure_of_the_same_ptx(self):
        case = ROOT / "corpus/findings/lop3-compared-crash.yaml"
        [result] = self.warpdiff_json("check", case, "--toolchain", "nvrtc | ptxas", "--device", "ptx")
        if result["verdict"] != "compiler-crash":
            self.skipTest("needs a ptxas that has this bug")
        self.assertEqual((result["catalogue"], result["likeness"], result["fixed_in"]), (case.stem, "same", None))


@needs("nvcc")
class Nvvm(CatalogueTest):
    def test_a_bug_in_an_intrinsic_is_known_whatever_reads_its_result(self):
        if cuda_release("nvcc") != "13.0":
            self.skipTest("needs the bugs of CUDA 13.0")
        square = "(mul24.i32 (var i32 0) (var i32 0))"
        self.fuzz(
            "warpdiff-kernel 3 arith 1 1 1 1 1 1\ninput i32 1 1 a7ec4356\noutput i32 1 1\n"
            "(program (block (assign 0 (load i32 0 0 (builtin u32 0)))"
            f" (store 1 0 (builtin u32 0) (shr.i32 {square} (const u32 3)))))\n",
            "nvrtc",
            status=0,
        )
        self.assertEqual(self.bugs(), [("known", "mul24-overflow", "alike")])


class Generated(PlantedTest):
    def test_the_pages_and_the_signatures_are_current(self):
        tool = WARPDIFF.parent / "tools/catalogue"
        done = subprocess.run([tool, "--check"], cwd=ROOT, capture_output=True, text=True, timeout=60)
        self.assertEqual(done.returncode, 0, done.stderr)
