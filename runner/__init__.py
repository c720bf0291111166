"""A declarative test-plan runner for accelerator kernels."""
