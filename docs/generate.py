"""Rewrite the tables in the docs that come from the code: `python -m docs.generate`."""

import re
from pathlib import Path

from typer.testing import CliRunner

from catalogue.model.target.reasons import ProbeReason, WarningCode
from tollmap.cli import app

FOLDER = Path(__file__).parent
_BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def reasons() -> str:
    rows = [f"| `{reason}` | {reason.state} | {reason.fix or 'None needed.'} |\n" for reason in ProbeReason]
    return "| Reason | State | Fix |\n|---|---|---|\n" + "".join(rows)


def warnings() -> str:
    return "| Warning | Fix |\n|---|---|\n" + "".join(f"| `{code}` | {code.fix} |\n" for code in WarningCode)


def commands() -> str:
    names = [command.name or command.callback.__name__.replace("_", "-") for command in app.registered_commands]
    calls = [[name] for name in names]
    for group in app.registered_groups:
        calls += [[group.name, command.name] for command in group.typer_instance.registered_commands]
    sections = []
    for call in calls:
        shown = CliRunner().invoke(app, [*call, "--help"], prog_name="tollmap", terminal_width=110).output
        sections.append(f"## {' '.join(call)}\n\n```text\n{shown}```\n")
    return "\n".join(sections)


def regenerated(text: str) -> str:
    makers = {"reasons": reasons, "warnings": warnings, "commands": commands}
    return _BLOCK.sub(lambda block: block[1] + makers[block[2]]() + block[3], text)


if __name__ == "__main__":
    for page in FOLDER.glob("*.md"):
        page.write_text(regenerated(page.read_text(encoding="utf-8")), encoding="utf-8")
