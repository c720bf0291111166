// The model has one header.
#include "aie.hpp"
