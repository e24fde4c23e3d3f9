/* What the files behind machine.h share. */
#ifndef BYTECODE_ASSEMBLY_H
#define BYTECODE_ASSEMBLY_H

#include "runtime/include/stp_bpf.h"
#include "runtime/include/stp_bpf_hit.h"
#include "translator/bytecode/machine.h"

/* Values live in the other seven registers. */
#define R_VALUE BPF_REG_0   /* holds a value for a moment */
#define R_ADDRESS BPF_REG_5 /* the same, for a masked pointer */
#define R_FRAME BPF_REG_9   /* the masked pointer to the frame */
#define R_STACK BPF_REG_10

/* On BPF's own stack */
#define FRAME_SLOT (-8) /* the frame's address, as a number */
#define CONTEXT_SLOT (-16)
#define SPARE_SLOT (-24)

#define WIDE_LOAD BPF_DW /* and BPF_LD | BPF_IMM, which are 0 */

#define FARTHEST (STP_BPF_GUARD - 8) /* offset of a load or a store */

/* The verifier allows eight frames, of which main, the driver and its callback take three. */
#define MOST_HEIGHT 5

/* A selector is the number of a piece, and then that of a way into it. */
#define WAY_BITS 12

#define HIT_OFFSET(member)                                                                         \
	(offsetof(struct stp_context, own) + offsetof(struct stp_bpf_hit, member))
#define HEADER_OFFSET(member) offsetof(struct stp_bpf_header, member)

/* Instructions that jump only among themselves.  A long function is cut into several. */
struct piece {
	const struct code_function *function;
	uint32_t number;
	instruction_list code;
	VEC(struct call_link {
		uint32_t at;
		const struct code_function *callee; /* NULL for the driver */
	}) calls;
	uint32_t subprogram; /* in the program that is being put together */
};

struct assembly {
	bool is_done;
	bool may_suspend;
	bool is_driven, is_called_directly;
	uint64_t walk;	 /* its instructions, and those of its direct calls, each time */
	uint32_t height; /* of the calls that it makes directly, and itself */
	uint32_t frame_size;
	uint64_t stack; /* its frame, and those of its deepest calls */
	VEC(struct piece *) pieces;
	struct piece *front; /* of a main function: the copy that the program starts with */
	VEC(struct code_function *) callees;
	const void *listed_in; /* the last program that has it */
};

/* Where a value lives: in a register, or if that is 0 at an offset from the frame. */
struct home {
	uint8_t reg;
	int32_t offset;
};

/* Step n of a function reads at position 2n, and writes at 2n + 1. */
struct allocation {
	struct home *homes;
	uint32_t *holders[MAX_BPF_REG]; /* of each register, by position */
	uint32_t *starts;		/* by block: its first position */
	float *rates;			/* by block: how often it is likely to run */
	int32_t saves;			/* the offset of a word for each register */
};

/* allocate.c.  It sets the frame's size. */
struct allocation allocate_registers(struct arena *scratch, struct code_function *f);

/* Which registers a step overwrites, as bits. */
unsigned clobbered_by(const struct code_step *step);

bool may_suspend_at(const struct code_step *step);

/* wipes.c: for each block, the registers whose values the verifier must be made to forget. */
unsigned *plan_wipes(struct arena *scratch, const struct code_function *f,
		     const struct allocation *allocation);

/* instructions.c: writing instructions, with labels. */
struct writer {
	struct arena *arena;
	instruction_list code;
	code_register_list labels; /* where each is */
	VEC(struct jump {
		uint32_t at;
		uint32_t label;
	}) jumps;
};

void put(struct writer *w, int code, int to, int from, int offset, int32_t constant);
void put_move(struct writer *w, int to, int from);
void put_number(struct writer *w, int to, int64_t number);
void put_with(struct writer *w, int op, int to, int32_t constant);
void put_load(struct writer *w, int size, int to, int base, int offset);
void put_store(struct writer *w, int size, int base, int offset, int from);
void put_store_number(struct writer *w, int size, int base, int offset, int32_t number);
void put_atomic(struct writer *w, int op, int size, int base, int offset, int reg);
void put_helper(struct writer *w, int number);
void put_exit(struct writer *w, int32_t result);
void put_map(struct writer *w, int to, enum stp_bpf_map map);
void put_pointer(struct writer *w, int to, enum stp_bpf_map map, uint32_t offset);

/* A pointer to an address that is known, and the making of one from the number in a register. */
void put_address(struct writer *w, int to, uint32_t address);
void put_mask(struct writer *w, int reg, int alignment, enum stp_bpf_map heap);
void put_masked_pointer(struct writer *w, int to, int number, int alignment);

/* These leave in r0 a pointer to this CPU's word of senders; or the number of the stub that called,
 * which is then forgotten. */
void put_sender_lookup(struct writer *w, uint32_t failed);
void put_sender(struct writer *w);

/* usher.c: turns a thread's id into a pointer to its usher's wait.  It overwrites R_VALUE. */
void put_wait_of(struct writer *w, int reg);

uint32_t new_target(struct writer *w);
void put_target(struct writer *w, uint32_t label);
void put_jump(struct writer *w, uint32_t label);
void put_branch(struct writer *w, int code, int left, int right, int32_t constant, uint32_t label);
void put_if(struct writer *w, int op, int reg, int32_t constant, uint32_t label);

/* Jumps to the label of the last choice whose `least` the register reaches, or else the first. */
struct choice {
	uint32_t least, label;
};
void put_search(struct writer *w, int reg, const struct choice *choices, uint32_t count);

/* The verifier refuses instructions that nothing leads to.  `places` gets how many are left before
 * each, and before the end. */
void drop_unreached(struct writer *w, uint32_t *places);

/* Returns false if a jump is too far. */
bool finish_jumps(struct writer *w);

/* steps.c: the instructions of one step that is no call and no jump. */
struct emitter {
	struct writer w;
	const struct machine *machine;
	bool is_front; /* see struct assembly */
	struct allocation allocation;
	uint32_t position;

	/* What the verifier is sure to know here, so that it need not be done again */
	unsigned masked;     /* bits of registers */
	int addressed;	     /* the register that R_ADDRESS was made from, or 0 */
	int64_t known_place; /* or else the address that it points to, or -1 */
};

void forget_all(struct emitter *e);
void emit_step(struct emitter *e, const struct code_step *step);
void emit_test(struct emitter *e, const struct code_step *step, int op, uint32_t label);
void emit_store(struct emitter *e, int size, int base, int offset, struct code_value value);
void emit_result_from(struct emitter *e, uint32_t result, int offset);

/* The registers that hold what is needed after this step, and the saving and loading of some. */
unsigned live_across(const struct emitter *e, const struct code_step *step);
void emit_saves(struct emitter *e, unsigned registers);
void emit_reloads(struct emitter *e, unsigned registers);

/* functions.c.  Gives a function its assembly, and before it all that it calls. */
void assemble(struct machine *m, struct code_function *f);

/* Calls visit on it and on all that it calls, once for each `program`. */
void each_reached(struct code_function *f, const void *program,
		  void (*visit)(struct code_function *f, void *data), void *data);

#endif
