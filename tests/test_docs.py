"""Runs the examples of every page, and follows its links."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def script_of(page):
    """The page's blocks in order, as one program; commands are the lines after a prompt."""
    steps = []
    for language, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            steps.append(block)
        else:
            for command in re.findall(r"^\$ (.*)", block.replace("\\\n", ""), re.MULTILINE):
                steps.append(f"subprocess.run(['bash', '-c', {command!r}], check=True)")
    return "\n".join(["import subprocess", *steps])


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples_run(page, tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "KFORR_DATA"}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
    # With no file behind the program, as in a notebook, spawned workers do not run the page again.
    result = subprocess.run(
        [sys.executable, "-c", script_of(page)],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(
        r"\]\((?!https?:)([^)#\s]+)[^)\s]*\)", BLOCK.sub("", page.read_text("utf-8"))
    )
    assert [target for target in targets if not (page.parent / target).exists()] == []
