"""What the end-to-end tests share: a private folder, running warpdiff, and skips."""

import functools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WARPDIFF = Path(os.environ.get("WARPDIFF", ROOT / "build/warpdiff")).resolve()
TOOLKIT_BIN = "/usr/local/cuda/bin"
BUILT = tempfile.TemporaryDirectory(prefix="built-")  # The processes of tests/run.py share it.


@functools.lru_cache(maxsize=None)
def has_gpu():
    if not shutil.which("nvidia-smi"):
        return False
    return "GPU 0" in subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True).stdout


if not has_gpu():  # The GPU tests get the real headers.
    os.environ["CPLUS_INCLUDE_PATH"] = str(ROOT / "tests/check/include")


def find_tool(name):
    """The path of a program on PATH or in the CUDA toolkit, or None."""
    return shutil.which(name) or shutil.which(name, path=TOOLKIT_BIN)


@functools.lru_cache(maxsize=None)
def find_toolkit():
    """The folder of nvcc's toolkit, even where the nvcc on PATH is a wrapper."""
    dry = [find_tool("nvcc"), "--dryrun", "-E", "-x", "cu", os.devnull]
    said = subprocess.run(dry, capture_output=True, text=True, check=True).stderr
    return Path(re.search("_HERE_=(.*)", said)[1]).resolve().parent


def cuda_release(tool):
    """The release of nvcc or ptxas, such as "13.0"."""
    said = subprocess.run([find_tool(tool), "--version"], capture_output=True, text=True).stdout
    return re.search(r"release ([\d.]+),", said)[1]


def built(name, *command):
    """The path of a file that is compiled once for all tests. The command runs in ROOT."""
    path = Path(BUILT.name) / name
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        unfinished = path.with_name(f"unfinished-{os.getpid()}")
        subprocess.run([*command, "-o", unfinished], cwd=ROOT, check=True)
        unfinished.rename(path)
    return path


def starts_first(test):
    """Marks a test that takes long, so that tests/run.py does not leave it for the end."""
    test.starts_first = True
    return test


def needs(*tools):
    """Skips a test or a class unless all these programs are installed."""
    missing = [tool for tool in tools if not find_tool(tool)]
    return unittest.skipIf(missing, "needs " + ", ".join(missing))


needs_gpu = unittest.skipUnless(has_gpu(), "needs a GPU")
needs_plain_build = unittest.skipIf(
    WARPDIFF.exists() and b"__asan_init" in WARPDIFF.read_bytes(), "needs a build without ASan"
)
needs_no_gpu = unittest.skipIf(has_gpu(), "needs a machine without a GPU")


class WarpdiffTest(unittest.TestCase):
    """Each test runs warpdiff in an empty folder, self.folder, with a WARPDIFF_HOME of its own."""

    uses_cuda = True  # If not, it is hidden, which spares each command asking for its versions.

    def setUp(self):
        temporary = tempfile.TemporaryDirectory(prefix="e2e-")
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name).resolve() / "work"
        self.folder.mkdir()
        self.home = self.folder.parent / "home"
        self.env = {**os.environ, "WARPDIFF_HOME": str(self.home), "G_DEBUG": "fatal-criticals"}
        self.env["PATH"] += f":{TOOLKIT_BIN}"
        if not self.uses_cuda:
            self.hide_cuda()

    def hide_cuda(self):
        """A system folder stays on PATH, even if it has nvcc."""
        folders = self.env["PATH"].split(":")
        kept = [f for f in folders if shutil.which("sh", path=f) or not shutil.which("nvcc", path=f)]
        self.env["PATH"] = ":".join(kept)
        self.env.update(WARPDIFF_SYSTEM_ROOTS="", CUDA_HOME="", CUDA_PATH="")

    def use_only(self, *tools):
        """Leaves only these programs on PATH. CUDA_HOME has the toolkit."""
        folder = self.folder.parent / "only"
        folder.mkdir()
        for name in filter(find_tool, tools):
            (folder / name).symlink_to(find_tool(name))
        self.env.update(PATH=str(folder), WARPDIFF_SYSTEM_ROOTS="", CUDA_HOME=str(find_toolkit()))

    def write(self, name, content):
        """Writes text or bytes to a file in the test's folder, and returns its path."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def clients(self, *names):
        """Puts fake package clients of these names, such as pip, in the folder bin."""
        fake = ROOT / "tests/toolchain/fake_client.py"
        for name in names:
            self.write(f"bin/{name}", f"#!/bin/sh\nexec '{sys.executable}' '{fake}' {name} \"$@\"\n").chmod(0o755)

    def start(self, *args, env=None):
        """Starts warpdiff with its output piped. It is killed when the test ends."""
        process = subprocess.Popen(
            [WARPDIFF, *map(str, args)],
            cwd=self.folder,
            env={**self.env, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="surrogateescape",
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def warpdiff(self, *args, status=0, env=None, timeout=300):
        """Runs warpdiff to its end, which must be `status` unless that is None."""
        process = self.start(*args, env=env)
        out, err = process.communicate(timeout=timeout)
        if status is not None:
            self.assertEqual(process.returncode, status, f"warpdiff {args}\n{out}\n{err}")
        return subprocess.CompletedProcess(args, process.returncode, out, err)

    def warpdiff_json(self, *args, **options):
        """Runs warpdiff with --json, and returns the objects that it printed."""
        out = self.warpdiff(*args, "--json", **options).stdout
        return [json.loads(line) for line in out.split("\n") if line]
