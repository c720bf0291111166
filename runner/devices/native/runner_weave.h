// The macros that woven text uses. Forced into every user's source, after runner_abi.h.
#ifndef RUNNER_WEAVE_H
#define RUNNER_WEAVE_H
#endif
