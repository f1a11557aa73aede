"""The Cobaya classes."""
