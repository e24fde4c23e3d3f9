/* A processor's system calls, from the tables in tapsets/syscalls. */
#ifndef COMMON_TARGET_SYSCALLS_H
#define COMMON_TARGET_SYSCALLS_H

#include "common/base/base.h"

enum reading {
	READ_INT,
	READ_UINT,
	READ_LONG,
	READ_WHOLE,
	READ_TEXT,
	READ_UNQUOTED,
	READ_FAMILY,
	READ_HOST,
	READ_PORT,
	READ_FLOW,
	READ_SCOPE,
};

/* Arrays of characters, so that starting stap needs no relocation for each. */
struct cpu_syscall_variable {
	uint16_t row;
	bool of_alias;	/* or else it is a parameter */
	uint8_t lvalue; /* of the argument, from 1 */
	uint8_t reading;
	char name[27];
	char pointee[28];
};

struct cpu_constant {
	const char *name;
	int64_t value;
};

/* The two lists end with zeros. */
struct cpu_syscalls {
	const char *prefix;   /* before a call's name, in that of its kernel function */
	const uint16_t *rows; /* by slot: see runtime/providers/syscall.h */
	const struct cpu_syscall_variable *variables; /* in the order of their rows */
	const struct cpu_constant *constants;	      /* the signals and flags that calls take */
};

#endif
