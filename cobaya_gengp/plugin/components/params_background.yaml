# The parameters of every parametric theory. The top-level `params:` block overrides them.

H0:  # km/s/Mpc
  prior: {min: 20, max: 100}
  ref: {dist: norm, loc: 68, scale: 1}
  proposal: 2
  latex: H_0
omegam:
  prior: {min: 0.01, max: 0.99}
  ref: {dist: norm, loc: 0.31, scale: 0.01}
  proposal: 0.02
  latex: \Omega_\mathrm{m}
omk:  # flat, unless given a prior or another value
  value: 0
  latex: \Omega_k
