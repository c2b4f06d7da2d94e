"""Open-RMF building maps, as its traffic editor saves them. A point of the plane is a complex number, x + iy."""
