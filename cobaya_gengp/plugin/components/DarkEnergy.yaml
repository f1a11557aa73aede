# H^2 / H0^2 = omegam (1+z)^3 + omk (1+z)^2 + (1 - omegam - omk) f(z), with the f(z) of any theory.
# A point is rejected if H^2 is not positive everywhere up to the highest redshift needed.

# A built-in name such as jbp, the path of a YAML file, or the keys of such a file.
theory: null
# Adds photons, neutrinos and `ombh2`, and derives `rdrag`, `omch2` and `thetastar`.
radiation: false
# Requests past this redshift are refused; with radiation the default is 10000.
z_max: 10
# Evaluations per second
speed: 2000
# Default priors: H0 U[20, 100], omegam U[0.01, 0.99], omk = 0, and those of the theory
params: !defaults [params_background]
