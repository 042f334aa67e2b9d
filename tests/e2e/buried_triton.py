#!/usr/bin/env python3
"""Does what buried.py does, for the cases that Triton can say without inline PTX.

    tests/e2e/buried_triton.py FOLDER && build/warpdiff scan FOLDER/ptx --toolchain ptxas@all

It needs the package triton, and no GPU.
"""

import importlib.util
import sys
from pathlib import Path

from buried import put_in_middle

# The type of a, b and c, the type of the result, and the lines that make the result r. The kernel
# also has the integer parameters n and m.
CASES = {
    "abs-of-nan-compared": ("fp32", "i32", "r = tl.abs(a - a) >= -3.0"),
    "abs-of-upper-word": ("i64", "i64", "s = (a ^ a >> 63) - (a >> 63); r = tl.where(s < 0, 1, s)"),
    "borrow-of-high-product": ("u64", "u64", "r = tl.umulhi(a.to(tl.uint32), b.to(tl.uint32)).to(tl.uint64) - c"),
    "byte-converted-as-signed": ("i32", "fp64", "r = byte_to_double(tl.load(data))"),
    "char-argument-widened": ("u32", "u32", "r = byte_to_word(tl.load(data))"),
    "clamp-of-nan": ("fp32", "fp32", "r = tl.maximum(tl.minimum(a - a, 1.0), 0.0)"),
    "complement-shifted-wide": ("u64", "u64", "r = (~a.to(tl.int64) << 42) - 1 + b.to(tl.uint32).to(tl.int64)"),
    "constant-tie-misrounded": ("fp32", "fp32", "r = libdevice.sub_rn(tl.full([128], 71833992.0, tl.float32), 12.0)"),
    "flag-times-minus-one": ("u32", "fp32", "r = tl.where(a != b, 1.0, 0.0) * -1.0"),
    "float-bits-narrow-store": ("u32", "i8", "r = a.to(tl.float16).to(tl.int16, bitcast=True)"),
    "half-conversion-skipped": (
        "fp16",
        "i32",
        "r = a.to(tl.float32).to(tl.int32, bitcast=True).to(tl.int16).to(tl.float16, bitcast=True)",
    ),
    "low-word-of-double-minimum": (
        "fp64",
        "fp64",
        "low = tl.maximum(b, a).to(tl.uint64, bitcast=True).to(tl.uint32);"
        " r = tl.where(n != 0, low.to(tl.float64), tl.maximum(c, a))",
    ),
    "min-of-negated": ("i32", "i32", "r = tl.minimum(tl.minimum(-n, a), b)"),
    "min-of-unsigned-max": ("u32", "u32", "r = tl.minimum(tl.maximum(a, 5).to(tl.int32), 2) & 7"),
    "mixed-sign-compares": (
        "i64",
        "i64",
        "x = a.to(tl.int32); y = b.to(tl.int32);"
        " r = tl.where(x.to(tl.uint32) >= y.to(tl.uint32), a, tl.where(x >= y, b, c))",
    ),
    "neg16-not-wrapped": ("i16", "i32", "r = -a"),
    "negated-abs-compared": ("i32", "i32", "r = tl.where(-tl.abs(a) > -3, tl.abs(a), b)"),
    "remainder-of-abs": ("i32", "i32", "r = tl.abs(a) % b"),
    "returned-byte-lost": ("u8", "u32", "x, y = pair(tl.load(data), tl.load(data + 1)); r = a * x + y"),
    "rotation-of-negated": ("u64", "u64", "r = ((0 - a) << 58) + (a >> 6)"),
    "rounding-lost": (
        "fp32",
        "u32",
        "r = libdevice.float2uint_rz(libdevice.uint2float_rd(libdevice.float2uint_ru(a).to(tl.uint32)))",
    ),
    "shift-of-negated": ("i64", "i32", "x = -libdevice.mulhi(a, b).to(tl.int32); r = (x.to(tl.int64) >> 1) - x"),
    "unrolled-counter-wraps": ("u32", "u32", "r = a\n    while n != m:\n        r = r * b + n\n        n -= 1"),
    "unsigned-abs-to-float": ("i32", "fp32", "r = tl.abs(a).to(tl.uint32)"),
}
STATEMENTS = [
    "{a} += {b} * {n}",
    "{a} ^= {b} >> {n} % 31",
    "{a} = ({a} & {b}) + ({c} | {n})",
    "{a} -= tl.minimum({b}, {c})",
    "{a} += tl.where({b} < {c}, {n}, {b})",
    "{a} ^= tl.load(other + {b} % 8)",
    "{x} = {x} * 0.5 + ({a} & {n})",
    "{x} = tl.maximum({x} - {y}, 0.25)",
    "{a} += ({x} > {y}).to(tl.uint32)",
    "if turns > {n}: {a} += tl.load(other + t + {n})",
    "for _ in range(turns): {a} = {a} * {n} + {b}",
]
WORDS = ["w0", "w1", "w2", "w3"]
REALS = ["f0", "f1"]
HEAD = """import triton
import triton.language as tl
from triton.language.extra import libdevice

@triton.jit(noinline=True)
def byte_to_double(a):
    return a.to(tl.int8).to(tl.int32).to(tl.uint32).to(tl.float64)

@triton.jit(noinline=True)
def byte_to_word(a):
    return a.to(tl.int8).to(tl.int16).to(tl.uint16).to(tl.uint32)

@triton.jit(noinline=True)
def pair(a, b):
    return a, a // b

@triton.jit
def k(data, out, other, n, m, turns):
    t = tl.arange(0, 128)
"""
START = [f"{name} = tl.load(other + t + {128 * i})" for i, name in enumerate(WORDS + REALS)]
START += [f"{real} = {real}.to(tl.float32)" for real in REALS]
END = [f"tl.store(other + t + {128 * i}, {name})" for i, name in enumerate(WORDS + REALS)]
LOADS = [f"{name} = tl.load(data + t + {128 * i})" for i, name in enumerate("abc")]


def kernel_source(name):
    case = [*LOADS, CASES[name][2], "tl.store(out + t, r)"]
    lines = put_in_middle(case, name, START, STATEMENTS, END, WORDS, REALS)
    return HEAD + "".join(f"    {line}\n" for line in lines)


def bury(name, folder):
    """Writes source/NAME.py and ptx/NAME.ptx in the folder."""
    import triton
    from triton.backends.compiler import GPUTarget

    for part in "source", "ptx":
        (folder / part).mkdir(parents=True, exist_ok=True)
    source = folder / "source" / f"{name}.py"
    source.write_text(kernel_source(name))
    spec = importlib.util.spec_from_file_location("kernel", source)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    given, made, _ = CASES[name]
    signature = dict(data=f"*{given}", out=f"*{made}", other="*u32", n="i32", m="i32", turns="i32")
    compiled = triton.compile(triton.compiler.ASTSource(module.k, signature), GPUTarget("cuda", 90, 32))
    (folder / "ptx" / f"{name}.ptx").write_text(compiled.asm["ptx"])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for each in CASES:
        bury(each, Path(sys.argv[1]))
