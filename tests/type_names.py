"""Usage: type_names.py

Lists the type names that more than one of the project's headers defines, and exits with 1 if there
are any. The compiler objects only when one file includes both, but a reader who searches for a
name should find one type.
"""

import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# These rely on clang-format, which starts every top-level declaration in the first column.
DEFINITION = re.compile(
    r"""
    ^\}\ (\w+);                                        # the end of a typedef with a body
    | ^(?:typedef\ )?(?:struct|union|enum)\ (\w+)\ \{  # a body with a tag
    | ^typedef\ [^;{(]*\(\*(\w+)\)\(                   # a pointer to a function
    | ^typedef\ (?!struct\ (?P<tag>\w+)\ (?P=tag);)    # an alias, but no forward declaration
        [^;{(]*?(\w+)(?:\[[^;]*\]|\ __attribute__[^;]*)?;
    """,
    re.MULTILINE | re.VERBOSE,
)
FORWARD_DECLARATION = re.compile(r"^typedef struct (\w+) \1;", re.MULTILINE)
BODY = re.compile(r"^struct (\w+) \{", re.MULTILINE)
INCLUDE = re.compile(r'^#include "(.*)"', re.MULTILINE)


def sources(pattern: str) -> dict[str, str]:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", pattern]
    names = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    return {name: (ROOT / name).read_text() for name in names if (ROOT / name).exists()}


def definitions() -> dict[str, set[str]]:
    """The files that define each name. An opaque type is defined by the .c file with its body."""
    places = defaultdict(set)
    declared = {}
    for header, text in sources("*.h").items():
        declared[header] = FORWARD_DECLARATION.findall(text)
        for match in DEFINITION.finditer(text):
            places[match[match.lastindex]].add(header)
    for source, text in (sources("*.c") | sources("*.cpp")).items():
        opaque = {name for header in INCLUDE.findall(text) for name in declared.get(header, ())}
        for name in opaque.intersection(BODY.findall(text)):
            places[name].add(source)
    return places


def main() -> int:
    clashes = {name: files for name, files in definitions().items() if len(files) > 1}
    for name, files in sorted(clashes.items()):
        print(f"{name} is defined in {' and '.join(sorted(files))}")
    return 1 if clashes else 0


if __name__ == "__main__":
    sys.exit(main())
