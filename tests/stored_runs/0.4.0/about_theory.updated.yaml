theory: null
likelihood:
  cobaya_gengp.GP:
    data:
    - desi_dr2
    - union3
    - p_act
    curve: w
    kernel: matern
    mean:
      name: mine
      w: w0 + w1 * (1 - a**2)
      priors:
        w0:
          min: -3.0
          max: 1.0
        w1:
          min: -3.0
          max: 2.0
      lcdm:
        w0: -1.0
        w1: 0.0
      label: mine
      latex:
        w0: w_\mathrm{0}
        w1: w_\mathrm{1}
    priors: null
    prefix: null
    cells: 64
    speed: 10000
    data_checksums:
    - 0cddb5e0e6c6d7cbca49bb135193dd07ed339d74e6e595cdd2916c8efb0beec7
    - e0bad947475a15b0d77bb17033a5e167c753aa1cdbf7d9377383c0c417bb03f6
    - 12bbc707bce57c9922a1c05d4c8f0259c370aea8aa7b68ba5f71a8f4ee295cbb
    stop_at_error: true
    version: 0.4.0
    type: []
    input_params:
    - log10_sigma_f
    - log10_l_f
    - log10_nu
    - H0
    - omegam
    - w0
    - w1
    - omk
    - ombh2
    - ln_amplitude
    - thetastar_u
    - sigma8_u
    output_params:
    - sigma_f
    - l_f
    - nu
    - rdrag
    - omch2
    - thetastar
    - ln_lensing
    - sigma8
    - S8
params:
  log10_sigma_f:
    prior:
      min: -0.7
      max: 0.3
    ref:
      dist: norm
      loc: -0.455924
      scale: 0.117038
    proposal: 0.15605
    latex: \log_{10}\sigma_f
  log10_l_f:
    prior:
      min: -1.0
      max: 0.0
    ref:
      dist: norm
      loc: -0.434833
      scale: 0.194538
    proposal: 0.259384
    latex: \log_{10}l_f
  log10_nu:
    prior:
      min: 0.0
      max: 1.0
    ref:
      dist: norm
      loc: 0.428666
      scale: 0.174743
    proposal: 0.23299
    latex: \log_{10}\nu
  H0:
    prior:
      min: 20.0
      max: 100.0
    ref:
      dist: norm
      loc: 69.0
      scale: 0.105
    proposal: 0.14
    latex: H_0
  omegam:
    prior:
      min: 0.01
      max: 0.99
    ref:
      dist: norm
      loc: 0.3
      scale: 0.0015
    proposal: 0.002
    latex: \Omega_\mathrm{m}
  w0:
    prior:
      min: -3.0
      max: 1.0
    ref:
      dist: norm
      loc: -1.0
      scale: 0.00735
    proposal: 0.0098
    latex: w_\mathrm{0}
  w1:
    prior:
      min: -3.0
      max: 2.0
    ref:
      dist: norm
      loc: 0.0
      scale: 0.0091875
    proposal: 0.01225
    latex: w_\mathrm{1}
  omk:
    value: 0.0
    latex: \Omega_k
  ombh2:
    prior:
      min: 0.005
      max: 0.1
    ref:
      dist: norm
      loc: 0.02225
      scale: 0.000125
    proposal: 0.000166667
    latex: \Omega_\mathrm{b} h^2
  ln_amplitude:
    prior:
      min: -0.5
      max: 0.5
    ref:
      dist: norm
      loc: 0.03
      scale: 0.005
    proposal: 0.00666667
    latex: \ln(\sigma_{12}/D_0)
  sigma_f:
    derived: true
    min: 0
    latex: \sigma_f
  l_f:
    derived: true
    min: 0
    latex: l_f
  nu:
    derived: true
    min: 0
    latex: \nu
  thetastar_u:
    prior:
      dist: norm
      loc: 0
      scale: 1
    ref:
      dist: norm
      loc: 0
      scale: 1
    proposal: 1
    latex: u_{100\theta_*}
  sigma8_u:
    prior:
      dist: norm
      loc: 0
      scale: 1
    ref:
      dist: norm
      loc: 0
      scale: 1
    proposal: 1
    latex: u_{\sigma_8}
  rdrag:
    derived: true
    latex: r_\mathrm{d}
  omch2:
    derived: true
    latex: \Omega_\mathrm{c} h^2
  thetastar:
    derived: true
    latex: 100\theta_*
  ln_lensing:
    derived: true
    latex: \ln A_\mathrm{late}
  sigma8:
    derived: true
    latex: \sigma_8
  S8:
    derived: true
    latex: S_8
sampler:
  mcmc:
    sampler_type: mcmc
    supports_periodic_params: true
    burn_in: 0
    max_tries: 40d
    covmat: null
    covmat_params: null
    proposal_scale: 2.4
    output_every: 60s
    learn_every: 40d
    temperature: 1
    learn_proposal: true
    learn_proposal_Rminus1_max: 2.0
    learn_proposal_Rminus1_max_early: 30.0
    learn_proposal_Rminus1_min: 0.0
    max_samples: 25
    Rminus1_stop: 0.01
    Rminus1_cl_stop: 0.2
    Rminus1_cl_level: 0.95
    Rminus1_single_split: 4
    measure_speeds: true
    oversample_power: 0.4
    oversample_thin: true
    drag: false
    blocking:
    - - 1
      - - log10_sigma_f
        - log10_l_f
        - log10_nu
        - H0
        - omegam
        - w0
        - w1
        - ombh2
        - ln_amplitude
        - thetastar_u
        - sigma8_u
    callback_function: null
    callback_every: null
    seed: 1
    check_every: null
    oversample: null
    drag_limits: null
    fallback_covmat_scale: 4
    version: 3.6.2
output: about_theory
version: 3.6.2
