"""The solvers: from a physical model and its priors to weighted samples and an evidence."""
