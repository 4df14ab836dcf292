"""Which files form a trip, and their clocks."""
