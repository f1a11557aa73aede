# A Gen GP curve as the background of likelihoods that know nothing of it.
# Cobaya's own data come from: cobaya-install yaml/gpbackground_desi_union3.yaml -p PACKAGES
theory:
  cobaya_gengp.GPBackground:
    kernel: matern
    mean: cubic

likelihood:
  cobaya_gengp.GPPrior:  # the curve's prior: always goes with GPBackground
  cobaya_gengp.CC:
  bao.desi_dr2:
  sn.union3:

params:
  rdrag:
    prior: {min: 100, max: 200}
    ref: {dist: norm, loc: 146, scale: 2}
    proposal: 3
    latex: r_\mathrm{d}

sampler:
  mcmc:
    Rminus1_stop: 0.015
    learn_every: 250d  # rare tests, so that the run cannot stop early by luck

output: chains/gpbackground_desi_union3
