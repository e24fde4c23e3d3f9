/* Turns plain code into programs that the verifier accepts, whatever the code does.
 *
 * - Every pointer is masked as it is used, so each access is within the heap.
 * - Frames, arguments and results are in the heap too.  A subprogram takes only the address of its
 *   frame and a selector, so it is verified once, alone.
 * - Nothing loops.  To turn a loop, a function saves its registers and returns a continuation: its
 *   frame, and the selector of the place to go on from.  Each caller links itself to that frame and
 *   returns too.  The driver, which is the one bpf_loop(), then calls whatever is to go on.
 * - A call that would nest too deep, or recurse, goes through the driver in the same way.
 * - To add up the stack, the verifier goes through a subprogram again for every chain of calls that
 *   leads to it, and lets nothing else run meanwhile.  So only short functions are called directly,
 *   and a main function calls the driver from one place, at its end.  What is left of its work is
 *   then done by a second copy of it. */
#ifndef BYTECODE_MACHINE_H
#define BYTECODE_MACHINE_H

#include "translator/bytecode/image.h"

typedef VEC(struct bpf_insn) instruction_list;

struct machine {
	struct image *image;
	uint32_t contexts, context_size, stack_size; /* as in struct stp_bpf_header */
	uint32_t state;				     /* the address of stp_state */
	bool may_grow, fetches_stacks;

	uint32_t piece_count,
		direct_count; /* the second is of functions that are called directly */
	uint64_t walk;	      /* see struct assembly; of all those calls */
	uint64_t most_stack;  /* that any chain of calls takes, if it does not recurse */
	uint32_t largest_frame;
	const char *too_large; /* the name of a function that could not be made to fit */
};

enum machine_entry {
	ENTRY_HOOK,
	ENTRY_SHARED, /* a hook that stubs call */
	ENTRY_TIMER,  /* it returns 1, and does nothing, if it has interrupted a hit */
};

/* A program that claims a context, runs `main`, whose frame is that context, and lets it go.  No
 * CODE_HOOK may come after a call that could suspend. */
instruction_list machine_hook(struct machine *m, struct code_function *main,
			      enum machine_entry entry);

/* A program that serves the orders of stp_bpf.h, and has these functions for them. */
instruction_list machine_control(struct machine *m, struct code_function *const *functions,
				 uint32_t count);

/* What starts one of those functions on the stack below a context. */
uint64_t machine_continuation(const struct code_function *f, uint32_t context);

/* A program that has the shared one handle its hit. */
instruction_list machine_stub(struct machine *m, uint32_t number);

/* A program that may sleep, and has a uprobe's hit handled at STP_BPF_RELAY. */
struct usher {
	code_register_list pointers; /* slots of the registers whose pages it brings in */
	int ip;			     /* the instruction pointer's slot */
	int flags_offset;	     /* in a struct vm_area_struct */
	bool may_wait;
};

instruction_list machine_usher(struct machine *m, const struct usher *usher);

#endif
