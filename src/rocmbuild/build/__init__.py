"""One recipe's build folder, environment and steps."""
