// Answers one call: a run under each fill, and more runs where the output may depend on something
// that the kernel does not control.
#pragma once
#include <time.h>

#include "run.h"

static int printed_pipe;
static bool on_core;

static char *shared(long offset) { return (char *)request + offset; }

struct WhatIfs {
  const Job &job;
  const char *usual;
  char *end;
  long count = 0;

  char *output() const { return end + sizeof(Fault); }

  bool differs(const Conditions &conditions, Findings &found) const {
    run(job, conditions, found, output());
    if (found.fatal)  // Then every element depends on it.
      for (long i = 0; i < job.output_bytes; i++) output()[i] = ~usual[i];
    return memcmp(output(), usual, job.output_bytes);
  }

  void ask(const Conditions &conditions, const Fault &place, const char *text) {
    static Findings ignored;
    if (!differs(conditions, ignored)) return;
    Fault &cause = *(Fault *)end = place;
    snprintf(cause.text, sizeof cause.text, "%s", text);
    end = output() + padded(job.output_bytes);
    count++;
  }
};

static void ask_about_modes(WhatIfs &what_ifs, int fill) {
  struct Other { int mode, value; const char *text; };
  Other others[] = {
      {RUNNER_ROUNDING, 1, "rounding mode that the caller left: ceil in place of floor"},
      {RUNNER_ROUNDING, 2, "rounding mode that the caller left: symmetric_floor in place of floor"},
      {RUNNER_ROUNDING, 12, "rounding mode that the caller left: conv_even in place of floor"},
      {RUNNER_SATURATION, 1, "saturation mode that the caller left: saturate in place of none"},
      {RUNNER_SATURATION, 3, "saturation mode that the caller left: symmetric in place of none"},
  };
  for (Other &other : others) {
    if (!mode_reads[other.mode].seen) continue;
    Conditions conditions = {fill};
    conditions.modes[other.mode] = other.value;
    what_ifs.ask(conditions, mode_reads[other.mode].faults[RUNNER_ENTRY_MODE], other.text);
  }
}

static void ask_about_lanes(WhatIfs &what_ifs, int fill) {
  static Findings traced;
  Fault *cause = (Fault *)what_ifs.end;
  long before = what_ifs.count;
  what_ifs.ask({fill, false, POISON_B}, {RUNNER_UNDEFINED_LANE, -1}, "");
  if (what_ifs.count == before || !wants_frames) return;
  tracing = {{}, 0, 0, POISON_A, POISON_B};
  for (; tracing.changed == 0 || tracing.changed < tracing.count; tracing.changed++) {
    if (!what_ifs.differs({fill, false, -1}, traced) || !traced.has(RUNNER_UNDEFINED_LANE)) continue;
    memcpy(cause->frames, traced.faults[RUNNER_UNDEFINED_LANE].frames, sizeof cause->frames);
    return;
  }
}

static bool has_slack(const Job &job) {
  for (long i = 0; i < job.call->buffers; i++)
    if ((job.buffers[i].size + job.buffers[i].overread) % 64) return true;
  return false;
}

static void run_second_fill(const Job &job, const Findings &first, const char *usual, Findings &second,
                            char *output) {
  Conditions conditions = {int(request->fills[1]), true, POISON_B};
  run(job, conditions, second, output);
  bool agrees = second.seen == first.seen && !memcmp(output, usual, job.output_bytes);
  bool newly_misaligned = second.has(RUNNER_MISALIGNED) && !first.has(RUNNER_MISALIGNED);
  if (agrees || !has_slack(job) || (second.has(RUNNER_OUT_OF_BOUNDS) && !newly_misaligned)) return;
  // Ending on a page cost the buffers their alignment, which a correct kernel may rely on.
  conditions.ends_on_page = false;
  run(job, conditions, second, output);
}

// A wrap in an undefined lane is no fault of its own. It counts if it recurs with those lanes at zero.
static void confirm_wrap(const Job &job, int fill, Findings &first, Findings &second, char *spare) {
  static Findings zeroed;
  const unsigned wrap = 1u << RUNNER_ACCUMULATOR_WRAP;
  if (!((first.seen | second.seen) & wrap)) return;
  run(job, {first.seen & wrap ? fill : int(request->fills[1]), false, 0}, zeroed, spare);
  second.seen &= ~wrap;
  first.seen = (first.seen & ~wrap) | (zeroed.seen & wrap);
  first.faults[RUNNER_ACCUMULATOR_WRAP] = zeroed.faults[RUNNER_ACCUMULATOR_WRAP];
}

static long cpu_nanoseconds() {
  timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

// Keeps the start of what the kernel printed. The pipe does not block, so a flood is simply lost.
static long take_printed(char *text) {
  static char dropped[1 << 16];
  long bytes = read(printed_pipe, text, MAX_PRINTED);
  while (bytes == MAX_PRINTED && read(printed_pipe, dropped, sizeof dropped) > 0) {}
  return bytes > 0 ? bytes : 0;
}

static void finish_answer(const char *end) {
  request->end = end - shared(0);
  request->answered++;
}

// Returns whether the call ended in a fatal fault.
static bool observe(const Job &job) {
  static Findings first, second;
  static char printed[MAX_PRINTED], printed_again[MAX_PRINTED];
  long sites = request->recorded_sites, stride = padded(job.output_bytes);
  int fill = request->fills[0];
  Answer &answer = *(Answer *)shared(request->end) = {};
  char *outputs = (char *)(&answer + 1);

  memset(runner_switch, -1, sites * sizeof(int));
  mode_reads[0].seen = mode_reads[1].seen = second.seen = second.fatal = 0;
  long started = sites ? cpu_nanoseconds() : 0;
  run(job, {fill}, first, outputs);
  answer.nanoseconds = sites ? cpu_nanoseconds() - started : 0;
  answer.loops = job.loop_limit - runner_now.fuel;
  if (wants_frames) answer.printed = take_printed(printed);
  if (!first.fatal) run_second_fill(job, first, outputs, second, outputs + stride);
  bool fatal = first.fatal || second.fatal || first.has(RUNNER_OUT_OF_BOUNDS);
  answer.outputs = fatal ? 0 : 2;
  confirm_wrap(job, fill, first, second, outputs + 2 * stride);

  char *reached = outputs + answer.outputs * stride, *end = reached + padded(sites);
  memcpy(end, printed, answer.printed);
  end += padded(answer.printed);
  for (int code = 0; code < RUNNER_ENTRY_MODE; code++) {
    // The run that was stopped at a stray access knows its source line.
    bool from_second = second.has(code) && (!first.has(code) || code == RUNNER_OUT_OF_BOUNDS);
    if (!from_second && !first.has(code)) continue;
    end = (char *)mempcpy(end, &(from_second ? second : first).faults[code], sizeof(Fault));
    answer.faults++;
  }

  WhatIfs what_ifs = {job, outputs, end};
  if (!fatal && on_core) {
    ask_about_modes(what_ifs, fill);
    if (memcmp(outputs, outputs + stride, job.output_bytes)) ask_about_lanes(what_ifs, fill);
    const Fault &approximation = first.faults[RUNNER_APPROXIMATE];
    for (int direction = -1; first.has(RUNNER_APPROXIMATE) && direction <= 1; direction += 2)
      what_ifs.ask({fill, false, POISON_A, {0, 0}, direction}, approximation, approximation.text);
  }
  answer.what_ifs = what_ifs.count;
  for (long site = 0; site < sites; site++) reached[site] = runner_switch[site] != -1;
  if (wants_frames) take_printed(printed_again);
  finish_answer(what_ifs.end);
  return fatal;
}

// For a call that took its process with it.
static void answer_with_crash(const char *text) {
  Answer &answer = *(Answer *)shared(request->end) = {};
  char *reached = (char *)(&answer + 1), *end = reached + padded(request->recorded_sites);
  memset(reached, 1, request->recorded_sites);
  answer.printed = take_printed(end);
  answer.faults = 1;
  Fault &fault = *(Fault *)(end + padded(answer.printed)) = {RUNNER_CRASH, -1};
  snprintf(fault.text, sizeof fault.text, "%s", text);
  finish_answer((char *)(&fault + 1));
}
