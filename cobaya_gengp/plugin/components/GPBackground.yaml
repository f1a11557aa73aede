# H(z), distances and H0 of a Gaussian-process curve, for any likelihood; with w or f_de, growth too.
# The likelihood block must also hold cobaya_gengp.GPPrior, which has no options.

# As for cobaya_gengp.GP, but without the periodic and white kernels.
curve: H
kernel: matern
mean:
priors:
# Data, in any form that GP takes, that only speed up the sampling: the closer they are to the
# run's likelihoods, the faster it converges. By default they are chosen from those likelihoods.
guide:
# With w or f_de: true samples ombh2, and derives rdrag, omch2 and thetastar. By default it is
# true beside cobaya_gengp.CMB, or if ombh2 is given a prior or a value.
early_universe:
# A curve of H spans [0, z_max], by default 2.5; a request past that is refused.
z_max:
# The number of redshift cells through which distances are integrated.
cells: 64
# The number of smooth modes of the curve that are sampled, as curve_u0, curve_u1, ...
# Raise it if the acceptance rate is very low, as when the guide is much weaker than the data.
modes: 8
# Evaluations per second
speed: 10000
