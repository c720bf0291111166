// The host's C library, made to look like the chip's. The build puts this before a kernel's own includes.
#pragma once

// The chip's library lacks these old names, so kernels use them for their own.
#define drem aiem_host_drem
#define finite aiem_host_finite
#define gamma aiem_host_gamma
#define index aiem_host_index
#define j0 aiem_host_j0
#define j1 aiem_host_j1
#define jn aiem_host_jn
#define random aiem_host_random
#define rindex aiem_host_rindex
#define select aiem_host_select
#define significand aiem_host_significand
#define y0 aiem_host_y0
#define y1 aiem_host_y1
#define yn aiem_host_yn
#include <cmath>
#include <cstdlib>
#include <cstring>
#undef drem
#undef finite
#undef gamma
#undef index
#undef j0
#undef j1
#undef jn
#undef random
#undef rindex
#undef select
#undef significand
#undef y0
#undef y1
#undef yn

// There, the float overloads are global too. Without them `abs(-1.5f)` would be 1.
// GCC's math.h also makes std::lerp global, and is given a harmless name instead.
#define lerp abs
#include <math.h>
#undef lerp
#include <stdlib.h>
