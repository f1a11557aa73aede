# Cobaya's CAMB, with all its options and parameters, and a Gaussian process for w(z).
# It is the run's only background. The likelihood block must also hold cobaya_gengp.GPPrior.

# As for cobaya_gengp.GPBackground with `curve: w`. `priors` are the kernel's alone: ombh2, omch2,
# omk, and H0, thetastar or cosmomc_theta go in `params`.
kernel: matern
priors:
guide:
cells: 64
modes: 8
