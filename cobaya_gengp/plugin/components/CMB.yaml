# -chi2/2 of the compressed CMB or of BBN. It goes beside one of our theories with `radiation: true`,
# or beside GPBackground on w or f_de.

# planck_early, planck_early_desi or bbn, which also go beside CAMB; or the whole CMB with its
# lensing: planck2018, planck_act_lensing, p_act or cmb_spa. A prior on `tau` in `params` replaces
# its low-l EE.
data: planck_early
# Likelihoods of one type are summed in the chain's column chi2__CMB.
type: CMB
# Evaluations per second
speed: 50000
