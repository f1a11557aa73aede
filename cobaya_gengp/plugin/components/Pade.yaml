# H^2 / H0^2 = omegam (1+z)^3 + omk (1+z)^2 + (1 - omegam - omk) f(z),
# where f(z) = (1 + P1 z + P2 z^2) / (1 + Q1 z + Q2 z^2).
# A point is rejected if f has a pole, or H^2 <= 0, anywhere up to the highest redshift needed.

# Adds photons, neutrinos and `ombh2`, and derives `rdrag`, `omch2` and `thetastar`.
radiation: false
# Requests past this redshift are refused; with radiation the default is 10000.
z_max: 10
# Evaluations per second
speed: 20000
# Default priors: H0 U[20, 100], omegam U[0.01, 0.99], omk = 0; P1, P2, Q1, Q2 U[-2, 2]
params: !defaults [params_background, params_pade]
