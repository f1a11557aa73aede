# -chi2/2 of a table of H(z), against any theory that provides `Hubble`, CAMB included.

# A built-in name (cc32, cc32_diag, cc32_favale, desi_dr2_hubble), a path,
# {path: ..., cov: ...}, or a list of these. H is in km/s/Mpc.
data: cc32
# Likelihoods of one type are summed in the chain's column chi2__CC.
type: CC
# Evaluations per second
speed: 50000
