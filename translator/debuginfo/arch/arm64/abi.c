/* arm64's calling convention. */
#include "common/target/arch/arm64/arm64.h"
#include "runtime/arch/arm64/cpu/registers.h"
#include "translator/debuginfo/arch/arm64/code.h"
#include "translator/debuginfo/terms.h"
#include "translator/debuginfo/type_reader.h"

#include <string.h>
#include <sys/param.h>

#define ARGUMENT_REGISTERS 8 /* of each kind */
#define MOST_FLOATS 4

static const struct dbg_term *entry_frame_address(struct object *o)
{
	return term_new(o->arena, DBG_TERM_REGISTER, STP_SP);
}

/* It follows two words at the thread pointer. */
static int64_t program_block(const GElf_Phdr *segment)
{
	return (int64_t)MAX(segment->p_align, 16);
}

/* A value of up to four floats or vectors of one size travels in vector registers. */
struct passing {
	uint64_t size, alignment;
	uint64_t float_size; /* of those that it has */
	bool is_mixed, by_reference, is_unknown;
};

static void classify(struct passing *p, const struct dbg_type *type, int depth)
{
	type = dbg_type_strip(type);
	uint64_t size = dbg_type_size(type);

	if (type->is_declaration || depth > 32) {
		p->is_unknown = true;
	} else if (dbg_type_is_aggregate(type)) {
		p->by_reference |= type->reader->has_copy_code && type->reader->has_copy_code(type);
		vec_each(member, dbg_type_members(type))
			classify(p, member.type, depth + 1);
	} else if (type->kind == DBG_ARRAY && !type->is_vector) {
		classify(p, dbg_type_target(type), depth + 1);
	} else if (type->kind == DBG_FLOAT || type->is_vector) {
		size /= type->kind == DBG_FLOAT && type->name && strstr(type->name, "complex") ? 2
											       : 1;
		p->is_mixed |= p->float_size && p->float_size != size;
		p->float_size = size;
		p->alignment = MAX(p->alignment, MIN(size, 16));
	} else {
		p->is_mixed = true;
		p->alignment = MAX(p->alignment, MIN(size, 16));
	}
}

static uint64_t floats_of(const struct passing *p)
{
	bool is_uniform = p->float_size && !p->is_mixed && !p->by_reference;

	return is_uniform && p->size <= MOST_FLOATS * p->float_size ? p->size / p->float_size : 0;
}

static struct passing passing_of(const struct dbg_type *type)
{
	struct passing p = { .size = dbg_type_size(type), .alignment = 8 };

	classify(&p, type, 0);
	p.by_reference |= p.size > 16 && !floats_of(&p);
	return p;
}

struct caller {
	struct object *object;
	uint64_t integers, vectors, stack;
};

static const struct dbg_term *take_register(struct caller *c)
{
	return term_new(c->object->arena, DBG_TERM_REGISTER, (int64_t)c->integers++);
}

static const struct dbg_term *take_stack(struct caller *c, uint64_t size, uint64_t alignment)
{
	uint64_t at = roundup(c->stack, alignment);

	c->stack = at + size;
	return term_with(c->object->arena, entry_frame_address(c->object), OP_ADD, (int64_t)at);
}

/* Once a value has not fitted, no later one of its kind takes a register. */
static void place_value(struct caller *c, struct dbg_variable *variable, const struct passing *p)
{
	uint64_t words = howmany(p->size, 8), floats = floats_of(p);

	if (floats) {
		c->vectors += floats;
		if (c->vectors <= ARGUMENT_REGISTERS) {
			for (uint64_t i = c->vectors - floats; i < c->vectors; i++)
				piece_add(variable, DBG_PIECE_VALUE,
					  term_new(c->object->arena, DBG_TERM_VECTOR, (int64_t)i),
					  8 * p->float_size);
			return;
		}
	} else if (!words) {
		piece_add_missing(variable, "holds no data", 0);
		return;
	} else {
		c->integers = roundup(c->integers, p->alignment / 8);
		if (c->integers + words <= ARGUMENT_REGISTERS) {
			while (words--)
				piece_add(variable, DBG_PIECE_VALUE, take_register(c), 64);
			return;
		}
		c->integers = ARGUMENT_REGISTERS;
	}
	piece_add(variable, DBG_PIECE_MEMORY, take_stack(c, p->size, p->alignment), 0);
}

/* The address for a large result comes in x8, which is no argument's. */
static void place_parameters(struct object *o, const struct dbg_type *result,
			     struct dbg_variable *parameters, size_t count)
{
	struct caller caller = { .object = o };
	bool is_lost = false;

	(void)result;
	for (size_t i = 0; i < count; i++) {
		struct passing p = passing_of(parameters[i].type);

		is_lost |= p.is_unknown;
		if (is_lost)
			piece_add_missing(&parameters[i], ONLY_DECLARED, 0);
		else if (!p.by_reference)
			place_value(&caller, &parameters[i], &p);
		else
			piece_add(&parameters[i], DBG_PIECE_MEMORY,
				  caller.integers < ARGUMENT_REGISTERS
					  ? take_register(&caller)
					  : term_load(o->arena, take_stack(&caller, 8, 8), 8),
				  0);
	}
}

/* A function need not keep x8. */
static void place_result(struct object *o, struct dbg_variable *result)
{
	struct passing p = passing_of(result->type);

	if (p.is_unknown)
		piece_add_missing(result, "cannot be found: its type is only declared", 0);
	else if (p.by_reference)
		piece_add(result, DBG_PIECE_MEMORY, term_new(o->arena, DBG_TERM_AT_ENTRY, STP_X8),
			  0);
	else
		place_value(&(struct caller){ .object = o }, result, &p);
}

const struct dbg_arch arm64_arch = {
	.cpu = &arm64_cpu,
	.entry_frame_address = entry_frame_address,
	.program_block = program_block,
	.thread_local_relocation = R_AARCH64_TLS_TPREL,
	.place_parameters = place_parameters,
	.place_result = place_result,
	.decode = arm64_decode,
	.slot_of_stub = arm64_slot_of_stub,
	.result_is_read = arm64_result_is_read,
};
