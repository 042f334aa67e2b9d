#!/usr/bin/env python3
"""Buries each wrong-code case of ptxas in the middle of 200 lines of other code.

    tests/e2e/buried.py FOLDER && build/warpdiff scan FOLDER/ptx --toolchain ptxas@all

The other code is random arithmetic, branches and loops on values that stay live across the case. It
has memory of its own, so a buried kernel takes the same arguments as its case and has the same
answer. nvcc compiles each. A case that is written in PTX goes into nvcc's PTX of the other code.
"""

import random
import re
import subprocess
import sys
from pathlib import Path

from support import ROOT, find_tool

LINES = 200
WORDS = ["w0_", "w1_", "w2_", "w3_"]
REALS = ["f0_", "f1_"]
# Each is one line. a, b and c are integers, x and y are floats, and n is a constant.
STATEMENTS = [
    "{a} += {b} * {n}u;",
    "{a} ^= {b} >> {n} % 31;",
    "{a} = ({a} & {b}) + ({c} | {n}u);",
    "{a} -= min({b}, {c});",
    "{a} += {b} < {c} ? {n}u : {b};",
    "{a} += (unsigned long long){b} * {c} >> 20;",
    "{a} ^= own_[{b} % 8];",
    "{x} = {x} * 0.5f + ({a} & {n});",
    "{x} = fmaxf({x} - {y}, 0.25f);",
    "{a} += {x} > {y};",
    "if ({a} & {n}) own_[{b} % 8] = {c};",
    "if ({a} > {b}) {c} += own_[{n} % 8]; else {c} ^= {a};",
    "for (unsigned i_ = 0; i_ < {b} % 3; i_++) {a} = {a} * {n}u + own_[i_];",
]
MEMORY = "__device__ unsigned other_memory[1024][8];\n"
START = [
    "unsigned *own_ = other_memory[threadIdx.x];",
    *(f"unsigned {word} = own_[{i}] + threadIdx.x;" for i, word in enumerate(WORDS)),
    *(f"float {real} = own_[{i + 4}];" for i, real in enumerate(REALS)),
]
END = [f"own_[{i}] = {name};" for i, name in enumerate(WORDS + REALS)]
MARK = "// The case goes here."


def wrong_code_cases():
    """The source of each, by the bug's name."""
    cases = {}
    for path in sorted(ROOT.glob("corpus/**/*.yaml")):
        text = path.read_text()
        if "\n  stage: ptxas\n" in text and re.search("^verdict: (miscompile|divergent)", text, re.M):
            cases[path.stem] = path.with_name(re.search(r"^source: (\S+)", text, re.M)[1])
    return cases


def put_in_middle(case, seed, start, statements, end, words=WORDS, reals=REALS):
    """The lines of a kernel: `start`, random statements with those of the case among them, and `end`."""
    chance = random.Random(seed)
    lines = []
    for _ in range(LINES - len(start) - len(end)):
        names = dict(zip("abcxy", chance.sample(words, 3) + chance.sample(reals, 2)))
        lines.append(chance.choice(statements).format(n=chance.randrange(3, 1000), **names))
    middle = len(lines) // 2
    return [*start, *lines[:middle], *case, *lines[middle:], *end]


def surround(body, seed):
    """The body of a kernel that has this one in its middle."""
    return "\n  ".join(["", *put_in_middle(["{" + body + "  }"], seed, START, STATEMENTS, END)]) + "\n"


def split_kernel(text, keyword):
    """The text before a file's last kernel, the kernel's head, and its body without the braces."""
    start = text.rindex(keyword)
    opening = text.index("{", start)
    return text[:start], text[start:opening], text[opening + 1 : text.rindex("}")]


def compile_source(text, path):
    path.write_text(text)
    ptx = path.with_suffix(".ptx")
    subprocess.run([find_tool("nvcc"), "-w", "-arch=sm_90", "-ptx", path, "-o", ptx], check=True)
    return ptx.read_text()


def bury_cuda(case, path):
    before, head, body = split_kernel(case.read_text(), 'extern "C" __global__')
    return compile_source(before + MEMORY + head + "{" + surround(body, case.stem) + "}\n", path)


def bury_ptx(case, path):
    marked = surround(f'asm volatile("{MARK}" ::: "memory");', case.stem)
    other = compile_source(MEMORY + 'extern "C" __global__ void k() {' + marked + "}\n", path)
    variables, _, other_body = split_kernel(other.partition(".address_size 64")[2], ".visible .entry")
    assert other_body.count(MARK) == 1
    before, head, body = split_kernel(case.read_text(), ".visible .entry")
    scope = "{" + body.rpartition("ret;")[0] + "}"
    return before + variables + head + "{" + other_body.replace(MARK, scope) + "}\n"


def bury(case, folder):
    """Writes source/NAME.cu and ptx/NAME.ptx in the folder."""
    for part in "source", "ptx":
        (folder / part).mkdir(parents=True, exist_ok=True)
    source = folder / "source" / f"{case.stem}.cu"
    if case.suffix == ".ptx":
        ptx = bury_ptx(case, source)
    else:
        ptx = bury_cuda(case, source)
    (folder / "ptx" / f"{case.stem}.ptx").write_text(ptx)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for each in wrong_code_cases().values():
        bury(each, Path(sys.argv[1]))
