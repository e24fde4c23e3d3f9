/* The kernel's performance events, as probes and as the profiler's source of samples.  The
 * translator, the runtime and stap-profile all include this.
 *
 * The requests and records are part of the module protocol: their layouts never change. */
#ifndef STP_PERF_H
#define STP_PERF_H

#include "stp_at.h"

/* c->args at a site that samples. */
enum stp_perf_argument {
	STP_PERF_SITE,	 /* its number in the part */
	STP_PERF_PERIOD, /* how many events the hit stands for */
	STP_PERF_ARGUMENTS,
};

/* At a site with STP_SITE_COUNTERS, c->args[1 + n] is the value of the script's nth counter. */
#define STP_PERF_MOST_COUNTERS 16

/* What a loader may upload to the part "perf".  Bit n of a mask stands for site n. */

#define STP_PERF_MASK_SITES 64

enum stp_perf_request_kind {
	STP_PERF_CHOOSE,   /* `omitted`, `competing` and `counters`; busy once the part is armed */
	STP_PERF_INTERVAL, /* `interval_ms`; busy while the events run */
	STP_PERF_PAUSE,
	STP_PERF_RESUME,
	STP_PERF_TIMES, /* `reply` */
};

struct stp_perf_request {
	u32 kind;
	u32 interval_ms; /* of each turn on the counters */
	u64 omitted;
	u64 competing; /* these take turns, `counters` of them at a time */
	u64 counters;
	u64 reply; /* the address of the loader's struct stp_perf_times for each site */
};

/* In nanoseconds.  An event has counted for given / wanted * running / enabled of the time. */
struct stp_perf_times {
	u64 wanted, given;    /* while not paused; and the turns that it had of that */
	u64 enabled, running; /* the kernel's own account of those turns, over all CPUs */
};

/* What stap-profile uploads to the part "sampler", whole, for each change. */
struct stp_sampler_settings {
	u32 depth; /* of both halves together; changing it is refused as busy unless paused */
	u32 paused;
	u32 keeps_idle;
};

/* It may be sent this too, before the start. */
struct stp_sampler_naming {
	u32 by_thread; /* a sample's command is then its thread's after all */
};

/* The payload of STP_RECORD_PROFILE.  A struct stp_stack follows, whose command is the process's
 * and not the thread's. */
struct stp_profile_sample {
	u64 period; /* 0 for a thread that blocks, whose STP_RECORD_WAKE is to come */
	u32 event;
	u32 thread; /* its id in the initial namespace */
};

#endif
