"""Writes a first corpus for each target from the examples in the tests. Usage: seed.py FOLDER"""

import json
import sys
from pathlib import Path

CRATES = Path(__file__).parent.parent / "crates"
TASK_FILES = [
    "make dev\0A := $(B) x\nB ?= vite\nifdef A\ninclude b.mk\nendif\ndev: build\n\t@$(A) $@\nbuild:\n\trm -rf $(shell ls)\n",
    "just dev 1\0tool := 'vite'\nalias u := dev\n[private]\ndev port='1': (b port)\n  {{tool}} {{port}}\nb *x:\n  rm -r {{x}}\n",
    'npm run dev -w a\0{"workspaces": ["a/*"], "scripts": {"predev": "rm -rf a", "dev": "run-p b:*", "b:c": "vite"}}',
    "psql -f a.sql\0-- a\nWITH a AS (DELETE FROM b) UPDATE c SET d = 'e' WHERE 1=1; DROP TABLE f;",
    "python -c 'import os, shutil\nwhile True: shutil.rmtree(os.path.join(\"a\", f\"{b}\"))'",
]
PATCH = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-a\n+b\n*** Delete File: c\n*** End Patch"


def lines(pattern):
    return [line for path in CRATES.glob(pattern) for line in path.read_text(encoding="utf-8").splitlines()]


def events():
    for name in ["PreToolUse", "PostToolUse", "BeforeTool", "UserPromptSubmit", "Stop"]:
        for tool, command in [("Bash", "ls"), ("apply_patch", PATCH), ("mcp__a__b", "\ud83d")]:
            arguments = {"command": command, "file_path": "a"}
            fields = {"session_id": "s", "cwd": "/a", "tool_name": tool, "tool_input": arguments, "tool_response": "b"}
            yield json.dumps({"hook_event_name": name, **fields})


SEEDS = {
    "command": [json.loads(line)["command"] for line in lines("cli/tests/check/cases/*.jsonl")] + TASK_FILES,
    "event": events(),
    "redact": [line.replace("«", "").replace("»", "").replace("\\n", "\n") for line in lines("redact/tests/redact/*.txt")],
}

for target, seeds in SEEDS.items():
    folder = Path(sys.argv[1], target)
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / f"seed-{number}").write_bytes(seed.encode())
