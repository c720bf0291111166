// The model has one header.
#include <aie_api/aie.hpp>
