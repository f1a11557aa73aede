theory:
  cobaya_gengp.GPBackground:
    curve: quintessence
    kernel: matern
    mean: zero
    priors: null
    guide:
    - desi_dr2
    - planck_early
    early_universe: true
    z_max: 10000.0
    cells: 64
    modes: 8
    speed: 10000
    stop_at_error: true
    version: 0.4.0
    data: null
    data_checksums:
    - 0cddb5e0e6c6d7cbca49bb135193dd07ed339d74e6e595cdd2916c8efb0beec7
    - 6c68eebd69e21edbaadc74eab85045d3dea1c511a4b2db05250e102cd4d25a24
    params:
      log10_sigma_f:
        prior:
          min: -1.0
          max: 0.0
        ref:
          dist: norm
          loc: -0.522879
          scale: 0.150515
        proposal: 0.200687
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
      n_thaw:
        prior:
          min: 0.0
          max: 10.0
        ref:
          dist: norm
          loc: 3.5
          scale: 0.75
        proposal: 1.0
        latex: n_\mathrm{thaw}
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
      curve_u0:
        prior:
          dist: norm
          loc: 0
          scale: 1
        ref:
          dist: norm
          loc: 0
          scale: 1
        proposal: 1
        latex: u_{0}
      curve_seed:
        prior:
          min: 0
          max: 1
        proposal: 0.2
        latex: \mathrm{seed}
      rdrag:
        derived: true
        latex: r_\mathrm{d}
      omch2:
        derived: true
        latex: \Omega_\mathrm{c} h^2
      thetastar:
        derived: true
        latex: 100\theta_*
    input_params:
    - curve_u0
    - curve_seed
    - log10_sigma_f
    - log10_l_f
    - log10_nu
    - n_thaw
    - H0
    - omegam
    - omk
    - ombh2
    output_params:
    - sigma_f
    - l_f
    - nu
    - rdrag
    - omch2
    - thetastar
likelihood:
  cobaya_gengp.GPPrior:
    speed: 100000
    stop_at_error: true
    version: 0.4.0
    type: []
    input_params: []
    output_params: []
  cobaya_gengp.DESI:
    data: desi_dr2
    type: BAO
    speed: 20000
    data_checksums:
    - 0cddb5e0e6c6d7cbca49bb135193dd07ed339d74e6e595cdd2916c8efb0beec7
    stop_at_error: true
    version: 0.4.0
    input_params: []
    output_params: []
  cobaya_gengp.CMB:
    data: planck_early
    type: CMB
    speed: 50000
    data_checksums:
    - 6c68eebd69e21edbaadc74eab85045d3dea1c511a4b2db05250e102cd4d25a24
    stop_at_error: true
    version: 0.4.0
    input_params:
    - ombh2
    output_params: []
params:
  log10_sigma_f:
    prior:
      min: -1.0
      max: 0.0
    ref:
      dist: norm
      loc: -0.522879
      scale: 0.150515
    proposal: 0.200687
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
  n_thaw:
    prior:
      min: 0.0
      max: 10.0
    ref:
      dist: norm
      loc: 3.5
      scale: 0.75
    proposal: 1.0
    latex: n_\mathrm{thaw}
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
  curve_u0:
    prior:
      dist: norm
      loc: 0
      scale: 1
    ref:
      dist: norm
      loc: 0
      scale: 1
    proposal: 1
    latex: u_{0}
  curve_seed:
    prior:
      min: 0
      max: 1
    proposal: 0.2
    latex: \mathrm{seed}
  rdrag:
    derived: true
    latex: r_\mathrm{d}
  omch2:
    derived: true
    latex: \Omega_\mathrm{c} h^2
  thetastar:
    derived: true
    latex: 100\theta_*
  chi2__BAO:
    latex: \chi^2_\mathrm{BAO}
    derived: true
  chi2__CMB:
    latex: \chi^2_\mathrm{CMB}
    derived: true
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
        - n_thaw
        - H0
        - omegam
        - ombh2
    - - 1
      - - curve_u0
        - curve_seed
    callback_function: null
    callback_every: null
    seed: 1
    check_every: null
    oversample: null
    drag_limits: null
    fallback_covmat_scale: 4
    version: 3.6.2
output: background_quintessence
version: 3.6.2
