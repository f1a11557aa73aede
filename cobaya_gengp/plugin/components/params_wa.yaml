wa:  # w(z) = w + wa z / (1+z)
  prior: {min: -3, max: 2}
  ref: {dist: norm, loc: 0, scale: 0.1}
  proposal: 0.3
  latex: w_a
