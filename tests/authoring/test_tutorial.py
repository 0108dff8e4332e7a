"""Follows the authors' part of docs/tutorial.md in an empty folder, as it is written."""

import re
import shlex
import subprocess
from xml.etree.ElementTree import parse

import yaml

from tests import CHECKOUT

PART = (
    (CHECKOUT / "docs/tutorial.md").read_text().split("\n## Test your own templates\n")[1].split("\n## ")[0]
)
BLOCKS = re.findall(r"(?:^`(\S+)`:\n\n)?```\w+\n(.*?)```", PART, re.DOTALL | re.MULTILINE)


def test_the_tutorial_leads_from_an_empty_folder_to_a_test_that_passes_in_ci(repository):
    for name, text in BLOCKS:
        if name:
            repository.write({name: text})
        for command, printed in re.findall(
            r"^\$ (.*)\n((?:[^$\n].*\n|\n)*)", "" if name else text, re.MULTILINE
        ):
            program, *words = shlex.split(command)
            if program == "orchweb":
                assert repository.run(*words).stdout == printed
            else:
                subprocess.run([program, *words], check=True)

    workflow = yaml.safe_load((repository.folder / ".github/workflows/templates.yml").read_text())
    commands = [shlex.split(step.get("run", "")) for step in workflow["jobs"]["test"]["steps"]]
    assert [repository.run(*words[1:]).exit_code for words in commands if words[:1] == ["orchweb"]] == [0, 0]
    assert parse("results.xml").getroot().get("tests") == "2"
