/* What the files of the BPF back end share.  They turn the intermediate form into plain code, and
 * the script's tables into the image; translator/bytecode does the rest. */
#ifndef BACKENDS_BPF_COMPILER_H
#define BACKENDS_BPF_COMPILER_H

#include "common/formats/bpf_object.h"
#include "runtime/include/stp_bpf_hit.h"
#include "runtime/include/stp_module.h"
#include "translator/bytecode/machine.h"
#include "translator/debuginfo/debuginfo.h"
#include "translator/ir/needs.h"
#include "translator/ir/searches.h"

#include <linux/btf.h>

#define CONTEXT(member) offsetof(struct stp_context, member)
#define HIT(member) (CONTEXT(own) + offsetof(struct stp_bpf_hit, member))

/* A pointer in a struct that goes in the image. */
#define IN_HEAP(address) ((void *)(uintptr_t)(address)) /* NOLINT(performance-no-int-to-ptr) */

/* The addresses of a global's parts. */
struct placed_global {
	uint32_t value; /* or its struct stp_map */
	uint32_t layout, lock, shards;
	uint32_t first_key, value_offset, value_size; /* in a row */
};

struct compiled_routine {
	struct code_function *function;
	struct ir_needs needs;
	bool is_hot;	  /* its usual ways are put in line */
	uint32_t pointer; /* to it, for the library; 0 until one is needed */
	bool is_pointed_to_as_phase;
};

struct member {
	const struct ir_site *site;
	bool is_entry_half; /* it runs the entry handler of a return site */
};

/* See struct stp_group. */
struct group {
	VEC(struct member) members;
	uint32_t flags, mark;
	uint64_t key;
	bool keeps_call; /* it takes a struct stp_pending, whether or not it has entry halves */
	uint32_t address;
};

typedef VEC(struct group *) group_list;
typedef VEC(const struct ir_site *) ir_site_list;

/* The groups that one program runs. */
struct hook {
	enum bpf_program_type type;
	group_list groups;
	bool at_return;
	bool is_of_syscalls;
	const struct group
		*late_entry;	     /* of a trampoline's return, if it runs the entry halves too */
	uint32_t table;		     /* of the groups' addresses, by slot or by sender */
	const char *library_handler; /* runs in place of any group */
	uint32_t library_arguments;
	uint64_t only_cookie; /* of a uprobe's, if there can be no other */
	bool is_stepped;      /* see runtime/bpf/watchpoints.c */
	bool has_spots;	      /* of a uprobe's: some are not groups */
};

struct program_to_be {
	enum bpf_program_type type;
	struct code_function *main; /* NULL for a stub or an usher */
	uint32_t sender;
	const struct usher *usher;
};

struct compiler {
	struct image_target target;
	struct arena *arena;
	const struct ir_program *program;
	const struct cpu *cpu;
	struct dbg_object *kernel;
	struct image image;
	struct buffer plan;
	struct buffer manifest;

	struct placed_global *globals;
	struct compiled_routine *routines;
	uint32_t *patterns;
	uint32_t *part_sites; /* the address of each part's first struct stp_site */
	uint32_t own_offset;  /* in own[], of the shares of globals */
	uint32_t frame_offset;
	uint32_t mark_count;
	uint32_t pending_size;
	uint64_t pending_count;

	uint32_t descriptor; /* the address of stp_module */
	uint32_t address_count;
	struct table symbols; /* see address_of_symbol() */
	bool reads_addresses;
	bool has_user_calls; /* see USES() in runtime/bpf/library.h */
	uint32_t errand_size, export_count;

	VEC(struct program_to_be) programs;
};

/* One routine, while it is translated. */
struct translation {
	struct compiler *c;
	struct builder b;
	const struct ir_routine *routine;
	struct code_value context, frame, constants, passed;
	uint32_t *registers;
	struct label_blocks {
		struct code_block *block, *blaming;
	} * labels;
	uint32_t places;	/* the register that has those of an error, on the way to a label */
	struct code_value list; /* room for the values of one call */
	bool is_hot;
	ir_search_list searches;
};

/* bpf.c */

/* Calls a function of the library, and converts between its ints and our longs. */
struct code_value call_library(struct compiler *c, struct builder *b, const char *name,
			       enum code_wish wish, const struct code_value *values,
			       uint32_t count);
#define LIBRARY(t, name, ...)                                                                      \
	call_library((t)->c, &(t)->b, name, WISH_NONE, CODE_VALUES(__VA_ARGS__))

/* The same, in line if the routine is hot. */
#define LIBRARY_OFTEN(t, name, ...)                                                                \
	call_library((t)->c, &(t)->b, name, (t)->is_hot ? WISH_IN_LINE : WISH_NONE,                \
		     CODE_VALUES(__VA_ARGS__))

/* facts.c */

/* Each gives an index into the addresses that the loader finds; the second -1 for no such symbol.
 */
uint32_t add_address(struct compiler *c, const char *object, const char *symbol, int64_t offset);
int64_t address_of_symbol(struct compiler *c, const char *name);
void plan_landmark(struct compiler *c);
int64_t answer_library(struct image_target *target, const char *question, const char *subject);

/* globals.c */
void place_globals(struct compiler *c);
uint64_t room_for_arrays(const struct compiler *c, bool *may_grow);
bool is_bare(const struct ir_global *global);

/* routines.c */
void measure_routines(struct compiler *c);
struct code_function *routine_function(struct compiler *c, const struct ir_routine *routine);
void translate_routines(struct compiler *c);
struct code_value operand_value(struct translation *t, const struct ir_operand *operand);

/* Stores the step's operands from `first` on, but for wildcards, and gives their address. */
struct code_value list_operands(struct translation *t, const struct ir_step *step, uint32_t first,
				struct code_value room);

/* Each gives the result of an operation, if it has one. */
struct code_value translate_operation(struct translation *t, const struct ir_step *step);
struct code_value translate_native(struct translation *t, const struct ir_step *step);
struct code_value translate_lookup(struct translation *t, const struct ir_step *step);
void translate_record(struct translation *t, const struct ir_step *step);

/* tables.c */
void place_sites(struct compiler *c);
void place_descriptor(struct compiler *c);
uint32_t site_address(const struct compiler *c, const struct ir_site *site);
uint32_t steps_address(const struct compiler *c, const struct ir_site *site); /* of a uprobe */
bool opens_part(const struct compiler *c, const char *name);

/* hooks.c: decides the programs, and writes the plan's entries for what they attach to. */
void plan_hooks(struct compiler *c);

/* Fields of those entries */
const char *number_field(struct compiler *c, const char *name, int64_t value);
const char *text_field(struct compiler *c, const char *name, const char *value);
#define NUMBER(name, value) number_field(c, name, (int64_t)(value))
#define TEXT(name, value) text_field(c, name, value)

ir_site_list sites_of_kind(const struct compiler *c, enum stp_at_kind kind);

/* Each has the library's `handler` called at a tracepoint or at a function's entry.  `purpose`
 * names it in messages. */
void plan_library_hook(struct compiler *c, const char *tracepoint, uint32_t arguments,
		       const char *handler, const char *purpose);
void plan_library_kprobe(struct compiler *c, const char *function, const struct hook *hook,
			 const char *purpose);

/* uprobes.c and errands.c: their shares of plan_hooks(). */
void plan_uprobes(struct compiler *c);
void plan_errands(struct compiler *c);

/* groups.c */
uint32_t share_size(const struct ir_site *site);
struct ir_needs needs_of_hook(const struct compiler *c, const struct hook *hook);
void place_groups(struct compiler *c, struct hook *hook);

/* In a main function, runs a group of entry halves that only save what is in its registers. */
void enter_late(struct compiler *c, struct builder *b, const struct group *group);

/* A function that takes a context and one of the hook's groups, and runs it. */
struct code_function *group_runner(struct compiler *c, const struct hook *hook);

/* mains.c: adds the hook's program, and returns its number in the plan. */
uint32_t add_program(struct compiler *c, const struct hook *hook);

#endif
