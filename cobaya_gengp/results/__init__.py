"""What a fit or a chain gives: a frozen Reconstruction."""
