"""From planted bugs to groups and reports, on the CPU device."""

import re
import signal
import time

from planted import CHAINS, CPU_CONFIG, SMALL_KERNELS, PlantedTest
from support import needs, starts_first

TITLES = {
    "min-of-max": r"min\((\w, )?max\(\w, \w\)(, \w)?\)",
    "min-of-difference": r"min\((\w, )?\w - \w(, \w)?\)",
    "abs-of-or": r"abs\(\w \| \w\)",
}


@needs("gcc", "g++")
class TriageTest(PlantedTest):
    generator = ""

    def setUp(self):
        super().setUp()
        self.wrap("gcc")
        self.write("config.yaml", CPU_CONFIG + self.generator + "families: arith\n")

    def fuzz(self, seed, count, *args, status=1):
        args = ("--config", "config.yaml", "--seed", seed, "--count", count, *args)
        [summary] = self.warpdiff_json("fuzz", *args, status=status)
        return summary

    def plant_in_kernels(self, *effects):
        """Gives each effect one of the kernels 2 to 5."""
        marks = self.landmarks(range(2, 6), "arith", "--config", "config.yaml").values()
        self.plant(*(f"{effect}={mark}" for effect, mark in zip(effects, marks)))

    def states(self):
        return [state for state, in self.query("SELECT state FROM divergences")]


class WholeChain(TriageTest):
    @starts_first
    def test_three_bugs_make_three_groups(self):
        """The commonest is known first, and shares an operation with one that comes later."""
        self.plant(CHAINS[0])
        first = self.fuzz(0, 8)
        self.assertEqual(first["new_bugs"], 1)
        self.assertGreater(first["divergences"], 1)
        self.plant(*CHAINS)
        second = self.fuzz(56, 40)
        self.assertEqual(second["new_bugs"], 2)
        self.assertEqual(set(self.states()), {"grouped"})

        bugs = self.warpdiff_json("list")
        self.assertEqual(len(bugs), 3, bugs)
        self.assertLess(bugs[0]["hits"] - first["divergences"], 4, "the known bug is avoided")
        for chain, expression in TITLES.items():
            title = f"^host-gcc -O1 and up: {expression} gives the wrong value$"
            [bug] = [bug for bug in bugs if re.match(title, bug["title"])]
            self.assertEqual((bug["ops"], bug["stage"]), (2, "host-gcc"))
            self.plant(chain)
            report = self.report(bug["id"])
            self.assertRegex(self.follow(report, "bad", 1), r"expected -?\d+, got -?\d+")
            self.assertIn("PASS", self.follow(report, "good", 0))
            self.plant(*set(CHAINS) - {chain})
            self.follow(report, "bad", 0)


class Queue(TriageTest):
    def test_triage_that_is_cut_short_is_taken_up_again(self):
        self.plant_in_kernels("lost-store", "compiler-crash")
        self.assertEqual(self.fuzz(2, 4, "--no-triage")["queued"], 2)
        bugs = self.env["PLANTED_BUGS"]
        self.plant("compiler-hang=in0")
        process = self.start("reduce", "--config", "config.yaml")
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=120)
        self.assertIn(process.returncode, (130, -signal.SIGINT), out + err)
        self.assertEqual(self.states(), ["queued"] * 2)

        self.plant(bugs)
        [result] = self.warpdiff_json("reduce", "--config", "config.yaml", status=1)
        self.assertEqual((result["new_bugs"], result["queued"]), (2, 0))
        self.assertEqual(self.states(), ["grouped"] * 2)
        self.assertIn("0 new bugs", self.warpdiff("reduce", "--config", "config.yaml").stdout)
        self.check_marks()

    def check_marks(self):
        def listed():
            return [(b["id"], b["status"], b["hits"]) for b in self.warpdiff_json("list")]

        self.warpdiff("mark", "b1", "Reported", "--url", "https://example.com/a?b='c'")
        self.assertIn("https://example.com/a?b='c'", self.warpdiff("show", "B1").stdout)
        self.warpdiff("mark", "B2", "duplicate", "B1")
        self.assertEqual(listed(), [("B1", "reported", 2)])
        for words, *args in [
            ("duplicate of itself", "mark", "B1", "duplicate", "B2"),
            ("names another bug", "mark", "B1", "duplicate"),
            ('did you mean "known"', "mark", "B1", "knwon"),
            ("B9", "mark", "B9", "known"),
            ("B9", "show", "B9"),
            ("D9", "reduce", "D9"),
            ("D9", "report", "D9", "-o", "out"),
        ]:
            self.assertIn(words, self.warpdiff(*args, status=2).stderr)
        self.warpdiff("mark", "B2", "invalid")
        self.assertEqual(listed(), [("B1", "reported", 1), ("B2", "invalid", 1)])


class Replay(TriageTest):
    generator = SMALL_KERNELS

    def replay(self, status=0):
        [row] = self.warpdiff_json("replay", "--config", "config.yaml", status=status)
        return row["result"]

    def test_fixed_and_regressed(self):
        self.plant_in_kernels("lost-store")
        bugs = self.env["PLANTED_BUGS"]
        self.assertEqual(self.fuzz(2, 4)["new_bugs"], 1)
        self.assertEqual(self.replay(), "fails")
        self.plant()
        self.assertEqual(self.replay(), "fixed")
        refusal = self.warpdiff("reduce", "B1", "--config", "config.yaml", status=125).stderr
        self.assertIn("is left as it is", refusal)
        self.assertEqual(self.states(), ["grouped"])
        self.assertIn("did not show the bug", self.report("B1", check="not-shown")["note"])
        self.assertIn("**Not confirmed.**", (self.folder / "B1/report.md").read_text())
        self.plant(bugs)
        self.assertEqual(self.replay(status=1), "regressed")
        self.report("B1")
        page = (self.folder / "B1/report.md").read_text()
        self.assertRegex(page, "(?s)## Replays.* fails\n.* fixed\n.* regressed\n")
        self.assertNotIn("Not confirmed", page)


class OddOnes(TriageTest):
    generator = SMALL_KERNELS

    @needs("clang")
    def test_when_every_build_disagrees_the_oracle_is_the_suspect(self):
        self.wrap("clang")
        self.plant_in_kernels("lost-store")
        self.env["PLANTED_ALWAYS"] = "1"
        done = self.warpdiff("fuzz", "--config", "config.yaml", "--seed", 2, "--count", 4, status=1)
        self.assertIn("Suspect warpdiff itself", done.stdout)
        self.assertEqual(self.states(), ["suspect"])
        self.assertEqual(self.warpdiff_json("list"), [])
        for command in "report", "pack":
            refusal = self.warpdiff(command, "D1", "-o", "out", status=125)
            self.assertIn("suspect warpdiff", refusal.stderr)
            self.assertFalse((self.folder / "out").exists())

    @needs("clang")
    def test_a_second_build_of_a_kernel_that_only_reduction_can_blame(self):
        self.wrap("clang")
        self.env["PLANTED_ALWAYS"] = "1"
        for compiler, text in ("gcc", "min("), ("clang", "abs("):
            wrapper = self.folder.parent / "planted/bin" / compiler
            own = f"export PLANTED_BUGS='wrong-value={text}'\nexec"
            wrapper.write_text(wrapper.read_text().replace("exec", own, 1))
        self.write("config.yaml", "device: cpu\nbuilds: [host-gcc -O1, host-gcc -O2]\n")
        self.assertEqual(self.fuzz(0, 1, "--family", "arith")["new_bugs"], 1)
        self.assertEqual(self.states(), ["grouped"] * 2)

    @needs("nvcc")
    def test_a_pack_for_a_gpu_that_lacks_an_operation_holds_no_crash(self):
        gen = ("gen", "--family", "warp", "--seed")
        seed = next(s for s in range(99) if "__reduce_" in self.warpdiff(*gen, s).stdout)
        self.wrap("nvcc")
        self.plant("compiler-crash=__reduce_")
        self.write("config.yaml", "device: cpu\nbuilds: [nvcc]\nfamilies: warp\n")
        self.fuzz(seed, 1, "--no-triage")
        self.plant()
        args = ("D1", "-o", "d.pack", "--config", "config.yaml", "--toolchain", "nvcc")
        refusal = self.warpdiff("pack", *args, "--arch", "sm_75", status=125).stderr
        self.assertIn("an operation that this build lacks on sm_75", refusal)

    def test_a_pack_blames_no_compiler_before_triage(self):
        self.plant_in_kernels("lost-store")
        self.fuzz(2, 4, "--no-triage")
        for verdict in "divergent", "miscompile":
            self.warpdiff("pack", "D1", "-o", "d.pack", "--config", "config.yaml")
            [result] = self.warpdiff_json("check", "d.pack", "--config", "config.yaml", status=1)
            self.assertEqual(result["verdict"], verdict)
            self.warpdiff("reduce", "D1", "--config", "config.yaml")

    def test_a_kernel_that_fails_only_in_its_batch_keeps_one_other(self):
        self.plant_in_kernels("lost-store-in-batch")
        self.assertEqual(self.fuzz(2, 4)["new_bugs"], 1)
        self.assertIn("among other kernels", self.report("B1")["title"])
        self.assertEqual((self.folder / "B1/repro.cpp").read_text().count("__global__ void"), 2)
