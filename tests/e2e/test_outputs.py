"""No output replaces a file of the user's, or names this machine. A report stands alone."""

import re
import shutil
import socket
import subprocess

from mock_gpu import MockGpuTest
from planted import CPU_CONFIG, PlantedTest
from support import ROOT, WarpdiffTest, find_tool, find_toolkit, needs
from test_check import CORPUS, FakeGpuCase

CASE = "source: k.cu\nkernel: k\ngrid: 1\nblock: 1\nargs: [{type: i32, count: 2, fill: 1, output: true}]\n"
KERNEL = 'extern "C" __global__ void k(int *o) { o[0] = -o[1]; }\n'
# It crashes on a negation, and says where and on which machine.
CRASHING_PTXAS = """#!/bin/sh
[ "$1" = --version ] && echo 'Cuda compilation tools, release 13.0, V13.0.1' && exit
for word; do case $word in *.ptx) grep -q neg.s32 "$word" &&
  echo "ptxas fatal : Internal error in $PWD/$word, $0 on $(uname -n)" >&2 && kill -SEGV $$;; esac; done
exec "$REAL_PTXAS" "$@"
"""


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class Published:
    def assert_private(self, data):
        """Also where PTX spells a path as numbers."""
        for secret in self.folder.parent.name, "sécret", "cret/", "warpdiff-scratch", "/usr/":
            self.assertNotIn(secret.encode(), data)
            numbers = rb"(?:,\s*|\s+\.b8\s+)".join(b"%d" % byte for byte in secret.encode())
            self.assertIsNone(re.search(numbers, data), secret)
        self.assertNotIn(f" on {socket.gethostname()}".encode(), data)


class FileTest(Published, PlantedTest):
    def setUp(self):
        super().setUp()
        self.fuzz = ("fuzz", "--config", self.write("cpu.yaml", CPU_CONFIG), "--count", 1, "--family", "arith")

    def test_only_an_output_of_the_same_kind_is_replaced(self):
        self.write("empty.xml", "")
        for _ in range(2):
            self.warpdiff(*self.fuzz, "--junit", "empty.xml")
            self.warpdiff("dashboard", "-o", "page.html")
        shutil.copy(self.folder / "results/warpdiff.db", self.folder / "team.db")
        (self.folder / "link.html").symlink_to("team.db")
        self.write("team.db-wal", "")
        self.write("k.cu", KERNEL)
        self.write("k.yaml", CASE)
        self.write("git.pack", b"PACK\0\0\0\2")
        self.write("other.xml", '<?xml version="1.0"?>\n<testsuites>\n<testsuite name="pytest"/>')
        self.write("index.html", "<!DOCTYPE html>\n<title>Mine</title>")
        before = contents(self.folder)
        others = ["team.db", "team.db-wal", "link.html", "k.cu", "git.pack", "other.xml", "index.html"]
        for command, foreign in [
            (("dashboard", "-o"), "empty.xml"),
            ((*self.fuzz, "--junit"), "page.html"),
            (("replay", "--junit"), "page.html"),
            (("pack", "k.yaml", "-o"), "page.html"),
            (("reduce", "k.yaml", "-o"), "page.html"),
            (("report", "k.yaml", "-o"), "results"),
        ]:
            for name in *others, foreign:
                with self.subTest(command=command[0], output=name):
                    self.assertIn(name, self.warpdiff(*command, name, status=2).stderr)
        self.assertEqual(contents(self.folder), before)

    def find(self, db):
        self.wrap("gcc")
        self.plant("compiler-crash=in0")
        self.warpdiff(*self.fuzz, "--family", "arith", "--seed", 2, "--no-triage", "--db", db, status=1)

    def test_a_report_on_another_database_is_kept(self):
        self.find("a.db")
        self.find("b.db")
        self.report("D1", "--db", "a.db")
        before = contents(self.folder / "D1")
        refusal = self.warpdiff("report", "D1", "-o", "D1", "--db", "b.db", status=2)
        self.assertIn("another target", refusal.stderr)
        self.assertEqual(contents(self.folder / "D1"), before)
        self.report("D1", "--db", self.folder / "a.db")

    def test_stored_messages_are_published_without_paths(self):
        db = self.write("my sécret/a.db", "")
        self.find(db)
        said = f'in "{db}" and /home/ann/acme/x.h on {socket.gethostname()}'
        self.query("UPDATE divergences SET detail = ?", said, db=db)
        self.warpdiff("report", "D1", "-o", "out", "--db", db, status=None)
        self.warpdiff("reduce", "--db", db, "--config", "cpu.yaml", status=1)
        self.query("UPDATE bugs SET detail = ?, title = ?", said, said, db=db)
        (self.folder / "elsewhere").mkdir()
        self.folder /= "elsewhere"
        self.warpdiff("dashboard", "-o", "../out/page.html", "--db", db)
        self.folder = self.folder.parent
        for name in "report.md", "repro.cpp", "page.html":
            data = (self.folder / "out" / name).read_bytes()
            self.assert_private(data)
            self.assertNotIn(b"acme", data)
        self.assertIn(rb'in \"a.db\" and x.h on HOST', data)


class PackTest(Published, MockGpuTest):
    def test_a_pack_replaces_a_pack_and_holds_no_paths_of_its_logs(self):
        self.assemblers({"12.0": "right", "12.4": "crash"})
        ptxas = self.folder / "kits/12.4/bin/ptxas"
        ptxas.write_text(ptxas.read_text().replace("offsets'", "offsets in' $PWD/kernel.ptx $0"))
        shutil.copy(ROOT / "tests/packs/format-1.pack", self.folder / "x.pack")
        self.warpdiff("pack", "add.yaml", "-o", "x.pack")
        data = (self.folder / "x.pack").read_bytes()
        self.assertIn(b"offsets in kernel.ptx ptxas", data)
        self.assert_private(data)


@needs("nvcc")
class ReportTest(Published, WarpdiffTest):
    def setUp(self):
        super().setUp()
        self.write("bin/ptxas", CRASHING_PTXAS).chmod(0o755)
        self.env["PATH"] = f"{self.folder}/bin:{self.env['PATH']}"
        self.env["REAL_PTXAS"] = str(find_toolkit() / "bin/ptxas")
        self.write("cpu.yaml", "device: cpu\n")
        self.out = self.folder / "out"

    def report(self, target, status=0, toolchain="ptxas"):
        options = ("--no-reduce", "--toolchain", toolchain, "--config", "cpu.yaml")
        return self.warpdiff("report", target, "-o", "out", *options, status=status)

    def follow(self):
        """Runs the report's first command, and returns what it says."""
        command = re.search("```sh\n(.*)", (self.out / "report.md").read_text())[1]
        return subprocess.run(["sh", "-c", command], cwd=self.out, env=self.env, capture_output=True)

    def write_ptx_case(self, folder):
        for name in "triton-least.ptx", "triton-least.yaml":
            self.write(f"{folder}/{name}", (ROOT / "tests/check" / name).read_text())
        return f"{folder}/triton-least.yaml"

    def test_an_edited_report_or_one_on_another_file_is_kept(self):
        first, second = self.write_ptx_case("a"), self.write_ptx_case("b")
        self.report(first)
        self.report(self.folder / "b/.." / first)
        self.assertIn("another target", self.report(second, status=2).stderr)
        for name, edit in [
            ("report.md", lambda text: "Notes\n" + text),
            ("report.md", lambda text: text + "Notes\n"),
            ("bad.ptx", lambda text: text + "// Notes\n"),
        ]:
            written = (self.out / name).read_text()
            (self.out / name).write_text(edit(written))
            before = contents(self.out)
            self.assertIn(f"{name} has been edited", self.report(first, status=2).stderr)
            self.assertEqual(contents(self.out), before)
            (self.out / name).write_text(written)
        (self.out / "bad.ptx").unlink()
        self.report(first)

    def test_a_report_with_no_checksums_is_moved_aside(self):
        old = "Notes\n\n<!-- warpdiff report on triton-least.yaml: bad.ptx report.md -->\n"
        self.write("out/report.md", old)
        self.write("out/bad.ptx", "old")
        self.assertIn("out.old-", self.report(self.write_ptx_case("a")).stderr)
        [kept] = self.folder.glob("out.old-*")
        self.assertEqual(sorted(contents(kept).values()), [old.encode(), b"old"])
        self.assertIn("neg.s32", (self.out / "bad.ptx").read_text())

    def write_project(self, body):
        """Headers that are found in every way, with names that clash."""
        top = self.folder / "my sécret"
        for name, text in {
            "src/k.cu": '#include "kernel.cu"\n// #include "unused.h"\n#include "../up/util.h"\n'
            f'#include <lib/util.h>\n#include "{top}/whole.h"\n#include CHOSEN\n{body}',
            "src/kernel.cu": "#define A 1\r\n",
            "src/unused.h": "",
            "src/stdio.h": "#error only a quoted include looks here\n",
            "up/util.h": '#pragma once\n#include "deep.h"\nconstexpr int B = 1;\n',
            "up/deep.h": '#pragma once\n#include "util.h"\n#define C 1\n',
            "inc/lib/util.h": "#include <stdio.h>\n"
            '__device__ inline void D() { printf("%s", __FILE__); }\n',
            "inc/chosen.h": "#define E 1\n",
            "whole.h": "#define F 1\n",
            "first.h": "#define G 1\n",
        }.items():
            self.write(top / name, text)
        flags = f"['-I{top}/inc', '-I{find_toolkit()}/include', -include, ../first.h, -lineinfo, '-DCHOSEN=<chosen.h>']"
        return self.write(top / "src/k.yaml", f"{CASE}flags: {flags}\n").relative_to(self.folder)

    USES_ALL = 'extern "C" __global__ void k(int *o) { D(); o[0] = -o[A * B * C * E * F * G]; }\n'

    def check_stands_alone(self, words):
        shutil.rmtree(self.folder / "my sécret")
        self.assertFalse({"unused.h", "stdio.h"} & {path.name for path in self.out.iterdir()})
        for data in contents(self.out).values():
            self.assert_private(data)
        self.assertIn(words, self.follow().stderr)

    def test_local_headers_are_bundled(self):
        self.report(self.write_project(self.USES_ALL))
        self.check_stands_alone(b"Internal error")
        command = ["nvcc", "-ptx", "-include", "first.h", "repro.cu", "-o", "../again.ptx"]
        subprocess.run(command, cwd=self.out, env=self.env, check=True)

    def test_a_programs_further_sources_are_bundled(self):
        self.write("my sécret/main.cu", '#include "lib/k.h"\nint main() { launch(); }\n')
        self.write("my sécret/lib/k.h", "void launch();\n")
        self.write("my sécret/lib/k.cu", f'#include "k.h"\n{KERNEL}void launch() {{ k<<<1, 1>>>(0); }}\n')
        self.write("my sécret/p.yaml", "program: main.cu\nsources: [lib/k.cu]\n")
        self.report("my sécret/p.yaml", status=125)  # By hand, nvcc takes its own ptxas.
        shutil.rmtree(self.folder / "my sécret")
        self.assertIn("repro.cu k.cu", (self.out / "report.md").read_text())
        subprocess.run([find_tool("nvcc"), "repro.cu", "k.cu", "-o", "../p"], cwd=self.out, check=True)

    @needs("clang-19")
    def test_a_crash_of_clang_needs_only_the_folder(self):
        (self.folder / "bin/ptxas").unlink()
        crash = "#ifdef __clang__\n#pragma clang __debug llvm_fatal_error\n#endif\n"
        for head in "#include <cuda_fp16.h>\n", "":
            shutil.rmtree(self.out, ignore_errors=True)
            self.report(self.write_project(head + self.USES_ALL + crash), toolchain="clang@19")
            self.check_stands_alone(b"llvm_fatal_error")

    @needs("clang-19")
    def test_the_code_in_a_pack_holds_no_paths(self):
        (self.folder / "bin/ptxas").unlink()
        case = self.write_project(self.USES_ALL)
        self.warpdiff("pack", case, "-o", "k.pack", "--toolchain", "nvcc,clang@19")
        data = (self.folder / "k.pack").read_bytes()
        self.assertIn(b"_util.h\0", data)
        self.assertNotIn(b"symptom=", data)
        self.assert_private(data)


@needs("nvcc", "g++", "clang-14")
class ArrayTest(WarpdiffTest):
    def test_a_case_is_confirmed_with_its_long_arrays(self):
        self.write("k.cu", (CORPUS / "findings/signed-field-abs.cu").read_text())
        values = [-1, -65536, *range(1100)]
        args = f"[{{type: i32, fill: {values}}}, {{type: i32, count: 2, expect: [-65536, -1]}}]"
        self.write("k.yaml", CASE.split("args")[0] + f"args: {args}\n")
        options = ("-o", "out", "--no-reduce", "--device", "ptx", "--toolchain", "clang@14")
        [report] = self.warpdiff_json("report", "k.yaml", *options)
        self.assertIn("warpdiff interpret case.yaml kernel.ptx", report["bad_commands"])
        ran = self.warpdiff("interpret", "out/case.yaml", "out/bad.ptx", status=1)
        self.assertIn("instead of -1", ran.stdout)


@needs("nvcc", "g++")
class InputsTest(Published, FakeGpuCase):
    # Its builds differ only if it can read all its inputs.
    MAIN = """#include <stdio.h>
        __global__ void k() {}
        int answer();
        int first(const char *name) { FILE *file = fopen(name, "r"); return file ? fgetc(file) : -1; }
        int main(int n, char **v) {
          char name[99];
          sprintf(name, "parts/%d.bin", n);
          if (first(v[1] + 5) == 0 && first("../other/in.bin") == 'b' && first(name) == 'c')
            fprintf(fopen(v[2], "w"), "%d", answer());
        }"""

    def test_a_program_comes_with_the_files_that_it_reads_and_no_others(self):
        self.write("main.cu", self.MAIN)
        self.write("answer.cu", "int answer() {\n#ifdef __CUDACC_DEBUG__\nreturn 1;\n#endif\nreturn 2; }\n")
        binary = self.write("my sécret/in.bin", b"\0\xff")
        self.write("../other/in.bin", f"b {binary}\r\n")
        for name in "parts/3.bin", "parts/4.bin", "notes.txt", "old/my result":
            self.write(name, "c")
        self.env["PATH"] = f"{find_toolkit()}/bin:{self.folder}/bin"
        (self.folder / "bin/compute-sanitizer").unlink()
        options = ["-o", "out", "--no-reduce", "--toolchain", "nvcc"]
        self.warpdiff("report", "main.cu", "answer.cu", *options, "--", f"--in={binary}", "old/my result")
        files = {path.name: data for path, data in contents(self.folder / "out").items()}
        self.assertIn(b"repro.cu answer.cu -o repro\n./repro --in=in.bin 'my result'\n", files["report.md"])
        for data in files.values():
            self.assert_private(data)
        inputs = {name: data for name, data in files.items() if not re.search(r"\.(cu|ptx|sass|md)$", name)}
        self.assertEqual(inputs, {"in.bin": b"\0\xff", "2-in.bin": b"b in.bin\r\n", "3.bin": b"c"})
