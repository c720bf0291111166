"""One core of a Ryzen AI NPU, built for by mlir-aie and Peano and driven through pyxrt."""
