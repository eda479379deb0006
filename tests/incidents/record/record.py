"""Stages incidents with real programs, and saves what they log in ../logs.

usage: python3 tests/incidents/record/record.py [NAME…]

Run it as root on Debian 12, with the packages that docs/maintainers/incidents.md lists. Each incident has mount, process
and network namespaces of its own, so it reaches nothing outside them and leaves nothing behind.
"""
import gzip
import os
import shutil
import subprocess
import sys
from pathlib import Path

sys.dont_write_bytecode = True
import databases, stage, system, web  # noqa: E401, E402, F401

LOGS = Path(__file__).resolve().parent.parent / "logs"
NAMESPACES = ["unshare", "--mount", "--net", "--uts", "--ipc", "--pid", "--fork", "--mount-proc", "--kill-child"]


def record(name):
    target = LOGS / name
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir(parents=True)
    # The checkout may be in a directory that the stage covers.
    directory = os.open(target, os.O_RDONLY)
    stage.enter()
    stage.INCIDENTS[name]()
    stage.stop_all()
    os.fchdir(directory)
    for path in Path("/var/log").rglob("*"):
        if path.is_file() and path.stat().st_size:
            saved = Path(f"{path.relative_to('/var/log')}.gz")
            saved.parent.mkdir(parents=True, exist_ok=True)
            saved.write_bytes(gzip.compress(path.read_bytes(), mtime=0))


if sys.argv[1:2] == ["--inside"]:
    record(sys.argv[2])
else:
    results = {
        name: subprocess.run([*NAMESPACES, sys.executable, __file__, "--inside", name]).returncode
        for name in sys.argv[1:] or stage.INCIDENTS
    }
    failed = [name for name, status in results.items() if status]
    sys.exit(f"failed: {' '.join(failed)}" if failed else 0)
