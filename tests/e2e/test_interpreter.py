"""The PTX interpreter as the device of a machine with no GPU, and as the judge of a GPU's failure."""

import re
import shutil
import subprocess
import xml.etree.ElementTree as ElementTree

from mock_gpu import campaign_driver
from planted import PlantedTest
from support import ROOT, WARPDIFF, find_tool, needs, needs_no_gpu

NOTE = "ptxas was not tested"
# It edits the PTX of every kernel but the trivial one that proves a build.
CLANG = """#!/bin/sh
{real} "$@" || exit
case "$*" in *-O0*) exit;; esac
[ ! -f kernel.ptx ] || [ "$(grep -c 'ld.param' kernel.ptx)" -lt 2 ] || sed -i '{edit}' kernel.ptx
"""
LOSE_STORES = "/st.global/d"


class BareTest(PlantedTest):
    """A machine with Debian's clang 14 and gcc, and nothing of CUDA."""

    def setUp(self):
        super().setUp()
        self.whole_env = dict(self.env, CUDA_VISIBLE_DEVICES="")
        self.bin = self.folder / "bin"
        self.bin.mkdir()
        for name in "clang-14 gcc as ld bash sh dirname nproc sed grep".split():
            (self.bin / name).symlink_to(shutil.which(name))
        (self.bin / "warpdiff").symlink_to(WARPDIFF)
        self.env.update(dict.fromkeys(["WARPDIFF_SYSTEM_ROOTS", "CUDA_HOME", "CUDA_PATH"], ""))
        self.env.update(PATH=str(self.bin), LD_LIBRARY_PATH="", CUDA_VISIBLE_DEVICES="")

    def spoil(self, edit):
        (self.bin / "clang-14").unlink()
        self.write("bin/clang-14", CLANG.format(real=find_tool("clang-14"), edit=edit)).chmod(0o755)
        self.write("c.yaml", "builds: [clang -O2]\nfamilies: [arith]\ngenerator: {min_ops: 3, depth: 1}\n")
        return ["fuzz", "--config", "c.yaml", "--seed", 0, "--count", 1, "-j", 1]


@needs("clang-14", "gcc")
class NoCudaTest(BareTest):
    def test_quickstart_shows_real_wrong_code(self):
        (self.bin / "make").symlink_to(shutil.which("true"))
        db = self.folder / "results/warpdiff.db"
        done = subprocess.run(
            [ROOT / "scripts/quickstart.sh", "--seed", "40", "--count", "16", "--db", db],
            env={**self.env, "WARPDIFF": str(WARPDIFF)},
            capture_output=True,
            text=True,
            timeout=300,
        )
        story = done.stdout + done.stderr
        self.assertEqual(done.returncode, 0, story)
        self.assertRegex(done.stdout, r"(?s)warpdiff show B\d.*Fails in: +clang@14.*expected.*__global__", story)
        self.assertIn(NOTE, done.stdout)
        self.assertNotIn("SUSPECT", story)
        bug = next(bug for bug in self.warpdiff_json("list") if bug["kind"] == "wrong-value")
        self.assertLess(bug["ops"], 12)

        report = self.report(bug["id"], "--no-reduce")
        self.assertEqual(report["form"], "interpreted")
        self.assertRegex(self.follow(report, "bad", 1), "expected .*, got")
        self.assertIn(NOTE, (self.folder / bug["id"] / "report.md").read_text())

    def test_a_bug_is_followed_to_its_fix(self):
        [summary] = self.warpdiff_json(*self.spoil(LOSE_STORES), "--junit", "r.xml", status=1)
        self.assertEqual((summary["device"], summary["ptxas_tested"]), ("ptx", False))
        [skipped] = ElementTree.parse(self.folder / "r.xml").iter("skipped")
        self.assertIn(NOTE, skipped.get("message"))
        [bug] = self.warpdiff_json("list")
        self.assertEqual((bug["stage"], bug["good_build"]), ("clang", "clang@14 -O0"))
        self.assertEqual(self.warpdiff_json("replay")[0]["result"], "fails")
        self.warpdiff("pack", "B1", "-o", "b1.pack")
        for target in "B1", "b1.pack":
            [result] = self.warpdiff_json("bisect", target, status=1)
            self.assertEqual(result["first_bad"], "clang@14")
            self.assertIn(NOTE, result["notes"][-1])
        # As if it were found on a machine with CUDA.
        self.query("UPDATE bugs SET bad_build = bad_build || ' | ptxas@13.0'")
        report = self.report("B1", "--no-reduce")
        self.follow(report, "bad", 1)
        self.assertIn("PASS", self.follow(report, "good", 0))

        self.spoil("")
        self.follow(report, "bad", 0)
        self.assertEqual(self.warpdiff_json("replay")[0]["result"], "fixed")

    def test_an_unsupported_instruction_is_named_and_no_finding(self):
        fuzz = self.spoil("s/^\\tret;/wgmma.fence.sync.aligned; ret;/")
        [summary] = self.warpdiff_json(*fuzz, status=125)
        self.assertEqual((summary["divergences"], summary["compared"]), (0, 0))
        [unrun] = summary["not_run"]
        self.assertEqual((unrun["cause"], unrun["kernels"]), ("unsupported", 1))
        self.assertIn("wgmma.fence", unrun["message"])
        self.assertRegex(self.warpdiff(*fuzz, status=125).stdout, r'not checked in "clang.*wgmma\.fence')

    def test_a_divergence_from_a_gpu_stays_queued_unless_it_shows(self):
        self.warpdiff(*self.spoil(LOSE_STORES), "--no-triage", status=1)
        self.query("UPDATE campaigns SET device = 'gpu'")
        self.spoil("")
        self.warpdiff("reduce", status=125)
        self.assertIn("needs a GPU", self.warpdiff("reduce", "D1", status=125).stderr)
        self.assertEqual(self.query("SELECT state FROM divergences"), [("queued",)])
        self.spoil(LOSE_STORES)
        self.warpdiff("reduce", status=1)

    @needs("ptxas", "nvcc")
    def test_a_bug_in_machine_code_is_never_fixed(self):
        self.warpdiff(*self.spoil(LOSE_STORES), status=1)
        self.env = self.whole_env
        tools = self.warpdiff_json("toolchains", "list")
        name = {tool["kind"]: tool["toolchain"] for tool in tools if tool["default"]}
        for stage, build in ("ptxas", f"clang@14 -O2 | {name['ptxas']}"), ("nvrtc", name["nvrtc"]):
            self.query("UPDATE bugs SET stage = ?, toolchain = ?, bad_build = ?", stage, name[stage], build)
            [replayed] = self.warpdiff_json("replay", status=125)
            self.assertEqual(replayed["result"], "skip")
            self.assertIn("needs a GPU", replayed["note"])
            [result] = self.warpdiff_json("bisect", "B1", status=125)
            self.assertEqual({version["result"] for version in result["versions"]}, {"skip"})
        self.assertEqual(self.query("SELECT DISTINCT result FROM replays"), [("fails",)])


class InterpretTest(PlantedTest):
    def test_each_exit_status(self):
        gen = ("gen", "--seed", 3, "--family", "arith", "--format")
        stored, ptx = (self.warpdiff(*gen, form).stdout for form in ("stored", "ptx"))
        self.write("k.kernel", "\ufeff" + stored.replace("\n", "\r\n"))
        for text, status, words in (
            (ptx, 0, "PASS"),
            ("\n".join(line for line in ptx.split("\n") if not re.search(r"\bst\.", line)), 1, "never written"),
            (ptx.replace("ret;", "wgmma.fence.sync.aligned; ret;"), 125, "wgmma.fence"),
            (ptx.replace(".entry k", ".entry other"), 2, "compiled from this kernel"),
            (ptx + "\n}", 2, r"k\.ptx: line \d+"),
        ):
            self.write("k.ptx", text)
            done = self.warpdiff("interpret", "k.kernel", "k.ptx", status=status)
            self.assertRegex(done.stdout + done.stderr, words)
        self.assertIn("k.ptx: ", self.warpdiff("interpret", "k.ptx", "k.ptx", status=2).stderr)


@needs("clang-14", "gcc")
@needs_no_gpu
class BlameTest(BareTest):
    """The mock GPU gets every kernel but the trivial one wrong, at every level."""

    def stage_blamed(self, edit):
        self.env.update(LD_LIBRARY_PATH=campaign_driver(), MOCK_LAUNCHES=str(self.folder / "launches"))
        del self.env["CUDA_VISIBLE_DEVICES"]
        fuzz = self.spoil(edit)
        config = self.folder / "c.yaml"
        config.write_text(config.read_text().replace("-O2", "-O2 | driver") + "triage: {reduce_time: 0.01s}\n")
        self.warpdiff(*fuzz, status=1)
        return self.query("SELECT state, stage FROM divergences")

    def test_right_ptx_blames_the_assembler(self):
        self.assertEqual(self.stage_blamed(""), [("grouped", "driver")])

    def test_undefined_ptx_does_not(self):
        wild_store = "s/^\\tret;/st.global.u32 [8], 0; ret;/"
        self.assertEqual(self.stage_blamed(wild_store), [("suspect", None)])

    def test_a_barrier_that_splits_a_warp_does_not(self):
        split = "{ .reg .pred q; .reg .b32 x; mov.u32 x, %laneid; setp.eq.u32 q, x, 0; @q bar.sync 0; @!q bar.sync 0; }"
        self.assertEqual(self.stage_blamed(f"s/^\\tret;/{split} ret;/"), [("suspect", None)])


@needs("clang-14", "gcc", "ptxas")
class RefusedPtxTest(BareTest):
    def test_ptx_that_ptxas_refuses_is_the_front_ends(self):
        (self.bin / "ptxas").symlink_to(find_tool("ptxas"))
        fuzz = self.spoil("s/^\\tret;/bra nowhere;/")
        config = self.folder / "c.yaml"
        config.write_text(config.read_text().replace("-O2", "-O2 | ptxas") + "triage: {reduce_time: 0.01s}\n")
        self.warpdiff(*fuzz, status=1)
        self.assertEqual(self.query("SELECT kind, stage FROM bugs"), [("rejected", "clang")])


@needs("clang-14", "gcc")
@needs_no_gpu
class AgreementTest(BareTest):
    """The long comparison with a GPU, on the mock one. Its ptxas takes each `xor` for `or`."""

    def test_it_blames_the_assembler_and_keeps_those_kernels(self):
        (self.bin / "cat").symlink_to(shutil.which("cat"))
        spoil = 'sed -i s/xor.b32/or.b32/ "$output"\n'
        self.write("bin/ptxas", (ROOT / "tests/check/ptxas").read_text() + spoil).chmod(0o755)
        self.env.update(LD_LIBRARY_PATH=str(WARPDIFF.parent / "mock"), AGREEMENT_FOLDER=str(self.folder / "kept"))
        del self.env["CUDA_VISIBLE_DEVICES"]
        program = WARPDIFF.parent / "tests/unit/test_interp_agreement"
        done = subprocess.run([program], env=self.env, capture_output=True, text=True, timeout=300)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        counts = re.findall(r"(\d+) right, .* (\d+) gpu-wrong, 0 disagree", done.stdout)
        self.assertEqual(len(counts), 2, done.stdout)  # Through clang, and as PTX.
        self.assertNotIn("0", [count for pair in counts for count in pair])
        notes = self.folder.glob("kept/gpu-wrong-*.txt")
        spoilt = [note for note in notes if "printf: expected" not in note.read_text()]  # The mock prints nothing.
        self.assertTrue(spoilt)
        for note in spoilt:
            self.assertIn("xor.b32", note.with_suffix(".ptx").read_text())
