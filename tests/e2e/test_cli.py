"""The frame around the commands: help, version, bad usage and locales."""

import re
import subprocess

from support import ROOT, WARPDIFF, WarpdiffTest, needs


class CliTest(WarpdiffTest):
    def commands(self):
        listed = re.findall(r"^  ([a-z]+) ", self.warpdiff("--help").stdout, re.MULTILINE)
        return [name for name in listed if name != "help"]

    def test_version(self):
        self.assertRegex(self.warpdiff("--version").stdout, r"\Awarpdiff \d+\.\d+\.\d+\n\Z")

    def test_no_command_shows_the_overview_as_an_error(self):
        result = self.warpdiff(status=2)
        self.assertEqual(result.stdout, "")
        self.assertEqual(result.stderr, self.warpdiff("help").stdout)
        self.assertNotIn("--executor", result.stderr)

    def test_mistyped_command(self):
        self.assertIn('"hlep"; did you mean "help"?', self.warpdiff("hlep", status=2).stderr)

    def test_option_before_the_command(self):
        self.assertIn("a command must come before", self.warpdiff("--json", status=2).stderr)

    def test_jobs_joined_to_their_number(self):
        self.assertIn("--jobs", self.warpdiff("fuzz", "-j9999", status=2).stderr)
        self.assertIn("1024", self.warpdiff("fuzz", "-j9999", status=2).stderr)

    def test_accents_survive_any_locale(self):
        for locale in "C", "POSIX", "de_DE.ISO-8859-1":
            self.assertIn('"café"', self.warpdiff("café", status=2, env={"LC_ALL": locale}).stderr)

    def test_output_that_cannot_be_written_is_an_error(self):
        with open("/dev/full", "w") as full:
            result = subprocess.run([WARPDIFF, "--version"], stdout=full, stderr=subprocess.PIPE)
        self.assertEqual(result.returncode, 125)
        self.assertIn(b"could not write", result.stderr)

    @needs("/usr/bin/g++")
    def test_no_path(self):
        del self.env["PATH"]
        args = "--device", "cpu", "--toolchain", "host-gcc", "--count", 1, "--seed", 1
        for env in {}, {"PATH": ""}:
            with self.subTest(env):
                self.assertEqual(self.warpdiff_json("fuzz", *args, env=env)[0]["kernels"], 1)

    def test_every_command_has_help_and_checks_its_options(self):
        for command in self.commands():
            with self.subTest(command):
                text = self.warpdiff("help", command).stdout
                self.assertEqual(text, self.warpdiff(command, "--help").stdout)
                self.assertGreater(text.count(f"warpdiff {command}"), 1, "no example")
                for args, message in [
                    (["--jsno"], 'unknown option "--jsno"; did you mean "--json"?'),
                    (["--db"], "Missing argument for --db"),
                    (["--db", ""], "--db: the file name is empty"),
                ]:
                    self.assertIn(message, self.warpdiff(command, *args, status=2).stderr)

    def assert_covers_every_option(self, text, heading):
        """The options of each command are under its heading, or ahead of all the commands."""
        common, *parts = re.split(heading, text, flags=re.MULTILINE)
        sections = dict(zip(parts[::2], parts[1::2]))
        self.assertCountEqual(sections, self.commands())
        for command, section in sections.items():
            usage = self.warpdiff(command, "--help").stdout
            options = set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", usage, re.MULTILINE))
            self.assertIn("--json", options)
            self.assertEqual(options - set(re.findall(r"--[\w-]+", common + section)), set(), command)

    @needs("groff")
    def test_man_page_has_every_command_and_option(self):
        page = subprocess.check_output([ROOT / "scripts/man.sh", WARPDIFF], text=True)
        groff = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n"]
        shown = subprocess.run(groff, input=page, capture_output=True, text=True, check=True)
        self.assertEqual(shown.stderr, "")
        self.assert_covers_every_option(shown.stdout, r"^   (\w+)$")

    def test_reference_has_every_command_and_option(self):
        self.assert_covers_every_option((ROOT / "docs/commands.md").read_text(), r"^### (\w+)$")
