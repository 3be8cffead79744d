"""What `python -m benchmarks` does through each interface. An action checks its own result."""
