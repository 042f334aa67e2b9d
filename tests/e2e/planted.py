"""Tests that put tests/planted/compiler.py in the place of a real compiler."""

import contextlib
import re
import shlex
import sqlite3
import sys

from support import ROOT, WarpdiffTest, find_tool

CHAINS = ["min-of-max", "min-of-difference", "abs-of-or"]
CPU_CONFIG = "device: cpu\nbuilds: [host-gcc -O1]\n"


class PlantedTest(WarpdiffTest):
    def wrap(self, *compilers):
        """Puts wrappers for "gcc", "clang" or "nvcc" first on PATH, so they are the defaults."""
        folder = self.folder.parent / "planted/bin"
        folder.mkdir(parents=True, exist_ok=True)
        for name in compilers:
            command = [sys.executable, "-IS", str(ROOT / "tests/planted/compiler.py")]
            script = f'#!/bin/sh\nexec {shlex.join([*command, find_tool(name)])} "$@"\n'
            (folder / name).write_text(script)
            (folder / name).chmod(0o755)
        self.env["PATH"] = f"{folder}:{self.env['PATH']}"

    def plant(self, *bugs):
        """Chooses the wrappers' bugs from now on: "min-of-max", "lost-store=TEXT", or none."""
        self.env["PLANTED_BUGS"] = "\n".join(bugs)

    def landmarks(self, seeds, family):
        """{seed: a constant that its kernel alone holds}, for a TEXT. Some seeds may have none."""
        sources = {s: self.warpdiff("gen", "--seed", s, "--family", family).stdout for s in seeds}
        found = {}
        for seed, source in sources.items():
            body = source[source.index("__global__") :]
            for constant in re.findall(r"\b0x[0-9a-f]{6,}", body):
                if sum(constant in other for other in sources.values()) == 1:
                    found.setdefault(seed, constant)
        return found

    def query(self, sql, *values, db="results/warpdiff.db"):
        """The rows of one statement, which is committed."""
        with contextlib.closing(sqlite3.connect(self.folder / db)) as connection, connection:
            return connection.execute(sql, values).fetchall()
