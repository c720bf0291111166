class NPU1Col1:
    name = "npu1_1col"


class NPU2Col1:
    name = "npu2_1col"
