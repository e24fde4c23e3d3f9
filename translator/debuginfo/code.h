/* The machine code of programs and libraries: instructions, and the flow through a function.
 * Addresses are link-time. */
#ifndef DEBUGINFO_CODE_H
#define DEBUGINFO_CODE_H

#include "translator/debuginfo/debuginfo.h"

enum dbg_flow {
	DBG_FLOW_ON,	  /* to the next instruction */
	DBG_FLOW_CALL,	  /* to `target`, or through a pointer if that is 0 */
	DBG_FLOW_JUMP,	  /* to `target` */
	DBG_FLOW_BRANCH,  /* to `target`, or on */
	DBG_FLOW_POINTER, /* through a pointer, perhaps to another function */
	DBG_FLOW_SWITCH,  /* through a table, within its function */
	DBG_FLOW_RETURN,
	DBG_FLOW_STOP, /* a trap */
};

struct dbg_instruction {
	uint64_t address, target;
	uint32_t length;
	enum dbg_flow flow;
	const char *name; /* as an assembler would spell it, for messages */
	bool holds_breakpoint;
	bool is_padding;
	bool is_landing; /* it only marks where an indirect jump may land */
	bool is_odd;	 /* no compiler writes it, so it is probably data */
	bool is_sum;	 /* it adds two variables, as the code of a switch does */
	bool moves_stack;
	uint64_t changed_slots; /* of struct pt_regs, a bit for each */
	uint64_t jump_slots;	/* the register that a jump goes to the value of */

	/* A jump's or a return's fields of struct stp_user_step.  A jump that the runtime cannot
	 * evaluate has an operand of -1. */
	int64_t operand, displacement;

	/* An address that it names, or 0; and whether it only loads one word from there. */
	uint64_t mention;
	bool loads_mention;
	uint32_t literal_size; /* of a constant that it loads from among the code */
};

/* False if the bytes are no instruction, or the file has none there. */
bool dbg_decode(struct dbg_object *object, uint64_t address, struct dbg_instruction *out);

/* The stretch of code that one symbol or one entry of the unwind table describes. */
struct dbg_extent {
	uint64_t start, end;
	const char *symbol; /* or NULL */
	bool is_cold;	    /* a part of some function, which jumps to it */
	bool is_guessed;    /* nothing describes it: this runs from the address asked about to
			     * the next thing that is described */
};

struct dbg_extent dbg_extent_at(struct dbg_object *object, uint64_t address);

/* The code in an extent that can be reached from one address. */
struct dbg_body {
	struct dbg_extent extent;
	VEC(struct dbg_instruction) turns; /* all but DBG_FLOW_ON */
	uint8_t *marks;			   /* private */
	bool runs_on;			   /* past its end, into other code */
	uint64_t fault;			   /* where it cannot be decoded, or 0 */
};

const struct dbg_body *dbg_body_from(struct dbg_object *object, uint64_t address);

/* Whether one of its instructions starts at the address; or only runs across it. */
bool dbg_body_has(const struct dbg_body *body, uint64_t address);
bool dbg_body_straddles(const struct dbg_body *body, uint64_t address);

/* Where the cold parts of a function start, if they have symbols. */
dbg_address_list dbg_cold_parts(struct dbg_object *object, const struct dbg_extent *extent);

/* The PLT: stubs that jump to the functions of other files. */
struct dbg_stub {
	const char *name;
	uint64_t address;
};

typedef VEC(struct dbg_stub) dbg_stub_list;

const dbg_stub_list *dbg_plt_entries(struct dbg_object *object);
uint64_t dbg_plt_entry(struct dbg_object *object, const char *name); /* or 0 */
bool dbg_is_in_plt(struct dbg_object *object, uint64_t address);

/* The functions that an indirect function's resolver may choose.  Sets *why if there are none, or
 * if one is out of a probe's reach. */
dbg_address_list dbg_implementations(struct dbg_object *object, uint64_t resolver,
				     const char **why);

enum dbg_convention {
	DBG_CONVENTION_C,
	DBG_CONVENTION_GO,
	DBG_CONVENTION_GO_STACK, /* Go's assembly code, its 32-bit code, and all before 1.17 */
};

enum dbg_convention dbg_convention_at(struct dbg_object *object, uint64_t address);

#endif
