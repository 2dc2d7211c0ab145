"""Word segmentation: the Viterbi segmenter and its kernels."""
