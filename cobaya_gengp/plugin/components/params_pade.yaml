# The coefficients of f(z) = (1 + P1 z + P2 z^2) / (1 + Q1 z + Q2 z^2). P = Q is LCDM.

P1:
  prior: {min: -2, max: 2}
  ref: {dist: norm, loc: 0.5, scale: 0.1}
  proposal: 0.3
  latex: P_1
P2:
  prior: {min: -2, max: 2}
  ref: {dist: norm, loc: 0.5, scale: 0.1}
  proposal: 0.3
  latex: P_2
Q1:
  prior: {min: -2, max: 2}
  ref: {dist: norm, loc: 0.5, scale: 0.1}
  proposal: 0.3
  latex: Q_1
Q2:
  prior: {min: -2, max: 2}
  ref: {dist: norm, loc: 0.5, scale: 0.1}
  proposal: 0.3
  latex: Q_2
