/* stap-profile's state, and what its files ask of each other. */
#ifndef COMMANDS_PROFILE_PROFILER_H
#define COMMANDS_PROFILE_PROFILER_H

#include "commands/profile/collect.h"
#include "commands/profile/events.h"
#include "commands/profile/render.h"
#include "commands/tool/tool.h"
#include "stp_perf.h"

#define MOST_INTERVAL_MS 60000

enum format {
	FORMAT_REPORT,
	FORMAT_FOLDED,
	FORMAT_SVG,
	FORMAT_PPROF,
};

struct profiler {
	struct tool tool;

	/* How to sample */
	VEC(struct perf_choice) events;
	int64_t hz, depth, interval_ms, counters;
	bool all, by_timer, off_cpu, starts_paused, keeps_idle, by_thread;
	const char *control;
	const char *sampling_flag; /* the last of these that was given */

	/* What to read and write */
	const char *from, *save, *output;
	bool diff, with_lines;
	enum format format;
	double threshold;
};

/* flags.c.  Complains and returns false at a fault. */
bool profiler_read_flags(struct profiler *profiler, struct arena *arena, int argc, char **argv);

/* sampling.c.  Returns the status to exit with.  `profile` is left with no events unless sampling
 * took place in this process. */
int profiler_run(struct profiler *profiler, struct profile *profile);

/* steering.c: a thread that pauses and resumes a run, takes commands, and shows progress. */

struct pause {
	uint64_t start, end; /* by the clock of records */
};

struct steering {
	const struct profiler *profiler;
	struct session *session;
	_Atomic uint64_t samples, lost; /* for the progress line */
	_Atomic uint32_t depth;

	/* Private */
	pthread_t thread;
	bool is_running, is_paused, shows_progress, made_fifo;
	int signals, commands, stop;
	uint64_t started_at;
	pthread_mutex_t lock; /* for `pauses` */
	VEC(struct pause) pauses;
	struct arena arena;
};

/* Before the session has threads; then once the module's parts are open.  Each says why it fails.
 */
bool steering_open(struct steering *steering);
bool steering_start(struct steering *steering);

/* Both are valid from any state after steering_open() has succeeded. */
void steering_stop(struct steering *steering);
void steering_close(struct steering *steering);

/* The nanoseconds between two times in which sampling was not paused.  Any thread may ask. */
uint64_t steering_unpaused(struct steering *steering, uint64_t start, uint64_t end);

uint64_t record_clock(void);

bool ask_perf(struct session *session, struct stp_perf_request request);

#endif
