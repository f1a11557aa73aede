# -chi2/2 of the compressed CMB or of BBN. It needs `ombh2`, `omch2` and `thetastar`, which come
# from CAMB, or from one of our theories with `radiation: true`.

# planck_early, planck_early_desi or bbn
data: planck_early
# Likelihoods of one type are summed in the chain's column chi2__CMB.
type: CMB
# Evaluations per second
speed: 50000
