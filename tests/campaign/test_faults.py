import subprocess
import sys
from pathlib import Path

import pytest

HARNESS = Path(__file__).parents[2] / "benchmarks" / "faults.py"


@pytest.mark.skipif(sys.platform != "linux", reason="the fault harness needs Linux")
def test_one_fault_of_each_kind_to_the_run_itself_loses_nothing():
    command = [sys.executable, HARNESS, "--faults", "9", "--pairs", "8", "--only", "^(coord|work|proxy|target|disk)"]
    harness = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert harness.returncode == 0, harness.stdout + harness.stderr
    assert "| coordinator SIGKILL | 0 |" not in harness.stdout
    assert harness.stdout.count("| 0 | 0 |") == 8
