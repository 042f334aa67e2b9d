"""Campaigns on the CPU device: what they catch, what they refuse, and how they stop."""

import os
import shutil
import signal
import subprocess
import time

from planted import CPU_CONFIG, DeviceSymptoms, PlantedTest
from support import WARPDIFF, find_tool, needs, needs_plain_build, starts_first


@needs("gcc", "g++")
class Symptoms(DeviceSymptoms, PlantedTest):
    compiler = "gcc"
    config = CPU_CONFIG
    uses_cuda = False

    def test_kernel_hang(self):
        self.config += "timeouts: {kernel: 100ms}\n"
        super().test_kernel_hang()

    def test_compiler_crash(self):
        target = self.catch("compiler-crash", "compiler-crash", "^internal compiler error: in pl")
        self.check_repro(target, "internal compiler error")
        [bug] = self.warpdiff_json("list")
        self.assertRegex(bug["title"], "^host-gcc -O1 and up: .* crashes the compiler")
        shown = self.warpdiff("show", "B1").stdout
        self.assertLessEqual(bug["ops"], 2, shown)
        self.assertRegex(shown, "What the compiler printed for one hit:\n.*internal compiler error")

    def test_compiler_hang(self):
        self.config = CPU_CONFIG + "timeouts: {compile: 2s}\ntriage: {enabled: false}\n"
        self.check_repro(self.catch("compiler-hang", "compiler-hang", "."), "did not finish in 2 s")

    def count_hangs(self, *args):
        """Runs a batch of eight in which one kernel hangs the compiler."""
        self.wrap("gcc")
        self.plant(f"compiler-hang={min(self.landmarks(range(8), 'arith').items())[1]}")
        self.env["PLANTED_HANGS"] = str(self.write("hangs", ""))
        self.write("c.yaml", CPU_CONFIG + "timeouts: {compile: 4s}\nfamilies: arith\n")
        self.warpdiff("fuzz", "--config", "c.yaml", "--seed", 0, "--count", 8, *args, status=1)
        rows = self.query("SELECT symptom, repeats, state FROM divergences")
        self.assertEqual(rows, [("compiler-hang", 1, "queued")])
        return len((self.folder / "hangs").read_text().split())

    def test_a_compiler_hang_costs_two_timeouts(self):
        self.assertEqual(self.count_hangs("--no-triage"), 2)

    def triage_timeout(self, *bugs, limit="5s", reduce_time="1s"):
        """Triages a kernel that the compiler did not finish in a second."""
        self.wrap("gcc")
        self.plant(*bugs)
        self.write("c.yaml", CPU_CONFIG + "timeouts: {compile: 1s}\nseed: 2\nfamilies: arith\n")
        self.warpdiff("fuzz", "--config", "c.yaml", "--count", 1, "--no-triage", status=1)
        self.write("c.yaml", f"timeouts: {{compile: {limit}}}\ntriage: {{reduce_time: {reduce_time}}}\n")
        self.warpdiff("reduce", "--config", "c.yaml", "--device", "cpu", status=None)
        return self.query("SELECT state, kind FROM divergences LEFT JOIN bugs ON bugs.id = bug")

    @starts_first
    def test_a_hang_is_a_bug_and_a_slow_compile_no_hit_of_it(self):
        hang = ("grouped", "compiler-hang")
        self.assertEqual(self.triage_timeout("compiler-hang=in0", limit="2s"), [hang])
        self.assertEqual(self.triage_timeout("compiler-slow=in0", limit="60s"), [hang, ("unconfirmed", None)])

    @starts_first
    def test_a_hang_that_reduces_to_a_slow_compile_is_kept(self):
        text = self.landmarks([2], "arith")[2]
        rows = self.triage_timeout(f"compiler-hang={text}", "compiler-slow=in0", reduce_time="10s")
        self.assertEqual(rows, [("grouped", "compiler-hang")])
        self.assertEqual(self.query("SELECT reduced FROM divergences"), [(None,)])

    @starts_first
    def test_a_slow_crash_is_a_crash(self):
        rows = self.triage_timeout("compiler-slow-crash=in0", limit="60s")
        self.assertEqual(rows, [("grouped", "compiler-crash")])

    def test_a_compiler_hang_is_left_queued_when_time_is_short(self):
        self.assertEqual(self.count_hangs("--time", "10s"), 2)


@needs("gcc", "g++", "clang")
class NoFalseAlarms(PlantedTest):
    def runs_on_cpu(self, seed):
        [kernel] = self.warpdiff_json("gen", "--seed", seed)
        return kernel["family"] != "tensor" and "__cluster_dims__" not in kernel["source"]

    def agree(self, compiler, seed):
        build = f"{compiler} -O0 -fsanitize=address,undefined,float-cast-overflow"
        self.write("config.yaml", f"device: cpu\nbuilds: ['{build}']\n")
        args = ("--config", "config.yaml", "--count", 128, "--seed", seed, "--no-triage")
        [summary] = self.warpdiff_json("fuzz", *args, status=None)
        self.assertEqual(self.query("SELECT detail, log FROM divergences"), [])
        runnable = sum(self.runs_on_cpu(one) for one in range(seed, seed + 128))
        self.assertEqual((summary["kernels"], summary["compared"]), (128, runnable))

    def test_gcc_with_sanitizers(self):
        self.agree("host-gcc", 1000)

    @needs_plain_build  # One process cannot hold both gcc's and clang's ASan.
    def test_clang_with_sanitizers(self):
        self.agree("host-clang", 2000)


@needs("gcc", "g++")
class KernelsLeftOut(PlantedTest):
    def fuzz(self, builds, *args, status):
        self.write("c.yaml", f"device: cpu\nbuilds: [{builds}]\n")
        return self.warpdiff("fuzz", "--config", "c.yaml", "--count", 1, *args, status=status)

    def test_a_family_that_no_build_takes_is_refused(self):
        done = self.fuzz("host-gcc -O0", "--family", "tensor", status=125)
        self.assertIn("none of the builds can take kernels of the tensor family", done.stderr)
        self.assertEqual(os.listdir(self.folder), ["c.yaml"])

    @needs("ptxas")
    def test_a_build_that_takes_none_is_skipped(self):
        for family, idle, words in [
            ("tensor", "host-gcc", "tested only for crashes"),
            ("types", "ptxas", "Kernels ran on the CPU"),
            ("object", "ptxas", "Kernels ran on the CPU"),
        ]:
            with self.subTest(family):
                done = self.fuzz("host-gcc -O0, ptxas -O0", "--family", family, "--seed", 1, status=0)
                self.assertRegex(done.stderr, f'skipped "{idle}@.*cannot take kernels of the {family}')
                self.assertIn("1 kernels in 1 builds", done.stdout)
                self.assertIn(words, done.stdout)

    def test_seeds_that_no_build_takes_are_no_pass(self):
        families = ("--family", "tensor,atomic")
        kernels = (self.warpdiff_json("gen", "--seed", seed, *families)[0] for seed in range(100))
        seed = next(kernel["seed"] for kernel in kernels if kernel["family"] == "tensor")
        done = self.fuzz("host-gcc -O0", *families, "--seed", seed, "--junit", "r.xml", status=125)
        self.assertIn("nothing was tested", done.stderr)
        self.assertIn("<failure", (self.folder / "r.xml").read_text())


@needs("clang", "nvcc")
class Environment(PlantedTest):
    def test_flags_in_the_environment_change_no_build(self):
        self.write("c.yaml", "device: cpu\nbuilds: [host-clang -O2]\nfamilies: float\n")
        fuzz = ("fuzz", "--config", "c.yaml", "--seed", 0, "--count", 8, "--no-triage")
        done = self.warpdiff(*fuzz, env={"CCC_OVERRIDE_OPTIONS": "+-ffast-math"})
        self.assertIn("Only a project's builds get CCC_OVERRIDE_OPTIONS", done.stderr)

    def test_nvcc_keeps_its_host_compiler_and_a_project_all(self):
        spy = f'echo "$NVCC_APPEND_FLAGS" >>{self.folder}/seen\nexec {find_tool("nvcc")} "$@"\n'
        self.write("../spy/nvcc", "#!/bin/sh\n" + spy).chmod(0o755)
        flags = "--use_fast_math -ccbin g++ -DX"
        self.env.update(PATH=f"{self.folder.parent}/spy:{self.env['PATH']}", NVCC_APPEND_FLAGS=flags)
        self.write("c.yaml", "device: cpu\nbuilds: [nvcc]\n")
        self.warpdiff("fuzz", "--config", "c.yaml", "--count", 1, status=None)
        self.assertEqual(set((self.folder / "seen").read_text().splitlines()), {"-ccbin g++"})
        project = ("--build", 'echo "$NVCC_APPEND_FLAGS"; false', "--run", "true")
        self.assertIn(flags, self.warpdiff("check", *project, "--config", "c.yaml", status=125).stderr)


@needs("gcc", "g++")
class Stopping(PlantedTest):
    def test_ctrl_c_keeps_the_results(self):
        self.wrap("gcc")
        self.plant("lost-store=in0")
        self.write("config.yaml", CPU_CONFIG + "batch: 2\nfamilies: arith\n")
        process = self.start("fuzz", "--config", "config.yaml", "--time", "1h", "--no-triage")
        self.assertIn("Fuzzing on", process.stderr.readline())
        while process.poll() is None and not self.query("SELECT id FROM divergences"):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=120)
        self.assertEqual(process.returncode, 1, out + err)
        self.assertIn("Stopped early", out)
        [(kernels,)] = self.query("SELECT kernels FROM campaigns")
        self.assertEqual(self.query("SELECT sum(kernels) FROM blocks"), [(kernels,)])
        self.assertIn(f"{kernels} kernels in 1 builds", out)
        self.assertIn("warpdiff show D1", out)

        [shown] = self.warpdiff_json("show", "d1")
        source = self.warpdiff("gen", "--seed", shown["seed"], "--family", "arith").stdout
        self.assertIn(shown["source"], source)
        text = self.warpdiff("show", "D1").stdout
        for part in "wrong-value in host-gcc@", "(never written)", "__global__", "in0 = {", "-O1":
            self.assertIn(part, text)


@needs("gcc")
class Sharing(PlantedTest):
    def setUp(self):
        super().setUp()
        self.write("c.yaml", "device: cpu\nbuilds: [host-gcc -O0]\n")
        self.warpdiff("fuzz", "--config", "c.yaml", "--count", 1, "--family", "ARITH", "--db", "t/a.db")

    def test_a_family_in_capitals_resumes(self):
        self.assertEqual(self.warpdiff_json("fuzz", "--resume", "--db", "t/a.db")[0]["campaign"], 1)

    def test_one_who_may_only_read_leaves_nothing(self):
        program = shutil.copy(WARPDIFF, self.folder)
        self.folder.parent.chmod(0o755)
        (self.folder / "t/a.db").chmod(0o444)
        user = 65534 if os.geteuid() == 0 else None
        for mode in 0o555, 0o777:
            (self.folder / "t").chmod(mode)
            subprocess.run([program, "list", "--db", "t/a.db"], cwd=self.folder, user=user, check=True, capture_output=True)
            self.assertEqual(os.listdir(self.folder / "t"), ["a.db"])

    def test_a_link_to_the_dashboard_stays_one(self):
        (self.folder / "link.html").symlink_to(self.write("page.html", ""))
        self.warpdiff("dashboard", "-o", "link.html", "--db", "t/a.db")
        self.assertIn("<html", (self.folder / "page.html").read_text())


class Gen(PlantedTest):
    def test_a_kernel_is_a_function_of_its_seed(self):
        first, again, other = (self.warpdiff("gen", "--seed", seed).stdout for seed in (7, 7, 9))
        self.assertIn("__global__", first)
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)

    def test_families(self):
        for family in "arith", "binning", "index", "printf":
            [kernel] = self.warpdiff_json("gen", "--seed", 1, "--family", family)
            self.assertEqual(kernel["family"], family)
            self.assertGreater(kernel["ops"], 0)


class BadInput(PlantedTest):
    def refused(self, words, *args):
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        done = self.warpdiff(*args, status=2)
        self.assertRegex(done.stderr, words)
        self.assertEqual(done.stdout, "")
        self.assertEqual({path: path.read_bytes() for path in self.folder.iterdir()}, before)

    def test_flags(self):
        for words, *args in [
            ("--cuont", "--cuont", "5"),
            ("--count", "--count", "five"),
            ("--time", "--time", "soon"),
            ('did you mean "arith"', "--family", "airth"),
            ("--device", "--device", "tpu"),
            ('did you mean "nvrtc"', "--toolchain", "nvrct"),
            ("missing.yaml", "--config", "missing.yaml"),
            ("the database itself", "--db", "a.db", "--junit", "./a.db"),
            ("cannot be written", "--junit", "/dev/null/a.xml"),
        ]:
            with self.subTest(args):
                self.refused(words, "fuzz", *args)

    def test_configs(self):
        for words, text in [
            ('c.yaml:2: unknown key "biulds"; did you mean "builds"', "count: 1\nbiulds: []\n"),
            ("c.yaml:2: .*time", "count: 1\r\ntime: soon\r\n"),
            (r"c.yaml:\d: ", "count: 1\nfamilies: [arith\n"),
            ("c.yaml:2: .*airth", "count: 1\nfamilies: [airth]\n"),
            ("c.yaml:3: .*host-gc", "device: cpu\nbuilds:\n  - host-gc -O2\n"),
        ]:
            with self.subTest(text):
                self.write("c.yaml", text)
                self.refused(words, "fuzz", "--config", "c.yaml")

    def test_databases(self):
        self.write("notes.db", "Not a database, but worth keeping.\n" * 9)
        self.query("CREATE TABLE other (x)", db="other.db")
        self.query(f"PRAGMA application_id = {int.from_bytes(b'WDif', 'big')}", db="newer.db")
        self.query("PRAGMA user_version = 999", db="newer.db")
        for name, words in [
            ("notes.db", "not a warpdiff database"),
            ("other.db", "not a warpdiff database"),
            ("newer.db", "made by a newer warpdiff"),
        ]:
            for command in ["fuzz", "--count", 1], ["list"], ["report", "B1", "-o", "out"]:
                with self.subTest(name=name, command=command):
                    self.refused(f"{name}: {words}", *command, "--db", name)
        self.refused("no database here", "show", "B1")
