"""Training of heads, posture classifiers and gesture templates."""
