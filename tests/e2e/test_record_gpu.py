"""From whole applications to one kernel, on a real GPU. They are in tests/record/apps."""

import importlib.util
import json
import os
import shutil
import subprocess
import unittest

from support import ROOT, WarpdiffTest, cuda_release, find_tool, find_toolkit, needs, needs_gpu

CMAKE = ("--build", "cmake -B out && cmake --build out", "--run", "out/test_pipeline")


def needs_module(name):
    return unittest.skipUnless(importlib.util.find_spec(name), f"needs {name}")


@needs_gpu
@needs("nvcc")
class ApplicationTest(WarpdiffTest):
    def enter(self, app):
        if cuda_release("nvcc") != "13.0":
            self.skipTest("needs the bugs of CUDA 13.0")
        self.env = {**os.environ, "G_DEBUG": "fatal-criticals"}
        shutil.copytree(ROOT / "tests/record/apps" / app, self.folder, dirs_exist_ok=True)

    def guilty(self, result):
        return [kernel["name"] for kernel in result["kernels"] if kernel["verdict"] != "untested"]

    def expect(self, app, kernel, *target, stage="ptxas"):
        self.enter(app)
        result = json.loads(self.warpdiff("check", "--json", *target, status=1).stdout)
        self.assertEqual((result["verdict"], result["stage"]), ("miscompile", stage), result)
        self.assertEqual(self.guilty(result), [kernel])
        return result["workaround"].split("\n")

    def rerun(self, command, **env):
        subprocess.run(command, shell=True, cwd=self.folder, env={**self.env, **env}, check=True, capture_output=True)

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        self.assertIn(old, text)
        self.write(name, text.replace(old, new))

    def report(self, *target):
        report = json.loads(self.warpdiff("report", "--json", "-o", "report", *target).stdout)
        self.assertTrue(report["confirmed"])
        self.assertLessEqual(report["lines"], 40)
        return "".join(path.read_text() for path in (self.folder / "report").iterdir())

    @needs("cmake")
    def test_cmake(self):
        workaround = self.expect("cmake-library", "floor_kernel", *CMAKE)
        self.assertNotIn("erode", self.report(*CMAKE))
        self.edit("CMakeLists.txt", "add_executable", f"{workaround[1]}\nadd_executable")
        self.rerun(f"{CMAKE[1]} && {CMAKE[3]}", CUDACXX=find_tool("nvcc"))

    def test_a_program_with_its_result_in_a_file(self):
        self.expect("result-in-file", "floor_kernel", "floor.cu", "--", "1000")
        self.assertNotIn("result.txt", self.report("floor.cu", "--", "1000"))

    @needs_module("triton")
    def test_triton(self):
        self.assertIn('ptx_options="-O0"', self.expect("triton", "floor3", "--run", "python3 ops.py")[0])
        self.edit("ops.py", "B=128", 'B=128, ptx_options="-O0"')
        self.rerun("python3 ops.py", TRITON_CACHE_DIR=str(self.folder / "cache"))

    @needs_module("cupy")
    def test_cupy(self):
        workaround = self.expect("cupy", "floor3", "--run", "python3 -m pytest test_ops.py")
        self.edit("test_ops.py", "expr), name)", f"expr), name, {workaround[1].split()[0]})")
        self.rerun("python3 test_ops.py", CUPY_CACHE_DIR=str(self.folder / "cache"))

    @needs_module("torch")
    def test_pytorch_with_nvrtc(self):
        workaround = self.expect("torch-nvrtc", "floor3", "--run", "python3 ops.py")
        self.edit("ops.py", "expr), name)", f"expr), name, {workaround[2].split()[0]})")
        self.rerun("python3 ops.py")

    @needs_module("torch")
    def test_a_correct_model(self):
        self.enter("torch-correct")
        [result] = self.warpdiff_json("check", "--run", "python3 model.py")
        self.assertGreaterEqual(result["compared"], 3)

    @needs("make")
    def test_a_front_ends_bug(self):
        target = ("--build", f"make NVCC={find_toolkit()}/bin/nvcc", "--run", "./t")
        self.expect("front-end", "energy", *target, stage="nvcc")
        self.assertIn("block (1, 1, 1)", self.report(*target))

    @needs_module("jax")
    def test_jax(self):
        self.enter("jax")
        [result] = self.warpdiff_json("check", "--run", "python3 ops.py", status=1)
        self.assertEqual((result["verdict"], len(result["kernels"])), ("miscompile", 3), result)
        self.rerun(result["workaround"].split("\n")[1] + " python3 ops.py")

    def test_a_graph(self):
        self.expect("features", "floor3", "graph.cu")

    def test_each_kind_of_launch(self):
        self.enter("features")
        self.warpdiff("record", "-o", "run", "--", "sh", "-c", f"{find_tool('nvcc')} -arch=native features.cu && ./a.out")
        [result] = self.warpdiff_json("check", "run", status=1)
        verdicts = {kernel["name"]: kernel["verdict"] for kernel in result["kernels"]}
        self.assertEqual(verdicts, {"fatomic": "untested", "shmin": "miscompile"})
