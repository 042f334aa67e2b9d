"""Campaigns on a machine that kills processes and runs out of disk, memory and GPUs."""

import contextlib
import os
import random
import shlex
import signal
import subprocess
import time
from pathlib import Path

from campaigns import COUNT, CampaignTest
from mock_gpu import campaign_driver
from planted import CPU_CONFIG, PlantedTest
from support import WARPDIFF, find_tool, needs, needs_no_gpu, starts_first

KILLS = 20


def family_of(pid):
    """The process and all that it has started."""
    children = []
    with contextlib.suppress(OSError):
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            children += listing.read_text().split()
    return [pid, *(member for child in children for member in family_of(int(child)))]


def processes_in(folder):
    """Those that work in the folder or below it."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with contextlib.suppress(OSError):
            found += [link] if os.readlink(link).startswith(str(folder)) else []
    return found


@needs("gcc")
class SurvivalTest(CampaignTest):
    def disturb(self, db, seconds):
        """Kills a worker, if there is one, and then the campaign. False if it ended first."""
        process = self.start(*self.fuzz, "--resume", "--db", db)
        if random.random() < 0.8:  # The others strike while it starts.
            any(line.startswith("Fuzzing on") for line in process.stderr)
        time.sleep(seconds / 2)
        with contextlib.suppress(IndexError, ProcessLookupError):
            os.kill(random.choice(family_of(process.pid)[1:]), signal.SIGKILL)
        time.sleep(seconds / 2)
        process.kill()
        _, errors = process.communicate()
        self.assertIn(process.returncode, (-signal.SIGKILL, 1, 125), errors)
        return process.returncode == -signal.SIGKILL

    @starts_first
    def test_killed_at_random_moments(self):
        temporary = self.folder / "tmp"
        temporary.mkdir()
        self.env["TMPDIR"] = str(temporary)
        [whole] = self.warpdiff_json(*self.fuzz, "--db", "whole.db", status=1)
        kills, names = 0, ["0.db"]
        while kills < KILLS:
            if self.disturb(names[-1], random.expovariate(20 / min(whole["seconds"], 8))):
                kills += 1
            else:
                names.append(f"{len(names)}.db")
        for db in names:
            [summary] = self.warpdiff_json(*self.fuzz, "--resume", "--db", db, status=1)
            self.assertEqual((summary["campaign"], summary["kernels"]), (1, COUNT))
            self.assert_same_results(db, "whole.db")
        self.assertEqual(list(temporary.iterdir()), [])
        self.assertEqual(processes_in(self.folder), [])

    def test_full_disk(self):
        (self.folder / "disk").mkdir()
        mount = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=300k none disk && eval "$0"']
        if subprocess.run([*mount, "true"], cwd=self.folder, capture_output=True).returncode:
            self.skipTest("needs the right to mount a small disk in a namespace")
        fuzz = shlex.join(map(str, [WARPDIFF, *self.fuzz, "--no-triage", "-j", 1]))
        script = f"{fuzz} --db disk/w.db; status=$?; cp disk/* .; exit $status"
        done = subprocess.run(
            [*mount, script], cwd=self.folder, env=self.env, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, 125, done.stderr)
        self.assertRegex(done.stderr, "warpdiff: disk/w.db: .* check that the disk has room")
        self.assert_intact("w.db")
        self.assertIn(len(self.blocks("w.db")), range(1, COUNT // 2))
        [summary] = self.warpdiff_json("fuzz", "--resume", "--db", "w.db", status=1)
        self.assertEqual(summary["kernels"], COUNT)

    def test_readers_and_a_clean_stop(self):
        self.plant()
        campaign = self.start("fuzz", "--config", "c.yaml", "--time", "1h")
        any(line.startswith("Fuzzing on") for line in campaign.stderr)
        while len(self.blocks("results/warpdiff.db")) < 4:
            self.assertIsNone(campaign.poll())
            self.warpdiff("list")
            self.warpdiff("merge", "results/warpdiff.db", "--db", "copy.db")
        campaign.terminate()
        self.assertIn("warpdiff fuzz --resume", campaign.communicate()[0])
        self.assertEqual(campaign.returncode, 0)
        self.assertIn("--count", self.warpdiff("fuzz", "--resume", "--count", 5, status=2).stderr)
        before = self.blocks("results/warpdiff.db")
        self.warpdiff("fuzz", "--resume", "--time", "0.01s")  # That much has passed already.
        self.assertEqual(self.blocks("results/warpdiff.db"), before)


@needs("gcc")
class MemoryTest(PlantedTest):
    def test_compiler_out_of_memory_is_no_bug_and_holds_up_no_other_block(self):
        mark = self.landmarks(range(0, 8, 2), "arith")[2]
        self.write(
            "bin/gcc",
            f'#!/bin/sh\n[ "$HUNGRY" ] && grep -qs {mark} kernel.cpp && ulimit -v 20000 &&\n'
            f"  exec awk 'BEGIN {{ for (s = 1; ; ) s = s s }}'\n"
            f'exec {find_tool("gcc")} "$@"\n',
        ).chmod(0o755)
        self.env["PATH"] = f"{self.folder}/bin:{self.env['PATH']}"
        self.write("c.yaml", CPU_CONFIG + "batch: 2\nseed: 0\ncount: 8\nfamilies: [arith]\n")
        [cut] = self.warpdiff_json("fuzz", "--config", "c.yaml", env={"HUNGRY": "1"}, status=125)
        self.assertEqual((cut["kernels"], cut["blocks_left"], cut["divergences"]), (6, 1, 0))
        [rest] = self.warpdiff_json("fuzz", "--resume")
        self.assertEqual((rest["kernels"], rest["compared"]), (8, 2))


@needs("gcc", "nvcc")
@needs_no_gpu
class MockGpuTest(PlantedTest):
    def setUp(self):
        super().setUp()
        self.launches = self.folder / "launches"
        self.env.update(LD_LIBRARY_PATH=campaign_driver(), MOCK_LAUNCHES=str(self.launches))
        self.write("c.yaml", "device: gpu\nbatch: 2\nseed: 0\nbuilds: [nvrtc | driver]\n")
        self.fuzz = ["fuzz", "--config", "c.yaml", "--no-triage", "--family", "arith", "-j", 1]

    def test_every_gpu_is_used(self):
        [summary] = self.warpdiff_json(*self.fuzz, "--count", 4, status=1)
        self.assertEqual(summary["gpus"], 2)
        self.assertEqual(set(self.launches.read_text().split()[1:]), {"0", "1"})

    def test_a_lost_gpu_is_no_bug(self):
        done = self.warpdiff(*self.fuzz, env={"MOCK_LOST_AFTER": "1"}, status=125)
        self.assertRegex(done.stderr, "warpdiff: Mock . no longer runs even a trivial kernel")
        self.assertEqual(self.query("SELECT count(*) FROM divergences"), [(0,)])

    def test_a_stalled_gpu_is_no_bug_and_is_not_waited_out(self):
        env = {"MOCK_CUDA_STALL": str(self.folder / "stalled"), "MOCK_CUDA_SECOND": "70"}
        done = self.warpdiff(*self.fuzz, "--time", "3s", env=env, status=125)
        self.assertIn("the GPU has stalled", done.stderr)
        self.assertEqual(self.query("SELECT count(*) FROM divergences"), [(0,)])

    def test_a_build_whose_images_never_load_is_an_error(self):
        options = {"env": {"MOCK_CUDA_BATCH": "unloadable"}, "status": 125}
        done = self.warpdiff(*self.fuzz, "--count", 4, "--junit", "r.xml", **options)
        self.assertRegex(done.stdout, r'4 kernels were not checked in "nvrtc.*did not load.*\(209\)')
        self.assertRegex(done.stderr, 'no image of "nvrtc.*driver.*" loaded')
        self.assertIn("None of its images loaded", (self.folder / "r.xml").read_text())

    def test_kernels_that_do_not_run_are_counted(self):
        """The mock has only the first kernel of each batch."""
        env = {"MOCK_CUDA_BATCH": "refused"}
        [summary] = self.warpdiff_json(*self.fuzz, "--count", 4, env=env)
        self.assertEqual(summary["compared"], 0)
        absent, refused = summary["not_run"]
        self.assertEqual((absent["cause"], absent["kernels"]), ("not-loaded", 2))
        self.assertEqual((refused["cause"], refused["kernels"]), ("refused", 2))
        self.assertIn("(701)", refused["message"])
        self.assertRegex(refused["build"], "^nvrtc.*driver")

    def test_a_stop_before_the_first_kernel_is_no_pass(self):
        self.env["MOCK_CUDA_BATCH"] = "hang"
        campaign = self.start(*self.fuzz, "--junit", "r.xml")
        any(line.startswith("Fuzzing on") for line in campaign.stderr)
        campaign.terminate()
        self.assertIn("0 kernels", campaign.communicate()[0])
        self.assertEqual(campaign.returncode, 130)
        self.assertIn("before it tested anything", (self.folder / "r.xml").read_text())
