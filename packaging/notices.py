"""Prints the licences of the crates that the executables for this platform are built from."""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

INTRODUCTION = """# Third-party notices

Handrail's executables hold Rust's standard library (MIT or Apache-2.0, https://github.com/rust-lang/rust) and the
crates below, all unchanged. The source of each is at the address given, and in the Rust package registry under its name
and version.
"""


def cargo(*arguments):
    return subprocess.check_output(["cargo", *arguments, "--locked"], encoding="utf-8")


def linked_crates():
    """The packages that are linked in: no build scripts' dependencies, macros, or crates of our own."""
    tree = cargo("tree", "--package", "handrail", "--edges", "normal,no-proc-macro", "--prefix", "none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    platform = subprocess.check_output(["rustc", "--print", "host-tuple"], encoding="utf-8").strip()
    packages = json.loads(cargo("metadata", "--format-version", "1", "--filter-platform", platform))["packages"]
    return [it for it in packages if it["source"] and (it["name"], "v" + it["version"]) in linked]


def licence_texts(crate):
    folder = Path(crate["manifest_path"]).parent
    is_notice = lambda path: path.name.upper().startswith(("LICEN", "UNLICEN", "COPYING", "COPYRIGHT", "NOTICE"))
    # A crate may carry other people's code in a folder, with its licence beside it.
    files = sorted(path for path in folder.rglob("*") if is_notice(path) and path.is_file() and path.suffix != ".rs")
    return [path.read_text(encoding="utf-8", errors="replace").strip() for path in files]


def main():
    sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    print(INTRODUCTION)
    print("| Crate | Licence | Source |\n|---|---|---|")
    crates_by_text = defaultdict(list)
    for crate in linked_crates():
        name = f"{crate['name']} {crate['version']}"
        print(f"| {name} | {crate['license']} | {crate['repository'] or ''} |")
        authors = ", ".join(crate["authors"]) or f"the authors of {crate['name']}"
        without_file = f"Copyright {authors}.\nThe crate holds no licence file. Its terms are {crate['license']}."
        for text in dict.fromkeys(licence_texts(crate) or [without_file]):
            crates_by_text[text].append(name)
    for text, names in crates_by_text.items():
        print(f"\n## {', '.join(names)}\n\n````text\n{text}\n````")


if __name__ == "__main__":
    main()
