# -chi2/2 of tables of any kinds, against any theory that provides what they need: distances
# (sirens, masers, lenses), E(z), growth rates, supernovae, H(z), BAO and the compressed CMB.

# A built-in name, a path, {path: ..., cov: ...}, or a list of these. With `drift: step` or
# `drift: power` an entry's parameter is sampled; the top-level `params:` block overrides its prior.
data:
# Evaluations per second
speed: 10000
