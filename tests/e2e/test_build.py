"""Installing and packaging, and the test runner's own counting."""

import os
import re
import subprocess
import sys
import unittest

from mock_gpu import MockGpuTest
from support import ROOT, WARPDIFF, WarpdiffTest, needs, needs_plain_build
from test_scan import LEAST


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@needs("make", "readelf", "gcc")
@unittest.skipUnless((WARPDIFF.parent / "libwarpdiff.a").exists(), "needs a build folder")
class PackageTest(WarpdiffTest):
    def make(self, *args):
        """Runs make without rebuilding anything that other tests are using."""
        build = WARPDIFF.parent
        build = build.relative_to(ROOT) if build.is_relative_to(ROOT) else build
        kept = [f"--old-file={build}/{name}" for name in ("warpdiff", "libwarpdiff.a")]
        output("make", "-s", "-C", ROOT, f"BUILD={build}", *kept, *args)

    def check_a_night(self, scripts):
        """The scripts and the configs that --help names work with no source tree in sight."""
        self.write("bin/sbatch", '#!/bin/sh\necho "$@" >>submitted; echo 7\n').chmod(0o755)
        env = {**self.env, "PATH": f"{self.folder}/bin:{self.env['PATH']}"}
        env.pop("WARPDIFF", None)
        elsewhere = self.folder / "elsewhere"
        elsewhere.mkdir()
        options = ["--device", "cpu", "--toolchain", "host-gcc", "--count", "1", "--seed", "1"]
        for command in (
            [scripts / "nightly.sh", "night", *options, "--config", "configs/quick.yaml"],
            [scripts / "slurm/submit.sh", "team.db", "2"],
        ):
            done = subprocess.run(command, cwd=elsewhere, env=env, capture_output=True, text=True)
            self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn('failures="0"', (elsewhere / "night/fuzz.xml").read_text())
        submitted = (elsewhere / "submitted").read_text()
        self.assertRegex(submitted, f"{scripts}/slurm/task.sh {self.folder}/(my tools/)?bin/warpdiff")

    def check_the_recorder(self, binary):
        command = [binary, "record", "-o", self.folder / "run", "--", "sh", "-c", "echo $CUDA_INJECTION64_PATH"]
        said = subprocess.run(command, capture_output=True, text=True, env=self.env)
        self.assertEqual(said.stdout, f"{binary.parents[1]}/lib/warpdiff/libwarpdiff-recorder.so\n")
        self.assertIn("launched no kernel", said.stderr)

    def check_verdicts(self, binary):
        """With the mock GPU, and no compiler but a ptxas that is a script."""
        machine = MockGpuTest()
        machine.setUp()
        self.addCleanup(machine.doCleanups)
        machine.assemblers({"13.0": "wrong"})
        machine.write("k.ptx", LEAST)
        for words, said in [
            (["check", "add.yaml"], "miscompile in ptxas"),
            (["scan", "--device", "ptx", "k.ptx"], "min-of-negated in least"),
        ]:
            done = subprocess.run(
                [binary, *words], cwd=machine.folder, env=machine.env, capture_output=True, text=True
            )
            self.assertIn(said, done.stdout, done.stderr)

    def test_install(self):
        prefix = self.folder / "my tools"
        self.make("install", f"PREFIX={prefix}")
        self.assertIn("warpdiff", output(prefix / "bin/warpdiff", "--version"))
        self.assertTrue((prefix / "share/warpdiff/docs/config.md").is_file())
        self.assertIn(".SS fuzz", (prefix / "share/man/man1/warpdiff.1").read_text())
        self.check_the_recorder(prefix / "bin/warpdiff")
        self.check_verdicts(prefix / "bin/warpdiff")
        self.check_a_night(prefix / "share/warpdiff/scripts")

    @needs_plain_build
    def test_dist_needs_only_the_c_library(self):
        self.make("dist")
        [archive] = WARPDIFF.parent.glob("warpdiff-*.tar.gz")
        output("tar", "-xf", archive, "-C", self.folder, "--strip-components=1")
        binary = self.folder / "bin/warpdiff"
        self.assertEqual(output(binary, "--version"), self.warpdiff("--version").stdout)
        needed = set(re.findall(r"NEEDED.*\[(\w+)", output("readelf", "-d", binary)))
        self.assertEqual(needed - {"libm", "libdl", "libpthread", "ld"}, {"libc"})
        self.assertTrue((self.folder / "corpus/min-of-negated.yaml").is_file())
        self.assertIn(".SS fuzz", (self.folder / "share/man/man1/warpdiff.1").read_text())
        self.check_the_recorder(binary)
        self.check_verdicts(binary)
        self.check_a_night(self.folder / "scripts")


SAMPLE = """
import unittest
class Plain(unittest.TestCase):
    def test_passes(self): pass
    def test_skips(self): self.skipTest("no moon")
    def test_fails_twice(self):
        for n in 1, 2:
            with self.subTest(n): self.fail("wrong")
class Shared(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no set-up")
    def test_never_runs(self): pass
"""


class RunnerTest(WarpdiffTest):
    def run_tests(self, *words, require_gpu=""):
        folders = ["--tests", self.folder / "tests", "--build", self.folder / "build"]
        command = [sys.executable, ROOT / "tests/run.py", *folders, *words]
        env = {**os.environ, "WARPDIFF_REQUIRE_GPU": require_gpu}
        result = subprocess.run(command, stdout=subprocess.PIPE, text=True, env=env)
        return result.returncode, result.stdout.splitlines()

    def test_every_way_to_fail_is_counted(self):
        self.write("tests/e2e/test_sample.py", SAMPLE)
        self.write("tests/e2e/test_broken.py", "import no_such_module")
        self.write("tests/unit/test_unbuilt.c", "")
        for name, script in {
            "fine": "echo 1..2; echo ok 1 /a; echo 'ok 2 /b # SKIP no GPU'",
            "fails": "echo 1..1; echo not ok 1 /c; exit 1",
            "crashes": "echo 1..1; echo ok 1 /d; kill -KILL $$",
            "quits": "echo 1..2; echo ok 1 /e",
        }.items():
            self.write(f"tests/unit/test_{name}.c", "")
            self.write(f"build/tests/unit/test_{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)

        status, lines = self.run_tests()
        self.assertEqual((status, lines[-1]), (1, "4 passed, 7 failed, 2 skipped"))
        self.assertIn("skipped /b: no GPU", lines)
        self.assertIn("skipped test_sample.Plain.test_skips: no moon", lines)
        status, lines = self.run_tests("fine", "passes")
        self.assertEqual((status, lines[-1]), (0, "2 passed, 0 failed, 1 skipped"))
        self.assertEqual(self.run_tests("nothing-like-it")[0], 1)

    def test_only_skipped_gpu_tests_can_be_made_to_fail(self):
        self.write("tests/e2e/test_sample.py", SAMPLE)
        self.write("tests/e2e/test_sample_gpu.py", SAMPLE)
        self.write("tests/unit/test_skips.c", "")
        script = "#!/bin/sh\necho 1..2; echo ok 1 /a/gpu/b; echo 'ok 2 /a/gpu/c # SKIP no GPU'\n"
        self.write("build/tests/unit/test_skips", script).chmod(0o755)
        status, lines = self.run_tests("skips")
        self.assertEqual((status, lines[-1]), (0, "1 passed, 0 failed, 3 skipped"))
        status, lines = self.run_tests("skips", require_gpu="1")
        self.assertEqual((status, lines[-1]), (1, "1 passed, 2 failed, 1 skipped"))
        self.assertIn("FAILED /a/gpu/c", lines)
