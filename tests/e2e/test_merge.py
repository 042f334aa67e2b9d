"""Shards, merging, and hits that are only counted."""

import contextlib
import sqlite3
from xml.etree import ElementTree

from campaigns import CampaignTest
from support import needs


@needs("gcc")
class MergeTest(CampaignTest):
    def dump(self, db):
        with contextlib.closing(sqlite3.connect(self.folder / db)) as connection:
            return list(connection.iterdump())

    def files(self):
        return {path: path.read_bytes() for path in (self.folder / "shards").iterdir()}

    def test_merged_shards_equal_one_run(self):
        self.warpdiff(*self.fuzz, "--db", "whole.db", "--junit", "junit.xml", status=1)
        failures = ElementTree.parse(self.folder / "junit.xml").findall(".//failure")
        self.assertEqual(len(failures), len(self.bugs("whole.db")))
        shards = [f"shards/a b?{i}.db" for i in range(3)]
        for i, db in enumerate(shards):
            self.warpdiff(*self.fuzz, "--shard", f"{i}/3", "--db", db, status=None)
        marks = "SELECT id, status, url FROM bugs WHERE kind LIKE '%crash'"
        last = max(i for i, db in enumerate(shards) if self.query(marks, db=db))
        [(crash, *_)] = self.query(marks, db=shards[last])
        self.warpdiff("mark", f"B{crash}", "reported", "--url", "u", "--db", shards[last])
        sources = self.files()

        self.warpdiff("merge", *shards, "--db", "team.db")
        self.assert_same_results("team.db", "whole.db")
        [(crash, *mark)] = self.query(marks, db="team.db")
        self.assertEqual(mark, ["reported", "u"])
        self.warpdiff("mark", f"B{crash}", "known", "--db", "team.db")  # The later mark stays.
        before = self.dump("team.db")
        self.warpdiff("merge", *reversed(shards), "--db", "team.db")
        self.assertEqual(self.dump("team.db"), before)
        self.assertEqual(self.files(), sources)

        # To a shard that starts from the team's bugs they are no news, and its hits add to theirs.
        self.warpdiff("merge", "--bugs-only", "team.db", "--db", "next.db")
        self.assertEqual(len(self.findings("next.db")), len(self.bugs("team.db")))
        self.plant(*self.crashes)
        [again] = self.warpdiff_json(*self.fuzz, "--shard", f"{last}/3", "--db", "next.db")
        self.assertGreater(again["divergences"], 0)
        hits = sum(hits for *_, hits in self.bugs("team.db"))
        self.warpdiff("merge", "next.db", "--db", "team.db")
        self.assertEqual(sum(bug[2] for bug in self.bugs("team.db")), hits + again["divergences"])

    def test_later_hits_of_a_known_bug_are_only_counted(self):
        self.crash_on_every_kernel()
        self.warpdiff(*self.fuzz, "--count", 22, "--no-triage", "--db", "queued.db", status=1)
        self.warpdiff("merge", "queued.db", "--db", "team.db")
        self.warpdiff("reduce", "--config", "c.yaml", "--db", "team.db", status=1)
        self.warpdiff("merge", "queued.db", "--db", "team.db")
        self.warpdiff("merge", "team.db", "team.db", "--db", "copy.db")
        for db in "team.db", "copy.db":
            self.assert_intact(db)
            self.assertEqual(self.bugs(db), [("compiler-crash", "host-gcc", 22)])
            self.assertEqual(len(self.findings(db)), 20)

    def test_a_hit_that_two_databases_have_triaged(self):
        self.crash_on_every_kernel()
        self.warpdiff(*self.fuzz, "--count", 1, "--db", "a.db", status=1)
        self.warpdiff("merge", "a.db", "--db", "b.db")
        # As if its own reduction had ended elsewhere.
        self.query("UPDATE bugs SET created = '2026', url = 'u', marked = '2026'", db="b.db")
        self.query("UPDATE bug_keys SET key = key || ' too'", db="b.db")
        self.query("DELETE FROM bug_patterns", db="b.db")
        self.warpdiff("mark", "B1", "known", "--db", "a.db")
        self.warpdiff("merge", "b.db", "--db", "a.db")
        self.assertEqual(self.query("SELECT status, url, hits FROM bugs", db="a.db"), [("known", "u", 1)])
        # As if it had not repeated there.
        self.query("UPDATE divergences SET state = 'unconfirmed', bug = NULL, reduced = NULL", db="b.db")
        for table in "bug_keys", "bugs":
            self.query(f"DELETE FROM {table}", db="b.db")
        self.warpdiff("merge", "a.db", "--db", "b.db")
        self.assertEqual(self.query("SELECT state, bug FROM divergences", db="b.db"), [("grouped", 1)])

    def test_bad_input_changes_nothing(self):
        self.write("notes.txt", "not a database")
        for source, cause in ("notes.txt", "not a warpdiff database"), ("none.db", "no database"):
            self.assertIn(cause, self.warpdiff("merge", source, status=2).stderr)
        for shard in "5/4", "1/0", "2", "a/b":
            self.assertIn("--shard", self.warpdiff("fuzz", "--shard", shard, status=2).stderr)
        self.assertIn("no database", self.warpdiff("fuzz", "--resume", status=2).stderr)
        self.assertFalse((self.folder / "results").exists())
