"""A database in format 2, as the first release wrote it, with that release's signatures.

That release's binary made tests/databases/format-2.db.xz by a short campaign and then
Released.find_all, and B1 was marked as reported. The machine's name was replaced."""

import lzma

from queued import BURIED, GroupTest, branch_on
from support import ROOT, needs

PLANTED = ["min-of-max", "compiler-crash=__clz(", "compiler-killed=__brev(", "abs-of-or beside __popc("]
LOP3 = "(to_i32.u32 (ptx_lop3_0xb8.u32 (to_u32.i32 A) (to_u32.i32 B) (to_u32.i32 C)))"
KEPT = "campaigns", "blocks", "kernels", "divergences", "bugs", "bug_patterns"
BLOCK_COLUMNS = 10
BUG_COLUMNS = 18


class Released(GroupTest):
    uses_cuda = True

    def setUp(self):
        super().setUp()
        self.plant(*PLANTED)
        self.old = lzma.decompress((ROOT / "tests/databases/format-2.db.xz").read_bytes())
        self.write("results/warpdiff.db", self.old)

    def find_all(self):
        """Triages a kernel for each bug of gcc, and returns the bugs' numbers."""
        bugs = self.triage(BURIED, "(clz.i32 A)", "(to_i32.u32 (brev.u32 (to_u32.i32 A)))")
        needed = "(popc.u32 (to_u32.i32 A))"
        return bugs + self.triage("(abs.i32 (or.i32 A B))", among=[needed])

    def find_crash_of_ptxas(self):
        return self.triage(branch_on(LOP3), build="nvrtc | ptxas", symptom="compiler-crash")

    def rows(self, db="results/warpdiff.db"):
        rows = {table: self.query(f"SELECT * FROM {table}", db=db) for table in KEPT}
        rows["bugs"] = [row[:BUG_COLUMNS] for row in rows["bugs"]]
        return {**rows, "blocks": [row[:BLOCK_COLUMNS] for row in rows["blocks"]]}

    def test_it_opens_whole(self):
        before = self.rows()
        bugs = self.warpdiff_json("list")
        self.assertEqual([bug["hits"] for bug in bugs], [1] * 5)
        self.assertEqual(bugs[0]["status"], "reported")
        for bug in range(1, 6):
            self.assertIn("__global__", self.warpdiff("show", f"B{bug}").stdout)
        self.triage()
        self.assertEqual(self.rows(), before)
        self.assertEqual(self.query("SELECT DISTINCT builds FROM blocks"), [(None,)])

    def test_merging_it_leaves_it_as_it_was(self):
        self.write("old.db", self.old)
        self.warpdiff("merge", "old.db", "--db", "new.db")
        self.assertEqual((self.folder / "old.db").read_bytes(), self.old)
        self.assertEqual(self.rows("new.db")["blocks"], self.rows("old.db")["blocks"])

    def test_a_new_database_has_the_same_columns(self):
        self.warpdiff("merge", "results/warpdiff.db", "--db", "new.db")
        self.warpdiff("list")
        columns = "SELECT m.name, c.* FROM sqlite_master m, pragma_table_info(m.name) c ORDER BY 1, 2"
        for sql in columns, "SELECT type, name FROM sqlite_master ORDER BY 2":
            self.assertEqual(self.query(sql, db="new.db"), self.query(sql))

    def test_replay_and_report(self):
        results = self.warpdiff_json("replay", "B1", "B2", "--config", "c.yaml")
        self.assertEqual([row["result"] for row in results], ["fails", "fails"])
        self.report("B1", "--config", "c.yaml")

    def test_new_hits_join_its_bugs_by_signature(self):
        self.query("DELETE FROM bug_patterns")
        self.assertEqual(self.find_all(), [1, 2, 3, 4])

    @needs("nvcc", "ptxas")
    def test_a_signature_of_ptx_is_made_again(self):
        self.triage()
        [(text,)] = self.query("SELECT key FROM bug_keys WHERE bug = 5")
        self.assertRegex(text, r"^v2 ptx\{.*lop3.*\} ptxas: compiler-crash")

    def test_merging_adds_no_duplicates(self):
        self.query("DELETE FROM bug_patterns")
        self.query("VACUUM INTO ?", str(self.folder / "other.db"))
        # As if another campaign had found them, so that only signatures can join them.
        self.query("UPDATE bugs SET created = '2001-01-01T00:00:00.000000Z'", db="other.db")
        other = (self.folder / "other.db").read_bytes()
        self.triage()
        [added] = self.warpdiff_json("merge", "other.db")
        self.assertEqual(added["bugs"], 0)
        self.assertEqual((self.folder / "other.db").read_bytes(), other)
        [added] = self.warpdiff_json("merge", "other.db", "--db", "copy.db")
        self.assertEqual((added["bugs"], added["divergences"]), (5, 5))

    def test_the_format_that_was_never_released_is_refused(self):
        self.query("PRAGMA user_version = 1")
        self.assertIn("no release of warpdiff", self.warpdiff("list", status=2).stderr)
