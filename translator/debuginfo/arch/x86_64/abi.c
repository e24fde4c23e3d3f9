/* x86-64, and the i386 programs that it runs: the calling convention, and where threads
 * keep their variables. */
#include "common/target/arch/x86_64/x86_64.h"
#include "runtime/arch/x86_64/cpu/registers.h"
#include "translator/debuginfo/arch/x86_64/code.h"
#include "translator/debuginfo/terms.h"
#include "translator/debuginfo/type_reader.h"

#include <string.h>

static const int argument_slots[] = { STP_ARGUMENT_SLOTS };

static const struct dbg_term *slot_term(struct object *o, int slot)
{
	return term_new(o->arena, DBG_TERM_REGISTER, slot);
}

static const struct dbg_term *entry_frame_address(struct object *o)
{
	return term_with(o->arena, slot_term(o, STP_SP), OP_ADD, o->is_32_bit ? 4 : 8);
}

/* It ends at the thread pointer. */
static int64_t program_block(const GElf_Phdr *segment)
{
	return -(int64_t)segment->p_memsz & -(int64_t)(segment->p_align ?: 1);
}

/* How each eight bytes of a value travel; where fields share them, the later class here wins. */
enum word_class {
	WORD_PADDING,
	WORD_VECTOR,
	WORD_INTEGER,
	WORD_MEMORY,
};

struct passing {
	enum word_class words[2];
	uint64_t size, alignment;
	bool in_memory, by_reference, is_x87, is_unknown;
};

static void classify_scalar(struct passing *p, const struct dbg_type *type, uint64_t bit_offset,
			    uint64_t bit_size)
{
	uint64_t size = dbg_type_size(type), bits = bit_size ?: 8 * size;
	bool is_complex = type->kind == DBG_FLOAT && type->name && strstr(type->name, "complex");
	uint64_t alignment = is_complex ? size / 2 : size;
	enum word_class class =
		type->kind == DBG_FLOAT || type->is_vector ? WORD_VECTOR : WORD_INTEGER;

	if (alignment > p->alignment)
		p->alignment = alignment;
	if (type->kind == DBG_FLOAT && type->name && strstr(type->name, "long double"))
		p->is_x87 = true;
	if (!bit_size && alignment && bit_offset % (8 * alignment) != 0)
		class = WORD_MEMORY;
	for (uint64_t word = bit_offset / 64; word < 2 && word * 64 < bit_offset + bits; word++)
		if (class > p->words[word])
			p->words[word] = class;
}

static void classify(struct passing *p, const struct dbg_type *type, uint64_t bit_offset, int depth)
{
	type = dbg_type_strip(type);
	if (type->is_declaration || depth > 32) {
		p->is_unknown = true;
	} else if (dbg_type_is_aggregate(type)) {
		p->by_reference |= type->reader->has_copy_code && type->reader->has_copy_code(type);
		vec_each(member, dbg_type_members(type)) {
			if (member.bit_size)
				classify_scalar(p, dbg_type_strip(member.type),
						bit_offset + member.bit_offset, member.bit_size);
			else
				classify(p, member.type, bit_offset + member.bit_offset, depth + 1);
		}
	} else if (type->kind == DBG_ARRAY && !type->is_vector) {
		const struct dbg_type *element = dbg_type_target(type);

		for (uint64_t i = 0; i < type->count && i < 16; i++)
			classify(p, element, bit_offset + i * 8 * dbg_type_size(element),
				 depth + 1);
	} else {
		classify_scalar(p, type, bit_offset, 0);
	}
}

static struct passing passing_of(const struct dbg_type *type)
{
	struct passing p = { .size = dbg_type_size(type), .alignment = 8 };

	classify(&p, type, 0, 0);
	p.in_memory = p.size > 16 || p.words[0] == WORD_MEMORY || p.words[1] == WORD_MEMORY;
	return p;
}

static unsigned count_words(const struct passing *p, enum word_class class)
{
	return (p->words[0] == class) + (p->words[1] == class);
}

static void place_in_registers(struct object *o, struct dbg_variable *variable,
			       const struct passing *p, const int *slots, unsigned vector)
{
	for (uint64_t word = 0; word == 0 || word * 8 < p->size; word++) {
		if (p->words[word] == WORD_INTEGER)
			piece_add(variable, DBG_PIECE_VALUE, slot_term(o, *slots++), 64);
		else if (p->words[word] != WORD_VECTOR)
			piece_add_missing(variable, "holds no data", 64);
		else if (o->is_32_bit || (word && p->alignment > 8)) /* the top of one register */
			piece_add_missing(variable, IN_VECTOR_REGISTER, 64);
		else
			piece_add(variable, DBG_PIECE_VALUE,
				  term_new(o->arena, DBG_TERM_VECTOR, vector++), 64);
	}
}

static bool is_returned_by_pointer(const struct object *o, const struct dbg_type *type,
				   const struct passing *p)
{
	return dbg_type_is_aggregate(type) && (o->is_32_bit || p->in_memory || p->by_reference);
}

struct caller {
	struct object *object;
	unsigned integers, vectors;
	uint64_t stack;
};

static const struct dbg_term *take_stack(struct caller *c, uint64_t size, uint64_t alignment)
{
	uint64_t at = (c->stack + alignment - 1) / alignment * alignment;

	c->stack = at + size;
	return term_with(c->object->arena, entry_frame_address(c->object), OP_ADD, (int64_t)at);
}

static const struct dbg_term *take_pointer(struct caller *c)
{
	int64_t size = c->object->is_32_bit ? 4 : 8;

	if (!c->object->is_32_bit && c->integers < ARRAY_SIZE(argument_slots))
		return slot_term(c->object, argument_slots[c->integers++]);
	return term_load(c->object->arena, take_stack(c, size, size), size);
}

static void place_parameter(struct caller *c, struct dbg_variable *parameter,
			    const struct passing *p)
{
	unsigned integers = count_words(p, WORD_INTEGER), vectors = count_words(p, WORD_VECTOR);

	if (p->by_reference) {
		piece_add(parameter, DBG_PIECE_MEMORY, take_pointer(c), 0);
	} else if (c->object->is_32_bit) {
		piece_add(parameter, DBG_PIECE_MEMORY, take_stack(c, p->size, 4), 0);
	} else if (p->in_memory || p->is_x87 || c->vectors + vectors > 8 ||
		   c->integers + integers > ARRAY_SIZE(argument_slots)) {
		piece_add(parameter, DBG_PIECE_MEMORY, take_stack(c, p->size, p->alignment), 0);
	} else {
		place_in_registers(c->object, parameter, p, argument_slots + c->integers,
				   c->vectors);
		c->integers += integers;
		c->vectors += vectors;
	}
}

static void place_parameters(struct object *o, const struct dbg_type *result,
			     struct dbg_variable *parameters, size_t count)
{
	struct passing p = passing_of(result);
	struct caller caller = { .object = o };
	bool is_lost = p.is_unknown;

	if (is_returned_by_pointer(o, result, &p))
		take_pointer(&caller);
	for (size_t i = 0; i < count; i++) {
		p = passing_of(parameters[i].type);
		is_lost |= p.is_unknown;
		if (is_lost)
			piece_add_missing(&parameters[i], ONLY_DECLARED, 0);
		else
			place_parameter(&caller, &parameters[i], &p);
	}
}

static void place_result(struct object *o, struct dbg_variable *result)
{
	static const int slots[] = { STP_AX, STP_DX };
	struct passing p = passing_of(result->type);

	if (p.is_unknown) {
		piece_add_missing(result, "cannot be found: its type is only declared", 0);
	} else if (is_returned_by_pointer(o, result->type, &p)) {
		piece_add(result, DBG_PIECE_MEMORY, slot_term(o, STP_AX), 0);
	} else if (p.is_x87 || p.in_memory) {
		piece_add_missing(result, IN_VECTOR_REGISTER, 0);
	} else if (o->is_32_bit && p.words[0] == WORD_INTEGER) {
		piece_add(result, DBG_PIECE_VALUE, slot_term(o, STP_AX), 32);
		piece_add(result, DBG_PIECE_VALUE, slot_term(o, STP_DX), 32);
	} else {
		place_in_registers(o, result, &p, slots, 0);
	}
}

const struct dbg_arch x86_64_arch = {
	.cpu = &x86_64_cpu,
	.entry_frame_address = entry_frame_address,
	.program_block = program_block,
	.thread_local_relocation = R_X86_64_TPOFF64,
	.place_parameters = place_parameters,
	.place_result = place_result,
	.decode = x86_64_decode,
	.slot_of_stub = x86_64_slot_of_stub,
	.result_is_read = x86_64_result_is_read,
};
