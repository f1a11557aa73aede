# The Gen GP as a departure from flat LCDM, whose two parameters are marginalised as well.
likelihood:
  cobaya_gengp.GP:
    data: cc32
    kernel: matern
    mean: lcdm
    # The paper's Table 3, under which the GP mostly switches off. The defaults keep it on.
    priors: {log10_sigma_f: [-5, 5], log10_l_f: [-5, 5], log10_nu: [-2, 1]}

sampler:
  mcmc:
    # Rare and strict tests keep the Monte Carlo error of H0's quantiles near 0.1 km/s/Mpc.
    Rminus1_stop: 0.003
    Rminus1_cl_stop: 0.1
    learn_every: 3000d

output: chains/gengp_cc_lcdm_mean
