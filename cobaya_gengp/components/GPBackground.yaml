# H(z), distances and H0 of a Gaussian-process curve, for any likelihood.
# The likelihood block must also hold cobaya_gengp.GPPrior, which has no options.

# As for cobaya_gengp.GP, but without the periodic and white kernels.
kernel: matern
mean:
priors:
# Data, in any form that GP takes, that only speed up the sampling: the closer they are to the
# run's likelihoods, the faster it converges. By default they are chosen from those likelihoods.
guide:
# The curve spans [0, z_max]; a request past that is refused.
z_max: 2.5
# The number of redshift cells through which distances are integrated.
cells: 64
# The number of smooth modes of the curve that are sampled, as curve_u0, curve_u1, ...
# Raise it if the acceptance rate is very low, as when the guide is much weaker than the data.
modes: 8
# Evaluations per second
speed: 10000
