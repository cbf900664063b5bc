"""The first lab: the target file for OWASP Juice Shop, and a small embedded shop that stands in for it."""

from pathlib import Path

TARGET_FILE = Path(__file__).with_name("target.yaml")
