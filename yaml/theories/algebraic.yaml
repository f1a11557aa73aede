# A theory of your own: gengp fit DATA --theory yaml/theories/algebraic.yaml
name: algebraic
label: Algebraic thawing
w: -1 + (1 + w0) * a**p * (1.3 / (1 + 0.3 * a**-3))**(1 - p / 3)
priors:
  w0: [-2, 0]
  p: [0, 10]
lcdm: {w0: -1}  # p has no effect there
latex: {w0: w_0}
