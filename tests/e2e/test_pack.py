"""`pack`, and running packs where there is only a driver."""

import hashlib
import shutil
import struct

from mock_gpu import CASE, MockGpuTest, strip
from support import ROOT, WarpdiffTest, needs

# From add.yaml without `expect`. It stands for the packs that users keep, so it never changes.
FORMAT_1 = ROOT / "tests/packs/format-1.pack"


def with_checksum(body):
    return b"warpdiff-pack 1\nsha256 %s\n%s" % (hashlib.sha256(body).hexdigest().encode(), body)


class PackTest(MockGpuTest):
    def test_a_pack_needs_no_compiler_and_no_other_file(self):
        header = b"{'descr': '<u4', 'fortran_order': False, 'shape': (4,), }".ljust(117) + b"\n"
        self.write("dätä/in put.npy", b"\x93NUMPY\1\0v\0" + header + struct.pack("<4I", 1, 2, 3, 4))
        self.write("add.yaml", CASE.replace("[1, 2, 3, 4]", "{file: dätä/in put.npy}"))
        self.assemblers({"12.0": "right", "12.2": "crash", "12.4": "wrong", "12.6": "wrong"})
        made = self.warpdiff("pack", "add.yaml", "-o", "my pack", "--arch", "sm_80,SM_86")
        self.assertIn("`ptxas@12.2` for sm_86 is recorded as compiler-crash", made.stdout)
        self.assemblers({})
        shutil.rmtree(self.folder / "dätä")
        (self.folder / "add.ptx").unlink()

        result = self.bisect("my pack")
        self.assertEqual(strip(result), "12.0 good, 12.2 skip, 12.4 bad, 12.6 bad")
        self.assertEqual(result["arch"], "sm_86")
        crash = self.bisect("my pack", "--toolchain", "ptxas@12.0..12.2", "--device", "cpu")
        self.assertEqual(strip(crash), "12.0 good, 12.2 bad")

    def test_the_first_format_still_opens(self):
        result = self.bisect(FORMAT_1)
        self.assertEqual(strip(result), "12.0 good, 12.4 bad, 12.6 skip, 12.8 good")
        self.assertIn("agree", result["reference"])

    def test_check_runs_a_pack(self):
        [result] = self.warpdiff_json("check", FORMAT_1, status=1)
        self.assertEqual((result["verdict"], result["wrong"]), ("divergent", ["ptxas@12.4"]))
        [result] = self.warpdiff_json("check", FORMAT_1, "--toolchain", "ptxas@12.6..12.8")
        self.assertEqual((result["verdict"], result["agreeing"]), ("agree", ["ptxas@12.8"]))
        self.warpdiff("check", FORMAT_1, status=125, env={"MOCK_CUDA_FAIL": "cuInit 100"})

    def test_another_architecture_is_refused(self):
        self.assemblers({"12.0": "right"})
        self.warpdiff("pack", "add.yaml", "-o", "add.pack", "--arch", "sm_80,sm_90")
        refusal = self.warpdiff("bisect", "add.pack", status=125).stderr
        self.assertIn("holds code for sm_80 and sm_90, not for sm_86", refusal)

    def test_damaged_and_newer_packs_are_refused(self):
        whole = FORMAT_1.read_bytes()
        body = whole.split(b"\n", 2)[2]
        for content, words in [
            (b"", "first line"),
            (whole[:-9], "checksum"),
            (whole.replace(b"skip_one", b"skip_two"), "checksum"),
            (whole.replace(b"\n", b"\r\n"), "as a binary file"),
            (whole.replace(b"pack 1", b"pack 2", 1), "newer warpdiff (format 2"),
            (with_checksum(body + b"more 99\n"), "name or size"),
            (with_checksum(body + b"../more 1\nx\n"), "name or size"),
            (with_checksum(body.replace(b"code=code-", b"code=gone-")), "a build cannot be read"),
            (with_checksum(b""), "damaged"),
        ]:
            with self.subTest(words):
                self.write("x.pack", content)
                self.assertIn(words, self.warpdiff("bisect", "x.pack", status=2).stderr)
        with open(self.folder / "x.pack", "ab") as file:
            file.truncate((1 << 30) + 1)
        self.assertIn("limit of 1024 MiB", self.warpdiff("bisect", "x.pack", status=2).stderr)

    def test_bad_input_loses_nothing(self):
        self.assemblers({"12.0": "reject"})
        self.write("main.cu", "int main() {}\n")
        for args, status, words in [
            (["add.yaml"], 2, "-o FILE"),
            (["add.yaml", "-o", "add.yaml"], 2, "is not a pack"),
            (["add.yaml", "-o", "nowhere/x.pack"], 2, "no folder nowhere"),
            (["add.yaml", "-o", "x.pack", "--arch", "sm_86,hopper"], 2, "--arch"),
            (["add.yaml", "-o", "x.pack"], 125, "Unknown instruction"),
            (["main.cu", "-o", "x.pack"], 2, "whole program"),
            ([FORMAT_1, "-o", "x.pack"], 2, "a pack already"),
        ]:
            with self.subTest(args):
                self.assertIn(words, self.warpdiff("pack", *args, status=status).stderr)
        self.assertIn("is a pack", self.warpdiff("reduce", FORMAT_1, status=2).stderr)
        self.assertEqual((self.folder / "add.yaml").read_text(), CASE)
        self.assertFalse((self.folder / "x.pack").exists())


@needs("ptxas", "clang-16", "clang-19")
class InterpretedPackTest(WarpdiffTest):
    def test_a_cases_ptx_shows_a_front_ends_bug_but_clears_no_ptxas(self):
        case = ROOT / "corpus/rotate-by-large-count.yaml"
        self.warpdiff("pack", case, "-o", "k.pack", "--toolchain", "clang@16,clang@19")
        check = ("check", "k.pack", "--device", "ptx")
        [result] = self.warpdiff_json(*check, status=1)
        self.assertEqual([name.split()[0] for name in result["wrong"]], ["clang@16"])
        [result] = self.warpdiff_json(*check, "--toolchain", "clang@19", status=125)
        self.assertEqual(result["verdict"], "untested")
