"""What `fuzz --resume` takes, and what it refuses."""

import json
import os
import subprocess

from planted import PlantedTest
from support import WARPDIFF, needs

CONFIG = "device: cpu\nbuilds: [host-gcc@30 -O0]\nbatch: 1\nfamilies: [arith]\n"


@needs("gcc")
class ResumeTest(PlantedTest):
    uses_cuda = False

    def setUp(self):
        super().setUp()
        self.release(30)
        self.write("c.yaml", CONFIG)
        self.fuzz = ["fuzz", "--config", "c.yaml", "--seed", 1, "-j", 1]

    def refusal(self, *options):
        return self.warpdiff("fuzz", "--resume", *options, status=2).stderr

    def setting(self, name):
        return json.loads(self.query("SELECT settings FROM campaigns")[0][0])[name]

    def test_whatever_differs_is_refused(self):
        self.release(31)
        self.warpdiff(*self.fuzz, "--count", 1)
        for options, message in [
            (["--count", 2], "--count 1, not 2"),
            (["--family", "warp"], "--family arith, not warp"),
            (["--device", "gpu"], "--device cpu, not gpu"),
            (["--arch", "sm_80"], "--arch sm_90, not sm_80"),
            (["--no-triage"], "triage.enabled true, not false"),
            (["--toolchain", "host-gcc@31"], "host-gcc@30 -O0"),
            (["--baseline", "host-gcc@31"], "--baseline none"),
            (["--shard", "1/2"], "no such campaign"),
        ]:
            self.assertIn(message, self.refusal(*options))
        for text, message in [
            ("batch: 32", "batch 1, not 32"),
            ("time: 1h", "time 0, not 3600"),
            ("count: 3", "--count 1, not 3"),
            ("generator: {floats: no}", "generator.floats"),
            ("timeouts: {kernel: 2s}", "timeouts.kernel 1, not 2"),
            ("triage: {avoid: 0.5}", "triage.avoid 0.99, not 0.5"),
            ("builds: [host-gcc@30 -O0, host-gcc@30 -O1]", "host-gcc@30 -O1"),
        ]:
            self.write("other.yaml", text)
            self.assertIn(message, self.refusal("--config", "other.yaml"))
        self.warpdiff(*self.fuzz, "--count", 1, "--resume", "--arch", "sm_90")
        self.warpdiff("fuzz", "--resume", "--time", "2h")
        self.warpdiff("fuzz", "--resume")
        self.assertEqual(self.setting("time"), 7200)

    def test_the_same_toolchains_and_baseline_are_taken(self):
        self.release(31)
        options = ["--count", 1, "--toolchain", "host-gcc@31", "--baseline", "host-gcc@30"]
        self.warpdiff(*self.fuzz, *options)
        for again in options, options[2:4], []:
            [summary] = self.warpdiff_json("fuzz", "--resume", *again)
            self.assertEqual((summary["campaign"], summary["builds"]), (1, 2))

    def test_a_compiler_upgraded_in_place_is_refused(self):
        self.warpdiff(*self.fuzz, "--count", 1)
        compiler = self.folder / "bin/gcc-30"
        text = compiler.read_text()
        for version in "30.2.0", "31.1.0":
            compiler.write_text(text.replace("30.1.0", version))
            self.assertIn("built with host-gcc 30.1.0", self.refusal())

    def test_a_compiler_rebuilt_in_place_is_refused(self):
        """Behind a wrapper, it is a program with no build id, and a library that has one."""
        library = "-shared -Wl,--build-id -o lib/libpass.so"
        program = "-Wl,--build-id=none,--no-as-needed,-rpath,$ORIGIN/../lib -Llib -lpass -o bin/cc"
        tree = self.write("my llvm/both.c", "int pass = N; int main() {}").parent
        for name in "bin", "lib":
            (tree / name).mkdir()

        def build(part, number):
            subprocess.run(["gcc", "both.c", f"-DN={number}", *part.split()], cwd=tree, check=True)

        build(library, 1)
        build(program, 1)
        wrapper = self.folder / "bin/gcc-30"
        wrapper.write_text(wrapper.read_text().replace("\n", f"\n'{tree}/bin/cc'\n", 1))
        self.warpdiff(*self.fuzz, "--count", 1)
        for part in library, program:
            build(part, 2)
            self.assertIn("host-gcc@30 has been rebuilt", self.refusal())
            build(part, 1)
        self.warpdiff("fuzz", "--resume")

    def test_a_compiler_that_is_killed_is_not_taken_for_another(self):
        wrapper = self.folder / "bin/gcc-30"
        dies = f"\n[ -z \"$LD_DEBUG\" ] || [ ! -e '{self.folder}/dies' ] || kill -KILL $$\n"
        wrapper.write_text(wrapper.read_text().replace("\n", dies, 1))
        self.warpdiff(*self.fuzz, "--count", 1)
        marker = self.write("dies", "")
        self.assertIn("host-gcc@30 was killed", self.warpdiff("fuzz", "--resume", status=125).stderr)
        marker.unlink()
        self.warpdiff("fuzz", "--resume")

    def test_a_running_campaign_is_refused_and_a_killed_one_is_not(self):
        campaign = self.start(*self.fuzz)
        any(line.startswith("Fuzzing on") for line in campaign.stderr)
        while not self.query("SELECT 1 FROM campaigns"):
            self.assertIsNone(campaign.poll())
        self.assertIn("campaign 1 is still running", self.refusal())
        campaign.kill()
        [summary] = self.warpdiff_json("fuzz", "--resume", "--time", "0.01s")
        self.assertEqual(summary["campaign"], 1)

    def test_two_that_start_at_once_make_one_campaign(self):
        self.warpdiff(*self.fuzz, "--count", 1)
        both = [self.start(*self.fuzz, "--seed", 9, "--resume") for _ in range(2)]
        first_lines = sorted(process.stderr.readline() for process in both)
        self.assertRegex("".join(first_lines), "^Fuzzing on .*\nwarpdiff: .* is still running")

    def test_jobs_follow_the_affinity(self):
        subprocess.run(
            [WARPDIFF, "fuzz", "--config", "c.yaml", "--count", "1", "--seed", "1"],
            cwd=self.folder,
            env=self.env,
            capture_output=True,
            check=True,
            preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]),
        )
        self.assertEqual(self.setting("jobs"), 1)
