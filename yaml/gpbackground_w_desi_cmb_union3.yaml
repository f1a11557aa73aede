# A Gen GP on w(z) as the background of any likelihood: here Cobaya's own DESI DR2 and Union3,
# and the compressed CMB. The curve is sampled, so the chain is the exact posterior.
#   cobaya-install yaml/gpbackground_w_desi_cmb_union3.yaml -p cobaya_packages
#   mpirun -n 2 cobaya-run yaml/gpbackground_w_desi_cmb_union3.yaml
#   gengp report chains/gpbackground_w_desi_cmb_union3
theory:
  cobaya_gengp.GPBackground:
    curve: w  # samples H0, omegam and, beside the CMB, ombh2; derives rdrag, omch2 and thetastar

likelihood:
  cobaya_gengp.GPPrior:  # the curve's prior: always goes with GPBackground
  cobaya_gengp.CMB:
  bao.desi_dr2:
  sn.union3:

sampler:
  mcmc:
    Rminus1_stop: 0.01
    learn_every: 100d

output: chains/gpbackground_w_desi_cmb_union3
