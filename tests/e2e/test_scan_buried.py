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

KERNEL = """.version 8.0
.target sm_90a
.address_size 64
.entry k(.param .u64 at, .param .u16 m, .param .u16 n) {
  .reg .b32 a, b, c, d, x, y, z; .reg .b16 e, h, l, u; .reg .b64 A, D, X, Y; .reg .pred p, q;
  ld.param.u64 X, [at]; ld.global.u32 a, [X]; ld.u32 b, [X+4]; ld.u32 c, [X+8]; ld.u16 h, [X+12]; ld.u64 A, [X+16];
"""
KERNEL_END = "st.u32 [X], d; st.u16 [X+4], e; st.u64 [X+8], D; E: ret; }"
SET = "set.lt.u32.s32 x, a, b;"
FLAG = "setp.ne.s32 p, a, b; selp.u32 x, 1, 0, p;"
HELPER = "rcp.rn.f32 y, c;"
KNOWN = "setp.ne.u32 p, a, 37; @p bra E;"
KNOWN_BY_EQ = "setp.eq.u32 p, a, 37; @!p bra E;"
WIDENED = "cvt.rn.f16.f32 l, a; cvt.u32.u16 x, l;"
PRMT = "prmt.b32 x, a, b, 0x9a8b;"
UPPER = "mul.wide.u32 Y, a, b; mov.b64 {y, x}, Y; wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {d, z},"
# Shapes other than the case's own. Each row has a bug, code that ptxas gets wrong, and an edit after
# which it does not.
OTHER_SHAPES = [
    ("set-converted-as-signed", SET + "cvt.rz.f32.s32 y, x; cvt.rpi.u16.f32 e, y;", "rpi.u16", "rpi.s16"),
    ("set-converted-as-signed", SET + "cvt.rn.f64.u32 Y, x; cvt.rzi.s32.f64 d, Y;", "rzi.s32", "rzi.u32"),
    ("clamp-of-nan", "min.f64 Y, A, 1.0; max.f64 D, Y, 0.0;", "1.0", "2.0"),
    ("clamp-of-nan", "mov.b16 l, 0x3c00; mov.b16 u, 0; min.f16 h, h, l; max.f16 e, h, u;", "3c00", "4000"),
    ("narrow-parameter-packed", "ld.param.u16 x, [n]; mul.rn.bf16x2 d, a, x;", "[n]", "[m]"),
    ("narrow-parameter-packed", "ld.param.u16 x, [n]; fma.rn.f16x2 d, a, b, x;", ".u16", ".s16"),
    ("byte-converted-as-signed", "bfe.s32 x, a, 8, 8; cvt.rn.f32.u32 d, x;", "8, 8", "4, 8"),
    ("byte-converted-as-signed", "bfe.s32 x, a, 16, 16; cvt.rn.f64.u32 D, x;", "16, 16", "8, 16"),
    ("saturate-of-negated", "cnot.b32 x, a; cvt.sat.s16.u32 e, x;", ".u32", ".s32"),
    (
        "subtract-from-returned-constant",
        "mov.b64 Y, 5; min.u64 Y, Y, 9; cvt.u32.u64 x, Y; sub.s32 y, x, a; max.s32 d, y, b;",
        "min.u64",
        "add.u64",
    ),
    ("flag-times-minus-one", "setp.lt.f32 p, a, b; selp.f32 d, 1.0, 0f80000000, p;", "lt.f32", "lt.s32"),
    ("flag-times-minus-one", "setp.lt.s32 p, a, b; selp.f32 x, 0f80000000, 2.0, p; abs.f32 d, x;", "2.0", "-2.0"),
    ("flag-times-minus-one", "set.lt.f32.f32 x, a, b; neg.f32 d, x;" + HELPER, "rcp", "sqrt"),
    ("selected-bits-as-float", "set.lt.f32.f32 x, a, b; cvt.rn.f32.u32 d, x;" + HELPER, "rcp.rn", "rcp.rz"),
    ("selected-bits-as-float", FLAG + "cvt.rmi.s32.f32 d, x;" + HELPER, ".ne", ".eq"),
    ("selected-bits-as-float", FLAG + "cvt.u16.u32 l, x; neg.f16 e, l;" + HELPER, "rcp", "sqrt"),
    (
        "selected-bits-as-float",
        FLAG + "setp.ne.u32 q, x, 0; set.gt.xor.u32.s32 y, b, c, q; cvt.u16.u32 l, y; neg.s16 u, l; cvt.f32.f16 d, u;",
        "ne.s32",
        "lt.s32",
    ),
    ("upper-half-unset", WIDENED + "max.f16x2 d, b, x;", "cvt.rn", "cvt.rm"),
    ("upper-half-unset", WIDENED + "neg.f16x2 d, x; st.u16 [X], l;", "[X], l", "[X], h"),
    ("prmt-sign-masked", PRMT + "and.b32 d, x, 0xff00ff;", "9a8b", "918b"),
    ("prmt-sign-masked", PRMT + "and.b32 d, x, 0xffffff;", "0xffffff", "0xffff00"),
    ("prmt-sign-masked", PRMT + "cvt.u16.u32 l, x; and.b16 e, l, 255;", "a, b", "a, 0"),
    ("prmt-sign-masked", PRMT + "cvt.u32.u16 d, x;", "9a8b", "9acd"),
    ("upper-half-of-widened", "cvt.rzi.s8.f32 x, a; mov.b32 {l, e}, x;", "f32 x, a", "f64 x, A"),
    ("set-with-false-predicate", SET + "setp.gt.u32 p, 0, x; selp.u32 d, 1, 0, p;", "0, x", "x, 0"),
    ("set-with-false-predicate", SET + "setp.eq.u32 p, x, 1; selp.u32 d, 1, 0, p;", "s32 x, a, b", "s16 x, h, 7"),
    ("complement-of-known-thread", KNOWN + "not.b32 x, a; or.b32 d, x, b;", KNOWN, KNOWN_BY_EQ),
    (
        "complement-of-known-thread",
        "add.s32 a, a, c;" + KNOWN + "not.b32 x, a; and.b32 d, x, 255;",
        "add.s32 a, a, c",
        "cvt.u32.u64 a, A",
    ),
    ("complement-of-known-thread", KNOWN + "mov.b32 {l, e}, a;", "37", "0"),
    (
        "shift-of-negated",
        "shl.b32 x, b, 5; neg.s32 y, c; shr.u32 z, y, 27; add.u32 x, x, z; add.s32 d, a, x;",
        "27",
        "26",
    ),
    (
        "square-of-half-constant",
        "mov.b16 l, 0xff00; mov.b32 x, {h, l}; fma.rn.bf16x2 d, x, x, a;",
        "0xff00",
        "0x4104",
    ),
    ("slct-constant-as-float", "slct.s32.s32 d, a, b, 0x80000000;", "slct.s32", "slct.u32"),
    ("wgmma-repeated-upper-word", UPPER + "{a, x, x, b}, A, 1, 1, 1, 0;", "x, x", "x, c"),
    ("wgmma-repeated-upper-word", UPPER + "{x, a, b, x}, A, 1, 1, 1, 0;", "{y, x}", "{x, y}"),
]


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

    def test_other_shapes(self):
        for number, (_, body, old, new) in enumerate(OTHER_SHAPES):
            self.write(f"wrong-{number}.ptx", KERNEL + body + KERNEL_END)
            self.write(f"right-{number}.ptx", KERNEL + body.replace(old, new) + KERNEL_END)
        expected = {(f"wrong-{number}", row[0]) for number, row in enumerate(OTHER_SHAPES)}
        self.assertEqual(self.found_in("."), expected)
