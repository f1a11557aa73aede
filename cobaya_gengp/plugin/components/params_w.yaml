w:  # the equation of state of dark energy today
  prior: {min: -3, max: 1}
  ref: {dist: norm, loc: -1, scale: 0.05}
  proposal: 0.1
  latex: w_0
