"""warpdiff scan finds the catalogue's bugs inside long kernels, and tells them from near misses."""

from pathlib import Path

import buried
from support import WarpdiffTest, needs, starts_first

HEAD = """.version 8.0
.target sm_90
.address_size 64
.func (.param .align 4 .b8 result[8]) f() {
  .reg .b32 a, b, c<8>, d<8>; .reg .b16 h; .reg .b64 at; .reg .pred p;
  ld.u32 a, [at]; ld.u32 b, [at+4]; ld.u16 h, [at+8];
"""
TIE = "sub.rn.f32 a, 0f4c800002, 4.0;"
BYTES = "st.param.b8 [result+1], a; div.u16 h, h, h; st.param.b8 [result+3], h;"
WMMA = "wmma.mma.sync.aligned.row.col.m16n16k16.s32.s8.s8.s32 {c4, d1, d2, d3, d4, d5, d6, d7},"
WMMA += "{a, a}, {b, b}, {c0, c1, c2, c3, c4, c5, c6, c7};"
LOOP = "L: st.u32 [at], a; add.s32 a, a, 1; setp.ne.s32 p, a, b; @p bra L;"
REMAINDER = "setp.lt.s32 p, a, b; @!p bra E; abs.s32 d0, a; rem.s32 d1, d0, b; E: ret;"
# For each bug: code that ptxas gets wrong, and edits after each of which it does not.
NEAR_MISSES = {
    "constant-tie-misrounded": (
        TIE,
        [("sub", "add"), (".rn", ".rz"), ("4.0", "5.0"), ("0002,", "0003,"), ("0002, 4.0", "0000, 10.0")],
    ),
    "remainder-of-abs": (REMAINDER, [("p, a, b", "p, b, a")]),
    "returned-byte-lost": (BYTES, [("+3", "+4"), ("div", "add"), ("st.param.b8 [result+1], a;", "")]),
    "wmma-accumulator-overwritten": (WMMA, [("{c4, d1", "{c3, d1"), ("c4, d1, d2, d3, d4", "d0, d1, d2, d3, c5")]),
    "unrolled-counter-wraps": (
        LOOP,
        [("L:", "mov.b32 a, 0; L:"), ("a, b", "a, 100"), (".ne", ".lt"), ("L:", 'L: .pragma "nounroll";')],
    ),
}


class BuriedScanTest(WarpdiffTest):
    def found_in(self, path):
        """Pairs of a file's name and a bug's."""
        matches = self.warpdiff_json("scan", path, "--device", "ptx", "--toolchain", "ptxas@all", status=1)
        return {(Path(match["file"]).stem, match["bug"]) for match in matches}

    @starts_first
    @needs("nvcc")
    def test_buried_cases(self):
        cases = buried.wrong_code_cases()
        for case in cases.values():
            if case.with_suffix(".scan").exists():
                buried.bury(case, self.folder)
        found = self.found_in("ptx")
        self.assertEqual([(name, bug) for name, bug in found if name != bug], [])
        missed = sorted(set(cases) - {name for name, _ in found})
        self.assertLessEqual(len(missed), 0.15 * len(cases), missed)

    def test_near_misses(self):
        for bug, (body, edits) in NEAR_MISSES.items():
            self.write(f"{bug}.ptx", HEAD + body + "}")
            for number, (old, new) in enumerate(edits):
                self.write(f"{bug}-{number}.ptx", HEAD + body.replace(old, new) + "}")
        self.assertEqual(self.found_in("."), {(bug, bug) for bug in NEAR_MISSES})
