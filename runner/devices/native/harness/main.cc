// Loads one kernel and answers requests for calls, in a forked child.
//
//   harness LIBRARY SHARED_FD ON_CORE RELOADS ALLOCATES [FUNCTION KINDS RETURNS ROUNDING SATURATION]...
//
// It writes an empty line once the kernel is loaded, or else why not. After that a byte on standard
// input starts the request in the shared memory, and a line on standard output ends it. The byte `c`
// lets the last request's child continue, and any other asks for a fresh one.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "observe.h"

enum { EXIT_ANSWERED = 112, EXIT_AFTER_FATAL, EXIT_CLOSED };
static const long HEAP_BYTES = 2L << 30;
static int requests, replies;
static bool allocates;  // then only a process for each call keeps one call's leaks from the next

[[noreturn]] static void give_up(const char *why) {
  dprintf(replies, "!%s: %m\n", why);
  _exit(1);
}

static void answer_calls() {
  const long *switches = (long *)(request + 1), *loop_limits = switches + 2 * request->switches;
  for (long i = 0; i < request->switches; i++) runner_switch[switches[2 * i]] = switches[2 * i + 1];
  wants_frames = !request->for_mutant;
  const char *at = (char *)(loop_limits + request->calls);
  for (long i = 0; i < request->calls; i++, at += ((Call *)at)->bytes) {
    if (i < request->answered) continue;
    if (observe(read_job((Call *)at, loop_limits[i]))) _exit(EXIT_AFTER_FATAL);
    if (!process_is_sound || allocates) _exit(EXIT_ANSWERED);
  }
}

// Replies to the last request, and waits for the next. Returns its byte, or 0 when there is none.
static char next_request() {
  char byte = 0;
  return write(replies, "\n", 1) == 1 && read(requests, &byte, 1) == 1 ? byte : 0;
}

[[noreturn]] static void serve_as_child() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  char byte;
  do answer_calls();
  while ((byte = next_request()) == 'c');
  _exit(byte ? EXIT_ANSWERED : EXIT_CLOSED);
}

static void serve_request() {
  while (request->answered < request->calls) {
    pid_t child = fork();
    if (child < 0) give_up("cannot fork");
    if (child == 0) serve_as_child();
    int status;
    if (waitpid(child, &status, 0) < 0) give_up("cannot wait");
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
    if (request->in_kernel && code != -SIGKILL && code != -SIGTERM) {
      char text[80];
      snprintf(text, sizeof text, code < 0 ? "it died of signal %d" : "it called exit(%d)", abs(code));
      request->in_kernel = 0;
      answer_with_crash(text);
      code = EXIT_AFTER_FATAL;
    } else if (code == EXIT_CLOSED) {
      _exit(0);
    } else if (code != EXIT_ANSWERED && code != EXIT_AFTER_FATAL) {
      dprintf(replies, "!the kernel's process was stopped from outside, or memory ran out (status %d)\n", code);
      _exit(1);
    }
    if (code != EXIT_ANSWERED && request->for_mutant) return;
  }
}

static void silence_kernel() {
  int ends[2];
  if (pipe2(ends, O_NONBLOCK)) give_up("cannot make a pipe");
  printed_pipe = ends[0];
  dup2(open("/dev/null", O_RDONLY), 0);
  dup2(ends[1], 1);
  dup2(ends[1], 2);
  // Flushing would deadlock after a run that was stopped inside printf.
  setvbuf(stdout, nullptr, _IONBF, 0);
}

static void reserve_memory(int shared_fd) {
  struct stat file;
  fstat(shared_fd, &file);
  request = (Request *)mmap(nullptr, file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, shared_fd, 0);
  void *arena = mmap(nullptr, long(RUNNER_SLOTS) << RUNNER_SLOT_BITS, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (request == MAP_FAILED || arena == MAP_FAILED) give_up("cannot reserve addresses; is `ulimit -v` set?");
  runner_now.arena = (unsigned long)arena;
  page_size = sysconf(_SC_PAGESIZE);
  rlimit heap = {HEAP_BYTES, HEAP_BYTES}, no_core = {0, 0};
  setrlimit(RLIMIT_DATA, &heap);
  setrlimit(RLIMIT_CORE, &no_core);
}

int main(int count, char **args) {
  requests = dup(0);
  replies = dup(1);
  silence_kernel();
  reserve_memory(atoi(args[2]));
  on_core = atoi(args[3]);
  library = {args[1], bool(atoi(args[4])), (Entry *)calloc(count, sizeof(Entry))};
  allocates = atoi(args[5]);
  for (char **at = args + 6; at < args + count; at += 5)
    library.entries[library.entry_count++] = {at[0], at[1], at[2][0], {atoi(at[3]), atoi(at[4])}};

  runner_now.fuel = runner_now.stack_limit = __LONG_MAX__;
  runner_now.approximated = 1;
  if (const char *problem = load_library()) {
    dprintf(replies, "%s\n", problem);
    _exit(1);
  }
  catch_signals();
  while (next_request()) serve_request();
  _exit(0);
}
