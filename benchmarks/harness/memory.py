"""Peak resident memory, in bytes, of a call or a command. It is None except on Linux."""

import ctypes
import re
import subprocess
import sys
from pathlib import Path

ON_LINUX = sys.platform == "linux"

# A child inherits its parent's peak, so a small process has to stand between us and the command.
LAUNCHER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


def peak_of_call(call):
    """How far the process grew during `call`, its result included and its inputs not."""
    if not ON_LINUX:
        call()
        return None
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)  # or the call would reuse, unseen, what earlier ones freed
    Path("/proc/self/clear_refs").write_text("5")
    before = _high_water_mark()
    call()
    return _high_water_mark() - before


def peak_of_command(arguments):
    """The peak of the whole process, the interpreter and its imports included."""
    if not ON_LINUX:
        run_command(arguments)
        return None
    return 1024 * int(run_command([sys.executable, "-S", "-c", LAUNCHER, *arguments]))


def run_command(arguments):
    done = subprocess.run(list(map(str, arguments)), capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"the command failed with status {done.returncode}:\n{done.stderr}")
    return done.stdout


def _high_water_mark():
    return 1024 * int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1])
