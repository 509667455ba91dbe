//! Runs tt-metal kernels on a modelled chip.
