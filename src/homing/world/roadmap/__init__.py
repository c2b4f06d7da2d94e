"""A sparse graph through the free space of a grid.

Lengths are in cells. A point is a complex number, column + i row, and each cell is the unit square around a whole one.
"""
