"""Taking an SDK or a build elsewhere: archives, containers and clusters."""
