"""One linear-chain model and decoder, shared by the segmenter and the taggers."""
