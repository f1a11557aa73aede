# The Gen GP paper's run: H(z) from the 32 cosmic chronometers, with its zero mean and priors.
#   mpirun -n 2 cobaya-run yaml/gengp_cc.yaml     (or without mpirun)
#   gengp report chains/gengp_cc
likelihood:
  cobaya_gengp.GP:
    data: cc32      # a built-in name, a path, {path: ..., cov: ...}, or a list of these
    kernel: matern  # the smoothness nu is free: the Gen GP
    mean: zero

sampler:
  mcmc:
    # Cobaya's default rule can stop with 0.4 km/s/Mpc of noise on the quantiles of H0. Testing
    # rarely and strictly sets a least length for the chain, and leaves under 0.1.
    Rminus1_stop: 0.003
    Rminus1_cl_stop: 0.1
    learn_every: 4000d

output: chains/gengp_cc
