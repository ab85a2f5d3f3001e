"""Records of builds and tests, and what they prove about the recipes as they are now."""
