"""BPE codes and word vectors, each learned by its own library in a process of its own."""
