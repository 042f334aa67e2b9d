"""Tests that queue small kernels by hand, for `reduce` to triage."""

import re

from planted import CPU_CONFIG, PlantedTest
from support import needs

MIN_OF_MAX = "(min.i32 (max.i32 A B) C)"
BURIED = f"(xor.i32 {MIN_OF_MAX} (not.i32 A))"


def kernel_text(expression):
    load = lambda name: f"(load i32 {'ABC'.index(name[0])} 0 (builtin u32 0))"
    if not expression.startswith("(if"):
        expression = f"(store 3 0 (builtin u32 0) {expression})"
    return (
        "warpdiff-kernel 3 arith 1 1 1 1 1 1\n"
        + "".join(f"input i32 1 1 {value}\n" for value in (3, 5, 9))
        + "output i32 1 1\n(program (block\n"
        + f"{re.sub('[ABC]', load, expression)}))\n"
    )


def branch_on(condition):
    """For kernel_text: a store that happens only if the condition is not 0."""
    store = "(store 3 0 (builtin u32 0) (const i32 1))"
    return f"(if (ne.i32 {condition} (const i32 0)) (block {store}) (block))"


@needs("gcc")
class GroupTest(PlantedTest):
    uses_cuda = False

    def setUp(self):
        super().setUp()
        self.wrap("gcc")
        self.write("c.yaml", CPU_CONFIG)
        self.warpdiff("fuzz", "--config", "c.yaml", "--seed", 0, "--count", 1, "--family", "arith")

    def queue(self, *expressions, build="host-gcc -O1", among=(), symptom="wrong-value"):
        """Queues a kernel for each expression of A, B and C. Returns their divergences' rows."""
        ids = []
        for expression in expressions:
            text = kernel_text(expression)
            unit = [*map(kernel_text, among[:-1]), text, *map(kernel_text, among[-1:])]
            [(kernel,)] = self.query(
                "INSERT INTO kernels (seed, family, ops, unit_index, text, unit)"
                " VALUES ((SELECT count(*) FROM kernels), 'arith', 9, ?, ?, ?) RETURNING id",
                unit.index(text),
                text,
                "\f".join(unit) if among else None,
            )
            ids += self.query(
                "INSERT INTO divergences (campaign, kernel, build, symptom, detail, tries, repeats,"
                " state, reduce_seconds) VALUES (1, ?, ?, ?, '', 5, 5, 'queued', 0)"
                " RETURNING id",
                kernel,
                build,
                symptom,
            )
        return ids

    def triage(self, *expressions, jobs=1, **options):
        """Queues and triages them. Returns their bugs' numbers."""
        ids = self.queue(*expressions, **options)
        self.warpdiff("reduce", "--config", "c.yaml", "-j", jobs, status=None)
        original = "SELECT coalesce(duplicate_of, bug) FROM divergences d JOIN bugs b ON b.id = bug"
        return [bug for row in ids for bug, in self.query(original + " WHERE d.id = ?", *row)]

    def reduced(self):
        rows = self.query("SELECT reduced NOTNULL FROM divergences ORDER BY id")
        return [bool(flag) for flag, in rows]
