"""`bisect` with no GPU: on the mock driver, on real compilers' crashes, and on planted bugs."""

import re
import shlex
import shutil

from mock_gpu import CASE, DEEDS, PTXAS, MockGpuTest, strip
from planted import SMALL_KERNELS, PlantedTest
from support import ROOT, WarpdiffTest, find_tool, find_toolkit, needs

NO_GPU = ("--device", "cpu")
CLANGS = "clang@14,clang@16,clang@19,clang@22"


class StripTest(MockGpuTest):
    def test_a_bug_that_comes_and_goes(self):
        deeds = ["right", "wrong", "right", "reject", "wrong", "fault", "right", "right"]
        self.assemblers({f"12.{minor}": deed for minor, deed in enumerate(deeds)})
        result = self.bisect("add.yaml")
        self.assertEqual(
            strip(result),
            "12.0 good, 12.1 bad, 12.2 good, 12.3 skip, 12.4 bad, 12.5 skip, 12.6 good, 12.7 good",
        )
        self.assertEqual((result["first_bad"], result["fixed_in"]), ("ptxas@12.1", "ptxas@12.6"))
        self.assertEqual((result["over"], result["arch"]), ("ptxas", "sm_86"))

        text = self.warpdiff("bisect", "add.yaml", "--toolchain", "ptxas@12.1..12.5", status=1)
        self.assertIn("Reference: the case's `expect`", text.stdout)
        self.assertRegex(text.stdout, r"12.1 +bad +out differs .*out\[0\] is 0 instead of 2")
        self.assertRegex(text.stdout, "12.5 +skip +another failure")
        self.assertIn("Fixed in:  no version tried", text.stdout)
        self.assertIsNone(self.bisect("add.yaml", "--toolchain", "ptxas@12.6", status=0)["failure"])

    def test_a_flaky_bug_gets_more_runs(self):
        self.assemblers({"12.0": "seldom wrong", "12.4": "often wrong", "12.8": "right"})
        result = self.bisect("add.yaml")
        self.assertEqual(strip(result), "12.0 bad, 12.4 bad, 12.8 good")
        self.assertTrue(result["flaky"])

    def test_the_reference_without_expect(self):
        self.write("add.yaml", CASE.replace(", expect: [2, 3, 4, 5]", ""))
        self.assemblers({"12.0": "wrong", "12.4": "right"})
        result = self.bisect("add.yaml")
        self.assertEqual(strip(result), "12.0 bad, 12.4 good")
        self.assertRegex(result["reference"], "ptxas@12.0 -O0.* and .*driver.* agree")

    def use_clang(self):
        self.write("bin/clang-19", f'#!/bin/sh\nexec {find_tool("clang-19")} "$@"\n').chmod(0o755)
        self.write("add.cu", 'extern "C" __global__ void load_at(int *, int *, int) {}\n')
        self.write("add.yaml", CASE.replace("add.ptx", "add.cu"))

    @needs("clang-19")
    def test_a_pack_names_the_same_pass(self):
        self.use_clang()
        self.assemblers({"12.4": "wrong without a stack"})
        self.warpdiff("pack", "add.yaml", "-o", "add.pack", "--arch", "sm_86", "--over", "passes")
        for target in "add.yaml", "add.pack":
            self.assertEqual(self.bisect(target, "--over", "passes")["pass"], "SROAPass on load_at")

    @needs("clang-19")
    def test_the_blamed_stage_is_the_default_axis(self):
        self.use_clang()
        self.assemblers({"12.4": "wrong", "12.0": "right"})
        self.warpdiff("pack", "add.yaml", "-o", "add.pack", "--arch", "sm_86")
        for target in "add.yaml", "add.pack":
            result = self.bisect(target)
            self.assertEqual((result["over"], strip(result)), ("ptxas", "12.0 good, 12.4 bad"))

    @needs("clang-19")
    def test_ptxas_is_blamed_for_a_bug_that_it_has_even_unoptimised(self):
        self.use_clang()
        source = 'extern "C" __global__ void load_at(int *a, int *b, int) { b[threadIdx.x] = a[threadIdx.x] + %d; }\n'
        self.write("add.cu", source % 1)
        self.assemblers({"12.4": "always wrong", "12.0": "right"})
        result = self.bisect("add.yaml")
        self.assertEqual((result["over"], strip(result)), ("ptxas", "12.0 good, 12.4 bad"))

        self.write("add.cu", source % 2)  # Now the PTX is wrong on the interpreter too.
        result = self.bisect("add.yaml")
        self.assertEqual((result["over"], strip(result)), ("clang", "19 bad"))

    def test_the_columns_fit_a_long_name(self):
        self.assemblers({"12.0": "right", "12.4": "wrong"})
        other = self.write("other/bin/ptxas", PTXAS.format(version="12.4", deed=DEEDS["right"]))
        other.chmod(0o755)
        text = self.warpdiff("bisect", "add.yaml", "--toolchain", f"ptxas@12.0,ptxas@12.4,{other}", status=1)
        rows = re.findall(r"^(  ptxas@\S+ +)(?:good|bad)", text.stdout, re.MULTILINE)
        self.assertEqual(len(rows), 3, text.stdout)
        self.assertGreater(max(len(row.strip()) for row in rows), 14)
        self.assertEqual(len(set(map(len, rows))), 1, text.stdout)

    def test_without_a_gpu_only_crashes_are_judged(self):
        self.assemblers({"12.0": "right", "12.4": "wrong"})
        self.assertEqual(strip(self.bisect("add.yaml", *NO_GPU, status=125)), "12.0 skip, 12.4 skip")
        self.assemblers({"12.0": "crash", "12.2": "other crash", "12.4": "right"})
        self.assertEqual(strip(self.bisect("add.yaml", *NO_GPU)), "12.0 bad, 12.2 skip, 12.4 good")

    def test_install_fetches_only_what_it_needs(self):
        self.assemblers({"12.5": "crash"})
        self.clients("pip")
        result = self.bisect("add.yaml", "--install", *NO_GPU)
        self.assertEqual(strip(result), "12.0 good, 12.3 skip, 12.4 good, 12.5 bad, 13.0 good")
        self.assertNotIn("==12.2", (self.folder / "calls").read_text())

    @needs("nvcc", "gcc")
    def test_install_goes_on_while_the_interpreter_finds_right_ptx(self):
        self.clients("micromamba")
        (self.folder / "bin/gcc").symlink_to(find_tool("gcc"))
        self.env["CUDA_HOME"] = str(find_toolkit())
        self.write("add.cu", 'extern "C" __global__ void load_at(int *a, int *b, int) { b[threadIdx.x] = a[threadIdx.x] + 1; }\n')
        self.write("add.yaml", CASE.replace("add.ptx", "add.cu"))
        result = self.bisect("add.yaml", "--over", "nvcc", "--install", "--device", "ptx", status=125)
        self.assertTrue(any(step["runs"] for step in result["versions"]), result)
        self.assertIn("12.8 skip", strip(result))

    def test_bad_input(self):
        self.assemblers({"12.0": "right"})
        self.write("short.yaml", CASE[: CASE.index("  - {name: n")])
        for args, status, words in [
            ([], 2, "give either a TARGET"),
            (["add.yaml", "--run", "true"], 2, "give either a TARGET"),
            (["add.yaml", "--over", "ptaxs"], 2, 'did you mean "ptxas"'),
            (["add.yaml", "--over", "passes"], 2, "only over ptxas"),
            (["add.yaml", "--toolchain", "ptxas@12.4"], 125, "toolchains install ptxas@12.4"),
            (["add.yaml", "--install"], 125, "pip"),
            (["short.yaml"], 125, "short.yaml:5: args: 2 given, but the kernel takes 3"),
            (["B1"], 2, "no database here"),
        ]:
            with self.subTest(args):
                self.assertIn(words, self.warpdiff("bisect", *args, status=status).stderr)

    def test_reduce_drops_no_option(self):
        for args in ["B1", "-o", "small.cu"], ["--time", "1s"], ["add.yaml", "--arch", "sm_80"]:
            self.assertRegex(self.warpdiff("reduce", *args, status=2).stderr, " (is|are) for ")


@needs("ptxas", "clang-14", "clang-16", "clang-19", "clang-22")
class RealCrashTest(WarpdiffTest):
    CASE = ROOT / "corpus/two-byte-vector.yaml"

    def test_clang_19_alone_crashes(self):
        [result] = self.warpdiff_json("bisect", self.CASE, "--toolchain", CLANGS, *NO_GPU, status=1)
        self.assertEqual(strip(result), "14 good, 16 good, 19 bad, 22 good")
        self.assertEqual((result["first_bad"], result["fixed_in"]), ("clang@19", "clang@22"))

    def test_the_stage_is_found(self):
        [result] = self.warpdiff_json("bisect", self.CASE, *NO_GPU, status=1)
        self.assertEqual((result["over"], result["failure"]), ("clang", "compiler-crash"))

    def test_a_ptxas_that_never_ran_is_skipped(self):
        args = ["--over", "ptxas", "--toolchain", "clang@19", *NO_GPU]
        [result] = self.warpdiff_json("bisect", self.CASE, *args, status=125)
        self.assertIn("the front end fails: ", result["versions"][0]["note"])

    def test_it_crashes_with_no_optional_pass(self):
        args = ["--over", "passes", "--toolchain", "clang@19", *NO_GPU]
        [result] = self.warpdiff_json("bisect", self.CASE, *args, status=1)
        self.assertEqual(result["pass"], "front end or mandatory code generation")


@needs("nvcc", "ptxas")
class WholeProgramTest(WarpdiffTest):
    """A ptxas of a made-up release crashes, and the others are the machine's own."""

    def setUp(self):
        super().setUp()
        crashing = PTXAS.format(version="12.1", deed=DEEDS["crash"])
        self.write("../old/bin/ptxas", crashing).chmod(0o755)
        self.env["PATH"] += f":{self.folder.parent}/old/bin"
        self.write("main.cu", "__global__ void k() {}\nint main() { k<<<1, 1>>>(); }\n")

    def expect_crash(self, *args):
        [result] = self.warpdiff_json("bisect", *args, "--over", "ptxas", *NO_GPU, status=1)
        bad = [step["toolchain"] for step in result["versions"] if step["result"] != "good"]
        self.assertEqual(bad, ["ptxas@12.1"])
        self.assertGreater(len(result["versions"]), 1)

    def test_a_program(self):
        self.expect_crash("main.cu")

    def test_a_project(self):
        self.expect_crash("--build", "nvcc -arch=sm_90 -cubin main.cu", "--run", "true")


class WrappedNvccTest(WholeProgramTest):
    """The same, with an nvcc on PATH that is a script outside its toolkit."""

    def setUp(self):
        super().setUp()
        self.site = self.folder.parent / "site/bin"
        self.env["PATH"] = f"{self.site}:{self.env['PATH']}"
        self.wrap(find_tool("nvcc"))

    def wrap(self, nvcc):
        self.write(self.site / "nvcc", f'#!/bin/sh\nexec {shlex.quote(nvcc)} "$@"\n').chmod(0o755)

    def test_the_rest_of_its_toolkit_is_found(self):
        (self.site / "gcc").symlink_to(find_tool("gcc"))
        places = ["WARPDIFF_SYSTEM_ROOTS", "CUDA_HOME", "CUDA_PATH", "LD_LIBRARY_PATH"]
        alone = {**dict.fromkeys(places, ""), "PATH": str(self.site)}
        rows = self.warpdiff_json("toolchains", "list", env=alone)
        self.assertIn("ptxas", [row["kind"] for row in rows])

    def test_an_nvcc_that_takes_ptxas_from_path(self):
        """As in Debian's package, its profile names fixed folders that hold no ptxas."""
        real, own = find_toolkit() / "bin", self.folder.parent / "lib/bin"
        profile = (real / "nvcc.profile").read_text()
        profile = profile.replace("$(_HERE_)/..", str(real.parent)).replace("$(_HERE_)", str(own))
        self.write(own / "nvcc.profile", profile)
        shutil.copy(real / "nvcc", own)
        for entry in real.iterdir():
            if entry.name not in ("nvcc", "nvcc.profile", "ptxas"):
                (own / entry.name).symlink_to(entry)
        self.wrap(str(own / "nvcc"))
        self.expect_crash("main.cu")


@needs("clang-14", "clang-16", "clang-19")
class StoredBugTest(PlantedTest):
    uses_cuda = False

    def find_bug(self, triage):
        """Plants a bug in clang 16 that strikes only if the pass ADCEPass runs, and finds it."""
        self.wrap("clang-16")
        settings = "device: cpu\nbuilds: [host-clang@16 -O2]\n" + SMALL_KERNELS
        self.write("cpu.yaml", settings + f"triage: {triage}\n")
        seed, constant = min(self.landmarks(range(2, 12, 2), "arith", "--config", "cpu.yaml").items())
        self.plant(f"lost-store={constant}")
        wrapper, real = self.folder.parent / "planted/bin/clang-16", find_tool("clang-16")
        guard = f"""case "$*" in *opt-bisect-limit*)
            '{real}' "$@" 2>&1 | grep -c 'BISECT: running .* ADCEPass' >count || exec '{real}' "$@"
        esac"""
        wrapper.write_text(wrapper.read_text().replace("\n", f"\n{guard}\n", 1))
        args = ["--config", "cpu.yaml", "--seed", seed, "--count", 1, "--family", "arith"]
        self.warpdiff("fuzz", *args, status=1)

    def test_versions_are_stored_and_shown(self):
        self.find_bug("{reduce_time: 1s}")
        versions = "host-clang@14,host-clang@16,host-clang@19"
        [result] = self.warpdiff_json("bisect", "B1", "--toolchain", versions, status=1)
        self.assertEqual(strip(result), "14 good, 16 bad, 19 good")
        self.assertEqual(result["reference"], "the interpreter's answer")
        shown = self.warpdiff("show", "B1").stdout
        self.assertIn("first bad: host-clang@16; fixed in host-clang@19", shown)
        self.assertRegex(shown, r"host-clang@14 +\S+ +absent\n(.*\n)?.*host-clang@19 +\S+ +fixed")

        self.warpdiff("pack", "B1", "-o", "bug.pack", "--toolchain", versions)
        [packed] = self.warpdiff_json("bisect", "bug.pack", status=1, env={"PATH": ""})
        self.assertEqual(packed["versions"], result["versions"])
        [checked] = self.warpdiff_json("check", "bug.pack", "--config", "cpu.yaml", status=1)
        self.assertEqual((checked["verdict"], checked["stage"]), ("miscompile", "host-clang"))

    def test_the_pass_is_named(self):
        self.find_bug("{enabled: false}")
        args = ["D1", "--over", "passes", "--toolchain", "host-clang@16"]
        [result] = self.warpdiff_json("bisect", *args, status=1)
        self.assertRegex(result["pass"], "^ADCEPass on ")
        results = {step["limit"]: step["result"] for step in result["versions"]}
        first = min(limit for limit in results if results[limit] == "bad")
        self.assertEqual((results[0], results[first - 1]), ("good", "good"))
