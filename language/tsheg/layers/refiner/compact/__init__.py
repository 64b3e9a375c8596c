"""The refiner that ships: a small convolutional network over syllables, which votes with the perceptron."""
