"""Drivers that are missing, broken or short of a GPU, and what `doctor` makes of them."""

import xml.etree.ElementTree as ElementTree

from mock_gpu import MockGpuTest, campaign_driver
from support import WarpdiffTest, needs, needs_no_gpu


class BrokenDriverTest(MockGpuTest):
    def test_no_command_falls_back(self):
        self.assemblers({"12.4": "right"})
        self.write("short/libcuda.so.1", "")
        for env in (
            {"MOCK_CUDA_FAIL": "cuInit 803"},
            {"MOCK_CUDA_FAIL": "cuInit 100"},
            {"MOCK_CUDA_FAIL": "cuDevicePrimaryCtxRetain 46"},
            {"LD_LIBRARY_PATH": str(self.folder / "short")},
        ):
            for command in ["fuzz"], ["check", "add.yaml"], ["bisect", "add.yaml"], ["doctor"]:
                with self.subTest(env=env, command=command):
                    done = self.warpdiff(*command, env=env, status=125)
                    self.assertIn("cannot use the GPU", done.stdout + done.stderr)
                    self.assertNotIn("Ready", done.stdout)

    @needs_no_gpu
    def test_only_a_stub_or_hidden_gpus_are_no_gpu(self):
        for env, cause in (
            ({"MOCK_CUDA_FAIL": "cuDriverGetVersion 34"}, "stub"),
            ({"CUDA_VISIBLE_DEVICES": ""}, "hides"),
            ({"CUDA_VISIBLE_DEVICES": "-1"}, "hides"),
        ):
            self.assertRegex(self.warpdiff("fuzz", env=env, status=125).stderr, f"^No GPU.*{cause}")


@needs("gcc")
class JunitTest(WarpdiffTest):
    def failures(self):
        return [f.get("message") for f in ElementTree.parse(self.folder / "r.xml").iter("failure")]

    def test_the_file_fails_unless_the_command_passes(self):
        self.env.update(CUDA_VISIBLE_DEVICES="", WARPDIFF_DEVICE="cpu")
        self.write("bad.yaml", "biulds: 1")
        fuzz = ["fuzz", "--toolchain", "host-gcc", "--seed", 1, "-j", 1, "--junit", "r.xml"]
        for command in [*fuzz, "--count", 1], ["replay", "--junit", "r.xml"]:
            for options, status, message in (
                (["--device", "gpu"], 125, "cannot use the GPU"),
                (["--config", "bad.yaml"], 2, "biulds"),
            ):
                self.warpdiff(*command)
                self.assertEqual(self.failures(), [])
                self.warpdiff(*command, *options, status=status)
                self.assertIn(message, self.failures()[0])
        self.warpdiff("replay", "--junit", "r.xml")
        campaign = self.start(*fuzz)
        any(line.startswith("Fuzzing on") for line in campaign.stderr)
        campaign.kill()
        self.assertIn("killed", self.failures()[0])


@needs("gcc", "nvcc")
@needs_no_gpu
class DoctorTest(WarpdiffTest):
    """The mock driver takes only PTX, so the one build that can work is `nvrtc | driver`."""

    def setUp(self):
        super().setUp()
        self.launches = self.folder / "launches"
        self.env.update(LD_LIBRARY_PATH=campaign_driver(), MOCK_LAUNCHES=str(self.launches))

    def test_ready_once_each_gpu_has_run_a_kernel(self):
        self.assertIn("Ready:", self.warpdiff("doctor").stdout)
        self.assertEqual(self.launches.read_text().split(), ["0", "1"])

    def test_not_ready_without_guard_pages(self):
        out = self.warpdiff("doctor", env={"MOCK_CUDA_FAIL": "cuMemCreate 801"}, status=125).stdout
        self.assertIn("cuMemCreate", out)
        self.assertNotIn("Ready", out)

    def test_each_gpu_gets_its_own_architecture(self):
        rows = self.warpdiff_json("doctor", env={"MOCK_CUDA_SECOND": "71"}, status=125)
        runs = [row for row in rows if row["type"] == "run" and row["build"].startswith("nvrtc")]
        self.assertEqual([row["index"] for row in runs if row["passed"]], [0])
        self.assertIn("cannot compile for sm_71", runs[-1]["cause"])

    def test_a_campaign_stops_for_any_gpu_that_fails(self):
        self.write("c.yaml", "builds: [nvrtc | driver]\ncount: 1\n")
        for env, message in (
            ({"MOCK_CUDA_SECOND": "0"}, "GPU 1: cannot use"),
            ({"MOCK_LOST_AFTER": "0"}, "fails on a trivial kernel"),
        ):
            done = self.warpdiff("fuzz", "--config", "c.yaml", env=env, status=125)
            self.assertIn(message, done.stderr)
