"""The dashboard: the command, and its page in headless Chromium."""

import contextlib
import sqlite3

from browser import Browser
from planted import CPU_CONFIG, PlantedTest
from support import needs

HOSTILE = "</script><!--<script><img src=x onerror=alert(1)>\"'&amp; %s \\u003c \u2028\x1b é"
KERNEL = """warpdiff-kernel 1 arith 1 1 1 1 1 1
input i32 1 1 2a
output i32 1 1
(program (block (store 1 0 (builtin u32 0) (neg.i32 (load i32 0 0 (const u32 0))))))
"""
BLANKS = {"TEXT": "", "INTEGER": 1, "REAL": 0}


def day(number, hour=1):
    return f"2026-03-{number:02}T{hour:02}:00:00.000000Z"


class DashboardTest(PlantedTest):
    def setUp(self):
        """Makes a database whose tables are empty but for one snapshot."""
        super().setUp()
        self.page = self.folder / "out/the café.html"
        self.warpdiff("fuzz", "--config", self.write("cpu.yaml", CPU_CONFIG), "--count", 1, "--family", "arith")
        for table in "blocks", "builds", "campaigns":
            self.query(f"DELETE FROM {table}")

    def add(self, table, **row):
        """Inserts a row, with blanks in the columns that need a value."""
        columns = self.query(f"PRAGMA table_info({table})")
        row = {c[1]: BLANKS[c[2]] for c in columns if c[3] and c[4] is None} | row
        marks = ", ".join("?" * len(row))
        self.query(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", *row.values())

    def add_campaign(self, id, on, **row):
        usual = dict(started=day(on), finished=day(on, 2), device="gpu", kernels=1000, seconds=10)
        self.add("campaigns", id=id, **usual | row)
        self.add("blocks", campaign=id, families='{"arith": 800, "index": 200}')

    def add_bug(self, id, on, **row):
        usual = dict(title=f"bug {id}", status="new", kind="wrong-value", stage="ptxas", arch="sm_90")
        usual |= dict(detail="out0[0]: expected -42, got 42", campaign=on, created=day(on))
        self.add("bugs", id=id, **usual | row)

    def add_replay(self, bug, version, result, at):
        row = dict(toolchain=f"ptxas@{version}", arch="sm_90", result=result, at=at)
        self.add("replays", bug=bug, **row)

    def add_two_nights(self):
        self.add("kernels", id=1, family="arith", text=KERNEL)
        self.add("kernels", id=2, family="index", text="damaged")
        self.add_campaign(1, on=1)
        self.add_campaign(2, on=2, kernels=2500)
        self.add_bug(1, on=1, hits=9, status="reported", url="https://example.com/1?a&b")
        self.add_bug(2, on=1, hits=10, stage="nvrtc", kernel=2)
        self.add_bug(3, on=1, hits=2)
        self.add_bug(4, on=2, hits=5, status="duplicate", duplicate_of=1)
        self.add_bug(5, on=2, hits=3, status="invalid")
        self.add_bug(10, on=2, hits=1, title="a fresh one")
        for bug in 4, 4, 5, 10:
            self.add("divergences", campaign=2, bug=bug, state="grouped")
        self.add("divergences", campaign=2, state="queued")
        self.add("counted_hits", campaign=2, bug=1, hits=4)
        self.add_replay(1, "13.0", "fails", day(1))
        self.add_replay(1, "13.1", "fixed", day(1))
        self.add_replay(2, "13.0", "fixed", day(1))
        self.add_replay(2, "13.0", "regressed", day(1, 23))
        self.add_replay(2, "13.0", "fails", day(2))
        self.add_replay(3, "13.1", "fixed", day(1, 23))
        strip = "ptxas@12.2 skip\nptxas@12.9 good\nptxas@12.10 bad"
        row = dict(axis="ptxas", arch="sm_90", first_bad="ptxas@12.10", fixed_in="ptxas@13.1")
        self.add("bisections", bug=1, strip=strip, at=day(1, 3), **row)

    def draw(self):
        [result] = self.warpdiff_json("dashboard", "-o", self.page)
        return result["bugs"]


class CommandTest(DashboardTest):
    def test_bad_output_loses_nothing(self):
        self.add_two_nights()
        for args, message in [
            ([], "-o FILE"),
            (["-o", "results/../results/warpdiff.db"], "this is the database"),
            (["-o", "results"], "not a plain file"),
            (["-o", "cpu.yaml/page.html"], "cannot be written"),
            (["-o", "cpu.yaml", "--db", "missing.db"], "no database here"),
        ]:
            self.assertIn(message, self.warpdiff("dashboard", *args, status=2).stderr)
        self.assertEqual((self.folder / "cpu.yaml").read_text(), CPU_CONFIG)
        self.assertEqual(self.draw(), 5)

    def test_it_does_not_wait_for_a_writer(self):
        self.add_two_nights()
        with contextlib.closing(sqlite3.connect(self.folder / "results/warpdiff.db")) as writer:
            writer.execute("UPDATE bugs SET title = 'not committed'")
            self.assertEqual(self.draw(), 5)
        self.assertIn("a fresh one", self.page.read_text())
        self.assertNotIn("not committed", self.page.read_text())


@needs("chromium")
class PageTest(DashboardTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self):
        self.browser.run("0")  # Messages come before its answer.
        self.assertEqual(self.browser.problems, [])

    def open(self, *args, **options):
        self.draw()
        self.browser.open(self.page, *args, **options)
        return self.browser

    def rows(self):
        return " ".join(self.browser.each(".bug", "id"))

    def test_empty_database(self):
        page = self.open()
        self.assertIn("No campaign has run yet", page.each("#latest")[0])
        self.assertEqual(page.each("#table .empty"), ["No bugs yet."])
        self.assertEqual(len(page.each("#plots .empty")), 3)

    def test_news_and_plots(self):
        self.add_two_nights()
        self.add_bug(11, on=2, status="known", catalogue="min-of-negated", likeness="same")
        self.add("divergences", campaign=2, bug=11, state="grouped")
        page = self.open()
        self.assertEqual(page.each(".tile"), ["1new", "1regressed", "1fixed", "1known", "1seen again", "8hits"])
        self.assertEqual(page.each("#catalogued li"), ["min-of-negatedB11 fixed in CUDA 13.4" + "1 hit"])
        self.assertEqual(page.each("#changes a"), ["B2", "B10", "B3"])
        self.assertEqual(page.each("#changes .tag"), ["regressed", "new", "fixed"])
        self.assertIn("Not triaged yet: 1 divergence.", page.each("#notices")[0])
        self.assertEqual(page.each("#growth .strong"), ["5"])
        self.assertEqual(page.each("#speed .strong"), ["100", "250"])
        self.assertEqual(page.each("#yield .strong"), ["arith", "25", "index", "25"])

    def test_shards_are_one_campaign(self):
        self.add_two_nights()
        self.query("UPDATE campaigns SET shards = 2, shard = id, settings = json_object('jobs', id)")
        page = self.open()
        self.assertIn("2 shards", page.each("#latest")[0])
        self.assertEqual(page.each(".tile.new b"), ["4"])

    def test_sorting_and_filtering(self):
        self.add_two_nights()
        page = self.open()
        self.assertEqual(page.each("td.hits"), ["14", "10", "3", "2", "1"])
        for column, rows in [
            ("hits", "B10 B3 B5 B2 B1"),
            ("title", "B10 B1 B2 B3 B5"),
            ("id", "B1 B2 B3 B5 B10"),
            ("id", "B10 B5 B3 B2 B1"),
        ]:
            page.click(f"th.{column} button")
            self.assertEqual(self.rows(), rows)
        for field, value, rows in [
            ("words", "ONE fresh", "B10"),
            ("words", "b4", "B1"),
            ("words", "threadIdx", "B10 B5 B3 B1"),
            ("status", "new", "B10 B3"),
            ("stage", "nvrtc", ""),
        ]:
            page.enter(f"[name={field}]", value)
            self.assertEqual(self.rows(), rows)
        page.click("#changes a")
        self.assertEqual(page.each("#B2 + .details .notice")[0][:18], "It cannot be read:")

    def test_long_lists_unfold(self):
        self.add_two_nights()
        for id in range(11, 31):
            self.add_bug(id, on=2)
        page = self.open()
        for items, button, counts in (".bug", "#rest", (15, 25)), ("#changes a", ".more", (6, 23)):
            folded = len(page.each(items))
            page.click(button)
            self.assertEqual((folded, len(page.each(items))), counts)

    def test_details_and_heat_map(self):
        self.add_two_nights()
        page = self.open("#B4")
        source, inputs = page.each("#B1 + .details pre")
        self.assertIn("= -in0[0", source)
        self.assertIn("in0 = {42}", inputs)
        self.assertEqual(page.each(".values code"), ["out0[0]", "-42", "42"])
        strip = ["✓ ptxas@12.9", "× ptxas@12.10", "× ptxas@13.0", "✓ ptxas@13.1"]
        self.assertEqual(page.each(".strip .tag"), strip)
        self.assertEqual(page.each(".details a", "href"), ["https://example.com/1?a&b"])
        self.assertEqual(page.each("#heat thead a"), ["B1", "B2", "B3"])
        self.assertEqual("".join(c or "." for c in page.each("#heat .cell")), "✓..×..××.✓.✓")
        page.click("#B1")
        self.assertEqual(page.each(".details"), [])

    def test_text_stays_text(self):
        self.add_two_nights()
        self.query("UPDATE campaigns SET device_name = ?", HOSTILE)
        self.query("UPDATE replays SET toolchain = ?", HOSTILE)
        self.query("UPDATE bugs SET (title, detail, stage, bad_build) = (?1, ?1, ?1, ?1)", HOSTILE)
        self.query("UPDATE bugs SET title = CAST(x'61ff' AS TEXT) WHERE id = 10")
        urls = ["javascript:alert(1)//https://", "\tdata:text/html,x", f"https://x.example/{HOSTILE}"]
        for bug, url in enumerate(urls, 1):
            self.query("UPDATE bugs SET url = ? WHERE id = ?", url, bug)
        page = self.open()
        for bug in 1, 2, 3:
            page.click(f"#B{bug}")
        self.assertEqual(page.each("td.title"), [HOSTILE] * 4 + ["a\ufffd"])
        self.assertLessEqual(set(urls), set(page.each("dd")))
        self.assertEqual(page.each("a:not([href^='#'])", "getAttribute('href')"), urls[2:])
        self.assertEqual(page.each("img, [onerror]"), [])

    def test_dark_and_narrow(self):
        self.add_two_nights()
        self.query("UPDATE bugs SET title = ?1, bad_build = ?1", "x" * 300)
        colours = set()
        for theme in "light", "dark":
            page = self.open("#B1", width=360, theme=theme)
            self.assertEqual(page.each("html", "scrollWidth"), [360])
            self.assertLess(page.each("#table", "offsetWidth")[0], 360)
            colours.add(page.run("getComputedStyle(document.body).backgroundColor"))
        self.assertEqual(len(colours), 2)
