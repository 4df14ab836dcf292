"""Events against labels: PR, MR and FR."""
