# Importance nested sampling with the nautilus package: pip install 'cobaya_gengp[nautilus]'
# Writes a weighted chain without burn-in, PREFIX.1.txt, and the evidence, PREFIX.logZ.

# Live points. Raise it if the posterior may have small separate modes.
n_live: 1000
# Effective sample size to reach; ln Z is then good to about 1 / sqrt(n_eff).
# It can be raised when resuming.
n_eff: 10000
# Exploration ends when the live points hold less than this fraction of the evidence.
f_live: 0.01
# Neural networks that refine each bound. They change the cost, not the answer: training takes
# most of the time with a fast likelihood (0 leaves plain ellipsoids), while 4 saves calls to a
# slow one.
n_networks: 1
# Seconds between two saves of the state, PREFIX.nautilus.h5, and two lines of progress.
checkpoint_every: 30
# An integer makes the run repeatable on the same number of MPI ranks.
seed:
