// What Peano, the chip's compiler, gives every source without an include. The build forces this file in.
#pragma once

#if __AIE_ARCH__ == 20
#define __AIE2__ 1
#define __builtin_aiev2_sched_barrier() ((void)0)
#elif __AIE_ARCH__ == 21
#define __AIE2P__ 1
#define __AIE_HAS_ACC2048__ 1
#define __AIE_HAS_BFP16__ 1
#define __builtin_aie2p_sched_barrier() ((void)0)
#else
#error "the AIE model needs -D__AIE_ARCH__=20 (AIE2) or 21 (AIE2P)"
#endif
#define __AIEARCH__ __AIE_ARCH__
#define __AIECC__ 1
#define __PEANO__ 1
#define __aie__ 1
#ifndef __AIENGINE__
#define __AIENGINE__ 1
#endif

// GCC skips Clang's loop pragmas, but a host's Clang rejects the options that only Peano has.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#pragma clang diagnostic ignored "-Wbuiltin-macro-redefined"
#undef _Pragma
#define _Pragma(text)
#define min_iteration_count(count) distribute(disable)
#define max_iteration_count(count) vectorize_predicate(disable)
#else
#define __builtin_assume(...) ((void)0)
#endif

#define restrict __restrict

// Hints to the scheduler and the register allocator.
#define chess_extra_options(...)
#define chess_flatten_loop
#define chess_keep_sw_loop
#define chess_keep_sw_loop2
#define chess_loop_count(...)
#define chess_loop_range(...)
#define chess_memory_fence()
#define chess_modulo_scheduling_budget_ratio(...)
#define chess_no_hw_loop
#define chess_no_warn_pipelining
#define chess_no_warn_unroll
#define chess_output
#define chess_peel_pipelined_loop(...)
#define chess_pipeline_adjust_preamble(...)
#define chess_pipeline_initiation_interval(...)
#define chess_pipeline_non_leaf_loop_solution(...)
#define chess_prepare_for_pipelining
#define chess_property(...)
#define chess_protect_access
#define chess_require_pipelining(...)
#define chess_separator()
#define chess_separator_scheduler(...)
#define chess_separator_scheduler_local()
#define chess_storage(...)
#define chess_unroll_loop(...)
#define chess_unroll_loop_preamble
#define chess_error(...)
#define chess_exit(...)
#define chess_warning(...)
#define clobbers(...)
#define clobbers_not(...)
#define property(...)

#define chess_assert(...) ((void)(__VA_ARGS__))
#define chess_copy(...) (__VA_ARGS__)
#define chess_dont_chain(...) (__VA_ARGS__)
#define chess_const(value) __builtin_constant_p(value)
#define chess_manifest(condition) (__builtin_constant_p(condition) && (condition))
// Raw vector types have alignment 1 here, so the chip's figure is worked out from the size.
#define chess_alignof(...) \
  (sizeof(__VA_ARGS__) < AIEM_VECTOR_ALIGN ? sizeof(__VA_ARGS__) & -sizeof(__VA_ARGS__) : AIEM_VECTOR_ALIGN)
#define AIEM_VECTOR_ALIGN (__AIE_ARCH__ == 20 ? 32u : 64u)

// Memory banks.
#define __aie_dm_resource_a
#define __aie_dm_resource_b
#define __aie_dm_resource_c
#define __aie_dm_resource_d
#define __aie_dm_resource_ab
#define __aie_dm_resource_ac
#define __aie_dm_resource_ad
#define __aie_dm_resource_bc
#define __aie_dm_resource_bd
#define __aie_dm_resource_cd
#define __aie_dm_resource_stack

// Marks for the trace unit.
static inline void event0(void) {}
static inline void event1(void) {}
static inline void event_warning(void) {}
static inline void event_error(void) {}

#include "scalars.hpp"
#ifdef __cplusplus
#include "raw_types.hpp"
#endif
