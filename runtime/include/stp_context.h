/* The state of one handler, which has it to itself.  In a module, handlers run with interrupts off
 * and never nest, so each CPU has one.  In BPF they may nest, so each CPU has several, and each of
 * those counts as a CPU of its own wherever data is kept by CPU. */
#ifndef STP_CONTEXT_H
#define STP_CONTEXT_H

#include "stp_site.h"

/* Why a hit was not handled. */
enum stp_skip {
	STP_SKIP_REENTRANT, /* it came inside another handler on this CPU */
	STP_SKIP_LOCK,	    /* a global stayed locked too long */
	STP_SKIP_STACK,	    /* too little kernel stack was left */
	STP_SKIP_IDLE,	    /* RCU was not watching */
	STP_SKIP_MISSED,    /* the kernel could not deliver it */
	STP_SKIP_NO_SLOT,   /* there was no room to remember a function's entry until its return */
	STP_SKIP_NESTED,    /* only in stored modules: their user return probes nested too deep */
	STP_SKIP_NO_ROOM,   /* it added to an array before more memory was ready */
	STP_SKIP_NMI,	    /* a global was locked, and the hit could not wait, as in an NMI */
	STP_SKIP_UNSEEN,    /* a user call may have returned to code that takes no breakpoint */
	STP_SKIP_REPLACED, /* one for all the hits in a new file that was not probed, or too late */
	STP_SKIP_BUSY,	   /* the process's mappings, or a tracepoint's record, were in other use */
	STP_SKIP_CAUSES,
};

/* In `failed`: the handler unwinds as for an error, but nothing catches or reports it. */
#define STP_ABORTING 2

/* In `failed`: the error is that of stp_fail_at_limit(). */
#define STP_AT_LIMIT 3

struct stp_context {
	u8 busy;
	u8 may_sleep; /* in a begin, end or error probe */
	union {
		struct {
			u8 failed;  /* 1: an error is on its way up; its message is error_text */
			u8 printed; /* the handler has written records that are not yet published */
			u8 is_timed, is_owing; /* only in BPF: see bpf/hits.c */
		};
		u32 unfinished; /* all four, for one test */
	};
	u32 cpu;    /* as BPF, the context's own number, since a CPU has several */
	u32 lock;   /* this CPU's share of the script's lock: see stp_lock.h */
	u32 depth;  /* of recursive calls */
	s64 budget; /* what the handler may still spend; set by handlers that need it */
	const struct stp_site *site;
	void *regs;	 /* a struct pt_regs, or NULL */
	const u64 *args; /* of a tracepoint, or of whatever else the part passes */
	void *saved;	 /* see stp_site.saved_size */
	u64 irq_flags;	 /* as the hit found them */
	char *frame;	 /* the handler's strings */
	struct stp_writer *writer;
	s64 untimed;	       /* hits to come before one is timed; they are in `entered` already */
	u64 entered, declined; /* handlers started, and those of them that skipped their hit */
	u64 skipped[STP_SKIP_CAUSES];
	u64 busy_cycles, interval_start, waited_cycles; /* for the overload check */
	u64 started;					/* the cycle at which a timed hit did */
	s64 allowance; /* added to the budget for the rows of arrays; negative if none may be */
	u64 nmis_hurry_until, last_stamp;
	u64 recounted;	  /* see STP_COUNTS_TWICE */
	u8 is_waiting;	  /* for a lock */
	u8 lets_cpus_run; /* see stp_lock.h */
	u32 traps;	  /* breakpoints under way, where the kernel counts those as NMIs */
	char *error_text;
	int error_origin;			   /* an enum stp_origin */
	u32 error_place, error_script_place;	   /* "place" entries of the manifest; 0 for none */
	u8 own[] __attribute__((__aligned__(64))); /* this CPU's share of the globals; zeroed */
};

/* The size of error_text: this, or limits.string_size if that is more, and room for marks. */
#define STP_LEAST_ERROR_TEXT 512

/* Indexed by CPU, below stp_cpu_limit.  NULL for one that can never come online. */
extern struct stp_context **stp_contexts;
extern u32 stp_cpu_limit;

/* That of the handler that calls it. */
struct stp_context *stp_running_context(void);

/* Context, for all below: a handler.  None sleeps, locks or allocates. */

/* Raises a run-time error, unless one is on its way.  The message gives the cause and the
 * remedy; the caller returns at once with any value. */
void stp_fail(struct stp_context *c, const char *format, ...) STP_PRINTF_LIKE(2, 3);

/* The same, where a sound script has run out of something, such as rows, statements or memory.  If
 * that ends the run, what it has gathered is still reported. */
void stp_fail_at_limit(struct stp_context *c, const char *format, ...) STP_PRINTF_LIKE(2, 3);

/* Ends the run once this handler returns. */
void stp_exit(struct stp_context *c);

/* Counts the hit in hand as skipped after all.  The handler then returns. */
void stp_skip_hit(struct stp_context *c, enum stp_skip cause);

/* Nonzero if `bytes` of kernel stack are left, besides MINSTACKSPACE. */
int stp_stack_has_room(u32 bytes);

/* A monotonic clock in nanoseconds, the same on every CPU. */
u64 stp_clock_ns(void);

/* The first includes breakpoints in the kernel, and the second does not. */
int stp_in_nmi(void);
int stp_in_true_nmi(void);

/* Nonzero if the current task is in the cgroup of --cgroup, or below it. */
s64 stp_in_cgroup_scope(struct stp_context *c);

/* Lets other tasks run if c->may_sleep; raises an error if the loader has been killed. */
void stp_breathe(struct stp_context *c);

/* For long work in a hit of an STP_SITE_SLOW site.  It breathes, or raises an error once the hit
 * alone has overloaded its CPU.  Returns 0 if the handler has failed. */
int stp_keep_time(struct stp_context *c);

/* Context, for all below: a part's hooks. */

/* Zeroed, counted against STP_MAXMEMORY and the machine's free memory.  On failure it calls
 * stp_start_error() with `purpose` ("array 'calls'") and returns NULL.  A cpu of -1 is any. */
void *stp_alloc(u64 size, int cpu, const char *purpose);
void stp_free(void *memory);

/* Returns 0 if there is room for that much, or else fails as stp_alloc() does.  What comes in many
 * pieces, such as one for each CPU, checks their sum first. */
int stp_check_room(u64 size, const char *purpose);

/* Keeps the first message for the loader to print.  Returns `code`, a negative errno. */
int stp_start_error(int code, const char *format, ...) STP_PRINTF_LIKE(2, 3);

/* Call this before each registration or allocation that is not stp_alloc(), and fail with what it
 * returns unless that is 0.  The module parameter spile_fail_at=N makes the Nth call fail. */
int stp_injected_fault(const char *purpose);

u32 stp_cpus_online(void);
u64 stp_random_seed(void);
void stp_let_others_run(void);

/* Nonzero once the run has been told to end.  A slow arm() should then return 0 early. */
int stp_stopping(void);

/* A line for the loader to print as a warning. */
void stp_notice(const char *format, ...) STP_PRINTF_LIKE(1, 2);

#endif
