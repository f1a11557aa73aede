"""The verdicts on a fit: whether its data agree, where it leans on priors, and significances."""
