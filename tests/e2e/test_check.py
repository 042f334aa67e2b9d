"""warpdiff check with no GPU, and with the fake one of tests/check."""

import functools
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import unittest

from support import ROOT, WARPDIFF, WarpdiffTest, find_tool, find_toolkit, needs, needs_plain_build

CORPUS = ROOT / "corpus"
FAKES = ROOT / "tests/check"
FAKE_GPU = WARPDIFF.parent / "mock/libcuda.so.1"
CASE = """source: k.cu
kernel: {kernel}
grid: 1
block: 32
args:
  - {{name: in, type: i32, count: 32, fill: [5, -100, 50, 0]}}
  - {{name: out, type: i32, count: 32, {out}}}
  - {{name: n, type: i32, value: 37}}
"""
HEAD = 'extern "C" __global__ void k(const int *in, int *out, int n) {\n  int t = threadIdx.x;\n'
# An empty statement in PTX, which keeps the kernel from being built for the CPU.
GPU_ONLY = '  asm volatile("mov.b32 %0, %0;" : "+r"(t));\n'
# An instruction that only the fake GPU runs, so that the probes must stand in for the interpreter.
UNINTERPRETED = '  asm volatile("pmevent 1;");\n'
LEAST = "min(min(-n, in[t]), 9)"
# It answers as compute-sanitizer would, with what the test left for each tool.
SANITIZER = """#!/bin/sh
[ "$1" = --version ] && echo 'Version 2025.3.1.0' && exit
cat "$0.$2" >"$4" 2>/dev/null || echo '========= ERROR SUMMARY: 0 errors' >"$4"
while [ "${1#--}" != "$1" ]; do shift 2; done
exec "$@"
"""
CRASHING_PTXAS = """#!/bin/sh
[ "$1" = --version ] && echo 'Cuda compilation tools, release 13.0, V13.0.1' && exit
for word; do case $word in *.ptx) grep -q neg.s32 "$word" && kill -SEGV $$;; esac; done
echo code >kernel.cubin
"""
# Two of C-Vise's many passes. With all, it goes on until its time is up.
CVISE_PASSES = {"first": [], "main": [{"pass": "blank"}, {"pass": "balanced", "arg": "square-inside"}], "last": []}
LINKERLESS_CLANG = """#!/bin/sh
[ "$1" = --version ] && echo 'Debian clang version 99.1.0' && exit
echo 'clang-99: error: unable to execute command: posix_spawn failed: No such file or directory' >&2
echo 'clang-99: error: linker command failed with exit code 1 (use -v to see invocation)' >&2
exit 1
"""


def unseen(code):
    """Code that stands for a miscompile. Its lines are spliced, so that only a compiler reads its words."""
    return "\\\n".join(code)


class CheckTest(WarpdiffTest):
    options = ()

    def case(self, body, out="output: true", kernel="k", head=HEAD):
        self.write("k.cu", f"{head}{body}\n}}\n")
        return self.write("k.yaml", CASE.format(out=out, kernel=kernel))

    def expect(self, target, verdict, *words, options=None):
        options = self.options if options is None else options
        ran = self.warpdiff("check", target, *options, "--json", status=None)
        self.assertTrue(ran.stdout, ran.stderr)
        result = json.loads(ran.stdout)
        self.assertEqual(result["verdict"], verdict, result)
        for word in words:
            self.assertIn(word, "\n".join(result["evidence"] + result["not_checked"]), result)
        return result


@needs("nvcc", "g++")
class NoGpuTest(CheckTest):
    def setUp(self):
        super().setUp()
        self.options = ("--toolchain", "nvrtc", "--device", "ptx")

    def test_the_cause_is_named(self):
        for name, words in {
            "read-one-past-end": "read out of bounds at read-one-past-end.cu:4",
            "aliased-words": "aliasing rules",
            "uninitialised-variable": "uninitialised",
            "shared-race": "Threads race",
            "silent-overrun-async": "silent-overrun.cu:6",
        }.items():
            with self.subTest(name):
                self.assertTrue(self.expect(CORPUS / f"{name}.yaml", "kernel-bug", words)["passed"])

    @needs_plain_build
    def test_a_preloaded_library_and_a_name_in_capitals(self):
        self.env["LD_PRELOAD"] = "libm.so.6"
        path = self.write("M.CU", (CORPUS / "silent-overrun.cu").read_text())
        self.expect(path, "kernel-bug", "M.CU:6", options=("--toolchain", "nvcc", *self.options[2:]))

    def test_spaces_in_the_name_of_the_place(self):
        self.case("out[t] = in[t + 1];")
        (self.folder / "k.cu").rename(self.write("my dïr/my k (1).cu", ""))
        path = self.write("my dïr/k.yaml", (self.folder / "k.yaml").read_text().replace("k.cu", "my k (1).cu"))
        self.expect(path, "kernel-bug", "out of bounds at my k (1).cu:3.")
        self.write("my dïr/my k (1).cu", f'#include "my load.h"\n{HEAD}out[t] = load(in + t); }}\n')
        self.write("my dïr/my load.h", "__device__ int load(const int *p) { return p[1]; }\n")
        self.expect(path, "kernel-bug", "out of bounds at my load.h:1.")
        path = self.write("my run (1).cu", (CORPUS / "silent-overrun.cu").read_text())
        self.expect(path, "kernel-bug", "at my run (1).cu:6.", options=("--toolchain", "nvcc", *self.options[2:]))

    def test_a_sound_template_is_untested(self):
        head = "template <int N> __global__ void k(const int *in, int *out, int n) {\n"
        body = """extern __shared__ int box[];
            int t = threadIdx.x, sum = in[t] * N;
            for (int step = 16; step; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
            box[t] = sum;
            __syncthreads();
            out[t] = box[31 - t];"""
        path = self.case(body, kernel="k<3>", head=head)
        path.write_text(path.read_text() + "shared: 128\n")
        self.expect(path, "untested", "runs clean", "the interpreter finds no race")

    def test_the_host_rounds_as_told(self):
        body = """float tiny = 0x1p-30f;
            if (__fadd_ru(1, tiny) != 0x1.000002p0f || __fsub_rd(1, tiny) != 0x1.fffffep-1f ||
                __fsub_rn(1, tiny) != 1 || __ddiv_rz(-1, 3) != __ddiv_ru(-1, 3) ||
                __fsqrt_rd(2) >= __fsqrt_ru(2) || __fmul_rd(tiny, -0x1p-140f) >= 0)
              __trap();
            out[t] = in[t];"""
        self.expect(self.case(body), "untested", "runs clean")
        self.expect(self.case(body.replace("__fadd_ru", "__fadd_rd")), "kernel-bug", "traps")

    def test_the_host_reduces_over_the_lanes_of_a_mask(self):
        body = """unsigned half = t < 16 ? 0xffff : 0xffff0000, first = t & 16;
            int low = t - first - 8;
            if (__reduce_add_sync(half, t) != 120 + 16 * first || __reduce_add_sync(~0u, 0x7fffffff) != -32 ||
                __reduce_min_sync(half, low) != -8 || __reduce_max_sync(half, low) != 7 ||
                __reduce_min_sync(half, unsigned(low)) != 0 || __reduce_max_sync(half, unsigned(low)) != ~0u ||
                __reduce_and_sync(half, t) != first || __reduce_or_sync(half, t) != first + 15 ||
                __reduce_xor_sync(half, 3u << (t & 15)) != 0x10001)
              __trap();
            out[t] = in[t];"""
        self.expect(self.case(body), "untested", "runs clean")
        self.expect(self.case("out[t] = __reduce_max_sync(~0u, t) + 0x7ffffff0;"), "kernel-bug", "overflow")

    def test_the_host_takes_a_kernel_of_many_parameters(self):
        names = [f"p{i}" for i in range(60)]
        head = HEAD.replace("int n", "int n, " + ", ".join(f"int {name}" for name in names))
        path = self.case("out[t] = in[t + p59 - p58];", head=head)
        values = (f"  - {{name: p{i}, type: i32, value: {i}}}\n" for i in range(60))
        path.write_text(path.read_text() + "".join(values))
        self.expect(path, "kernel-bug", "read out of bounds at k.cu:3")

    def test_threads_may_print_parts_of_a_line_in_any_order(self):
        path = self.case('out[t] = 1; printf("%d ", t);', head="#include <cstdio>\n" + HEAD)
        self.expect(path, "untested")

    def test_whole_lines_are_compared_and_a_header_gives_the_gpus_code(self):
        self.write("h.h", "#ifdef __CUDA_ARCH__\n#define STEP 0\n#else\n#define STEP 1\n#endif\n")
        swap = "#ifdef __CUDACC_DEBUG__\nv ^= 1;\n#endif\n"
        body = f'int v = t;\n{swap}out[t] = in[t + STEP]; printf("%d has %d\\n", t, v);'
        path = self.case(body, head='#include "h.h"\n' + HEAD)
        self.expect(path, "divergent", '"0 has 1" instead of "0 has 0"', "CPU runs clean")

    def test_a_programs_threads_may_print_in_any_order(self):
        # With nothing between the numbers, there is no telling where one thread's text ends.
        kernel = '__global__ void k() { printf("%d", threadIdx.x); }'
        main = 'int main() { printf("values: "); k<<<2, 64>>>(); cudaDeviceSynchronize(); }'
        self.expect(self.write("m.cu", f"#include <cstdio>\n{kernel}\n{main}\n"), "untested")

    def test_a_seed_from_the_clock_is_no_race(self):
        main = 'int main() { k<<<1, 1>>>(); printf("%d\\n", int(time(0))); }'
        self.expect(self.write("m.cu", f"#include <cstdio>\n#include <ctime>\n__global__ void k() {{}}\n{main}\n"), "untested")

    def test_printf_formats(self):
        path = self.case(
            'out[t] = 1; printf("%d %zu\\n", (long long)n, sizeof n);',
            head="#include <cstdio>\n" + HEAD,
        )
        self.expect(path, "kernel-bug", "does not support %zu", "k.cu:4 expects int")

    @needs("clang-19")
    def test_a_crash(self):
        options = ("--toolchain", "clang@19", *self.options[2:])
        result = self.expect(CORPUS / "two-byte-vector.yaml", "compiler-crash", options=options)
        self.assertEqual((result["stage"], result["passed"]), ("clang", True))

    def test_a_clang_without_its_linker(self):
        self.write("../bin/clang-99", LINKERLESS_CLANG).chmod(0o755)
        self.env["PATH"] += f":{self.folder.parent}/bin"
        path = self.write("m.cu", "__global__ void k() {}\nint main() { k<<<1, 1>>>(); }\n")
        options = ("--toolchain", "clang@99", *self.options[2:])
        self.expect(path, "untested", "clang-tools-VERSION", options=options)

    def test_a_crash_inside_nvrtc_is_put_down_to_its_assembler(self):
        case = CORPUS / "findings/lop3-compared-crash.yaml"
        [result] = self.warpdiff_json("check", case, *self.options, status=None)
        if result["verdict"] == "untested":
            self.skipTest("needs a toolkit that has this crash")
        self.assertEqual((result["stage"], result["passed"]), ("ptxas", True), result)

    def test_bad_input(self):
        ran = self.warpdiff("check", self.case("out[t] = oops;"), *self.options, status=125)
        self.assertRegex(ran.stderr, "k.cu.3.*oops")
        ran = self.warpdiff("check", self.case("", kernel="j"), *self.options, status=125)
        self.assertIn('k.yaml:2: there is no kernel named "j"; choose from k', ran.stderr)
        self.assertIn("--init k.cu", self.warpdiff("check", "k.cu", status=2).stderr)

    def test_the_sources_own_complaints_are_no_crash(self):
        self.write("tile.h", "#error Internal error: out of memory for the tile\n")
        for body in 'static_assert(sizeof n > 9, "segmentation fault");', '#include "tile.h"':
            with self.subTest(body):
                self.expect(self.case(body), "untested", options=("--toolchain", "nvrtc,nvcc", *self.options[2:]))

    def test_a_projects_own_steps_are_no_compiler(self):
        self.write("h.cpp", 'static_assert(false, "too big");\n')
        for build in "sh -c 'kill -SEGV $$'", "sleep 60", "g++ -c h.cpp":
            with self.subTest(build):
                options = (build, "--run", "true", "--timeout", "2s", *self.options[2:])
                self.expect("--build", "untested", options=options)

    def test_a_crash_of_cicc_in_a_projects_build(self):
        real = find_toolkit()
        if not (real / "nvvm/bin/cicc").exists():
            self.skipTest("needs a toolkit in NVIDIA's own layout")
        kit = self.write("../kit/nvvm/bin/cicc", "#!/bin/sh\nkill -SEGV $$\n").parents[2]
        (kit / "nvvm/bin/cicc").chmod(0o755)
        (kit / "bin").mkdir()
        shutil.copy(real / "bin/nvcc", kit / "bin")
        for entry in *real.iterdir(), *(real / "bin").iterdir():
            link = kit / entry.relative_to(real)
            if not link.exists():
                link.symlink_to(entry)
        self.env["PATH"] = f"{kit}/bin:{self.env['PATH']}"
        self.write("k.cu", "__global__ void k() {}\n")
        options = ("nvcc -cubin k.cu || false", "--run", "true", *self.options[2:])
        self.assertEqual(self.expect("--build", "compiler-crash", options=options)["stage"], "nvcc")

    def test_drafts(self):
        self.case("out[t] = in[t] + n;")
        draft = self.warpdiff("check", "--init", "k.cu").stdout
        self.assertIn("{name: out, type: i32, count: 2048, fill: iota, output: true}", draft)
        draft = self.warpdiff("check", "--init", FAKES / "triton-least.ptx").stdout
        self.assertIn("kernel: least\ngrid: 1\nblock: 128\n", draft)


class HostProgramTest(CheckTest):
    """Programs that gcc builds for the CPU, at -O2 and at -O0."""

    uses_cuda = False

    def program(self, body, more=""):
        build = "gcc -O2 {source} -o {output}"
        self.write(
            "c.yaml",
            f"commands: [{{name: cc, build: '{build}', unoptimised: -O0, gpu: false{more}}}]\n",
        )
        self.options = ("--config", "c.yaml")
        return self.write(
            "my prögram.c", f"#include <signal.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\nint main() {{\n{body}\n}}\n"
        )


@needs("gcc")
class CommandTest(HostProgramTest):
    def test_the_time_of_the_build_is_no_difference(self):
        path = self.program("puts(__TIME__);")
        slow = self.write("slow", '#!/bin/sh\ncase "$*" in *-O0*) sleep 2;; esac\nexec gcc "$@"\n')
        slow.chmod(0o755)
        self.write("c.yaml", (self.folder / "c.yaml").read_text().replace("gcc", str(slow)))
        self.expect(path, "agree")

    def test_a_difference_is_no_proof(self):
        self.expect(
            self.program('#ifdef __OPTIMIZE__\nputs("a");\n#endif\nputs("b");'), "divergent"
        )

    def test_a_fault(self):
        self.expect(self.program("*(volatile int *)8 = 1;"), "kernel-bug", "Segmentation fault")

    def test_a_fault_under_a_parent_that_ignores_its_children(self):
        command = [WARPDIFF, "check", self.program("*(volatile int *)8 = 1;"), *self.options]
        ignore = functools.partial(signal.signal, signal.SIGCHLD, signal.SIG_IGN)
        ran = subprocess.run(
            command, cwd=self.folder, env=self.env, preexec_fn=ignore, capture_output=True
        )
        self.assertIn(b"Segmentation fault", ran.stdout)

    def test_a_fault_that_does_not_repeat(self):
        # Only a file that this test holds open is shared between runs.
        mark = self.enterContext(open(self.write("mark", ""), encoding="ascii"))
        once = f'if (!unlink("/proc/{os.getpid()}/root{mark.name}"))'
        body = f'#ifdef __OPTIMIZE__\n{once} *(volatile int *)8 = 1;\n#endif\nputs("7");'
        self.expect(self.program(body), "nondeterministic", "Segmentation fault")

    def test_a_kill_is_the_machines_doing(self):
        ran = self.warpdiff("check", self.program("kill(getpid(), 9);"), *self.options, status=125)
        self.assertIn("stopped from outside", ran.stderr)

    def test_an_environment_entry_needs_a_value(self):
        ran = self.warpdiff("check", self.program("", ", env: FOO"), *self.options, status=2)
        self.assertRegex(ran.stderr, 'c.yaml:1: .*"FOO" is not of the form NAME=value')

    def test_what_is_untested(self):
        self.expect(self.program(""), "untested")
        self.expect(
            self.program('puts("7");', ", proof: launched"), "untested", "fell back to the host"
        )
        self.expect(
            self.program('for (;;) puts("a flood of words");'), "untested", "more than 16 MiB"
        )
        self.expect(
            self.program("pause();"),
            "untested",
            "did not finish",
            options=(*self.options, "--timeout", "0.2s"),
        )


class FakeGpuCase(CheckTest):
    """Its ptxas drops a negation that feeds a minimum, unless at -O0."""

    options = ("--toolchain", "ptxas")

    def setUp(self):
        super().setUp()
        path = f"{FAKES}:{self.folder}/bin"
        self.assertTrue(FAKE_GPU.exists(), f"`make units` builds {FAKE_GPU}")
        self.env.update(PATH=path, LD_LIBRARY_PATH=str(FAKE_GPU.parent))
        self.write("bin/compute-sanitizer", SANITIZER).chmod(0o755)
        # With no clang in sight, as on many a GPU machine.
        self.env.update(WARPDIFF_SYSTEM_ROOTS="", CUDA_HOME=str(find_toolkit()))
        for name in filter(find_tool, ["gcc", "g++", "as", "ld", "sh", "cat", "git", "cp", "find", "chmod"]):
            (self.folder / "bin" / name).symlink_to(find_tool(name))
        # Site packages can take most of its time.
        self.write("bin/python3", f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -S "$@"\n').chmod(0o755)

    def sanitizer_says(self, tool, *lines):
        self.write(
            f"bin/compute-sanitizer.{tool}", "".join(f"========= {line}\n" for line in lines)
        )


@needs("nvcc", "g++")
class FakeGpuTest(FakeGpuCase):
    def test_a_barrier_of_the_grid_blames_nobody(self):
        body = 'unsigned barrier; asm("mov.u32 %0, %%envreg2;" : "=r"(barrier)); if (!barrier) __trap(); out[t] = 1;'
        self.expect(self.case(body), "untested", "outside a cooperative launch")

    def test_a_miscompile(self):
        result = self.expect(CORPUS / "min-of-negated.yaml", "miscompile", "memcheck runs clean")
        self.assertEqual((result["stage"], result["passed"]), ("ptxas", True))
        self.assertEqual(result["wrong"], ["nvrtc@13.0 | ptxas@13.0"])

    def test_a_miscompile_is_reduced_against_the_good_build(self):
        (self.folder / "bin/gcc").unlink()  # Builds for the CPU would take most of the time.
        (self.folder / "bin/g++").unlink()
        path = self.case(f"int unused = in[t] * 3;\nout[t] = {LEAST};")
        [result] = self.warpdiff_json("reduce", path, *self.options)
        self.assertNotIn("unused", result["source"])
        self.assertIn("-n", result["source"])
        self.write("k.cu", result["source"])
        self.expect(path, "miscompile")

    def test_an_assembler_that_is_wrong_at_every_level(self):
        self.write("bin/ptxas", f'#!/bin/sh\n{FAKES}/ptxas "$@" && [ -f kernel.cubin ] && sed -i 1s/-O0// kernel.cubin\nexit 0\n').chmod(0o755)
        (self.folder / "bin/sed").symlink_to(find_tool("sed"))
        self.env["PATH"] = f"{self.folder}/bin"
        path = self.case(GPU_ONLY + f"out[t] = {LEAST};", "expect: [-37, -100, -37, -37]")
        result = self.expect(path, "divergent", "On the interpreter, that PTX gives what is expected")
        self.assertIn("even at -O0", result["summary"])

    def test_contraction(self):
        self.expect(CORPUS / "fma-residue.yaml", "float-variation")

    def test_a_bug_beside_a_miscompile_is_the_users(self):
        for words, body in {
            "past the end of a buffer": f"out[t] = {LEAST} + in[t + 1];",
            "uninitialised": f"volatile int a[4]; a[n & 3] = 1; out[t] = {LEAST} + a[t & 3];",
            "Threads race": f"out[t / 2] = {LEAST};",
        }.items():
            with self.subTest(words):
                self.expect(self.case(UNINTERPRETED + body, "fill: 0, output: true"), "kernel-bug", words)

    def test_unwritten_output(self):
        self.expect(
            self.case(GPU_ONLY + "if (t < 30) out[t] = n;"), "kernel-bug", "2 of the 32 elements"
        )

    def test_a_missing_check_is_no_proof(self):
        body = GPU_ONLY + f"out[t] = {LEAST} / (in[t] | 1);"
        self.expect(self.case(UNINTERPRETED + body), "divergent", "division by zero", "the interpreter lacks")
        self.expect(self.case(body), "miscompile", "gives the right result on the interpreter")

    def test_only_what_ptx_leaves_open_is_excused(self):
        rough = 'float rough = n; asm("sqrt.approx.f32 %0, %0;" : "+f"(rough));\n'
        least = f"({LEAST} & 0x3f80ffff)"
        for value, verdict in (f"t ? {least} : int(rough)", "miscompile"), (f"{least} + int(rough)", "divergent"):
            with self.subTest(value):
                self.expect(self.case(rough + f"out[t] = {value};"), verdict)

    def test_the_sanitizer(self):
        path = self.case(GPU_ONLY + "out[t] = n;")
        self.sanitizer_says("racecheck", "Error: Race reported between Write access at k+0x70 in /a/b c/k.cu:5",
                            "    and Read access at k+0x90 in /a/k.cu:6 [512 hazards]")  # fmt: skip
        self.expect(
            path, "kernel-bug", "Write access at k in k.cu:5 and Read access at k in k.cu:6."
        )

    @needs("git")
    def test_git_bisect(self):
        def git(*args):
            command = [
                "git",
                "-c",
                "user.name=t",
                "-c",
                "user.email=t@example.org",
                *map(str, args),
            ]
            ran = subprocess.run(
                command, cwd=self.folder, env=self.env, capture_output=True, text=True
            )
            self.assertEqual(ran.returncode, 0, ran.stdout + ran.stderr)
            return ran.stdout

        git("init")
        for step, value in enumerate(["n", "n + 0", "n +", "n * 1", "n + 1", "1 + n"]):
            self.case(GPU_ONLY + f"out[t] = {value};", "expect: 37")
            git("add", "k.cu", "k.yaml")
            git("commit", "-m", f"Step {step}")
        git("bisect", "start", "HEAD", "HEAD~5")
        log = git("bisect", "run", WARPDIFF, "check", "k.yaml", *self.options)
        self.assertIn("No toolchain compiles it", log)
        self.assertIn("Step 4", git("log", "-1", "refs/bisect/bad"))

    def test_a_report_on_ptx(self):
        args = [FAKES / "triton-least.yaml", "-o", "out", "--no-reduce", *self.options]
        self.warpdiff("report", *args, status=125)  # The fake GPU cannot run the repro.
        self.assertIn("(128, {-37, -100, -37, -40})", (self.folder / "out/repro.cu").read_text())
        text = (self.folder / "out/report.md").read_text()
        self.assertIn("The same PTX gives the right result", text)
        self.assertRegex(text, "Not confirmed.* could not run: cudaFree")


@needs("nvcc")
class ReduceTest(CheckTest):
    """Its ptxas crashes on any PTX with a negation."""

    def setUp(self):
        super().setUp()
        self.write("bin/ptxas", CRASHING_PTXAS).chmod(0o755)
        self.env["PATH"] = f"{self.folder}/bin:{self.env['PATH']}"
        self.options = ("--toolchain", "ptxas", "--config", self.write("cpu.yaml", "device: cpu\n"))

    def test_ptx(self):
        [result] = self.warpdiff_json(
            "report", FAKES / "triton-least.yaml", "-o", "out", *self.options
        )
        self.assertTrue(result["confirmed"], result)
        self.assertRegex((self.folder / "out/bad.ptx").read_text(), r"\A\s*neg.s32.*\s*\Z")

    def test_cuda(self):
        path = self.case(
            "int a = in[t] * 3;\nif (a > 2) {\nout[t] += a;\n}\nout[t] ^= -n;",
            "fill: 0, output: true",
        )
        if find_tool("cvise"):
            passes = self.write("passes.json", json.dumps(CVISE_PASSES))
            script = f'#!/bin/sh\n{find_tool("cvise")} --pass-group-file {passes} "$@" && touch {passes}.ran\n'
            self.write("bin/cvise", script).chmod(0o755)
        before = (self.folder / "k.cu").read_text()
        [result] = self.warpdiff_json("reduce", path, *self.options)
        self.assertIn("-n", result["source"])
        self.assertNotIn("+= a", result["source"])
        self.assertEqual((self.folder / "k.cu").read_text(), before)
        self.assertEqual((self.folder / "passes.json.ran").exists(), bool(find_tool("cvise")))


if __name__ == "__main__":
    unittest.main()
