"""What the components need of a Cobaya run: its input, its checks and its files."""
