"""The physical model: from a curve and its parameters to what each data set should show."""
