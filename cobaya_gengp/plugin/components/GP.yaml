# The marginal likelihood of a Gaussian process for H(z) or dark energy, all constants included.
# Priors, starting points, proposals and labels follow from these options.

# A built-in name (cc32, desi_dr2, union3, planck_act_lensing, gold2018, ...), a path,
# {path: ..., cov: ...}, {name: union3, drift: gp}, or a list of these.
data: cc32
# What the GP stands for: H, w (the equation of state of dark energy) or f_de (its density).
curve: H
# matern (free nu), matern12, matern32, matern52, matern72, matern92, se, dse, rq, cauchy,
# periodic, linear, white; or sums and products, such as "se + periodic".
kernel: matern
# cubic (the default), zero (the Gen GP paper's model), lcdm, wcdm, cpl or pade
mean:
# Which form of a hyperparameter is sampled, and its range: {nu: [0.5, 7]} is flat in nu,
# {nu: 2.5} fixes it, and {log10_l_f: [-1, 1]} narrows the default. With w or f_de,
# {mnu: [0, 1]} frees the neutrinos' mass. With H, a normal prior on H0 is a measurement of H(0).
priors:
# Goes before all parameter names. Needed beside any other owner of H0.
prefix:
# With BAO or supernovae: the number of redshift cells through which distances are integrated.
cells: 64
# Evaluations per second
speed: 10000
