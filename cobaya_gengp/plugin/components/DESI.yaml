# -chi2/2 of BAO distances, with no download. It needs a theory, and the sound horizon `rdrag`
# in Mpc: CAMB computes that; with any other theory, sample or fix it in `params:`.

# A built-in name (desi_dr2, desi_dr1), a path, {path: ..., cov: ...}, or a list of these.
# For the six D_H / r_d points alone: {name: desi_dr2, quantities: DH_over_rs}
data: desi_dr2
# Likelihoods of one type are summed in the chain's column chi2__BAO.
type: BAO
# Evaluations per second
speed: 20000
