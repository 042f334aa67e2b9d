"""Tests on a bare machine with the mock driver, and with versions of ptxas that are scripts."""

import shutil

from support import WarpdiffTest, built

PTX = """.version 8.8
.target sm_70
.address_size 64
.visible .entry load_at(.param .u64 in, .param .u64 out, .param .u32 n) { ret; }
"""
CASE = """source: add.ptx
kernel: load_at
grid: 1
block: 4
args:
  - {name: in, type: u32, count: 4, fill: [1, 2, 3, 4]}
  - {name: out, type: u32, count: 4, fill: 0, output: true, expect: [2, 3, 4, 5]}
  - {name: n, type: i32, value: 0}
"""
# What a ptxas does when it optimises. The kernels are those of tests/device/kernels.c.
DEEDS = {
    "right": "runs load_at",
    "wrong": "runs skip_one",
    "often wrong": "runs often_wrong",
    "seldom wrong": "runs seldom_wrong",
    "wrong without a stack": "/bin/grep -q local_depot kernel.ptx && runs load_at || runs skip_one",
    "fault": "runs stop",
    "crash": "echo 'ptxas fatal : Internal error: overlapping offsets'; kill -SEGV $$",
    "other crash": "echo 'ptxas fatal : Internal error: out of registers'; kill -SEGV $$",
    "reject": "echo 'ptxas fatal : Unknown instruction'; exit 255",
}
# This holds at -O0 too.
DEEDS_AT_EVERY_LEVEL = {"always wrong": "runs skip_one"}
RIGHT_AT_O0 = 'case "$*" in *-O0*) runs load_at; exit;; esac'
PTXAS = """#!/bin/sh
[ "$1" = --version ] && echo 'Cuda compilation tools, release {version}, V{version}.1' && exit
runs() {{ echo ".version {version} run-as $1" >kernel.cubin; }}
""" + RIGHT_AT_O0 + """
{deed}
"""


def mock_driver(kernels="kernels", *options):
    """The folder of a driver with the kernels of that file in tests/device."""
    sources = ["tests/device/mock_cuda.c", f"tests/device/{kernels}.c"]
    command = ["gcc", "-shared", "-fPIC", "-I.", *options, *sources]
    return str(built(f"{kernels}/libcuda.so.1", *command).parent)


def campaign_driver():
    return mock_driver("campaign_kernel", "-DcuFuncGetParamInfo=as_in_an_older_driver")


def strip(result):
    """A bisection's results on one line: "12.0 good, 12.4 bad"."""
    return ", ".join(f"{v['toolchain'].split('@')[1]} {v['result']}" for v in result["versions"])


class MockGpuTest(WarpdiffTest):
    """The GPU is an sm_86, and add.yaml is a case for it."""

    def setUp(self):
        super().setUp()
        self.env.update(dict.fromkeys(["WARPDIFF_SYSTEM_ROOTS", "CUDA_HOME", "CUDA_PATH"], ""))
        self.env.update(PATH=str(self.folder / "bin"), LD_LIBRARY_PATH=mock_driver())
        self.write("add.ptx", PTX)
        self.write("add.yaml", CASE)

    def assemblers(self, deeds):
        """Makes these the only versions of ptxas: {"12.4": "wrong"}."""
        shutil.rmtree(self.folder / "kits", ignore_errors=True)
        for version, deed in deeds.items():
            script = PTXAS.format(version=version, deed={**DEEDS, **DEEDS_AT_EVERY_LEVEL}[deed])
            if deed in DEEDS_AT_EVERY_LEVEL:
                script = script.replace(RIGHT_AT_O0, "")
            self.write(f"kits/{version}/bin/ptxas", script).chmod(0o755)
        folders = [self.folder / "bin", *(self.folder / f"kits/{v}/bin" for v in deeds)]
        self.env["PATH"] = ":".join(map(str, folders))

    def bisect(self, *args, status=1, **options):
        [result] = self.warpdiff_json("bisect", *args, status=status, **options)
        return result
