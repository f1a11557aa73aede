# One Gen GP curve for chronometers, DESI DR2 BAO and Union3 supernovae. The curve and the
# supernova magnitude are marginalised; the hyperparameters and rdrag are sampled.
likelihood:
  cobaya_gengp.GP:
    data: [cc32, desi_dr2, union3]
    kernel: matern
    mean: cubic
    # priors: {omk: [-0.5, 0.5]}  # frees the curvature

sampler:
  mcmc:
    Rminus1_stop: 0.01
    Rminus1_cl_stop: 0.15
    learn_every: 1000d  # rare tests, so that the run cannot stop early by luck

output: chains/gengp_cc_desi_union3
