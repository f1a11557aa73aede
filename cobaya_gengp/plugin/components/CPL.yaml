# H^2 / H0^2 = omegam (1+z)^3 + omk (1+z)^2 + (1 - omegam - omk) f(z),
# where f(z) = (1+z)^(3 (1+w+wa)) exp(-3 wa z / (1+z)).
# A point is rejected if H^2 is not positive everywhere up to the highest redshift needed.

# Adds photons, neutrinos and `ombh2`, and derives `rdrag`, `omch2` and `thetastar`.
radiation: false
# Requests past this redshift are refused; with radiation the default is 10000.
z_max: 10
# Evaluations per second
speed: 20000
# Default priors: H0 U[20, 100], omegam U[0.01, 0.99], omk = 0, w U[-3, 1], wa U[-3, 2]
params: !defaults [params_background, params_w, params_wa]
