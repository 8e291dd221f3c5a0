"""The manual's Python examples pass mypy, as they would in a user's project."""

import re
import subprocess
import sys

import pytest

from manual.pages import PAGES, ROOT, blocks, text_of

# The project's strict settings hold, except that an example need not annotate its functions.
SETTINGS = (
    "# mypy: allow-untyped-defs, allow-incomplete-defs, allow-untyped-calls, "
    'disable-error-code="top-level-await"'
)


def module_of(text):
    """A page's Python blocks as one module, with each line at the number that it has there."""
    lines = [SETTINGS]
    for block in blocks(text):
        # A parser written for AgentVerse imports that library, which Folkmoot stands in for.
        if block.language == "python" and "from agentverse." not in block.code:
            lines += [""] * (block.line - len(lines)) + block.code.splitlines()
    return "\n".join(lines) + "\n"


def test_the_python_examples_pass_mypy(tmp_path):
    texts = {page.name: text_of(page) for page in PAGES}
    # A wrong example shows that mypy really sees Folkmoot's types.
    texts["wrong.md"] = "# Wrong\n```python\nfrom folkmoot import Agent\nAgent(1)\n```\n"
    pages = {tmp_path / f"{name.replace('.', '_').replace('-', '_')}.py": name for name in texts}
    for path, name in pages.items():
        path.write_text(module_of(texts[name]), encoding="utf-8")
    # From the repository's root, it shares the settings and the cache of `make lint`.
    command = [sys.executable, "-m", "mypy", "--no-error-summary", "--show-absolute-path"]
    done = subprocess.run([*command, *pages], cwd=ROOT, capture_output=True, encoding="utf-8")
    report = done.stdout + done.stderr
    # An error from mypy's cache names the folder of the run that first found it.
    for path, name in pages.items():
        report = re.sub(rf"(?m)^.*[/\\]{re.escape(path.name)}(?=:)", name, report)
    if errors := [line for line in report.splitlines() if not line.startswith("wrong.md:")]:
        pytest.fail("\n".join(errors), pytrace=False)
    assert report.startswith("wrong.md:4: error:")
