"""Lets Cobaya open a stored `.updated.yaml` that names a class by its module.

Up to version 0.3.0, the run of a component's instance stored `cobaya_gengp.components.gp.GP` or its
like. Cobaya imports that path before any of our code can upgrade it.
"""

import sys

for _module in ("camb", "gaussian", "gp", "gp_background", "parametric"):
    sys.modules[f"{__name__}.{_module}"] = sys.modules["cobaya_gengp"]
