import subprocess
import sys
from pathlib import Path

import pytest

HARNESS = Path(__file__).parents[2] / "benchmarks" / "faults.py"


@pytest.mark.skipif(sys.platform != "linux", reason="the fault harness needs Linux")
def test_killing_each_process_of_a_run_and_filling_its_disk_loses_nothing():
    command = [sys.executable, HARNESS, "--faults", "5", "--pairs", "5", "--only", "^(?!agent).*KILL|disk"]
    harness = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert harness.returncode == 0, harness.stdout + harness.stderr
    assert "| coordinator SIGKILL | 0 |" not in harness.stdout
    assert harness.stdout.count("| 0 | 0 |") == 8
