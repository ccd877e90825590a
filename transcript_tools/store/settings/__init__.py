"""The user's settings and prices, which the public tables depend on."""
