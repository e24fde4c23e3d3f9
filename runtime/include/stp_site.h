/* A site is one thing that a probe point resolves to, with the handler that runs there. */
#ifndef STP_SITE_H
#define STP_SITE_H

#include "stp_at.h"

enum stp_site_flag {
	/* Set by the provider */
	STP_SITE_ENTRY = 1 << 0,    /* at a function's entry, so its arguments are in place */
	STP_SITE_RETURN = 1 << 1,   /* at the return of a function or system call */
	STP_SITE_USER = 1 << 2,	    /* in user code */
	STP_SITE_SYSCALL = 1 << 3,  /* on the system call dispatcher */
	STP_SITE_GO = 1 << 4,	    /* in a Go function */
	STP_SITE_STACKED = 1 << 5,  /* in one that takes all its arguments on the stack */
	STP_SITE_SWITCHED = 1 << 6, /* --monitor shows it, and can switch it off */

	/* Set from what the handler does */
	STP_SITE_REGISTERS = 1 << 8, /* needs every register, not only the arguments */
	STP_SITE_SLOW = 1 << 9,	     /* has loops or slow calls: time each hit, not a sample */
	STP_SITE_READS_USER = 1 << 10,
	STP_SITE_COUNTERS = 1 << 11,	  /* uses @perf(): see stp_perf.h */
	STP_SITE_NO_PARAMETERS = 1 << 12, /* its handler reads none of its system call's */
};

struct stp_context;
typedef void stp_handler(struct stp_context *c);

union stp_value {
	s64 number;
	const char *text;
};

struct stp_site {
	stp_handler *handler;
	const union stp_value *constants;
	u32 flags;
	u32 saved_size;	    /* bytes that `entry` leaves in c->saved for `handler` */
	stp_handler *entry; /* of a return site: run it when the function is entered; or NULL */
	struct stp_at at;
	const char *point;    /* pp() */
	const char *name;     /* pn(); NULL unless the handler asks */
	const char *function; /* ppfunc(); NULL where there is none */
};

#endif
