/* The table of functions that a Go program keeps for its own stack traces, even when it is
 * stripped. These read that of Go 1.18 and later.  A damaged one just has nothing to say. */
#ifndef COMMON_ELF_GO_TABLE_H
#define COMMON_ELF_GO_TABLE_H

#include <gelf.h>
#include <stdbool.h>

/* It lasts as long as its Elf.  With none, `count` is 0. */
struct go_table {
	const uint8_t *bytes;
	uint64_t size, count;
	uint64_t start, end;			       /* of Go's code */
	uint64_t names, units, files, runs, functions; /* where each part is */
	Elf *elf;
	uint64_t extras;    /* the address that the functions' further data count from, or 0 */
	uint8_t step, word; /* of addresses, and the size of one */
	bool has_first_lines;
};

enum go_flag {
	GO_IS_OUTERMOST = 1 << 0,
	GO_SETS_STACK = 1 << 1, /* to what its table of sizes cannot say */
	GO_IS_ASSEMBLY = 1 << 2,
};

struct go_function {
	const char *name;
	uint64_t start, end;	      /* the end is after any padding */
	uint32_t sizes, files, lines; /* each is a series of runs: of its frame's size, and so on */
	uint32_t unit, flags;
	uint32_t copies, tree; /* a series of the inlined copies, or 0; and where they are listed */
};

/* A range of addresses that have one value. */
struct go_run {
	uint64_t start, end, next;
	int32_t value;
};

struct go_table go_table_of(Elf *elf);

/* Each returns false if there is none.  Indexes are in the order of addresses. */
bool go_function(const struct go_table *table, uint64_t index, struct go_function *out);
bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *out);

/* What stands before the first run of a series, and a step to the next. */
struct go_run go_run_of(const struct go_function *function, uint32_t series);
bool go_run_next(const struct go_table *table, struct go_run *run);

/* -1 if the series does not reach the address. */
int32_t go_value_at(const struct go_table *table, const struct go_function *function,
		    uint32_t series, uint64_t address);

/* The name of the innermost function that is inlined at *address, which becomes that of its call;
 * or NULL. */
const char *go_leave_inlined(const struct go_table *table, const struct go_function *function,
			     uint64_t *address);

/* The file for a value of function->files, or NULL. */
const char *go_file(const struct go_table *table, const struct go_function *function,
		    int32_t number);

#endif
