/* Plain code: what lies between a script or the library and BPF's instructions.
 *
 * It has any number of registers, and may loop, recurse and follow pointers freely.  A pointer is
 * an address in the heap of stp_bpf.h.  machine.h turns it into something that the verifier
 * accepts. */
#ifndef BYTECODE_CODE_H
#define BYTECODE_CODE_H

#include "common/formats/bpf_numbers.h"
#include "common/base/arena.h"

/* The register that holds the top of the function's frame, which is in the heap.  From there down
 * come a link to the caller, the result, the parameters and the function's own area. */
#define CODE_FRAME 1
#define CODE_LINK_OFFSET (-8)
#define CODE_RESULT_OFFSET (-16)
#define CODE_PARAMETER_OFFSET(index) (-24 - 8 * (int64_t)(index))
#define CODE_FRAME_ALIGNMENT 16

struct code_value {
	uint32_t reg; /* 0 if it is the number */
	int64_t number;
};

typedef VEC(struct code_value) code_value_list;

/* a, b and c are a step's values.  A narrow step works on 32 bits, and clears the upper half. */
enum code_kind {
	CODE_NOTHING,
	CODE_MOVE,	/* result = a */
	CODE_COMPUTE,	/* result = a op b, where op is BPF_ADD or its like; or a, for BPF_MOV */
	CODE_COMPARE,	/* result = a op b ? 1 : 0, where op is BPF_JEQ or its like */
	CODE_LOAD,	/* result = `size` bytes at a + offset */
	CODE_STORE,	/* those bytes = b */
	CODE_ATOMIC,	/* result = those bytes, which change by op and b; for BPF_CMPXCHG, to c */
	CODE_PARAMETER, /* result = parameter number `offset` */
	CODE_CALL,

	/* Number `offset`, with arguments as `letters` says: see runtime/bpf/library.h.  With a
	 * `size`, it is the kernel function of that BTF id, and the result is what its own points
	 * to. */
	CODE_HELPER,
	CODE_TASK, /* result = `size` bytes at `offset` in the current task; op if a pointer */
	CODE_HOOK, /* result = what the enum code_hook in op says; only in a program's main */
	CODE_PAUSE,

	/* These end a block. */
	CODE_JUMP,   /* to next */
	CODE_BRANCH, /* to taken if a op b, and else to next */
	CODE_RETURN, /* a, if there is one */
};

/* What the kernel gives a program.  Those marked * may be pointers, which can only be stored. */
enum code_hook {
	HOOK_WORD,	/* * at `offset` in its context */
	HOOK_POINTEE,	/* at `offset` in what the first word points to */
	HOOK_ADDRESS,	/* * of the context */
	HOOK_RESULT,	/* of the function, in an fexit program */
	HOOK_BY_HELPER, /* number `offset`, which takes the context */
	HOOK_SENDER,	/* the number of the stub that called this program */
};

enum code_wish {
	WISH_NONE,
	WISH_IN_LINE, /* if the callee is short */
	WISH_WHOLE,   /* in line even if it is long */
};

struct code_step {
	uint8_t kind, op, size, wish;
	bool is_narrow;
	bool is_steady;	 /* a call that gives the same result for the same values */
	bool is_direct;	 /* a call that is made without the driver; set by machine.h */
	uint32_t result; /* a register, or 0 */
	uint32_t count;
	struct code_value *values;
	int64_t offset;
	union {
		struct code_function *callee;
		const char *letters;
	};
};

typedef VEC(uint32_t) code_register_list;

/* An edge to a block that is not later in its function is a turn of a loop. */
struct code_block {
	VEC(struct code_step) steps;
	struct code_step exit;
	struct code_block *next, *taken;
	bool is_rare, is_usual; /* of the two ways from a branch */

	/* Set by flow.h */
	uint32_t number;
	uint32_t entries; /* edges that lead here */
	bool starts_loop;
	struct code_block *dominator;
	code_register_list live; /* at its start */

	struct code_block *copy; /* while it is being copied */
};

typedef VEC(struct code_block *) code_block_list;

struct code_function {
	const char *name;
	code_block_list blocks;
	uint32_t register_count;
	uint32_t area;	 /* the bytes of its frame that are in use */
	bool is_quick;	 /* it always goes in line */
	bool is_patient; /* a main function that may take long, as a report does */
	bool is_main;	 /* of a program: its frame is a context */

	/* Of one from the library: 'l' or 'i' for each parameter, and for its result or else 'v' */
	const char *parameters;
	char gives;

	/* Set by optimise() */
	bool is_met, is_optimised, has_loop;
	uint32_t size;

	struct assembly *assembly; /* see machine.h */
};

/* Adds steps to the end of a function. */
struct builder {
	struct arena *arena;
	struct code_function *function;
	struct code_block *block;
};

static inline struct code_value code_number(int64_t number)
{
	return (struct code_value){ .number = number };
}

static inline struct code_value code_read(uint32_t reg)
{
	return (struct code_value){ .reg = reg };
}

#define CODE_VALUES(...)                                                                           \
	(const struct code_value[]){ __VA_ARGS__ },                                                \
		sizeof((struct code_value[]){ __VA_ARGS__ }) / sizeof(struct code_value)

struct code_function *code_new_function(struct arena *arena, const char *name);
struct builder code_start(struct arena *arena, struct code_function *function,
			  uint32_t parameter_count);

/* Empties the block and adds it to the function, to be written anew.  Jumps to it stay good. */
struct builder code_start_again(struct arena *arena, struct code_function *function,
				struct code_block *block);
uint32_t code_register(struct builder *b);

/* Takes bytes of the function's area, and gives their address. */
struct code_value code_take_area(struct builder *b, uint32_t size);

struct code_step code_make(struct arena *arena, struct code_step step,
			   const struct code_value *values, uint32_t count);

/* Adds a step, with a new register for its result. */
struct code_value code_add(struct builder *b, struct code_step step,
			   const struct code_value *values, uint32_t count);

void code_move(struct builder *b, uint32_t to, struct code_value value);
struct code_value code_parameter(struct builder *b, uint32_t index);
struct code_value code_compute(struct builder *b, int op, struct code_value left,
			       struct code_value right);
struct code_value code_plus(struct builder *b, struct code_value value, int64_t more);
struct code_value code_compare(struct builder *b, int op, struct code_value left,
			       struct code_value right);
struct code_value code_low_half(struct builder *b, struct code_value value);
struct code_value code_signed(struct builder *b, struct code_value value, int size, bool is_narrow);
struct code_value code_load(struct builder *b, int size, struct code_value base, int64_t offset);
void code_store(struct builder *b, int size, struct code_value base, int64_t offset,
		struct code_value value);
struct code_value code_call(struct builder *b, struct code_function *callee, enum code_wish wish,
			    const struct code_value *values, uint32_t count);

/* A block is made before the jumps to it, and placed where it belongs.  What comes before it goes
 * on into it. */
struct code_block *code_new_block(struct builder *b);
void code_place(struct builder *b, struct code_block *block);
void code_jump(struct builder *b, struct code_block *to);
void code_branch(struct builder *b, int op, struct code_value left, struct code_value right,
		 struct code_block *to);
void code_return(struct builder *b, const struct code_value *value);

/* Jumps to targets[n] if the value is n.  It must be below the count. */
void code_switch(struct builder *b, struct code_value value, struct code_block *const *targets,
		 uint32_t count);

/* The comparison that holds when this one does not, and the one with its sides exchanged. */
int code_opposite(int op);
int code_mirrored(int op);
bool code_commutes(int op);

/* Declares `step` as a pointer to each step of a block in turn, and last to its exit. */
#define code_each_step(step, block)                                                                \
	for (struct code_step *step = (block)->steps.count ? (block)->steps.items                  \
							   : &(block)->exit;                       \
	     step;                                                                                 \
	     step = step == &(block)->exit				      ? NULL               \
		    : step + 1 == (block)->steps.items + (block)->steps.count ? &(block)->exit     \
									      : step + 1)

/* A full barrier.  BPF has none, but an exchange is as good: arm64's JIT makes it `swpal`, or
 * without LSE a releasing store and `dmb ish`.  It overwrites the frame's result, which is not set
 * yet. */
void code_fence(struct builder *b);

#endif
