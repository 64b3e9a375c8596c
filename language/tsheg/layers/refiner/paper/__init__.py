"""The refiner of Hu and Liu: a gated-residual LSTM that joins BPE pieces of the baseline's words."""
