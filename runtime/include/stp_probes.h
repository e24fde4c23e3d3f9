/* What the kernel's providers put in a site, and what their parts pass in c->args.  Both the
 * translator and the runtime include this.
 *
 * The `text` of a site in a kernel module is "MODULE BUILD-ID NAME": the build id is in hex, or
 * "-" if the module has none, and NAME is a tracepoint or the symbol that the site is placed by. */
#ifndef STP_PROBES_H
#define STP_PROBES_H

/* The parts "timer" and "profile_timer". */
enum stp_timer_value {
	STP_TIMER_PERIOD,
	STP_TIMER_SPREAD,   /* each period is longer or shorter by up to this much */
	STP_TIMER_IN_TICKS, /* the two count jiffies, not nanoseconds */
};

/* A shorter period could leave a CPU no time for anything else. */
#define STP_TIMER_LEAST_NS 100000

/* The parts "code" and "module_code": functions and statements. */
enum stp_code_value {
	STP_CODE_PLACE,	    /* an index into addresses[]; in a module, the offset from NAME */
	STP_CODE_OPTIONS,   /* enum stp_code_option */
	STP_CODE_MAXACTIVE, /* of a return site; 0 shares the default pool */
	STP_CODE_RUNNING, /* of a return site: where the per-CPU current_kprobe is; 0 if unknown */
};

enum stp_code_option {
	STP_CODE_OPTIONAL = 1 << 0,	   /* leave it out if the kernel refuses it */
	STP_CODE_FTRACE_ONLY = 1 << 1,	   /* leave it out unless it is an ftrace site */
	STP_CODE_MAY_BE_INLINED = 1 << 2,  /* say so at exit, if it never fired */
	STP_CODE_ABSOLUTE = 1 << 3,	   /* STP_CODE_PLACE is the address itself */
	STP_CODE_RUNNING_INDEXED = 1 << 4, /* STP_CODE_RUNNING is 1 + an index into addresses[] */
};

/* The parts "tracepoint" and "module_tracepoint".  `text` is the name, and c->args holds the
 * arguments; the upper bits of one that is narrower than 64 bits are undefined. */
enum stp_tracepoint_value {
	STP_TRACEPOINT_ARGUMENTS,
	STP_TRACEPOINT_OPTIONAL,
};

#define STP_TRACEPOINT_MOST_ARGUMENTS 18

/* The part "syscall".  values[0] is a row of the table of system calls, or one of these. */
#define STP_SYSCALL_ANY (-1)
#define STP_SYSCALL_NONE (-2)

/* c->args at a STP_SITE_SYSCALL site.  The six arguments come first, in the order of the native
 * call, whichever entry it came through.  c->regs holds the user's registers. */
enum stp_syscall_argument {
	STP_SYSCALL_NUMBER = 6, /* as the program gave it */
	STP_SYSCALL_RESULT,	/* only at a return */
	STP_SYSCALL_COMPAT,	/* 1 if it came through the 32-bit entry */
	STP_SYSCALL_SLOT,	/* see runtime/providers/syscall.h */
	STP_SYSCALL_ARGUMENTS,
};

/* The part "watchpoint". */
enum stp_watchpoint_value {
	STP_WATCHPOINT_PLACE, /* an index into addresses[], or the address if it is absolute */
	STP_WATCHPOINT_ABSOLUTE,
	STP_WATCHPOINT_LENGTH,
	STP_WATCHPOINT_READS, /* fire on reads as well as writes */
};

/* The part "procfs".  `text` is the file's path. */
enum stp_procfs_value {
	STP_PROCFS_WRITES, /* 1 for .write, 0 for .read */
	STP_PROCFS_MODE,
	STP_PROCFS_SIZE, /* .maxsize, or 0 */
};

/* The part "netfilter". */
enum stp_netfilter_value {
	STP_NETFILTER_FAMILY,
	STP_NETFILTER_HOOK,
	STP_NETFILTER_PRIORITY,
};

enum stp_netfilter_argument {
	STP_NETFILTER_HOOKNUM,
	STP_NETFILTER_SKB,
	STP_NETFILTER_IN,
	STP_NETFILTER_OUT,
	STP_NETFILTER_VERDICT,
	STP_NETFILTER_ARGUMENTS,
};

#endif
