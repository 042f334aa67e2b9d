"""The frame around the commands: help, version, bad usage and locales."""

import re
import subprocess

from support import WARPDIFF, WarpdiffTest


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

    def test_accents_survive_any_locale(self):
        for locale in "C", "POSIX", "de_DE.ISO-8859-1":
            self.assertIn('"café"', self.warpdiff("café", status=2, env={"LC_ALL": locale}).stderr)

    def test_output_that_cannot_be_written_is_an_error(self):
        with open("/dev/full", "w") as full:
            result = subprocess.run([WARPDIFF, "--version"], stdout=full, stderr=subprocess.PIPE)
        self.assertEqual(result.returncode, 125)
        self.assertIn(b"could not write", result.stderr)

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
