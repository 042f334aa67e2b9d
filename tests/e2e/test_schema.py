"""docs/schema.md against a real database."""

import re

from planted import CPU_CONFIG, PlantedTest
from support import ROOT, needs


@needs("gcc")
class SchemaTest(PlantedTest):
    def test_every_column_is_documented_and_every_query_runs(self):
        self.write("c.yaml", CPU_CONFIG)
        self.warpdiff("fuzz", "--config", "c.yaml", "--count", 1, "--family", "arith")
        manual = (ROOT / "docs/schema.md").read_text()
        sections = dict(part.split("\n", 1) for part in manual.split("\n## "))
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        for (table,) in self.query(tables):
            columns = {name for (name,) in self.query("SELECT name FROM pragma_table_info(?)", table)}
            first_cells = "".join(re.findall(r"(?m)^\|[^|]*", sections[table]))
            self.assertEqual({"id", *re.findall(r"`(\w+)`", first_cells)}, columns)
        queries = sections["Queries"].split("```")[1].removeprefix("sql").split(";")[:-1]
        [(_, kernels, megabytes, _)] = [self.query(query) for query in queries][-1]
        self.assertEqual(kernels, 1)
        self.assertGreater(megabytes, 0)
