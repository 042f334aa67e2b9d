"""Small campaigns with planted bugs, and what two of them are compared by."""

from planted import CPU_CONFIG, SMALL_KERNELS, PlantedTest

COUNT = 16


class CampaignTest(PlantedTest):
    """self.fuzz is a campaign in blocks of two, in which gcc crashes or loses a store."""

    uses_cuda = False

    def setUp(self):
        super().setUp()
        self.wrap("gcc")
        triage = "triage: {reduce_time: 0.01s, avoid: 0, resample: 0}\n"
        self.write("c.yaml", CPU_CONFIG + SMALL_KERNELS + "batch: 2\n" + triage)
        # A hurried reduction ends in another place each time, so only one kernel loses a store.
        marks = list(self.landmarks(range(COUNT), "arith", "--config", "c.yaml").values())
        self.crashes = [f"compiler-crash={mark}" for mark in marks[1:5]]
        self.plant(f"lost-store={marks[0]}", *self.crashes)
        self.options = ["--config", "c.yaml", "--seed", 0, "--count", COUNT, "--family", "arith"]
        self.fuzz = ["fuzz", *self.options]

    def crash_on_every_kernel(self):
        """It takes kernels of full size, since a small one may have no input."""
        self.plant("compiler-crash=*in0")
        self.write("c.yaml", (self.folder / "c.yaml").read_text().replace(SMALL_KERNELS, ""))

    def findings(self, db):
        return self.query(
            "SELECT seed, text, build, symptom, d.detail, actual, state FROM divergences d "
            "JOIN kernels k ON k.id = kernel ORDER BY seed, build",
            db=db,
        )

    def bugs(self, db):
        bugs = self.warpdiff_json("list", "--db", db)
        return sorted((bug["kind"], bug["stage"], bug["hits"]) for bug in bugs)

    def blocks(self, db):
        return self.query("SELECT number, kernels FROM blocks ORDER BY number", db=db)

    def assert_intact(self, db):
        self.assertEqual(self.query("PRAGMA integrity_check", db=db), [("ok",)])
        self.assertEqual(self.query("PRAGMA foreign_key_check", db=db), [])

    def assert_same_results(self, db, reference):
        self.assert_intact(db)
        self.assertEqual(self.blocks(db), [(number, 2) for number in range(COUNT // 2)])
        self.assertGreater(len(self.findings(reference)), 2)
        self.assertEqual(self.findings(db), self.findings(reference))
        self.assertEqual(self.bugs(db), self.bugs(reference))
