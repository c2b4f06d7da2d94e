"""Occupancy maps, as the map server of Nav2 reads them."""
