"""Which failures become one bug."""

import re

from planted import CPU_CONFIG
from queued import BURIED, MIN_OF_MAX, GroupTest


class Versions(GroupTest):
    STORES = ["(const i32 1234567)", "(const i32 7654321)"]
    BUGS = ["lost-store=0x1234567", "lost-store=0x7654321"]

    def test_equal_signatures_are_one_bug_in_equal_versions(self):
        self.release(90)
        self.release(91, *self.BUGS)
        self.assertEqual(self.triage(*self.STORES, build="host-gcc@91 -O1"), [1, 1])

    def test_a_version_distinguishes_equal_signatures(self):
        self.release(90, self.BUGS[0])
        self.release(91, *self.BUGS)
        self.assertEqual(self.triage(*self.STORES * 2, build="host-gcc@91 -O1"), [1, 2, 1, 2])
        (first,), (second,) = self.query("SELECT key FROM bug_keys ORDER BY id")
        self.assertEqual(second, first.replace("}", "; passes in host-gcc@90}"))


class Attribution(GroupTest):
    def test_the_first_hits_are_reduced_and_later_ones_are_not(self):
        self.plant("min-of-max")
        self.assertEqual(self.triage(BURIED, BURIED), [1, 1])
        self.query("UPDATE divergences SET reduce_seconds = 10")
        self.write("c.yaml", CPU_CONFIG + "triage: {resample: 0.001}\n")
        self.assertEqual(self.triage(BURIED), [1])
        self.assertEqual(self.reduced(), [True, True, False])

    def test_without_resampling_only_the_first_is(self):
        self.plant("min-of-max")
        self.write("c.yaml", CPU_CONFIG + "triage: {resample: 0}\n")
        self.assertEqual(self.triage(BURIED, BURIED), [1, 1])
        self.assertEqual(self.reduced(), [True, False])

    def test_a_pattern_of_another_version_is_found_again_when_the_bug_shows(self):
        self.plant("min-of-max")
        self.triage(BURIED)
        patterns = self.query("SELECT bug, pattern FROM bug_patterns")
        self.query("UPDATE bug_patterns SET pattern = '(old.32 !#)'")
        self.plant()
        self.triage()
        self.assertEqual(self.query("SELECT pattern FROM bug_patterns"), [("(old.32 !#)",)])
        self.plant("min-of-max")
        self.triage()
        self.assertEqual(self.query("SELECT bug, pattern FROM bug_patterns"), patterns)

    def test_the_pattern_of_a_crash_explains_no_wrong_value(self):
        self.write("c.yaml", CPU_CONFIG + "triage: {resample: 0}\n")
        self.plant("min-of-max=crash")
        self.assertEqual(self.triage(BURIED), [1])
        self.assertEqual(self.query("SELECT bug FROM bug_patterns"), [(1,)])
        self.plant("min-of-max")
        self.assertEqual(self.triage(BURIED), [2])


class Crashes(GroupTest):
    KERNELS = ["(min.i32 A B)", "(max.i32 A B)", "(not.i32 (min.i32 A B))"]

    def test_one_message_is_one_bug(self):
        self.plant("compiler-crash=min(", "compiler-crash=max(")
        self.assertEqual(self.triage(*self.KERNELS), [1, 1, 1])

    def test_a_bare_signal_is_not(self):
        self.plant("compiler-killed=min(", "compiler-killed=max(")
        self.assertEqual(self.triage(*self.KERNELS), [1, 2, 1])


class Culprit(GroupTest):
    def test_the_third_bug_in_one_intrinsic_joins_them(self):
        self.plant("min-of-popc", "max-of-popc", "abs-of-popc")
        count = "(popc.u32 (to_u32.i32 A))"
        self.assertEqual(self.triage(f"(min.i32 {count} B)", f"(max.i32 {count} B)"), [1, 2])
        self.assertEqual(self.triage(f"(abs.i32 {count})"), [1])
        self.assertEqual([bug["hits"] for bug in self.warpdiff_json("list")], [3])


class Reduction(GroupTest):
    def test_it_is_not_led_astray_by_what_fails_only_among_other_candidates(self):
        self.plant("min-of-max", "lost-store-in-batch=out0")
        self.assertEqual(self.triage(BURIED), [1])
        [bug] = self.warpdiff_json("list")
        self.assertEqual(bug["ops"], 2)

    def test_an_example_that_is_reduced_again_stays_with_its_bug(self):
        self.plant("wrong-value=~")
        self.assertEqual(self.triage(BURIED), [1])
        self.plant("wrong-value=max(")
        self.warpdiff("reduce", "B1", "--config", "c.yaml")
        self.assertEqual(self.query("SELECT id, hits FROM bugs"), [(1, 1)])
        self.assertEqual(self.query("SELECT bug FROM bug_keys"), [(1,), (1,)])


class AmongOthers(GroupTest):
    NEEDED = "(xor.i32 (popc.u32 (to_u32.i32 A)) B)"
    ABS_OF_OR = "(abs.i32 (or.i32 A B))"

    def setUp(self):
        super().setUp()
        self.plant("min-of-max beside __popc(", "abs-of-or beside __popc(")

    def test_the_kernel_and_the_one_that_it_needs_are_reduced(self):
        others = ["(add.i32 A B)", self.NEEDED, "(not.i32 A)", "(and.i32 A C)"]
        self.assertEqual(self.triage(BURIED, among=others), [1])
        [(unit, index)] = self.query(
            "SELECT unit, unit_index FROM kernels k JOIN bugs ON k.id = kernel"
        )
        operations = [re.findall(r"\((\w+)\.\w+ ", text) for text in unit.split("\f")]
        self.assertEqual((operations, index), ([["popc"], ["min", "max"]], 1))
        self.assertIn("among other kernels gives the wrong value", self.report("B1")["title"])
        self.assertIn("__popc(", (self.folder / "B1/report.md").read_text())

    def test_it_ends_alone_if_it_can(self):
        self.plant("min-of-max")
        self.assertEqual(self.triage(BURIED, among=[self.NEEDED] * 3), [1])
        self.assertEqual(
            self.query("SELECT unit, k.ops FROM kernels k JOIN bugs ON k.id = kernel"), [(None, 2)]
        )

    def test_two_causes_are_two_bugs(self):
        bugs = self.triage(BURIED, self.ABS_OF_OR, MIN_OF_MAX, among=[self.NEEDED])
        self.assertEqual(bugs[0], bugs[2])
        self.assertNotEqual(bugs[0], bugs[1])

    def test_it_does_not_take_in_a_bug_that_needs_no_others(self):
        self.triage(MIN_OF_MAX, among=[self.NEEDED])
        self.plant("min-of-max")
        self.assertEqual(self.triage(MIN_OF_MAX), [2])
