"""What is true: buildings, their files, and the generator that invents them."""
