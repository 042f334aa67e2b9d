"""warpdiff scan: the files that it reads, what it says, and confirming on a mock GPU and a real one."""

import os
import re
import struct
import subprocess

import test_record
from support import ROOT, WARPDIFF, WarpdiffTest, find_tool, needs, needs_gpu

PTX = """.version 8.0
.target sm_90
.address_size 64
.visible .entry least(.param .u64 data, .param .u32 n) {
  .reg .b32 %a, %b, %n, %least; .reg .b64 %at; .reg .pred %p;
  ld.param.u64 %at, [data];
  ld.param.u32 %n, [n];
  ld.global.u32 %a, [%at];
  ld.global.u32 %b, [%at+4];
  FEED
  neg.s32 %n, %n;
  min.s32 %least, %a, %n;
  .loc 1 7 3
  min.s32 %least, %least, %b;
  st.global.u32 [%at], %least;
END:
  ret;
}
.file 1 "least.py"
"""
LEAST = PTX.replace("FEED", "")
CLEAN = LEAST.replace("neg.s32", "abs.s32")
SOURCE = """#include "limit.h"
extern "C" __global__ void clamp(float *x) {
  *x = fmaxf(fminf(*x, LIMIT), FLOOR);
}
"""
OLD = ("--toolchain", "ptxas@13.0")


class ScanTest(WarpdiffTest):
    def scan(self, *args, status=1):
        return self.warpdiff_json("scan", "--device", "ptx", *OLD, *args, status=status)

    def complaint(self, *args, status):
        done = self.warpdiff("scan", "--device", "ptx", *args, status=status)
        return done.stdout + done.stderr

    def test_a_match(self):
        self.write("k.ptx", LEAST)
        [match] = self.scan("k.ptx")
        wanted = dict(file="k.ptx", kernel="least", bug="min-of-negated", confirmed=False)
        wanted.update(source="least.py", line=7, ptx_line=14, versions="12.6 to 13.3")
        self.assertEqual({key: match[key] for key in wanted}, wanted)
        self.assertRegex(
            self.complaint("k.ptx", *OLD, status=1),
            r"(?s)k.ptx:14: min-of-negated in least.*least.py:7.*fixed in CUDA 13.4.*-O0.*None was run",
        )

    def test_the_toolchain_chooses_the_bugs(self):
        self.write("k.ptx", LEAST)
        for version, status in {"11.8": 0, "12.4": 0, "12.6": 1, "13.3": 1, "13.4": 0, "all": 1}.items():
            said = self.complaint("k.ptx", "--toolchain", f"ptxas@{version}", status=status)
            self.assertEqual("Left out: 1 match" in said, status == 0, said)
        self.assertIn("ptxs", self.complaint("k.ptx", "--toolchain", "ptxs@13.0", status=2))

    def test_a_release_older_than_any_that_was_tried_is_not_called_clean(self):
        self.write("k.ptx", PTX.replace("FEED", "bfe.s32 %a, %a, 32, 1;"))
        self.assertIn("bfe-position-32", self.complaint("k.ptx", "--toolchain", "ptxas@11.8", status=1))

    def test_ptx_as_it_is_saved(self):
        forms = {
            "crlf é.PTX": b"\xef\xbb\xbf" + LEAST.replace("\n", "\r\n").encode(),
            "cr.ptx": ("// made by hand\n" + LEAST).replace("\n", "\r").encode(),
            "no-suffix": LEAST.encode() + b"\0",
            "program": b"\x7fELF" + bytes(100) + LEAST.encode() + b"\0\xff",
            "comment": b"\x7fELF" + bytes(100) + LEAST.replace("8.0", "8.0 // ISA\n/**/").encode(),
            "licence": b"\x7fELF" + bytes(100) + LEAST.replace("8.0", "8.0" + "\n// words" * 900).encode(),
        }
        for name, content in forms.items():
            self.write(name, content)
        self.assertEqual([match["file"] for match in self.scan(*forms)], list(forms))

    def test_a_folder(self):
        self.write("cache/A/k.ptx", CLEAN)
        self.write("cache/A/k.json", "{}")
        self.write("cache/writer", b"\x7fELF" + bytes(100) + b"\x50\xed\x55\xba\x01\x00\x10\x00" + b"code" * 9)
        (self.folder / "cache/A/again").symlink_to("..")
        os.mkfifo(self.folder / "cache/pipe")
        (self.folder / "cache/loop").symlink_to("loop")
        said = self.complaint("cache", status=0)
        self.assertRegex(said, "0 matches in 1 kernel")
        self.assertRegex(said, "not scanned.*cache/A/k.json, cache/loop, cache/pipe and cache/writer")
        self.assertIn("in 1 kernel", self.complaint("cache/A/k.ptx", "cache", status=0))
        self.write("cache/B/k.ptx", LEAST)
        self.assertEqual([match["file"] for match in self.scan("cache")], ["cache/B/k.ptx"])

    def test_what_is_not_scanned_is_not_clean(self):
        self.write("clean.ptx", CLEAN)
        self.write("empty/notes.txt", "notes")
        self.write("head.ptx", LEAST[: LEAST.index(".visible")])
        self.write("cut.ptx", LEAST[:300])
        self.write("wide.ptx", LEAST.encode("utf-16"))
        self.write("cut.fatbin", b"\x50\xed\x55\xba\x01\x00\x10\x00" + b"\xff" * 30)
        self.write("k.cuh", SOURCE)
        os.mkfifo(self.folder / "pipe")
        for name, status, words in [
            ("k.cuh", 125, "a header"),
            ("pipe", 125, "a pipe"),
            ("empty", 125, "holds no PTX"),
            ("empty/notes.txt", 125, "holds no PTX"),
            ("head.ptx", 125, "holds no PTX"),
            ("cut.ptx", 2, r"line \d+"),
            ("wide.ptx", 2, "UTF-8"),
            ("cut.fatbin", 2, "damaged"),
        ]:
            said = self.complaint("clean.ptx", name, status=status)
            self.assertRegex(said, f"{name}: not scanned: .*{words}")
        self.assertIn("absent", self.complaint("clean.ptx", "absent", status=2))
        self.assertNotIn("0 matches", self.complaint("empty", status=125))

    def test_a_link_says_what_a_file_is(self):
        self.write("dir/clean.ptx", CLEAN)
        self.write("dir/blob", "packed")
        (self.folder / "dir/k.whl").symlink_to("blob")
        self.assertIn("k.whl: not scanned", self.complaint("dir", status=125))

    def test_a_named_path_counts_in_any_order(self):
        self.write("dir/clean.ptx", CLEAN)
        self.write("dir/k.cuh", SOURCE)
        self.write("dir/empty/notes.txt", "notes")
        for name in ["dir/k.cuh", "dir/empty"]:
            for paths in [("dir", name), (name, "dir")]:
                self.assertIn(f"{name}: not scanned", self.complaint(*paths, status=125))

    def test_a_folder_with_packed_or_truncated_code_is_not_clean(self):
        start = WARPDIFF.read_bytes()[:200]
        for folder, (name, status) in enumerate([("k.whl", 125), ("k.ptx.gz", 125), ("k.ltoir", 125), ("k.o", 2)]):
            self.write(f"{folder}/clean.ptx", CLEAN)
            self.write(f"{folder}/{name}", start)
            self.assertIn(f"{name}: not scanned", self.complaint(folder, status=status))

    @needs("nvcc", "ptxas")
    def test_the_release_that_built_a_file_counts_unless_one_is_named(self):
        self.write("cache/k.ptx", LEAST)
        self.write("old/k.ptx", LEAST)
        header = b"\x7fELF\2\1\1" + bytes(9) + struct.pack("<HHI", 2, 190, 128)
        self.write("old/k.cubin", header + bytes(40))
        for command in [
            [find_tool("ptxas"), "-arch=sm_90", "cache/k.ptx", "-o", "cache/k.cubin"],
            [find_tool("nvcc"), "-fatbin", "-arch=sm_90", "-no-compress", "cache/k.ptx", "-o", "fat"],
        ]:
            subprocess.run(command, cwd=self.folder, check=True)
            made = self.folder / command[-1]
            if b"release 13." not in made.read_bytes():
                self.skipTest("needs CUDA 13")
            made.write_bytes(re.sub(rb"release 13\.\d", b"release 13.1", made.read_bytes()))
        self.write("bin/ptxas", "#!/bin/sh\necho 'Cuda compilation tools, release 13.4, V13.4.1'").chmod(0o755)
        self.env["PATH"] = f"{self.folder}/bin:{self.env['PATH']}"
        matches = self.warpdiff_json("scan", "--device", "ptx", "cache", "old", "fat", status=1)
        self.assertEqual([match["built_by"] for match in matches], ["13.1", "12.8", "13.1"])
        fat = (self.folder / "fat").read_bytes()
        self.write("both", fat.replace(b"release 13.1", b"release 13.4") + fat)
        [match] = self.warpdiff_json("scan", "--device", "ptx", "both", status=1)
        self.assertEqual(match["built_by"], "13.1")
        self.assertIn("Left out: 1", self.complaint("cache", "--toolchain", "ptxas@13.4", status=0))

    @needs("ptxas")
    def test_unoptimised_code_lacks_the_optimisers_bugs(self):
        self.write("debug.ptx", LEAST.replace("sm_90", "sm_90, debug"))
        self.assertEqual(self.scan("debug.ptx", status=0), [])
        self.write("k.ptx", LEAST)
        subprocess.run([find_tool("ptxas"), "-O0", "-arch=sm_90", "k.ptx", "-o", "k.cubin"], cwd=self.folder, check=True)
        if b".note.nv.tkinfo" not in (self.folder / "k.cubin").read_bytes():
            self.skipTest("needs CUDA 13")
        self.assertEqual(self.scan("k.ptx", status=0), [])

    @needs("nvcc")
    def test_a_source(self):
        self.write("my kernel.cu", SOURCE)
        self.write("limit.h", '#include "one.h"\n#define LIMIT ONE\n')
        self.write("include/limit.h", "#define LIMIT 2.0f\n")
        self.write("include/one.h", "#define ONE 1.0f\n")
        [match] = self.scan("my kernel.cu", "-Iinclude", "-D", "FLOOR=0.0f")
        self.assertEqual(
            [match[key] for key in ("kernel", "bug", "source", "line", "ptx_line")],
            ["clamp", "clamp-of-nan", "my kernel.cu", 3, None],
        )
        self.assertIn("one.h", self.complaint("my kernel.cu", status=2))

    @needs("nvcc")
    def test_a_source_that_calls_into_another_is_not_clean(self):
        self.write("k.cu", "__device__ int f(void *);\n__global__ void k(int *x) { *x = f(malloc(4)); }")
        self.assertIn("not scanned in full: it calls _Z1fPv", self.complaint("k.cu", status=125))

    @needs("clang")
    def test_a_stand_in_for_cudas_headers_is_no_source(self):
        self.write("k.cu", "__global__ void k(float *x) { *x = fmaxf(fminf(*x, 1), 0); }")
        [match] = self.warpdiff_json("scan", "--device", "ptx", "--toolchain", "clang", "k.cu", status=1)
        self.assertIn(match["source"], ["k.cu", None])

    @needs("nvcc", "ptxas", "ar")
    def test_binaries(self):
        self.write("k.ptx", re.sub(r"\.(loc|file) .*", "", LEAST))
        nvcc = [find_tool("nvcc"), "-fatbin", "k.ptx", "-o"]
        ptxas = [find_tool("ptxas"), "-arch=sm_90", "k.ptx", "-o"]
        for command in [
            [*nvcc, "plain", "-arch=sm_90", "-no-compress"],
            [*nvcc, "packed", "-arch=sm_90", "-Xfatbin=-compress-all"],
            [*nvcc, "bare", "-gencode=arch=compute_90,code=sm_90"],
            [*ptxas, "lines.cubin", "-lineinfo"],
            ["ar", "qc", "lib.a", "packed", "bare"],
            [*ptxas, "bare.cubin"],
            ["ar", "qc", "cubins.a", "lines.cubin", "bare.cubin"],
        ]:
            subprocess.run(command, cwd=self.folder, check=True)
        self.assertNotIn(b"min.s32 %least, %a", (self.folder / "packed").read_bytes())
        names = ["plain", "packed", "lines.cubin", "lib.a", "cubins.a"]
        self.assertEqual([match["file"] for match in self.scan(*names)], names)
        self.assertIn("GPU code, but no PTX", self.complaint("bare", status=125))
        self.write("cut.a", (self.folder / "lib.a").read_bytes().rpartition(b"\x50\xed\x55\xba")[0])
        self.assertIn("damaged", self.complaint("cut.a", "--toolchain", "ptxas@13.4", status=2))
        for archive in ["lib.a", "cubins.a"]:
            said = self.complaint(archive, "--toolchain", "ptxas@13.4", status=125)
            self.assertIn(f"{archive}: not scanned in full: 1 of its 2 modules", said)

    @needs("nvcc")
    def test_ptx_stands_only_for_its_own_architecture(self):
        least = 'extern "C" int min(int, int) __attribute__((device));\n'
        self.write("k.cu", least + "__attribute__((global)) void k(int *x, int n) { *x = min(min(-n, *x), x[1]); }")
        # The macro leaves out CUDA's headers.
        nvcc = [find_tool("nvcc"), "-fatbin", "-D__CUDA_RUNTIME_H__", "k.cu", "-gencode=arch=compute_80,code=sm_80"]
        nvcc += ["-gencode=arch=compute_90,code=compute_90", "-o"]
        subprocess.run([*nvcc, "bare"], cwd=self.folder, check=True)
        subprocess.run([*nvcc, "lines", "-lineinfo"], cwd=self.folder, check=True)
        said = self.complaint("bare", "--toolchain", "ptxas@13.4", status=125)
        self.assertIn("1 of its 2 modules have no PTX for their architecture", said)
        [match] = self.scan("lines")
        self.assertEqual((match["line"], match["places"]), (2, 2))


class MockGpuScanTest(WarpdiffTest):
    """Its ptxas drops a negation that feeds a minimum."""

    def setUp(self):
        super().setUp()
        path = f"{ROOT}/tests/check:/usr/bin:/bin"
        self.env.update(PATH=path, LD_LIBRARY_PATH=str(WARPDIFF.parent / "mock"))
        self.env.update(dict.fromkeys(["WARPDIFF_SYSTEM_ROOTS", "CUDA_HOME", "CUDA_PATH"], ""))

    def test_the_input_goes_wrong(self):
        self.write("k.ptx", LEAST)
        said = self.warpdiff("scan", "k.ptx", status=1).stdout
        self.assertIn("Whether the program ever sees that input is not known", said)
        line = re.search("confirmed +(with .*)", said)[1]
        n, a, b, got, wanted = (int(word, 16) for word in re.findall(r"0x\w+", line))
        signed = lambda word: (word + 2**31) % 2**32 - 2**31
        self.assertEqual(signed(got), min(map(signed, (n, a, b))), line)
        self.assertEqual(signed(wanted), min(map(signed, (-n, a, b))), line)
        self.assertNotEqual(got, wanted)

    def test_what_is_wrong_unoptimised_too_does_not_confirm(self):
        self.write("k.ptx", LEAST)
        always_optimises = (ROOT / "tests/check/ptxas").read_text().replace("//cubin $*", "//cubin")
        self.write("bin/ptxas", always_optimises).chmod(0o755)
        self.env["PATH"] = f"{self.folder}/bin:/usr/bin:/bin"
        [match] = self.warpdiff_json("scan", "k.ptx", status=1)
        self.assertEqual((match["trial"], match["confirmed"]), ("unclear", False))

    def test_a_parameter_near_a_patterns_input_confirms_along_y(self):
        feed = "mov.u32 %a, %tid.y; setp.ne.u32 %p, %a, 3; @%p bra END; add.s32 %n, %n, %a;"
        feed += "abs.s32 %n, %n; rem.s32 %a, %n, %a;"
        self.write("k.ptx", PTX.replace("FEED", feed).replace("neg.s32", "not.b32"))
        unsigned = 'case "$*" in *-O0*) ;; *) sed -i s/rem.s32/rem.u32/ "$output" ;; esac\n'
        self.write("bin/ptxas", (ROOT / "tests/check/ptxas").read_text() + unsigned).chmod(0o755)
        [match] = self.warpdiff_json("scan", "k.ptx", status=1, env={"PATH": f"{self.folder}/bin:/usr/bin:/bin"})
        self.assertRegex(match["evidence"], "n = 0x7ffffffd and thread 3 of block 0 along y")

    def test_only_possible_and_defined_inputs_confirm(self):
        feeds = {
            "a-free": "and.b32 %a, %a, 0xff;",
            "b-lowest": "shr.u32 %b, %b, 31; shl.b32 %b, %b, 31; or.b32 %b, %b, 0x80000000;",
            "c-branch": "setp.ne.u32 %p, %n, 0; @%p bra END;",
            "d-undefined": "sub.u32 %least, %a, %a; div.u32 %a, %a, %least;",
            "e-unknown": "activemask.b32 %a;",
        }
        for name, feed in feeds.items():
            self.write(f"{name}.ptx", PTX.replace("FEED", feed))
        matches = self.warpdiff_json("scan", ".", status=1)
        self.assertEqual(
            [(match["trial"], match["confirmed"]) for match in matches],
            [("wrong", True), *[("right", False)] * 3, ("not-run", False)],
        )


@needs("nvcc", "g++")
class RecordingScanTest(test_record.RecorderCase):
    def test_a_recording(self):
        self.write("kernels.ptx", LEAST + ".entry gain() { ret; }")
        self.record("launch(least, 1, a, 37)")
        [match] = self.warpdiff_json("scan", "rec", status=1)
        self.assertEqual(
            [match[key] for key in ("file", "kernel", "bug", "confirmed")],
            ["rec", "least", "min-of-negated", True],
        )


@needs_gpu
@needs("ptxas")
class GpuScanTest(WarpdiffTest):
    def test_an_open_bug_is_confirmed(self):
        clamp = "min.f32 %a, %a, 0f3f800000; max.f32 %b, %a, 0f00000000; st.u32 [%at+8], %b;"
        self.write("k.ptx", CLEAN.replace("  abs.s32", f"{clamp} abs.s32"))
        [match] = self.warpdiff_json("scan", "k.ptx", status=1)
        self.assertEqual((match["bug"], match["confirmed"]), ("clamp-of-nan", True), match)
        self.assertIn("is 0x0 and should be 0x3f800000", match["evidence"])
