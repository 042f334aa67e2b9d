"""`toolchains` and `doctor`, on a bare machine with fake package clients, and one real install."""

import shutil
import signal
import subprocess
import time
import unittest

from support import ROOT, WarpdiffTest, needs, needs_gpu, needs_no_gpu

NO_SYSTEM = dict.fromkeys(["WARPDIFF_SYSTEM_ROOTS", "CUDA_HOME", "CUDA_PATH"], "")


class BareMachineTest(WarpdiffTest):
    def setUp(self):
        super().setUp()
        self.home = self.folder.parent / "my homé [1]"
        path = str(self.folder / "bin")
        self.env.update(NO_SYSTEM, PATH=path, LD_LIBRARY_PATH="", WARPDIFF_HOME=str(self.home))

    def script(self, name, text):
        self.write(name, f"#!/bin/sh\n{text}\n").chmod(0o755)

    def listed(self):
        rows = self.warpdiff_json("toolchains", "list")
        return [row["version"] for row in rows if row["kind"] != "driver"]

    def kept(self):
        return [str(p.relative_to(self.home)) for p in sorted(self.home.glob("*/*/*/*"))]

    def test_install_use_and_remove(self):
        self.clients("pip", "micromamba")
        self.warpdiff("toolchains", "install", "ptxas@12.4", "ptxas@12.6..13")
        self.assertEqual(self.listed(), ["12.4.131", "12.8.93", "13.0.88"])
        self.assertEqual(self.kept(), [f"toolchains/ptxas@{v}/bin/ptxas" for v in self.listed()])
        for call in (self.folder / "calls").read_text().splitlines():
            self.assertRegex(call, "^pip .*--only-binary|--override-channels -c conda-forge")

        again = self.warpdiff("toolchains", "install", "ptxas@12.4", env={"OFFLINE": "1"})
        self.assertEqual(again.stdout, "ptxas@12.4.131: already installed\n")
        for vague in "ptxas", "ptxas@12":
            self.assertIn("several", self.warpdiff("toolchains", "remove", vague, status=2).stderr)
        mine = self.write(f"{self.env['WARPDIFF_HOME']}/toolchains/ptxas@12.4.131-mine/notes", "")
        self.warpdiff("toolchains", "remove", "ptxas@12.0..12.9")
        self.assertTrue(mine.exists())
        self.assertEqual(self.listed(), ["13.0.88"])
        self.warpdiff("toolchains", "remove", "ptxas@12.4", status=2)

    def test_available(self):
        self.clients("pip3", "conda")
        self.warpdiff("toolchains", "install", "ptxas@12.0")
        rows = self.warpdiff_json("toolchains", "list", "--available", "ptxas")
        releases = [row["toolchain"].split("@")[1] for row in rows]
        self.assertEqual(releases, ["12.0", "12.2", "12.3", "12.4", "12.5", "12.8", "13.0"])
        self.assertEqual([row["status"] for row in rows[:2]], ["present", "available"])

    def test_failed_installs_leave_nothing_and_stop_no_others(self):
        self.clients("pip")
        wanted = "ptxas@12.2..12.4", "ptxas@12.7"
        failed = self.warpdiff("toolchains", "install", *wanted, status=125)
        for cause in "download was cut short", "trivial kernel: fatal: worn out", "no such version":
            self.assertIn(cause, failed.stderr)
        self.assertEqual(self.kept(), ["toolchains/ptxas@12.4.131/bin/ptxas"])

    def test_interrupted_installs_leave_nothing(self):
        self.clients("pip")
        for number, status in (signal.SIGKILL, -9), (signal.SIGINT, 130):
            process = self.start("toolchains", "install", "ptxas@12.5")
            while process.poll() is None and not (self.folder / "fetching").exists():
                time.sleep(0.02)
            (self.folder / "fetching").unlink()
            process.send_signal(number)
            self.assertEqual(process.wait(), status)
            self.assertEqual(self.listed(), [])
        self.assertEqual([path.name for path in self.home.iterdir()], ["lock"])

    def test_no_client_and_no_network(self):
        message = self.warpdiff("toolchains", "install", "nvrtc@12.4", status=125).stderr
        self.assertRegex(message, r"(?s)pip is not installed.*micromamba.*toolchains add PATH")
        self.clients("pip")
        offline = self.warpdiff("toolchains", "install", "ptxas", status=125, env={"OFFLINE": "1"})
        self.assertRegex(offline.stderr, r"(?s)Network is unreachable.*toolchains add PATH")

    def test_bad_usage_fetches_nothing(self):
        self.clients("pip")
        for args, message in [
            (["instal"], 'did you mean "install"?'),
            (["install"], "needs an argument"),
            (["install", "ptxas@12.4", "ptxas@..x"], "bad version"),
            (["install", "host-gcc"], "apt-get install g++"),
            (["add", "nowhere"], "nowhere: No such file"),
            (["add", "bin"], "no toolchain"),
        ]:
            self.assertIn(message, self.warpdiff("toolchains", *args, status=2).stderr)
        self.assertFalse((self.folder / "calls").exists())

    def test_add_and_forget(self):
        places = {
            "12.1.1": ("a toolkit/bin/ptxas", "a toolkit"),
            "12.2.2": ("venv/lib/python3.9/site-packages/nvidia/cuda_nvcc/bin/ptxas", "venv"),
            "12.3.3": ("lone/ptxas", "lone/ptxas"),
            "12.4.4": ("triton/ptxas-blackwell", "triton/ptxas-blackwell"),
        }
        for version, (program, given) in places.items():
            self.script(program, f"echo release 12.0, V{version}; echo code >\"${{4:-/dev/null}}\"")
            self.warpdiff("toolchains", "add", given)
        self.assertEqual(self.listed(), list(places))
        self.warpdiff("toolchains", "remove", "ptxas@all")
        self.assertEqual(self.listed(), [])
        self.assertTrue(all((self.folder / program).exists() for program, _ in places.values()))

    def test_two_builds_of_one_version(self):
        def names():
            rows = self.warpdiff_json("toolchains", "list")
            return {row["toolchain"]: row["default"] for row in rows if row["kind"] == "ptxas"}

        for place in "bin", "mine", "yours":
            self.script(f"{place}/ptxas", 'echo release 12.4, V12.4.1; echo x >"${4:-/dev/null}"')
        self.warpdiff("toolchains", "add", "bin/ptxas")
        self.warpdiff("toolchains", "add", "mine", "--label", "fix")
        [added] = self.warpdiff_json("toolchains", "add", "yours")
        self.assertEqual(self.warpdiff_json("toolchains", "add", "yours"), [added])
        made = "ptxas@12.4+" + added["toolchain"].split("+")[1]
        self.assertEqual(names(), {"ptxas@12.4": True, "ptxas@12.4+fix": False, made: False})
        for label, message in ("fix", "another file"), ("a/b", "bad label"):
            refused = self.warpdiff("toolchains", "add", "yours", "--label", label, status=2)
            self.assertIn(message, refused.stderr)
        self.warpdiff("toolchains", "remove", "ptxas+fix", "yours/ptxas")
        self.assertEqual(names(), {"ptxas@12.4": True})

        # One that was added first is not hidden when another build comes to be on PATH.
        self.env["PATH"] = str(self.folder / "mine")
        [hidden] = [name for name in names() if "+" in name]
        self.warpdiff("toolchains", "remove", hidden)
        self.assertEqual(names(), {"ptxas@12.4": True})

    def test_doctor_names_what_is_missing_or_broken(self):
        self.script("bin/gcc", "[ $1 = --version ] && echo 'gcc (GCC) 12.2.0' || exit 1")
        lines = self.warpdiff_json("doctor", status=125)
        rows = {(row["type"], row.get("kind")): row for row in lines}
        self.assertIn("toolchains install nvrtc", rows["missing", "nvrtc"]["advice"])
        self.assertIn("cannot compile", rows["broken", "host-gcc"]["cause"])


class RealMachineTest(WarpdiffTest):
    @needs("g++")
    @needs_no_gpu
    def test_doctor_with_no_gpu(self):
        self.assertRegex(self.warpdiff("doctor").stdout, r"(?s)^No GPU.*\* host-gcc@\d+.*Ready")

    @needs("g++")
    def test_doctor_with_a_mock_driver(self):
        real = self.folder / "libcuda.so.550.54.15"
        sources = [ROOT / "tests/device" / name for name in ("mock_cuda.c", "kernels.c")]
        subprocess.run(["cc", "-shared", "-fPIC", f"-I{ROOT}", *sources, "-o", real], check=True)
        (self.folder / "libcuda.so.1").symlink_to(real)
        env = {"LD_LIBRARY_PATH": str(self.folder)}
        out = self.warpdiff("doctor", env=env, status=125).stdout  # It lacks the trivial kernel.
        self.assertRegex(out, r"(?s)^GPU 0: Mock 0.*GPU 1: Mock 1.*\* driver@550 +550.54.15")

    @needs_gpu
    def test_doctor_with_a_gpu(self):
        out = self.warpdiff("doctor").stdout
        self.assertRegex(out, r"(?s)^GPU 0: .*sm_\d+.*: runs a kernel.*\* driver@\d+.*Ready:")

    @unittest.skipUnless(
        any(map(shutil.which, ["pip3", "pip", "micromamba", "mamba", "conda"])),
        "needs pip, micromamba, mamba or conda",
    )
    def test_install_a_real_nvrtc(self):
        result = self.warpdiff("toolchains", "install", "nvrtc@12.4", status=None, timeout=900)
        if "reaches its index" in result.stderr:
            self.skipTest("needs a package index")
        self.assertEqual(result.returncode, 0, result.stderr)

        moved = self.home.rename(self.folder / "moved")
        alone = {**NO_SYSTEM, "PATH": "", "LD_LIBRARY_PATH": "", "WARPDIFF_HOME": str(moved)}
        rows = self.warpdiff_json("doctor", env=alone)  # Exits 0 only if it compiles a kernel.
        self.assertIn("nvrtc@12.4", [row.get("toolchain") for row in rows])
