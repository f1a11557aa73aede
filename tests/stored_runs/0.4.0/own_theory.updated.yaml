theory:
  cobaya_gengp.DarkEnergy:
    theory:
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
    radiation: true
    z_max: 10000.0
    speed: 2000
    params:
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
    stop_at_error: true
    version: 0.4.0
    input_params:
    - H0
    - omegam
    - w0
    - w1
    - omk
    - ombh2
    - ln_amplitude
    output_params:
    - rdrag
    - omch2
    - thetastar
    - ln_lensing
    - sigma8
    - S8
likelihood:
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
    data: cmb_spa
    type: CMB
    speed: 50000
    data_checksums:
    - 3023652634cdae58e90b383c84fccc7be6c35dfcec451565fade2bda020ca37c
    stop_at_error: true
    version: 0.4.0
    input_params:
    - tau
    - ombh2
    - ln_amplitude
    output_params: []
params:
  tau:
    prior:
      min: 0.01
      max: 0.2
    ref: 0.06
    proposal: 0.005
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
      - - H0
        - omegam
        - w0
        - w1
        - ombh2
        - ln_amplitude
    - - 1
      - - tau
    callback_function: null
    callback_every: null
    seed: 1
    check_every: null
    oversample: null
    drag_limits: null
    fallback_covmat_scale: 4
    version: 3.6.2
output: own_theory
version: 3.6.2
