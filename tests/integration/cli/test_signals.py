"""Stop signals at the worst moments. Each test is a process, since a failure hangs or kills it."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

# A signal comes before each line that runs in the handler, and in the main thread's wait.
SIGNALS_EVERYWHERE = """
import signal, sys
from mopn.cli.terminal import stop_requests

def signal_again(_frame, _event, _argument):
    signal.raise_signal(signal.SIGTERM)
    return signal_again

with stop_requests() as stop:
    assert not stop.wait(0)
    sys.settrace(signal_again)
    signal.raise_signal(signal.SIGINT)
    assert stop.wait() and stop.is_set()
    sys.settrace(None)
signal.raise_signal(signal.SIGINT)
signal.raise_signal(signal.SIGTERM)
"""
CTRL_C_AT_IMPORT = """
import runpy, signal, sys

class Interrupter:
    def find_spec(self, name, *_):
        if name == module:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:  # as compiled modules do
                raise ImportError("initialization failed") from None

module = sys.argv.pop(1)
sys.meta_path.insert(0, Interrupter())
runpy.run_module("mopn", run_name="__main__")
"""
CTRL_C_TWICE = """
import runpy, signal, time
import mopn.cli.main

def command(*_, **__):
    try:
        signal.raise_signal(signal.SIGINT)
    finally:
        print("unwinding", flush=True)
        signal.raise_signal(signal.SIGINT)
        time.sleep(600)

mopn.cli.main.app = command
runpy.run_module("mopn", run_name="__main__")
"""


def python(code, *arguments):
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    return done.returncode, done.stdout, done.stderr


def test_a_stop_signal_may_come_while_another_is_handled():
    assert python(SIGNALS_EVERYWHERE) == (0, "", "")


@pytest.mark.parametrize("module", ["cyclopts", "numpy", "openvino"])
def test_ctrl_c_during_start_up_gets_one_line(clip, module):
    assert python(CTRL_C_AT_IMPORT, module, "count", clip) == (1, "", "mopn: interrupted\n")


def test_a_second_ctrl_c_ends_a_command_that_is_slow_to_unwind():
    assert python(CTRL_C_TWICE) == (1, "unwinding\n", "mopn: interrupted\n")
