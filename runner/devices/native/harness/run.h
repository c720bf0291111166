// One run of a call: its buffers laid out between inaccessible pages, then its invocations.
#pragma once
#include <fenv.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "faults.h"

enum { POISON_A = 0x7f, POISON_B = 0xfe };

struct Conditions {
  int fill;
  // A buffer starts on a page, or else ends on one. Between them the two catch an access that
  // misses by one byte on either side, at no cost to the kernel.
  bool ends_on_page = false;
  int poison = POISON_A;
  int modes[2] = {0, 0};
  int perturbation = 0;
};

struct Job {
  const Call *call;
  const Buffer *buffers;
  const Invocation *invocations;
  const char *data;
  long loop_limit, output_bytes;
};

static Request *request;
static long page_size, open_bytes[RUNNER_SLOTS];

static bool has_data(const Buffer &buffer) { return buffer.role == IN || buffer.role == INOUT; }
static bool is_returned(const Buffer &buffer) { return buffer.role == OUT || buffer.role == INOUT; }
static const Invocation *next(const Invocation *at) { return (Invocation *)((long *)(at + 1) + at->words); }

static Job read_job(const Call *call, long loop_limit) {
  Job job = {call, (Buffer *)(call + 1), nullptr, nullptr, loop_limit, 0};
  const Invocation *at = job.invocations = (Invocation *)(job.buffers + call->buffers);
  for (long i = 0; i < call->invocations; i++) at = next(at);
  job.data = (char *)at;
  for (long i = 0; i < call->buffers; i++)
    if (is_returned(job.buffers[i])) job.output_bytes += job.buffers[i].size;
  return job;
}

// The middle of the slot, so that even a wild 32-bit index lands in inaccessible pages.
static char *window(long slot) { return (char *)runner_now.arena + ((2 * slot + 1) << (RUNNER_SLOT_BITS - 1)); }

static void open_window(long slot, long bytes) {
  long was = open_bytes[slot];
  int failed = bytes > was   ? mprotect(window(slot) + was, bytes - was, PROT_READ | PROT_WRITE)
               : bytes < was ? mprotect(window(slot) + bytes, was - bytes, PROT_NONE)
                             : 0;
  if (failed) _exit(1);
  open_bytes[slot] = bytes;
}

static void place_buffers(const Job &job, const Conditions &conditions) {
  memset(runner_now.slots, 0, sizeof runner_now.slots);
  for (long slot = job.call->buffers; slot < RUNNER_SLOTS && open_bytes[slot]; slot++) open_window(slot, 0);
  const char *data = job.data;
  for (long slot = 0; slot < job.call->buffers; slot++) {
    const Buffer &buffer = job.buffers[slot];
    long readable = buffer.size + buffer.overread, bytes = (readable + page_size - 1) & -page_size;
    open_window(slot, bytes);
    char *first = window(slot), *begin = first + (conditions.ends_on_page ? bytes - readable : 0);
    long given = has_data(buffer) ? buffer.size : 0;
    memset(first, conditions.fill, begin - first);
    memcpy(begin, data, given);
    memset(begin + given, conditions.fill, first + bytes - begin - given);
    data += padded(given);
    is_input[slot] = buffer.role == IN;
    unsigned long writable = is_input[slot] ? 0 : buffer.size;
    runner_now.slots[slot] = {(unsigned long)begin, {(unsigned long)readable, writable}};
  }
}

static long first_change(const char *now, const char *before, long bytes) {
  if (!memcmp(now, before, bytes)) return -1;
  long at = 0;
  while (now[at] == before[at]) at++;
  return at;
}

static void collect(const Job &job, const Conditions &conditions, char *output) {
  const char *data = job.data;
  for (long slot = 0; slot < job.call->buffers; slot++) {
    const Buffer &buffer = job.buffers[slot];
    char *begin = (char *)runner_now.slots[slot].begin, *slack = begin + buffer.size;
    if (long bytes = window(slot) + open_bytes[slot] - slack) {
      // Against itself one byte on: equal only if all of it still holds one value.
      bool first_kept = (unsigned char)slack[0] == conditions.fill;
      long changed = first_kept ? first_change(slack + 1, slack, bytes - 1) : 0;
      if (changed >= 0) record(RUNNER_OUT_OF_BOUNDS, "a write", slot, buffer.size + changed + first_kept, 1);
    }
    if (long changed = buffer.role == IN ? first_change(begin, data, buffer.size) : -1; changed >= 0)
      record(RUNNER_INPUT_MODIFIED, "a write", slot, changed, 1);
    if (has_data(buffer)) data += padded(buffer.size);
    if (is_returned(buffer)) output = (char *)mempcpy(output, begin, buffer.size);
  }
}

// The limit is on CPU time, which load does not change. The clock only catches a kernel that sleeps.
static void set_timers(long microseconds) {
  long wall = microseconds ? 4 * microseconds + 2000000 : 0;
  itimerval cpu = {{}, {microseconds / 1000000, microseconds % 1000000}};
  itimerval clock = {{}, {wall / 1000000, wall % 1000000}};
  setitimer(ITIMER_PROF, &cpu, nullptr);
  setitimer(ITIMER_REAL, &clock, nullptr);
}

static void invoke_all(const Job &job, const Conditions &conditions) {
  runner_now.fuel = job.loop_limit;
  runner_now.stack = 0;
  runner_now.loose = nullptr;
  runner_now.stack_limit = job.call->stack_limit;
  runner_now.poison = conditions.poison;
  runner_now.perturbation = conditions.perturbation;
  runner_now.approximated = 0;
  for (int mode = 0; mode < 2; mode++) {
    runner_now.mode[mode] = conditions.modes[mode];
    runner_now.inherited[mode] = 1;
  }
  fesetenv(FE_DFL_ENV);
  reset_statics();
  const Invocation *at = job.invocations;
  for (long i = 0; i < job.call->invocations; i++, at = next(at)) {
    const Entry &entry = library.entries[at->entry];
    const long *words = (long *)(at + 1);
    for (int mode = 0; mode < 2; mode++)
      if (entry.modes[mode] >= 0) runner_set_mode(mode, entry.modes[mode]);
    long value = call_entry(entry, words);
    if (entry.returns == 'v') continue;
    long slot = words[at->words - 1];
    memcpy((void *)runner_now.slots[slot].begin, &value, job.buffers[slot].size);
  }
}

static bool process_is_sound = true;

static void run(const Job &job, const Conditions &conditions, Findings &found, char *output) {
  found.seen = 0;
  found.fatal = false;
  place_buffers(job, conditions);
  findings = &found;
  set_timers(job.call->microseconds);
  request->in_kernel = 1;
  if (!sigsetjmp(escape, 0)) invoke_all(job, conditions);
  request->in_kernel = 0;
  set_timers(0);
  if (found.fatal) process_is_sound = false;
  else collect(job, conditions, output);
  findings = nullptr;
}
