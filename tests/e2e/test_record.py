"""From a program to one kernel, with the mock driver and CUPTI of tests/record."""

import os
import re
import resource
import shutil
import subprocess

from support import ROOT, WARPDIFF, built, find_tool, find_toolkit, needs
from test_check import FAKE_GPU, FAKES, SANITIZER, FakeGpuCase

HERE = ROOT / "tests/record"
START = """import sys
from gpu import *
module = load(open(sys.argv[1] if sys.argv[1:] else "kernels.ptx", "rb").read())
gain, least = kernel(module, "gain"), kernel(module, "least")
a, b, c = array([5, -100, 50, 0]), array([0] * 4), array([0] * 4)
"""
PIPELINE = """launch(gain, 4, a, b, 2)
launch(least, 4, b, c, 37)
launch(gain, 4, c, b, 1)
print(read(b, 4))
"""
ASSERT = "assert read(b, 4) == [-37, -200, -37, -37]\n"


@needs("nvcc", "g++")
class RecorderCase(FakeGpuCase):
    def setUp(self):
        super().setUp()
        self.env.update(WARPDIFF_CUPTI=str(FAKE_GPU), PYTHONDONTWRITEBYTECODE="1")
        shutil.copy(HERE / "gpu.py", self.folder)
        nvcc = [find_tool("nvcc"), "-arch=sm_86", "-ptx", "-lineinfo", HERE / "kernels.cu"]
        shutil.copy(built("kernels.ptx", *nvcc), self.folder)

    def record(self, script, *options, status=0, image="kernels.ptx"):
        self.write("test.py", START + script)
        shutil.rmtree(self.folder / "rec", ignore_errors=True)
        return self.warpdiff("record", "-o", "rec", *options, "--", "python3", "test.py", image, status=status)

    def run_check(self, script, status=1):
        self.write("test.py", START + script)
        [result] = self.warpdiff_json("check", "--run", "python3 test.py", status=status)
        return result

    def named(self, result):
        return {kernel["name"]: kernel["verdict"] for kernel in result["kernels"]}

    def size(self):
        return sum(path.stat().st_size for path in (self.folder / "rec/objects").iterdir())


class CheckRunTest(RecorderCase):
    def test_a_failing_test_gets_its_kernel_and_a_proof(self):
        result = self.run_check(PIPELINE + ASSERT)
        self.assertEqual((result["verdict"], result["stage"]), ("miscompile", "ptxas"))
        self.assertEqual((result["launches"], result["compared"]), (3, 2))
        self.assertEqual(self.named(result), {"least": "miscompile"})
        self.assertRegex(result["evidence"][0], r"least \(\S*kernels.cu:7\), launch 2 of 3: .* gives 9 for out\[0\], and -37")
        self.assertEqual(result["evidence"][1], "With only this kernel built at -O0, your test passes.")
        self.assertIn("-Xptxas=-O0", result["workaround"])
        if re.search(r"ptxas@(12\.[6-9]|13\.[0-3])\b", result["evidence"][0]):
            self.assertEqual((result["catalogue"], result["fixed_in"]), ("min-of-negated", "13.4"))

    def test_a_race_in_code_that_was_not_built_here_blames_nobody(self):
        self.write("test.py", START + PIPELINE)
        for place, is_blamed in ("sgemm+0x10", False), ("gain+0x10 in kernels.cu:3", True):
            self.sanitizer_says("racecheck", f"Error: Race reported between Write access at {place}")
            [result] = self.warpdiff_json("check", "--run", "python3 test.py", "--toolchain", "ptxas", status=None)
            self.assertEqual(result["verdict"] == "kernel-bug", is_blamed, result)
            self.assertIn("racecheck reports", "".join(result["evidence"]))

    def test_a_program_that_checks_nothing(self):
        result = self.run_check(PIPELINE + "open('out.txt', 'w').write(str(read(b, 4)))")
        self.assertIn("the program's result changes", result["evidence"][1])
        self.assertIn("out.txt", result["evidence"][1])
        self.assertFalse((self.folder / "out.txt").exists())

    def test_no_workaround_for_a_test_that_fails_anyway(self):
        result = self.run_check(PIPELINE + "sys.exit(3)")
        self.assertEqual((result["verdict"], result["workaround"]), ("miscompile", None))
        self.assertIn("still fails", result["evidence"][1])

    def test_a_test_that_fails_only_sometimes_proves_nothing(self):
        result = self.run_check(PIPELINE + "import os\nsys.exit('WARPDIFF_RECORD' in os.environ)")
        self.assertEqual((result["verdict"], result["workaround"]), ("miscompile", None))
        self.assertIn("showed nothing", result["evidence"][1])

    def test_correct_kernels_agree(self):
        result = self.run_check("launch(gain, 4, a, b, 2)", status=0)
        self.assertEqual((result["verdict"], result["compared"], result["kernels"]), ("agree", 1, []))

    def test_what_is_built_already_stays(self):
        self.write("out/CMakeCache.txt", "CMAKE_CUDA_COMPILER:FILEPATH=nvcc\n")
        self.write("k.cubin", "")
        for name in "rm", "grep", "touch":
            (self.folder / "bin" / name).symlink_to(find_tool(name))
        self.run_check("open('out/CMakeCache.txt'), open('k.cubin')\nlaunch(gain, 4, a, b, 2)", status=0)

    def test_a_failure_that_no_kernel_explains(self):
        result = self.run_check("launch(gain, 4, a, b, 2)\nsys.exit('wrong shape')")
        self.assertEqual(result["verdict"], "unexpected")
        self.assertIn("wrong shape", result["evidence"][1])

    def test_a_graph(self):
        script = "launch_graph([(gain, 4, a, b, 2), (least, 4, b, c, 37), (gain, 4, c, b, 1)])\n"
        result = self.run_check(script + ASSERT)
        self.assertIn("launch 2 of 3", result["evidence"][0])
        self.assertIn("your test passes", result["evidence"][1])

    def test_a_variable_of_the_module_outlasts_the_replacement(self):
        result = self.run_check("""calls = write(variable(module, "calls"), [-9])
for _ in range(2):
    launch(kernel(module, "counted"), 4, b, 20)
assert read(b, 1) + read(calls, 1) == [-20, -7]
""")
        self.assertEqual(self.named(result), {"counted": "miscompile"})
        self.assertIn("your test passes", result["evidence"][1])

    def test_data_that_only_a_later_launch_has(self):
        result = self.run_check("""for n in [0] * 20 + [37]:
    launch(least, 4, a, b, n)
assert read(b, 1) == [-37]
""")
        self.assertIn("launch 21 of 21", result["evidence"][0])

    def test_a_front_ends_bug(self):
        self.write("include/floor.h", "#define FLOOR 1\n")
        self.write("energy.cu", """#include <floor.h>
extern "C" __global__ void energy(const int *in, int *out) {
#if defined(__CUDA_ARCH__) && !defined(__CUDACC_DEBUG__) // This stands for a miscompile.
  out[threadIdx.x] = in[threadIdx.x];
#else
  out[threadIdx.x] = in[threadIdx.x] | FLOOR;
#endif
}
""")
        self.write("test.py", START + """energy = kernel(load(open("energy.ptx", "rb").read()), "energy")
launch(energy, 2, array([7771, 0]), b)
assert min(read(b, 2)) > 0
""")
        target = ("--build", f"{find_toolkit()}/bin/nvcc -arch=sm_86 -I include -ptx energy.cu", "--run", "python3 test.py")
        [result] = self.warpdiff_json("check", *target, status=1)
        # The mock cannot run what nvcc -G assembles itself, so no stage is proved.
        self.assertEqual(self.named(result), {"energy": "divergent"})
        self.assertIn("A build for the CPU runs clean under ASan and UBSan.", result["evidence"])
        self.assertEqual(result["workaround"], "Give nvcc -G for energy.cu.")

    def test_a_failure_that_no_launch_explains_is_narrowed_to_a_file(self):
        for name in "a", "b b", "c":
            self.write(f"src/{name}.cu", "")
        # This stands for a kernel that is not recorded, and is right only with -G.
        self.write("test.py", START + 'launch(gain, 4, a, b, 2)\nsys.exit("debug" not in open("b b.ptx").read())')
        # The macro leaves out CUDA's headers.
        build = 'for file in src/*.cu; do nvcc -D__CUDA_RUNTIME_H__ -ptx "$file"; done'
        [result] = self.warpdiff_json("check", "--build", build, "--run", "python3 test.py", "--toolchain", "nvcc", status=1)
        self.assertEqual(result["verdict"], "divergent", result)
        self.assertEqual(result["evidence"][0], "With only src/b b.cu built with -G, your test passes.")
        self.assertEqual(result["workaround"], "Give nvcc -G for src/b b.cu.")


class RecordingTest(RecorderCase):
    def check(self, script, status=1, target="rec", **options):
        self.record(script, **options)
        [result] = self.warpdiff_json("check", target, status=status)
        return result

    def hide_from_interpreter(self, kernel, declaration=""):
        ptx = (self.folder / "kernels.ptx").read_text()
        added = rf"\1\n{declaration}\npmevent 1;"
        self.write("kernels.ptx", re.sub(rf"(entry {kernel}.*?\{{)", added, ptx, 1, re.S))

    def test_one_kernel_is_a_target(self):
        self.assertEqual(self.check(PIPELINE, 0, "rec/gain")["compared"], 1)
        self.assertIn("gain and least", self.warpdiff("check", "rec/lest", status=2).stderr)

    def test_a_recording_can_be_moved(self):
        self.record(PIPELINE)
        (self.folder / "rec").rename(self.folder / "é cole")
        self.assertIn("miscompile", self.warpdiff("check", "é cole", status=1).stdout)

    @needs("setarch")
    def test_addresses_that_the_replayer_would_use_itself(self):
        self.write("test.py", START + PIPELINE)
        fixed = [find_tool("setarch"), "-R", WARPDIFF]
        options = {"cwd": self.folder, "env": self.env, "capture_output": True, "text": True}
        if "setarch" in subprocess.run([*fixed, "record", "-o", "rec", "--", "python3", "test.py"], **options).stderr:
            self.skipTest("needs leave to turn off random addresses")
        self.assertIn("miscompile", subprocess.run([*fixed, "check", "rec"], **options).stdout)

    def test_pointers_inside_buffers(self):
        result = self.check("launch(kernel(module, 'through'), 4, array([a.value, b.value], c_size_t), 37)")
        self.assertEqual(self.named(result), {"through": "miscompile"})

    def test_a_race_is_the_kernels_bug(self):
        self.assertEqual(self.check("launch(kernel(module, 'racy'), 4, b)")["verdict"], "kernel-bug")

    def test_a_stored_address_is_no_race(self):
        script = "launch(gain, 4, a, b, 2)\nlaunch(kernel(module, 'carve'), 4, array([0] * 8))"
        self.assertEqual(self.named(self.check(script, status=0)), {"carve": "untested"})

    def test_ptx_that_only_comes_with_the_code_blames_nobody(self):
        self.write("arch.cu", """extern "C" __global__ void gain(int *out) { out[threadIdx.x] = __CUDA_ARCH__; }
extern "C" __global__ void least() {}
""")
        nvcc = [find_toolkit() / "bin/nvcc", "arch.cu"]
        both = ["-gencode=arch=compute_80,code=sm_86", "-gencode=arch=compute_86,code=compute_86"]
        subprocess.run([*nvcc, "-fatbin", *both, "-o", "image"], cwd=self.folder, check=True)
        subprocess.run([*nvcc, "-ptx", "-arch=sm_80"], cwd=self.folder, check=True)
        self.env["MOCK_RUN_AS"] = str(self.folder / "arch.ptx")
        result = self.check("launch(gain, 4, b)", status=125, image="image")
        self.assertIn("may not be its source", result["not_checked"][0])

    def test_a_librarys_scatter_may_race(self):
        self.write("kernels.ptx", (self.folder / "kernels.ptx").read_text().replace("racy", "cupy_scatter"))
        result = self.check("launch(gain, 4, a, c, 2)\nlaunch(kernel(module, 'cupy_scatter'), 4, b)", status=0)
        self.assertEqual(self.named(result), {"cupy_scatter": "untested"})

    def test_a_load_of_what_the_kernel_stores_needs_the_interpreter(self):
        script = "launch(kernel(module, 'peek'), 4, a, %s, c, 37)"
        self.assertIn("On the interpreter", "".join(self.check(script % "a")["evidence"]))
        self.hide_from_interpreter("peek")
        self.assertEqual(self.check(script % "b")["verdict"], "miscompile")
        self.assertEqual(self.check(script % "a")["verdict"], "divergent")

    def test_fused_floats_are_no_bug(self):
        result = self.check("launch(kernel(module, 'residue'), 1, array([0.1, 0.1 * 0.1, 7], ctypes.c_double))", status=0)
        self.assertEqual(self.named(result), {"residue": "float-variation"})

    def test_a_race_in_shared_memory_that_no_result_shows(self):
        self.hide_from_interpreter("gain", ".shared .b32 cell;")
        self.assertEqual(self.check("launch(gain, 4, a, b, 2)", status=0)["verdict"], "agree")
        self.sanitizer_says("racecheck", "Error: Race reported between Write access at gain+0x10")
        self.assertEqual(self.named(self.check("launch(gain, 4, a, b, 2)")), {"gain": "kernel-bug"})

    def test_the_interpreter_gives_the_line_of_a_race_that_no_result_shows(self):
        script = "launch(kernel(module, 'unseen'), 4, b)"
        result = self.check(script, status=0)
        self.assertRegex(result["not_checked"][0], "interpreter alone finds.* Threads race at kernels.cu:48")
        self.sanitizer_says("racecheck", "Error: Race reported between Write access at unseen+0x10")
        self.assertIn("Threads race at kernels.cu:48", self.check(script)["evidence"][1])

    def test_local_memory_needs_the_sanitizer(self):
        self.hide_from_interpreter("least", ".local .b8 __local_depot9[4];")
        self.record("launch(least, 4, a, b, 37)")
        for refused, verdict in ("--replayer", "miscompile"), ("--tool", "divergent"):
            failing = SANITIZER.replace("cat ", f'case "$*" in *{refused}*) exit 1;; esac\ncat ', 1)
            self.write("bin/compute-sanitizer", failing)
            [result] = self.warpdiff_json("check", "rec", status=1)
            self.assertEqual(result["verdict"], verdict, result)

    def test_an_undefined_operand_blames_nobody(self):
        result = self.check("launch(kernel(module, 'lowest'), 2, array([1, -2**31]), b, 37)")
        self.assertEqual(result["verdict"], "divergent")

    def test_with_no_gpu(self):
        self.record(PIPELINE + "launch(kernel(module, 'racy'), 4, b)")
        for kernel, verdict, words in [
            ("gain", "untested", "gives what the program got"),
            ("least", "divergent", "out[0] is 9 instead of -37, which its PTX gives"),
            ("racy", "divergent", "Threads race at kernels.cu:16"),
        ]:
            [result] = self.warpdiff_json("check", f"rec/{kernel}", "--device", "ptx", status=125 if verdict == "untested" else 1)
            self.assertEqual((result["verdict"], result["compared"]), (verdict, 1), result)
            self.assertIn(words, "".join([result["summary"], *result["evidence"]]))
        self.assertIn("needs a GPU", self.warpdiff("reduce", "rec", "--device", "ptx", status=125).stderr)

    def test_child_processes(self):
        self.write("child.py", START + PIPELINE)
        result = self.check("launch(gain, 2, a, b, 3)\nimport subprocess\nsubprocess.run(['python3', 'child.py'])")
        self.assertIn("launch 3 of 4", result["evidence"][0])

    def test_what_cannot_be_kept_is_named(self):
        self.env["MOCK_MANAGED"] = "1"
        self.assertIn("managed memory", self.record(PIPELINE, status=125).stderr)
        [result] = self.warpdiff_json("check", "rec", status=125)
        self.assertEqual(result["not_checked"], ["gain and least, each because it uses managed memory."])

    def test_each_kind_of_image_gives_its_ptx(self):
        self.env["MOCK_RUN_AS"] = str(self.folder / "kernels.ptx")
        kinds = {"-cubin -lineinfo": 0, "-fatbin": 0, "-fatbin -Xfatbin=-compress-all -lineinfo": 0,
                 "-fatbin --compress-mode=speed": 0, "-cubin": 125}  # fmt: skip
        for flags, status in kinds.items():
            with self.subTest(flags):
                nvcc = [find_toolkit() / "bin/nvcc", "-arch=sm_86", *flags.split(), HERE / "kernels.cu"]
                subprocess.run([*nvcc, "-o", self.folder / "image"], check=True)
                said = self.record(PIPELINE, status=status, image="image").stderr
                if status:
                    self.assertIn("no PTX", said)
                    continue
                [result] = self.warpdiff_json("check", "rec/least", status=1)
                self.assertEqual("kernels.cu:7" in result["evidence"][0], "lineinfo" in flags)

    def test_nvrtc_gives_the_ptx_and_the_source_of_a_bare_cubin(self):
        self.env["MOCK_RUN_AS"] = str(self.folder / "kernels.ptx")
        library = find_toolkit() / "lib64"
        self.env["LD_LIBRARY_PATH"] += f":{library}"
        result = self.check(f"""nvrtc, program, size = ctypes.CDLL("libnvrtc.so"), c_void_p(), c_size_t()
nvrtc.nvrtcCreateProgram(byref(program), open("{HERE}/kernels.cu", "rb").read(), b"k.cu", 0, None, None)
assert nvrtc.nvrtcCompileProgram(program, 2, (ctypes.c_char_p * 2)(b"-arch=sm_86", b"--no-cache")) == 0
nvrtc.nvrtcGetCUBINSize(program, byref(size))
cubin = ctypes.create_string_buffer(size.value)
nvrtc.nvrtcGetCUBIN(program, cubin)
launch(kernel(load(cubin), "least"), 4, a, b, 37)
""")
        self.assertIn("for out[0]", result["evidence"][0])
        self.assertIn("NVRTC", result["workaround"])

    def referenced(self):
        """The objects of the kernel and its launch; the mock's compiler makes others."""
        names = re.findall(r"^(?:kernel|launch) (\w+)", (self.folder / "rec/index").read_text(), re.M)
        names += re.findall(r"^page (\w+)", (self.folder / "rec/objects" / names[-1]).read_text(), re.M)
        return [self.folder / "rec/objects" / name for name in names]

    def test_damage_is_refused(self):
        self.record("launch(gain, 4, a, b, 2)")
        for path in [self.folder / "rec/index", *self.referenced()]:
            whole = path.read_bytes()
            for damaged in whole[:-2], whole[:-3] + bytes([whole[-3] ^ 1]) + whole[-2:], None:
                path.unlink() if damaged is None else path.write_bytes(damaged)
                self.assertIn("damaged", self.warpdiff("check", "rec", status=2).stderr, path)
            path.write_bytes(whole)
        self.write("rec/index", "warpdiff-recording 2\n")
        self.assertIn("upgrade", self.warpdiff("check", "rec", status=2).stderr)


class RecorderTest(RecorderCase):
    def test_the_program_computes_the_same(self):
        script = "launch_graph([(gain, 4, a, a, 2), (gain, 4, a, b, 3), (gain, 4, b, a, 5)])\nprint(read(a, 4))"
        self.assertEqual(self.record(script).stdout, "[150, -3000, 1500, 0]\n")
        self.env["MOCK_KEEP_GRAPH"] = "1"
        self.assertEqual(self.record(script, status=125).stdout, "[150, -3000, 1500, 0]\n")

    def test_the_command_runs_as_by_hand_and_its_end_is_recorded(self):
        self.write("test.py", START + PIPELINE + """import os, signal, time
print(os.read(7, 5), signal.getsignal(signal.SIGHUP).name, os.getenv("SOURCE_DATE_EPOCH"), os.getenv("NVCC_APPEND_FLAGS"))
sys.stdout.flush()
os.kill(os.getppid(), signal.SIGTERM)
time.sleep(20)
""")
        script = 'trap "" HUP; unset SOURCE_DATE_EPOCH; NVCC_APPEND_FLAGS=-DX exec "$0" record -o rec -- python3 test.py 7< gpu.py'
        ran = subprocess.run(["sh", "-c", script, WARPDIFF], cwd=self.folder, env=self.env, capture_output=True, text=True)
        self.assertIn("SIG_IGN None -DX -lineinfo", ran.stdout)
        self.assertNotIn("Only a project's builds", ran.stderr)
        self.assertIn("exited with status 143. Launches: 3. Kept in rec: 3", ran.stderr)

    def test_a_strict_debug_build_still_works(self):
        self.write("k.ptx", ".version 8.0\n.target sm_86\n.address_size 64\n.entry k() { ret; }")
        nvcc = [find_toolkit() / "bin/nvcc", "-G", "-Werror=all-warnings", "-arch=sm_86", "-cubin", "k.ptx"]
        self.assertIn("exited with status 0", self.warpdiff("record", "-o", "rec", "--", *nvcc, status=125).stderr)

    def test_many_launches_in_a_large_pool(self):
        self.env["MOCK_IDLE"] = "1"
        said = self.record("""pool = allocate(20 << 30)
for i in range(100000):
    launch(gain, 1 + i % 50, write(c_void_p(pool.value + (i % 50 << 28)), [i]), pool, 2)
""").stderr
        self.assertIn("Launches: 100000. Kept in rec: 12,", said)
        self.assertLess(self.size(), 4 << 20)

    def test_the_budget_holds(self):
        ran = self.record("""big = array(range(1 << 20))
launch(gain, 4, big, b, 2)
print(read(b, 4))
""", "--budget", 1, status=125)
        self.assertEqual(ran.stdout, "[0, 2, 4, 6]\n")
        self.assertIn("budget", ran.stderr)
        self.assertLessEqual(self.size(), 1 << 20)

    def test_a_disk_that_takes_no_more(self):
        limit = f"import resource\nresource.setrlimit({resource.RLIMIT_FSIZE}, (100, 100))\n"
        ran = self.record(limit + PIPELINE, status=125)
        self.assertEqual(ran.stdout, "[9, -200, 9, 0]\n")
        self.assertIn("could not write in rec: File too large", ran.stderr)

    def test_a_profiler_is_named(self):
        self.env["MOCK_PROFILER"] = "1"
        ran = self.record(PIPELINE, status=125)
        self.assertEqual(ran.stdout, "[9, -200, 9, 0]\n")
        self.assertIn("a profiler is already using CUPTI", ran.stderr)

    def test_only_the_named_kernels(self):
        self.assertIn("Kept in rec: 1, of 1 kernel.", self.record(PIPELINE, "--kernel", "^lea").stderr)
        self.assertIn("no regular expression", self.record(PIPELINE, "--kernel", "(", status=2).stderr)

    def test_a_folder_in_use_is_left_alone(self):
        self.write("mine/notes.txt", "notes")
        self.assertIn("not empty", self.warpdiff("record", "-o", "mine", "--", "sh", status=2).stderr)
        self.assertEqual(os.listdir(self.folder / "mine"), ["notes.txt"])

    def test_what_the_program_writes_in_the_folder_is_kept(self):
        script = PIPELINE + "for name in %r: open('rec/' + name, 'w').write('mine')"
        for names, status in (["log", "state", "origins"], 0), (["index"], 2):
            self.record(script % names, status=status)
            for name in names:
                self.assertEqual((self.folder / "rec" / name).read_text(), "mine")

    def test_the_recorder_needs_only_libc(self):
        recorder = WARPDIFF.parent / "libwarpdiff-recorder.so"
        said = subprocess.run(["readelf", "-d", recorder], capture_output=True, text=True, check=True).stdout
        for line in said.splitlines():
            if "NEEDED" in line:
                self.assertRegex(line, r"\[(libc|libdl|libpthread|ld-linux[\w-]*)\.so")


class ReductionTest(RecorderCase):
    BURIED = "launch(kernel(module, 'buried'), 8, array(range(7770, 7786)), array([0] * 8), array([0] * 8), 37)\n"

    def test_a_kernel_and_its_launch_are_reduced_to_a_case(self):
        self.record(self.BURIED)
        self.warpdiff("reduce", "rec", "-o", "small")
        ptx, case = ((self.folder / "small" / name).read_text() for name in ("kernel.ptx", "case.yaml"))
        names = re.findall(r"^  (\w+)[.;]", ptx, re.M)
        self.assertEqual(set(names) - {"ld", "mov", "cvta", "ret"}, {"neg", "min", "st"}, ptx)
        self.assertIn("block: [1, 1, 1]", case)
        self.assertNotRegex(ptx + case, r"buried|77\d\d")
        self.expect("small/case.yaml", "miscompile")

    def test_a_launch_is_not_reported_with_all_its_memory(self):
        self.record(self.BURIED)
        said = self.warpdiff("report", "rec", "--no-reduce", "-o", "out", status=2).stderr
        self.assertIn("other data", said)
        self.assertFalse((self.folder / "out").exists())

    def test_bisect_replays_one_kernel(self):
        fixed = f'#!/bin/sh\n[ "$1" = --version ] && echo "release 13.4, V13.4.1" && exit\nexec {FAKES}/ptxas -O0 "$@"\n'
        self.write("new/bin/ptxas", fixed).chmod(0o755)
        self.env["PATH"] += f":{self.folder}/new/bin"
        self.record(PIPELINE + ASSERT)
        for target in ["rec"], ["--run", "python3 test.py"]:
            [result] = self.warpdiff_json("bisect", *target, status=1)
            self.assertEqual(result["target"], "least")
            self.assertEqual((result["first_bad"], result["fixed_in"]), ("ptxas@13.0", "ptxas@13.4"))

    def test_any_kernel_becomes_a_case(self):
        self.record("launch(gain, 4, array(range(100)), b, 2)")
        self.warpdiff("check", "--init", "rec/gain", "-o", "case")
        self.assertIn("expect: [0, 2, 4, 6]", (self.folder / "case/case.yaml").read_text())
        self.expect("case/case.yaml", "agree")
        self.assertIn("needs a kernel whose builds differ", self.warpdiff("reduce", "rec", status=2).stderr)

    def test_a_project_that_launches_nothing_is_untested(self):
        self.write("test.py", START)
        said = self.warpdiff("report", "--run", "python3 test.py", "-o", "out", status=125).stderr
        self.assertIn("no launch of the project could be compared", said)

    def test_what_a_case_cannot_hold_is_said(self):
        self.record("launch(kernel(module, 'through'), 4, array([a.value, b.value], c_size_t), 37)")
        self.assertIn("pointers inside buffers", self.warpdiff("reduce", "rec", status=125).stderr)
