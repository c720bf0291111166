// The compiler's intrinsics on raw vector types. See docs/aie-intrinsics.md.
#pragma once

#include "addressing.hpp"
#include "alu.hpp"
#include "cascade.hpp"
#include "control.hpp"
#include "conversions.hpp"
#include "fill.hpp"
#include "gather.hpp"
#include "multiply.hpp"
#include "parts.hpp"
#include "permute.hpp"
