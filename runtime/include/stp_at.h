/* What a site is attached to: a kind, and a struct for each kind.  A provider fills one in, the
 * intermediate form carries it, and the runtime's part for that kind arms it.
 *
 * translator/ir/sites.c lists the fields again, for the dump and the C back end. */
#ifndef STP_AT_H
#define STP_AT_H

#include "stp_types.h"

enum stp_at_kind {
	STP_AT_NOTHING, /* nothing arms it */
	STP_AT_PHASE,
	STP_AT_TIMER,
	STP_AT_PROFILE, /* a timer on each CPU; it uses `timer` too */
	STP_AT_INPUT,
	STP_AT_PROCFS,
	STP_AT_CODE,
	STP_AT_TRACEPOINT,
	STP_AT_SYSCALL,
	STP_AT_WATCHPOINT,
	STP_AT_NETFILTER,
	STP_AT_PERF,
	STP_AT_UPROBE,
	STP_AT_PROCESS,
};

enum stp_phase {
	STP_PHASE_BEGIN,
	STP_PHASE_END,
	STP_PHASE_ERROR
};

/* Begin, end and error probes.  The sites are in the order that they run. */
struct stp_at_phase {
	enum stp_phase when;
};

struct stp_at_timer {
	s64 period;
	s64 spread;	/* each period is longer or shorter by up to this much */
	_Bool in_ticks; /* the two count jiffies, not nanoseconds */
};

struct stp_at_input {
	_Bool by_line; /* and not by character */
};

struct stp_at_procfs {
	const char *path;
	u32 mode;
	u32 size; /* .maxsize, or 0 */
	_Bool writes;
};

/* `name` is NULL for a site in the kernel itself. */
struct stp_in_module {
	const char *name;
	const char *build_id; /* in hex; "" if the module has none */
};

enum stp_code_option {
	STP_CODE_OPTIONAL = 1 << 0,	   /* leave it out if the kernel refuses it */
	STP_CODE_FTRACE_ONLY = 1 << 1,	   /* leave it out unless it is an ftrace site */
	STP_CODE_MAY_BE_INLINED = 1 << 2,  /* say so at exit, if it never fired */
	STP_CODE_ABSOLUTE = 1 << 3,	   /* `address` is the address itself */
	STP_CODE_RUNNING_INDEXED = 1 << 4, /* `running` is 1 + an index into addresses[] */
};

/* A function or a statement, in the kernel or a module. */
struct stp_at_code {
	struct stp_in_module module;
	const char *symbol; /* in a module: what the site is placed by */
	s64 address;	    /* an index into addresses[]; in a module, the offset from `symbol` */
	u32 options;	    /* enum stp_code_option */
	u32 maxactive;	    /* of a return site; 0 shares the default pool */
	s64 running;	    /* of a return site: where the per-CPU current_kprobe is, or 0 */
};

/* c->args holds the arguments.  The upper bits of one narrower than 64 bits are undefined. */
struct stp_at_tracepoint {
	struct stp_in_module module;
	const char *name;
	const char *record_system; /* its system, if the handler reads its record; else NULL */
	u32 argument_count;
	_Bool is_optional;
};

#define STP_SYSCALL_ANY (-1)
#define STP_SYSCALL_NONE (-2)

struct stp_at_syscall {
	s64 row;       /* of the table of system calls, or one of the two above */
	s64 described; /* the row whose variables it has, even if it never fires */
};

struct stp_at_watchpoint {
	s64 address;		/* an index into addresses[], or the address if it is absolute */
	const char *step_ender; /* NULL, or one of struct cpu's */
	s64 step_ender_address; /* an index into addresses[] */
	u32 length;
	_Bool is_absolute;
	_Bool reads; /* fire on reads as well as writes */
};

struct stp_at_netfilter {
	u32 family, hook;
	s32 priority;
};

#define STP_PERF_EVERYWHERE (-1)

/* A kind of core is named only in the site's `point`. */
struct stp_at_perf {
	const char *counter; /* its name; NULL for a site that samples */
	s64 type, config;
	s64 rate;    /* events for each hit; if negative, hits a second; 0 for a counter */
	s64 process; /* from stp_user_process(), or STP_PERF_EVERYWHERE */
};

struct stp_user_step {
	s64 role;   /* enum stp_user_role, which says what the other fields mean */
	s64 offset; /* in the file, as `landing` is */
	s64 landing, operand;
};

/* Code in a program or a library.  It takes one breakpoint or more, with a step at each. */
struct stp_at_uprobe {
	s64 process;   /* from stp_user_process(): whose hits count */
	s64 offset;    /* in the file */
	s64 semaphore; /* the offset of a marker's semaphore, or 0 */
	const struct stp_user_step *steps;
	u32 step_count;
	u32 file; /* numbered from 1, as the manifest lists them */
};

enum stp_process_event {
	STP_PROCESS_BEGIN,
	STP_PROCESS_END,
	STP_THREAD_BEGIN,
	STP_THREAD_END,
};

struct stp_at_process {
	s64 process; /* from stp_user_process(): whose events count */
	enum stp_process_event event;
};

struct stp_at {
	enum stp_at_kind kind;
	union {
		struct stp_at_phase phase;
		struct stp_at_timer timer;
		struct stp_at_input input;
		struct stp_at_procfs procfs;
		struct stp_at_code code;
		struct stp_at_tracepoint tracepoint;
		struct stp_at_syscall syscall;
		struct stp_at_watchpoint watchpoint;
		struct stp_at_netfilter netfilter;
		struct stp_at_perf perf;
		struct stp_at_uprobe uprobe;
		struct stp_at_process process;
	};
};

#endif
