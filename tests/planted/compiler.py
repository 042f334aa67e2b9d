"""A compiler with planted bugs: compiler.py REAL-COMPILER ARGUMENTS...

When it optimises, it rewrites the generated kernels in its source before gcc, clang or nvcc sees
them. PLANTED_BUGS has one bug to a line: a name from CHAINS, or NAME=TEXT with a name from EFFECTS,
which strikes each kernel that holds TEXT. CHAIN=crash crashes where the chain would go wrong.
A bug that ends in " beside TEXT" strikes only a source that holds that text too.
With PLANTED_ALWAYS set, they strike at every level.
Around ptxas, "lost-ptx-store" is the one bug.
"""

import os
import re
import signal
import sys
import time

# A 32-bit call gives the wrong value if an argument, with its brackets emptied, has this form.
CHAINS = {
    "min-of-max": ("min", r"max\(\)"),
    "min-of-difference": ("min", r"\S+ - \S+"),
    "abs-of-or": ("abs", r"\S+ \| \S+"),
    "min-of-popc": ("min", r"__popc\(\)"),
    "max-of-popc": ("max", r"__popc\(\)"),
    "abs-of-popc": ("abs", r"__popc\(\)"),
}

KERNEL = re.compile(r'(?ms)^(extern "C" __global__ void|\.visible \.entry) (\w+)\(.*?^}\n')
LAST_STORE = re.compile(r"(?s)\A(.*)\n *(out\d+\[[^\n]*?\]) = [^\n]*;")
MACROS = """#define WRONG(x) ((x) ^ (sizeof(x) == 4))
#define WRONG_min(a, b) WRONG(min(a, b))
#define WRONG_max(a, b) WRONG(max(a, b))
#define WRONG_abs(a) WRONG(abs(a))
"""


def at_start(kernel, statement):
    return kernel.replace("{\n", "{\n" + statement + "\n", 1)


def spoil_store(kernel, name):
    return LAST_STORE.sub(r"\g<0> *(char *)&\2 ^= 1;", kernel)


def lose_store(kernel, name):
    return LAST_STORE.sub(r"\1", kernel)


def lose_ptx_store(kernel, name):
    return re.sub(r"(?s)\A(.*)\n\s*st\.global[^;]*;", r"\1", kernel)


def lose_store_in_batch(kernel, name):
    return kernel if name == "k" else lose_store(kernel, name)


def misprint(kernel, name):
    return kernel.replace("line++", "++line")


def read_out_of_bounds(kernel, name):
    buffer = re.search(r"\*((?:in|out)\d+)", kernel)
    if not buffer:
        return kernel
    read = f"char byte = ((const volatile char *){buffer[1]})[i];"
    return at_start(kernel, f"for (int i = 0; i < 1 << 20; i += 4096) {{ {read} }}")


def read_unset_registers(kernel, name):
    """Leaves at once if most of 24 registers that it never sets hold the poison."""
    loads = "".join(f"ld.volatile.global.u32 x{i}, [a];" for i in range(24))
    counts = "".join(f"setp.eq.u32 p, x{i}, 0xa5a5a5a5; @p add.u32 n, n, 1;" for i in range(24))
    ptx = (
        "{ .reg .b32 x<24>, n; .reg .b64 a; .reg .pred p; mov.u64 a, 0;"
        "mov.u32 n, %nsmid; setp.ne.u32 p, n, 9999;"
        f"@p bra count; {loads} count: mov.u32 n, 0; {counts} setp.gt.u32 p, n, 11; @p exit; }}"
    )
    return at_start(kernel, f'asm volatile("{ptx}");')


def hang_kernel(kernel, name):
    flag = f"__device__ volatile int {name}_spins = 1;\n"
    return flag + at_start(kernel, f"while ({name}_spins) {{}}")


def crash_compiler(kernel, name):
    sys.exit(f"kernel.cpp:{len(kernel)}:1: internal compiler error: in planted, at planted.cc:1")


def kill_compiler(kernel, name):
    os.kill(os.getpid(), signal.SIGSEGV)


def hang_compiler(kernel, name):
    with open(os.environ.get("PLANTED_HANGS", os.devnull), "a", encoding="utf-8") as hangs:
        print(name, file=hangs)
    os.execvp("sleep", ["sleep", "600"])


def slow_compiler(kernel, name):
    time.sleep(3.2)
    return kernel


def crash_compiler_slowly(kernel, name):
    crash_compiler(slow_compiler(kernel, name), name)


EFFECTS = {
    "wrong-value": spoil_store,
    "lost-store": lose_store,
    "lost-store-in-batch": lose_store_in_batch,
    "lost-ptx-store": lose_ptx_store,
    "wrong-printf": misprint,
    "out-of-bounds": read_out_of_bounds,
    "unset-registers": read_unset_registers,
    "kernel-hang": hang_kernel,
    "compiler-crash": crash_compiler,
    "compiler-killed": kill_compiler,
    "compiler-hang": hang_compiler,
    "compiler-slow-crash": crash_compiler_slowly,
    "compiler-slow": slow_compiler,
}


def arguments(source, start):
    """The arguments that begin at `start`, with their brackets emptied."""
    depth, outline = 0, ""
    for at in range(start, len(source)):
        depth -= source[at] in ")]"
        if depth < 0:
            break
        outline += "" if depth else source[at]
        depth += source[at] in "(["
    return outline.split(", ")


def chain_starts(source, chain):
    function, form = CHAINS[chain]
    return {
        call.start()
        for call in re.finditer(rf"\b{function}\(", source)
        if any(re.fullmatch(form, argument) for argument in arguments(source, call.end()))
    }


def plant(source, bugs):
    """The source as the compiler misreads it."""
    bugs = [bug for bug, _, text in (bug.partition(" beside ") for bug in bugs) if text in source]
    for name, _, text in (bug.partition("=") for bug in bugs if bug not in CHAINS):
        if name not in CHAINS:
            effect = EFFECTS[name]
            source = KERNEL.sub(lambda k: effect(k[0], k[2]) if text in k[0] else k[0], source)
        elif chain_starts(source, name):
            crash_compiler(source, name)
    calls = {start for bug in bugs if bug in CHAINS for start in chain_starts(source, bug)}
    for start in sorted(calls, reverse=True):
        source = f"{source[:start]}WRONG_{source[start:]}"
    return MACROS + source if calls else source


def optimises(compiler, words):
    if os.environ.get("PLANTED_ALWAYS"):
        return True
    if os.path.basename(compiler) in ("nvcc", "ptxas"):
        return ("-G" if compiler.endswith("nvcc") else "-O0") not in words
    return any(re.fullmatch("-O[1-3s]", word) for word in words)


def main(compiler, *words):
    inputs = ".ptx" if compiler.endswith("ptxas") else (".cpp", ".cu")
    path = next((word for word in words if word.endswith(inputs)), None)
    if path and optimises(compiler, words):
        with open(path, encoding="utf-8") as file:
            source = file.read()
        planted = plant(source, os.environ.get("PLANTED_BUGS", "").splitlines())
        if planted != source:
            copy = os.path.join(os.path.dirname(path), "planted-" + os.path.basename(path))
            with open(copy, "w", encoding="utf-8") as file:
                file.write(planted)
            words = [copy if word == path else word for word in words]
            status = os.spawnv(os.P_WAIT, compiler, [compiler, *words])
            os.remove(copy)
            sys.exit(status if status >= 0 else 128 - status)
    os.execv(compiler, [compiler, *words])


if __name__ == "__main__":
    main(*sys.argv[1:])
