"""What warpdiff check lets users' programs do, and what it compares of their results."""

import os
import shlex
import subprocess
import unittest

from support import WARPDIFF, built, find_toolkit, needs
from test_check import CORPUS, FAKES, CheckTest, FakeGpuCase, HostProgramTest

# 1 in the optimised build and 0 in the other, which stands for a miscompile.
WRONG = "\n#ifdef __OPTIMIZE__\n1\n#else\n0\n#endif\n"


@needs("gcc")
class SandboxTest(HostProgramTest):
    def tree(self):
        paths = sorted(self.folder.parent.rglob("*"))
        return {path: path.is_file() and path.read_bytes() for path in paths if "home" not in path.parts[-2:]}

    def shell(self, script):
        self.write("script.sh", f"#!/bin/sh -e\n{script}\n").chmod(0o755)
        return self.program('return system("./script.sh") != 0;')

    def test_no_write_reaches_the_users_files(self):
        self.write("out/result.txt", "precious")
        self.write("big.bin", bytes(17 << 20))
        self.write("../elsewhere/linked.txt", "precious")
        (self.folder / "relative").symlink_to("../elsewhere")
        (self.folder / "absolute").symlink_to(self.folder.parent / "elsewhere/linked.txt")
        (self.folder / "dangling").symlink_to("../elsewhere/new.txt")
        os.link(self.folder / "out/result.txt", self.folder / "hard")
        path = self.shell(
            "cat relative/linked.txt absolute\n"
            "for f in out/result.txt big.bin absolute dangling hard ../beside $PWD/own; do echo x >$f; done\n"
            "rm relative/linked.txt; mv out moved; chmod 0 moved; echo done"
        )
        before = self.tree()
        self.expect(path, "agree")
        self.assertEqual(self.tree(), before)

    def test_an_absolute_path_into_the_folder(self):
        data = self.write("data.txt", "precious")
        path = self.program("")
        path.write_text('#include <stdio.h>\nint main(int n, char **v) { return fputs("x", fopen(v[1], "w")) < 0; }')
        ran = self.warpdiff("check", path, *self.options, "--", data)
        self.assertIn(": agree", ran.stdout)
        self.expect(self.shell(f"echo x >{data}; sort -o{data} {data}"), "agree")
        fixed = self.program(f'fopen("{data}", "w"); puts("done");')
        self.warpdiff("check", fixed, *self.options, status=None)
        self.assertEqual(data.read_text(), "precious")

    def test_what_works_by_hand_works(self):
        self.write("../data.txt", "1")
        self.write("../tools/gen.sh", "#!/bin/sh\necho 5\n").chmod(0o755)
        (self.folder / "gen").symlink_to("../tools/gen.sh")
        self.expect(self.shell("cat ../data.txt; ./gen; mkdir made; echo 1 >>log; cat log"), "agree")

    def test_a_change_of_mode_does_not_reach_the_next_run(self):
        self.write("data", "1")
        self.expect(self.shell("test ! -x data; chmod +x data; echo done"), "agree")

    def test_a_hidden_folder_above_the_current_one_holds_results(self):
        self.folder = self.write(".cache/run/empty", "").parent
        path = self.program(f'int v = {WRONG}; puts("done"); fprintf(fopen("../result", "w"), "%d", v);')
        self.expect(path, "divergent", 'result has "1" instead of "0"')

    def test_each_file_is_compared(self):
        self.write("sub/old.gpu", "0\n")
        for name, form, words in [
            ("res.txt", "%d\\n", 'the file res.txt has "1" instead of "0"'),
            ("sub/old.gpu", "%d\\n", 'the file sub/old.gpu has "1" instead of "0"'),
            ("../up.bin", "\\377%c", "up.bin is 0x01 instead of 0x00"),
        ]:
            with self.subTest(name):
                path = self.program(f'int v = {WRONG}; fprintf(fopen("{name}", "w"), "{form}", v);')
                self.expect(path, "divergent", words)
        self.expect(path, "untested", "left out, such as", options=(*self.options, "--ignore", r"\.bin$"))
        self.expect(self.program(f'if ({WRONG}) fopen("more", "w");'), "divergent", "more is written too")

    def test_links_and_removed_files_are_compared(self):
        self.write("stale", "0\n")
        for body, words in [
            ('if (v) remove("stale");', "the file stale is removed too"),
            ('if (v) remove("stale"); else fopen("stale", "w");', "stale is removed instead of written"),
            ('symlink(v ? "b" : "a", "best");', "the link best leads to b instead of a"),
        ]:
            with self.subTest(body):
                self.expect(self.program(f'int v = {WRONG}; puts("done"); {body}'), "divergent", words)
        self.expect(self.program(f'remove("stale"); symlink({WRONG} ? "run-0930" : "run-0931", "last");'), "agree")
        self.assertEqual((self.folder / "stale").read_text(), "0\n")


class CopiedSandboxTest(SandboxTest):
    """As on a system that forbids namespaces."""

    def setUp(self):
        super().setUp()
        self.env["WARPDIFF_SANDBOX"] = "copy"


@needs("gcc")
class OutputTest(HostProgramTest):
    def test_the_order_of_lines_counts(self):
        path = self.program(f'int v = {WRONG}; printf("%d\\n%d\\n", v, !v);')
        self.expect(path, "divergent", 'stdout has "1" instead of "0"')

    def test_the_order_of_the_devices_lines_does_not(self):
        body = f'int v = {WRONG};\n#pragma omp target\n{{ printf("t%d ", v); printf("t%d ", !v); }}\nputs("end");'
        self.expect(self.program(body), "agree")
        self.expect(self.program(body.replace("!v", "7")), "divergent")

    def test_the_device_may_go_on_with_a_line_of_the_hosts(self):
        region = '#pragma omp target\n{ printf("%d ", v); printf("%d ", !v); }'
        body = f'int v = {WRONG};\nprintf("values: ");\n{region}\nputs("end");'
        self.expect(self.program(body), "agree")
        self.expect(self.program(body.replace('puts("end")', 'printf("a=%d b=%d \\n", v, !v)')), "divergent")

    def test_a_carriage_return_in_an_image_hides_nothing(self):
        self.expect(self.program(f'int v = {WRONG}; printf("P5 3 1 255\\n%c\\r\\1", 65 + v);'), "divergent")

    def test_timings_are_left_out(self):
        for form in [
            "took %d ms", "sum 7 in %d.5us", "Elapsed: %d", "%9d GB/s", "[10:15:07.%d] ready",
            "size,time\\n64,%d", "name   result   GFLOPS\\nfft    7        %d", "\\r50%%\\r100%% %dit/s",
        ]:  # fmt: skip
            with self.subTest(form):
                path = self.program(f'printf("7\\n{form}\\n", getpid());')
                self.expect(path, "agree", "vary from run to run are left out", "<time>")

    def test_a_result_beside_a_timing_is_compared(self):
        body = f'int v = {WRONG}; fprintf(fopen("log", "w"), "sum %d took %d ms\\n", v, getpid());'
        self.expect(self.program(body), "divergent", '"sum 1 took <time>" instead of "sum 0 took <time>"')

    def test_a_steady_time_is_a_result(self):
        path = self.program(f'int v = {WRONG}; printf("impact after %d s\\n", v);')
        self.expect(path, "divergent", "looks like a timing")

    def test_other_numbers_that_vary_are_no_timings(self):
        for form in "sum %d", "error rate %d", "%d steps", "time,sum\\n1,%d", "max %d min 3":
            with self.subTest(form):
                path = self.program(f'printf("{form}\\n", getpid());')
                self.expect(path, "nondeterministic")

    def test_contraction_excuses_no_fault(self):
        path = self.program("#if defined __OPTIMIZE__ && !defined EXACT\n*(volatile int *)8 = 1;\n#endif\nputs(\"7\");")
        self.write("cc", '#!/bin/sh\ncase "$*" in *contract=off*) set -- "$@" -DEXACT;; esac\nexec gcc "$@"\n').chmod(0o755)
        self.write("c.yaml", (self.folder / "c.yaml").read_text().replace("gcc", f"{self.folder}/cc"))
        self.assertIn("not with --fmad=false", self.expect(path, "divergent", "Segmentation fault")["summary"])

    def test_one_long_line(self):
        path = self.program(f'for (int i = 0; i < 200000; i++) printf("%d,", i < 199999 ? 7 : {WRONG});')
        self.expect(path, "divergent", '7,7,1," instead of')

    def test_one_build_agrees_with_nothing(self):
        path = self.program('puts("7");')
        self.write("c.yaml", (self.folder / "c.yaml").read_text().replace(" unoptimised: -O0,", ""))
        self.assertIn("Only one build", self.expect(path, "untested")["summary"])

    def test_a_failing_program_is_quoted(self):
        path = self.program('fputs("cannot open in7.txt\\n", stderr); return 3;')
        self.expect(path, "unexpected", "stderr ends with:\ncannot open in7.txt")

    def test_a_refused_write_is_not_the_programs_failure(self):
        path = self.program('fputs("/results/out: Permission denied\\n", stderr); return 1;')
        self.assertIn("sandbox", self.expect(path, "untested", "/results/out")["summary"])

    def test_standard_input_is_not_dropped_in_silence(self):
        command = [WARPDIFF, "check", self.program("return getchar() < 0;"), *self.options]
        with self.write("input", "7").open() as given:
            ran = subprocess.run(command, cwd=self.folder, env=self.env, stdin=given, capture_output=True, text=True)
        self.assertEqual(ran.returncode, 2)
        self.assertIn("would not get this standard input", ran.stderr)

    def test_arguments_sources_and_flags(self):
        path = self.program("")
        path.write_text(
            '#include <stdio.h>\n#include "part.h"\n'
            'int main(int n, char **v) { printf("%s %d\\n", v[n - 1], part() * N); }\n'
        )
        self.write("my inc/part.h", "int part(void);\n")
        self.write("src/part.c", f"// It has no main().\nint part(void) {{ return {WRONG}; }}\n")
        args = [path.name, "src/part.c", "-Imy inc", "-D", "N=7", *self.options, "--ignore", "-Inf"]
        ran = self.warpdiff("check", *args, "--", "-j8", "a b", status=1)
        self.assertIn('"a b 7" instead of "a b 0"', ran.stdout)
        after = shlex.split(ran.stdout.split("Next:")[1])
        self.assertEqual(after[2:], [*args[:3], "-DN=7", *args[5:], "--", "-j8", "a b"])
        self.write(
            "p.yaml",
            f"program: {path.name}\nsources: [src/part.c]\nflags: [-Imy inc, -DN=3]\nargs: [q]\nconfig: c.yaml\n",
        )
        self.expect("p.yaml", "divergent", '"q 3" instead of "q 0"', options=())
        ran = self.warpdiff("check", CORPUS / "shared-race.yaml", "--", "5", status=2)
        self.assertIn("takes no arguments", ran.stderr)


@needs("nvcc", "g++")
class CudaProgramTest(CheckTest):
    options = ("--toolchain", "nvcc", "--config", "cpu.yaml")

    def setUp(self):
        super().setUp()
        self.write("cpu.yaml", "device: cpu\n")

    def test_nothing_in_a_folder_is_skipped_in_silence(self):
        self.write("f/overrun.cu", (CORPUS / "silent-overrun.cu").read_text())
        self.write("f/lone.cu", "__global__ void k() {}\n")
        ran = self.warpdiff("check", "f", *self.options, status=1)
        self.assertIn("f/overrun.cu: kernel-bug", ran.stdout)
        self.assertIn("Not checked: f/lone.cu has no main", ran.stderr)

    def test_a_null_pointer_is_a_bug_only_once_it_is_read(self):
        """Thrust names its systems by references to null."""
        for read, verdict, words in ("0", "untested", "runs clean"), ("tag.id", "kernel-bug", "a read out of bounds"):
            self.write("m.cu", f"""struct Tag {{ int id; }};
                __device__ int get(Tag &tag) {{ return {read}; }}
                __global__ void k(Tag *tag, int *out) {{ *out = get(*tag); }}
                int main() {{ int *out; cudaMalloc(&out, 4); k<<<1, 1>>>(nullptr, out); }}""")
            self.expect("m.cu", verdict, words)

    def test_nvrtc_does_not_stand_for_nvcc(self):
        ran = self.warpdiff("check", "--run", "true", "--toolchain", "nvrtc", status=125)
        self.assertIn("builds only kernels", ran.stderr)

    def test_a_projects_own_targets_are_kept(self):
        self.write("w.cu", '__global__ void k() { asm volatile("wgmma.fence.sync.aligned;"); }\n')
        self.write("k.cu", "__global__ void k() {}\n")
        build = (
            "nvcc -gencode arch=compute_90a,code=sm_90a -c w.cu && "
            "nvcc -ptx -arch=sm_80 k.cu && nvcc -dlto -arch=sm_80 -dc k.cu"
        )
        result = self.expect("--build", "untested", options=(build, "--run", "true", *self.options))
        self.assertIn("There is no GPU", result["summary"])
        self.assertEqual(sorted(os.listdir(self.folder)), ["cpu.yaml", "k.cu", "w.cu"])

    def test_the_flags_of_a_wrapper_reach_nvcc(self):
        script = f'export NVCC_APPEND_FLAGS="$NVCC_APPEND_FLAGS -DC=3"\nexec {find_toolkit()}/bin/nvcc "-DA=0 + 1" "$@" -DB=2'
        self.write("my bin/nvcc", f"#!/bin/sh\n{script}\n").chmod(0o755)
        self.env["PATH"] = f"{self.folder}/my bin:{self.env['PATH']}"
        # It stops at the preprocessor, which is quick, and says what it has seen.
        self.write("m.cu", "#if A + B + C == 6\n#error wrapped\n#endif\n#include <absent.h>\nint main() {}\n")
        self.expect("m.cu", "untested", "#error wrapped")
        self.expect("--build", "untested", "#error wrapped", options=("nvcc -c m.cu", "--run", "true", *self.options))

    def test_a_file_beside_the_source_is_no_system_header(self):
        self.write("climits", "#error a program with that name\n")
        self.write("error.h", "#define OWN 1\n")
        own = '#include "error.h"\n#ifndef OWN\n#error that of the system\n#endif\n'
        self.write("m.cu", own + "#include <climits>\n#include <absent.h>\nint main() {}\n")
        self.expect("m.cu", "untested", "absent.h")

    def test_a_build_may_need_what_was_built_before(self):
        self.write("out/CMakeCache.txt", "CMAKE_CUDA_COMPILER:FILEPATH=/old/nvcc\n")
        self.write("vendor.o", "")
        self.write("k.cu", "")
        build = 'test k.cu -nt vendor.o -a -e vendor.o && grep "=$CUDACXX" out/CMakeCache.txt'
        result = self.expect("--build", "untested", options=(build, "--run", "true", *self.options))
        self.assertIn("There is no GPU", result["summary"])
        self.assertIn("/old/nvcc", (self.folder / "out/CMakeCache.txt").read_text())

    @needs("make")
    def test_a_crash_of_ptxas_under_make(self):
        self.write("k.cu", (CORPUS / "findings/lop3-compared-crash.cu").read_text())
        if not subprocess.run(["nvcc", "-arch=sm_90", "-cubin", "k.cu"], cwd=self.folder, capture_output=True).returncode:
            self.skipTest("needs a toolkit that has this crash")
        self.write("Makefile", "k.cubin: k.cu\n\t@nvcc -cubin k.cu 2>/dev/null\n")
        self.write("k.cubin", "from an earlier build")
        self.expect("--build", "compiler-crash", options=("make", "--run", "true", *self.options))


# It compiles as Triton does, and then calls the watch as the driver would.
PROJECT = """import ctypes, os, subprocess, sys
for name in "TRITON_PTXAS_PATH", "TRITON_PTXAS_BLACKWELL_PATH":
    subprocess.run([os.environ[name], "-arch=sm_86", "k.ptx", "-o", "k.cubin"], check=True)
for name in "TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TORCH_EXTENSIONS_DIR", "CUPY_CACHE_DIR":
    assert os.environ[name] != "shared", name
if "MOCK_CUDA_EXCLUSIVE" in os.environ:
    assert ctypes.CDLL("libcuda.so.1").cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0) == 0
ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"]).InitializeInjection()
for status in sys.argv[1:]:
    ctypes.CDLL(os.environ["WARPDIFF_CUPTI"]).mock_launch(int(status))
print("usage: test N")
"""


@needs("nvcc", "g++")
class LaunchTest(FakeGpuCase):
    def project(self, statuses, verdict, *words):
        cupti = built("cupti.so", "gcc", "-shared", "-fPIC", FAKES / "mock_cupti.c")
        self.env.setdefault("WARPDIFF_CUPTI", str(cupti))
        self.env.update(TORCHINDUCTOR_CACHE_DIR="shared", CUPY_CACHE_DIR="shared")
        self.write("k.ptx", ".version 8.0\n.target sm_86\n.address_size 64\n.visible .entry k()\n{\nret;\n}\n")
        self.write("test.py", PROJECT)
        self.write("bin/compute-sanitizer", "")
        options = (f"python3 test.py {statuses}", "--toolchain", "ptxas")
        return self.expect("--run", verdict, *words, options=options)

    def use_real_ptxas(self):
        self.env["PATH"] = f"{find_toolkit()}/bin:{self.folder}/bin"

    def test_a_project_that_launches_agrees(self):
        self.project("701 0", "agree")

    def test_a_project_that_launches_nothing(self):
        result = self.project("", "untested", "stdout ends with:\nusage: test N")
        self.assertEqual(result["summary"], "It launches no kernel.")

    def test_a_project_whose_launch_is_refused(self):
        self.project("9", "kernel-bug", "for blocks of 2048x1x1 threads")

    def test_a_project_with_no_cupti(self):
        self.env["WARPDIFF_CUPTI"] = "none.so"
        self.assertIn("CUPTI", self.project("", "untested")["summary"])

    def test_a_gpu_in_exclusive_mode(self):
        # The overlay has files of its own, so the lock is reached round it.
        self.env["MOCK_CUDA_EXCLUSIVE"] = f"/proc/{os.getpid()}/root{self.write('../lock', '')}"
        self.project("0", "agree")

    def test_each_kind_of_launch_is_watched(self):
        """The runtime cannot use the mock driver, so each launch fails and is named."""
        source = """#include <cstdio>
            __global__ void k() {}
            int main(int n, char **v) {
              cudaLaunchConfig_t config = {1, 1};
              if (*v[1] == 'x') cudaLaunchKernelEx(&config, k);
              if (*v[1] == 'c') cudaLaunchCooperativeKernel((void *)k, 1, 1, nullptr);
              if (*v[1] == 'k') k<<<1, 1>>>();
              puts("usage"); }"""
        watch = self.write("watch.cpp", (FAKES / "../../harness/test/launch_watch.cuh").read_text())
        names = [line[6:].split(", ")[:2] for line in watch.read_text().split("\n") if line.startswith("WATCH(")]
        wraps = [f"-Xlinker=--wrap={name}{end}" for name, suffix in names for end in ("", suffix)]
        self.write("m.cu", source)
        for stream, suffix in ("legacy", ""), ("per-thread", "_ptsz"):
            build = ["nvcc", f"--default-stream={stream}", "m.cu", watch, *wraps, "-o", "m"]
            subprocess.run(build, cwd=self.folder, env={**self.env, "PATH": os.environ["PATH"]}, check=True)
            for letter, call in ("x", "cudaLaunchKernelExC"), ("c", "cudaLaunchCooperativeKernel"):
                env = {**self.env, "WARPDIFF_WATCH": f"{stream}-{letter}"}
                subprocess.run(["./m", letter], cwd=self.folder, env=env, check=True, capture_output=True)
                self.assertRegex((self.folder / f"{stream}-{letter}").read_text(), rf"launch-failed \d+ {call}{suffix} ")

    def test_only_a_run_that_lacked_memory_gets_another_chance(self):
        mark = f"/proc/{os.getpid()}/root{self.folder}/mark"
        self.write("c.yaml", "commands: [{name: cc, build: 'gcc -O2 {source} -o {output}', unoptimised: -O0}]\n")
        for words, verdict in ("out of memory", "agree"), ("wrong sum", "nondeterministic"):
            self.write("mark", "")
            body = f'if (!remove("{mark}")) return puts("{words}"), 1; puts("7");'
            self.write("p.c", f"#include <stdio.h>\nint main() {{ {body} }}\n")
            self.write("bin/compute-sanitizer", "")
            self.expect("p.c", verdict, options=("--config", "c.yaml"))

    def test_a_program_that_launches_nothing(self):
        self.write("m.cu", '#include <cstdio>\n__global__ void k() {}\nint main(int n, char **) { if (n > 1) k<<<1, 1>>>(); puts("usage"); }\n')
        self.use_real_ptxas()
        result = self.expect("m.cu", "untested", options=("--toolchain", "nvcc"))
        self.assertEqual(result["summary"], "It launches no kernel.")
        self.assertNotIn("clean", "".join(result["evidence"]))


if __name__ == "__main__":
    unittest.main()
