theory:
  cobaya_gengp.DarkEnergy:
    theory: exp_potential
    radiation: false
    z_max: 10
    speed: 2000
    params:
      H0:
        prior:
          min: 20
          max: 100
        ref:
          dist: norm
          loc: 68
          scale: 1
        proposal: 2
        latex: H_0
      omegam:
        prior:
          min: 0.01
          max: 0.99
        ref:
          dist: norm
          loc: 0.31
          scale: 0.01
        proposal: 0.02
        latex: \Omega_\mathrm{m}
      omk:
        value: 0
        latex: \Omega_k
      slope:
        prior:
          min: 0.0
          max: 2.0
        ref:
          dist: norm
          loc: 0.07125
          scale: 0.025625
        proposal: 0.0341667
        latex: \lambda
    stop_at_error: true
    version: 0.4.0
    input_params:
    - H0
    - omegam
    - omk
    - slope
    output_params: []
likelihood:
  cobaya_gengp.Table:
    data:
    - name: cc32
      scatter:
      - 0
      - 20
    speed: 10000
    data_checksums:
    - c66097a2f43dc30726c8e68dc62090d0fab03a6a4fb418337f37595dafa881d7
    stop_at_error: true
    version: 0.4.0
    type: []
    input_params:
    - cc32_scatter
    output_params: []
params:
  H0:
    prior:
      min: 20
      max: 100
    ref:
      dist: norm
      loc: 68
      scale: 1
    proposal: 2
    latex: H_0
  omegam:
    prior:
      min: 0.01
      max: 0.99
    ref:
      dist: norm
      loc: 0.31
      scale: 0.01
    proposal: 0.02
    latex: \Omega_\mathrm{m}
  omk:
    value: 0
    latex: \Omega_k
  slope:
    prior:
      min: 0.0
      max: 2.0
    ref:
      dist: norm
      loc: 0.07125
      scale: 0.025625
    proposal: 0.0341667
    latex: \lambda
  cc32_scatter:
    prior:
      min: 0.0
      max: 20.0
    ref:
      dist: norm
      loc: 10.0
      scale: 2.5
    proposal: 3.33333
    latex: \sigma_\mathrm{int}\,(\mathrm{cc32})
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
        - slope
    - - 2
      - - cc32_scatter
    callback_function: null
    callback_every: null
    seed: 1
    check_every: null
    oversample: null
    drag_limits: null
    fallback_covmat_scale: 4
    version: 3.6.2
output: potential
version: 3.6.2
