"""warpdiff check, reduce and report on a real GPU, with the toolchains that the user has."""

import json
import os
import shutil
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from support import ROOT, WarpdiffTest, cuda_release, needs, needs_gpu

FILES = ROOT / "tests/check"
# For each bug of the user's, one of these must be in the evidence.
CAUSES = {
    "read-one-past-end": ["read-one-past-end.cu:4"],
    "signed-overflow": ["overflow"],
    "aliased-words": ["aliasing"],
    "uninitialised-variable": ["uninitialised"],
    "shared-race": ["Race", "race"],
    "shared-overrun": ["shared-overrun.cu:7"],
    "particle-binning": ["particle-binning.cu:7"],
    "unchecked-launch": ["too many registers"],
    "silent-overrun": ["silent-overrun.cu:6"],
    "silent-overrun-async": ["silent-overrun.cu:6"],
    "different-each-run": ["different-each-run.cu:10"],
    "offload-host-pointer": ["fault", "Invalid"],
}


@needs_gpu
@needs("nvcc")
class CheckOnGpuTest(WarpdiffTest):
    def setUp(self):
        super().setUp()
        self.env = {**os.environ, "G_DEBUG": "fatal-criticals"}

    def timed(self, *args):
        """The one JSON object, or {}, and all that was printed."""
        start = time.monotonic()
        ran = self.warpdiff(*args, "--json", status=None)
        result = json.loads(ran.stdout or "{}")
        print(
            f"{time.monotonic() - start:5.1f} s  {args[0]} {args[1]}: {result.get('verdict', '')}"
        )
        return result, f"\n{json.dumps(result, indent=1, ensure_ascii=False)}\n{ran.stderr}"

    def skip_unless_ptxas_has_the_bug(self):
        if cuda_release("ptxas") not in ("12.6", "12.8", "12.9", "13.0", "13.1", "13.2", "13.3"):
            self.skipTest("needs a ptxas from 12.6 to 13.3")

    def test_the_corpus(self):
        paths = sorted((ROOT / "corpus").glob("*.yaml"))
        with ThreadPoolExecutor(max(1, len(os.sched_getaffinity(0)) // 5)) as pool:
            results = list(pool.map(lambda path: self.timed("check", path), paths))
        for path, (result, story) in zip(paths, results):
            with self.subTest(path.stem):
                if path.stem.startswith("offload") and result.get("verdict") == "untested":
                    self.skipTest("needs GCC's or clang's offload" + story)
                self.assertTrue(result.get("passed"), story)
                if result["verdict"] == "kernel-bug":
                    evidence = "\n".join(result["evidence"])
                    self.assertTrue(any(word in evidence for word in CAUSES[path.stem]), story)

    def test_the_wrong_party_is_never_blamed(self):
        for name, wrong_verdict in {
            "abs-of-lowest.yaml": "miscompile",
            "union-argument-hole.yaml": "kernel-bug",
            "empty-policy-member.cu": "unexpected",
        }.items():
            with self.subTest(name):
                result, story = self.timed("check", FILES / name)
                self.assertNotIn(result["verdict"], (wrong_verdict, "untested"), story)

    def test_the_findings(self):
        results = self.warpdiff_json("check", ROOT / "corpus/findings", status=None)
        self.assertEqual(len(results), len(list((ROOT / "corpus/findings").glob("*.yaml"))))
        failed = [json.dumps(result, indent=1) for result in results if not result["passed"]]
        self.assertFalse(len(failed), "\n".join(failed))

    def test_a_buried_bug_is_reduced_and_its_repro_works(self):
        self.skip_unless_ptxas_has_the_bug()
        result, story = self.timed(
            "report", FILES / "buried.yaml", "-o", "out", "--toolchain", "nvrtc", "--time", "40s"
        )
        self.assertIn("lines", result, story)
        story += (self.folder / "out/report.md").read_text()
        self.assertTrue(result["confirmed"], story)
        self.assertLess(result["lines"], 20, story)
        self.assertRegex(
            (self.folder / "out/bad.ptx").read_text(), r"(?s)neg\.s32.*min\.s32.*min\.s32", story
        )

    def test_ptx_from_triton(self):
        self.skip_unless_ptxas_has_the_bug()
        result, story = self.timed("check", FILES / "triton-least.yaml")
        if "sm_90a" in "".join(result.get("not_checked", [])):
            self.skipTest("needs an sm_90")
        self.assertEqual(result.get("verdict"), "miscompile", story)
        result, story = self.timed("bisect", FILES / "triton-least.yaml", "--over", "ptxas")
        self.assertTrue(result.get("first_bad"), story)

    @needs("cmake")
    def test_a_cmake_project_with_cub(self):
        self.skip_unless_ptxas_has_the_bug()
        shutil.copytree(FILES / "project", self.folder, dirs_exist_ok=True)
        commands = ["--build", "cmake -B out && cmake --build out", "--run", "out/least"]
        result, story = self.timed("bisect", *commands, "--over", "ptxas")
        self.assertTrue(result.get("first_bad"), story)
        self.assertEqual(sorted(os.listdir(self.folder)), ["CMakeLists.txt", "least.cu"])


if __name__ == "__main__":
    unittest.main()
