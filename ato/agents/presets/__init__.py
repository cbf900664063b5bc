"""Programs whose flags and output ato knows."""
