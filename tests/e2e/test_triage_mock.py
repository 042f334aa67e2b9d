"""Triage on a GPU: of kernels that fault, and of bugs that need a style."""

import queued
from planted import PlantedTest
from support import find_tool, needs
from test_check import FAKES, FakeGpuCase

# The index is 0, unless the negation is dropped.
WILD = "(load i32 0 0 (mul.i32 (add.i32 (min.i32 (neg.i32 A) B) (const i32 3)) (const i32 10)))"
# Where a loop has two entries, it stores one byte for each word.
PTXAS = f"""#!/bin/sh
case "$*" in *-O0*) exec {FAKES}/ptxas "$@" ;; esac
for word; do
  case $word in *.ptx) /bin/sed -zi '/%tid.x;\\s*and/s/st.global.s32/st.global.s8/g' "$word" ;; esac
done
exec {FAKES}/ptxas "$@"
"""
# When it optimises, it writes an instruction that the interpreter lacks.
CLANG = """#!/bin/sh
{real} "$@" || exit
case "$*" in *-O0*) exit ;; esac
[ ! -f kernel.ptx ] || /bin/sed -i 's/^\\tret;/pmevent 1; ret;/; {edit}' kernel.ptx
"""
# At every level it loses the stores of such a kernel, unless results are copied onto themselves.
PEEKING_PTXAS = f"""#!/bin/sh
for word; do
  case $word in *.ptx) ptx=$word ;; esac
done
if [ -n "$ptx" ] && /bin/grep -q pmevent "$ptx"; then
  /bin/grep -Eq 'mov.b32 (%r[0-9]+), \\1;' "$ptx" || /bin/sed -i /st.global/d "$ptx"
  /bin/sed -Ei 's/pmevent\\s+1;//' "$ptx"
fi
exec {FAKES}/ptxas "$@"
"""
STORE = "(store 3 0 (builtin u32 0) C)"
LOOPS = [
    f"(for ~two-entries 0 0 A B (const i32 1) (block {STORE}))",
    f"(while ~two-entries 1 0 (lt.i32 B A) (block {STORE}))",
]


@needs("nvcc")
class GpuTriageTest(FakeGpuCase, PlantedTest):
    queue = queued.GroupTest.queue

    def setUp(self):
        super().setUp()
        self.write("c.yaml", "device: gpu\nbuilds: [ptxas -O0]\nfamilies: arith\n")
        self.warpdiff("fuzz", "--config", "c.yaml", "--seed", 0, "--count", 1)

    def test_loops_of_one_style_are_one_bug_whose_third_hit_turns_the_style_off(self):
        self.write("first/ptxas", PTXAS).chmod(0o755)
        self.env["PATH"] = f"{self.folder}/first:{self.env['PATH']}"
        kernels = [f"(if (lt.i32 A B) (block {loop}) (block))" for loop in LOOPS]
        for hits, patterns in [(kernels, []), (kernels[:1], [("(* !~two-entries)",)])]:
            self.queue(*hits, build="ptxas -O3")
            self.warpdiff("reduce", "--config", "c.yaml", "-j", 1, status=None)
            self.assertEqual(self.query("SELECT pattern FROM bug_patterns"), patterns)
        self.assertEqual(self.query("SELECT hits FROM bugs"), [(3,)])

    def test_one_fault_is_reduced_as_a_wrong_value_and_explains_the_others(self):
        self.queue(WILD, WILD, WILD, build="ptxas -O3", symptom="fault")
        self.warpdiff("reduce", "--config", "c.yaml", "-j", 3, status=1)
        self.assertEqual(self.query("SELECT kind, ops, hits FROM bugs"), [("wrong-value", 2, 3)])
        self.assertEqual(self.query("SELECT count(reduced) FROM divergences"), [(1,)])

    def stages_blamed(self, edit):
        self.write("first/ptxas", PEEKING_PTXAS).chmod(0o755)
        self.write("first/clang-14", CLANG.format(real=find_tool("clang-14"), edit=edit)).chmod(0o755)
        self.env["PATH"] = f"{self.folder}/first:{self.env['PATH']}"
        self.queue("(not.i32 A)", build="clang@14 -O2 | ptxas -O3")
        self.write("c.yaml", "device: gpu\ntriage: {reduce_time: 0.01s}\n")
        self.warpdiff("reduce", "--config", "c.yaml", "-j", 1, status=1)
        return [(stage, title.split(":")[0]) for stage, title in self.query("SELECT stage, title FROM bugs")]

    @needs("clang-14")
    def test_ptxas_is_blamed_at_every_level_where_the_interpreter_lacks_an_instruction(self):
        self.assertEqual(self.stages_blamed(""), [("ptxas", "ptxas")])

    @needs("clang-14")
    def test_both_stages_are_named_there_if_nothing_clears_the_ptx(self):
        both = "clang -O1 and up, or ptxas (the stage is not certain)"
        self.assertEqual(self.stages_blamed("/st.global/d"), [("clang", both)])

    @needs("clang-14")
    def test_the_front_end_alone_is_named_where_the_interpreter_finds_its_ptx_wrong(self):
        blamed = self.stages_blamed("s/pmevent 1;//; /st.global/d")
        self.assertEqual(blamed, [("clang", "clang -O1 and up")])
