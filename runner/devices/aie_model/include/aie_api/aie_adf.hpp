// Kernels include this out of habit. Its graphs, streams and windows are not modelled.
#include <aie_api/aie.hpp>
