"""scripts/nightly.sh, and the job array on a real Slurm."""

import os
import shlex
import subprocess
import unittest

from campaigns import CampaignTest
from planted import CPU_CONFIG
from support import ROOT, WARPDIFF, needs

# Submits, and waits until the array and the merge have ended.
SUBMIT = '{} && while [ -n "$(squeue --noheader)" ]; do sleep 1; done; scontrol -o show jobs'


@needs("gcc")
class NightlyTest(CampaignTest):
    def script(self, *command, status=0, **env):
        done = subprocess.run(
            list(map(str, command)),
            cwd=self.folder,
            env={**self.env, "WARPDIFF": str(WARPDIFF), **env},
            capture_output=True,
            text=True,
            timeout=600,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout

    def test_only_the_first_night_of_a_bug_fails(self):
        """Its compiler is known only by its path, and its folder has had another database."""
        self.plant()
        self.write("c.yaml", CPU_CONFIG + "triage: {reduce_time: 0.01s}\n")
        self.release(31, "compiler-crash=*in0")
        mine = (self.folder / "bin/gcc-31").rename(self.write("mine/gcc", ""))
        page = self.write("the night/reports/B1/report.md", "On an earlier database.")
        night = [ROOT / "scripts/nightly.sh", "the night", "--count", 1, "--family", "arith"]
        night += ["--seed", 0, f"--toolchain={mine}"]
        self.script(*night, status=1, WARPDIFF_CONFIG="c.yaml")
        self.assertIn("it fails as described", page.read_text())
        self.assertTrue(list(self.folder.glob("the night/reports.old-*/B1/report.md")))
        self.assertEqual(self.query("SELECT bug FROM bisections", db="the night/warpdiff.db"), [(1,)])
        self.script(*night, WARPDIFF_CONFIG="c.yaml")
        for name in "replay.xml", "fuzz.xml", "dashboard.html":
            self.assertIn("planted", (self.folder / "the night" / name).read_text())
        self.assertRegex((self.folder / "the night/replay.xml").read_text(), r'"B1 in host-gcc@31.*\n.*fails')

    def test_a_report_that_is_not_confirmed_fails_one_night(self):
        stub = """#!/bin/sh
            [ $1 = list ] && echo B1 new
            [ $1 = report ] && mkdir "$4" && : >"$4/report.md" && exit 125
            exit 0"""
        self.write("stub", stub).chmod(0o755)
        self.write("night/warpdiff.db", "bugs")
        for status in 125, 0:
            self.script(ROOT / "scripts/nightly.sh", "night", status=status, WARPDIFF="./stub")

    def test_an_earlier_campaigns_queue_leaves_time_to_fuzz_and_counts(self):
        self.crash_on_every_kernel()
        self.warpdiff(*self.fuzz, "--count", 1, "--no-triage", status=1)
        self.plant(f"compiler-crash={self.landmarks(range(4), 'arith')[0]}")
        again = ["--family", "arith", "--seed", 2, "--time", "0.001s", "-j", 1, "--junit", "j.xml"]
        [summary] = self.warpdiff_json("fuzz", "--config", "c.yaml", *again, status=1)
        self.assertEqual((summary["kernels"], summary["divergences"]), (2, 0))
        self.assertIn("<failure", (self.folder / "j.xml").read_text())

    def test_the_scripts_need_a_gpu_unless_told_otherwise(self):
        self.env["CUDA_VISIBLE_DEVICES"] = ""
        self.plant()
        options = ["--count", 1, "--seed", 100, "--toolchain", "host-gcc"]
        night = [ROOT / "scripts/nightly.sh", "night", *options]
        self.script(*night, status=125)
        self.assertIn("cannot use the GPU", (self.folder / "night/fuzz.xml").read_text())
        self.script(*night, WARPDIFF_DEVICE="cpu")
        self.script(*night, "--device=cpu")  # This one replays too.
        self.script(*night, "--db", "mine.db", status=2)
        task = [ROOT / "scripts/slurm/task.sh", WARPDIFF, ".", 1, *options]
        self.script(*task, status=125, SLURM_ARRAY_TASK_ID="1")
        self.script(*task, "--device", "cpu", SLURM_ARRAY_TASK_ID="1")

    def test_a_task_that_cannot_save_its_shard_keeps_it(self):
        task = [ROOT / "scripts/slurm/task.sh", WARPDIFF, "gone", 1, "--config", "c.yaml"]
        slurm = {"SLURM_ARRAY_TASK_ID": "1", "SLURM_TMPDIR": "."}
        self.script(*task, "--seed", 100, "--count", 2, status=1, **slurm)
        [db] = self.folder.glob("warpdiff-shard-*/shard.db")
        self.assertEqual(self.query("SELECT kernels FROM campaigns", db=db), [(2,)])

    def test_a_merge_holds_the_teams_lock(self):
        self.write("run/shard-1.db", "")
        self.write("run/shard-1.status", "0")
        self.write("probe", "#!/bin/sh\nflock -n team.db.lock echo free || echo held\n").chmod(0o755)
        said = self.script(ROOT / "scripts/slurm/merge.sh", "./probe", "run", 1, "team.db")
        self.assertEqual(set(said.split()), {"held"})

    def submit(self, *arguments, task_options):
        submit = shlex.join(map(str, [ROOT / "scripts/slurm/submit.sh", *arguments]))
        local = [ROOT / "scripts/slurm/local.sh", "sh", "-c", SUBMIT.format(submit)]
        return self.script(*local, TASK_OPTIONS=task_options)

    on_request = unittest.skipUnless(
        os.environ.get("WARPDIFF_TEST_SLURM"), "starts Slurm; as root, set WARPDIFF_TEST_SLURM=1"
    )

    @on_request
    def test_slurm_shards_equal_one_run(self):
        self.warpdiff(*self.fuzz, "--db", "whole.db", status=1)
        jobs = self.submit("team/w.db", 4, *self.options, task_options="--cpus-per-task=1")
        self.assertRegex(jobs, "JobName=warpdiff-merge .* ExitCode=1:0")
        self.assertEqual(self.query("SELECT count(*) FROM campaigns", db="team/w.db"), [(4,)])
        self.assert_same_results("team/w.db", "whole.db")

    @on_request
    def test_slurm_signal_stops_a_task_cleanly(self):
        self.warpdiff(*self.fuzz, "--db", "team/w.db", status=1)
        bugs = len(self.bugs("team/w.db"))
        forever = ["--config", "c.yaml", "--time", "1h", "--seed", 1000]
        jobs = self.submit("team/w.db", 1, *forever, task_options="--time=3")
        self.assertNotIn("TIMEOUT", jobs)
        [run] = (self.folder / "team/runs").iterdir()
        self.assertIn("Stopped early", (run / "shard-1.log").read_text())
        self.assertEqual(len(self.bugs(run / "shard-1.db")), bugs)
        last = "SELECT kernels > 0, finished FROM campaigns WHERE id = 2"
        self.assertEqual(self.query(last, db="team/w.db"), [(1, None)])
