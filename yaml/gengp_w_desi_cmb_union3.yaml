# A Gen GP on w(z), from DESI DR2, the compressed CMB and Union3. The curve is marginalised; its
# hyperparameters, H0, omegam and ombh2 are sampled.
#   mpirun -n 2 cobaya-run yaml/gengp_w_desi_cmb_union3.yaml
#   gengp report chains/gengp_w_desi_cmb_union3
likelihood:
  cobaya_gengp.GP:
    data: [desi_dr2, planck_early, union3]
    curve: w
    # priors: {omk: [-0.1, 0.1]}  # frees the curvature

sampler:
  mcmc:
    Rminus1_stop: 0.008
    Rminus1_cl_stop: 0.15
    learn_every: 100d

output: chains/gengp_w_desi_cmb_union3
