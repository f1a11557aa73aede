# A Gen GP on w(z) in CAMB, from Planck's spectra (plik_lite), DESI DR2 and Union3.
# It needs the extra `camb`, and a cluster: see docs/combining-probes.md for the cost.
#   cobaya-install yaml/gengp_w_planck.yaml -p cobaya_packages
#   OMP_NUM_THREADS=8 mpirun -n 4 cobaya-run yaml/gengp_w_planck.yaml --resume
#   gengp report chains/gengp_w_planck
theory:
  cobaya_gengp.CAMB:
    kernel: matern
    modes: 4  # enough here, as theta is sampled and the guide holds these very BAO and supernovae
    extra_args:
      lens_potential_accuracy: 1

likelihood:
  cobaya_gengp.GPPrior:  # the curve's prior: always goes with this theory
  planck_2018_highl_plik.TTTEEE_lite_native:
  # planck_2018_lowl.TT:
  # planck_2018_lowl.EE:  # with this one, make the prior of tau {min: 0.01, max: 0.8}
  # planck_2018_lensing.native:
  bao.desi_dr2:
  sn.union3:

# The first steps are the widths with all else fixed; the sampler then learns the covariance.
params:
  ombh2:
    prior: {min: 0.005, max: 0.1}
    ref: {dist: norm, loc: 0.0224, scale: 0.0001}
    proposal: 0.0001
    latex: \Omega_\mathrm{b} h^2
  omch2:
    prior: {min: 0.001, max: 0.99}
    ref: {dist: norm, loc: 0.1195, scale: 0.0005}
    proposal: 0.0003
    latex: \Omega_\mathrm{c} h^2
  theta_MC_100:  # H0 or thetastar may be sampled instead
    prior: {min: 0.5, max: 10}
    ref: {dist: norm, loc: 1.04095, scale: 0.0002}
    proposal: 0.0002
    latex: 100\theta_\mathrm{MC}
    drop: true
  cosmomc_theta:
    value: "lambda theta_MC_100: theta_MC_100 / 100"
    latex: \theta_\mathrm{MC}
  tau:
    prior: {dist: norm, loc: 0.0506, scale: 0.0086}  # stands in for planck_2018_lowl.EE
    ref: {dist: norm, loc: 0.054, scale: 0.001}
    proposal: 0.001
    latex: \tau
  logA:
    prior: {min: 1.61, max: 3.91}
    ref: {dist: norm, loc: 3.043, scale: 0.002}
    proposal: 0.001
    latex: \ln(10^{10} A_\mathrm{s})
    drop: true
  As:
    value: "lambda logA: 1e-10 * np.exp(logA)"
    latex: A_\mathrm{s}
  ns:
    prior: {min: 0.8, max: 1.2}
    ref: {dist: norm, loc: 0.966, scale: 0.002}
    proposal: 0.002
    latex: n_\mathrm{s}
  sigma8:
    latex: \sigma_8

sampler:
  mcmc:
    Rminus1_stop: 0.02
    proposal_scale: 1.9
    learn_proposal_Rminus1_max: 30

output: chains/gengp_w_planck
