"""Collects what the sanitizers report, from every process that a test starts."""

import functools
import os
import shutil
import tempfile
from pathlib import Path

OPTIONS = {
    # GLib and the other libraries have no frame pointers, so only the slow unwinder could say who
    # made a leaked block. Set ASAN_OPTIONS=fast_unwind_on_malloc=0 to use it.
    "ASAN_OPTIONS": "detect_leaks=1:handle_abort=1",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    # By default, each process sleeps for a second as it exits.
    "TSAN_OPTIONS": "atexit_sleep_ms=0:second_deadlock_stack=1",
}


@functools.cache
def is_sanitized(binary):
    program = Path(binary).read_bytes()
    return b"__asan_init" in program or b"__tsan_init" in program


class Reports:
    """A folder in which each process writes its reports.

    A report is found there even if the process was killed, was expected to fail, or had its
    standard error thrown away.
    """

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="tidings-sanitizers-"))
        self.folder.chmod(0o1777)  # some tests run the program as another user

    def environment(self):
        """Options that are already set take precedence, except for the reports' place."""
        return {
            name: f"{ours}:{os.environ.get(name, '')}:log_path={self.folder}/report"
            for name, ours in OPTIONS.items()
        }

    def take(self):
        """Removes the folder, and returns the text of all the reports."""
        reports = [path.read_text(errors="replace") for path in sorted(self.folder.iterdir())]
        shutil.rmtree(self.folder)
        return "".join(reports)
