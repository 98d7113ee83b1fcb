"""The genetic programming core that all the searches share: trees, operators, fitness and the two engines."""
