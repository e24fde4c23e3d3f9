/* DWARF's location expressions.  They are run here, on terms in place of numbers, so that what is
 * left for the probe is plain arithmetic. */
#include "translator/debuginfo/arch.h"
#include "translator/debuginfo/dwarf_reader.h"
#include "translator/debuginfo/terms.h"

#include <string.h>

#define MOST_STACK 32
#define MOST_STEPS 256
#define MOST_NESTING 4

#define OPTIMISED_OUT "is optimised out"
#define NOT_SAVED "is in a floating-point register, which probes do not save"
#define UNREADABLE "is where DWARF says in a way that cannot be followed"

struct program {
	const struct standpoint *at;
	struct arena *arena;
	Dwarf_Attribute *attribute; /* that it came from; NULL for one from unwind tables */
	Dwarf_Op *ops;
	size_t end;
	unsigned steps, nesting;
	bool uses_frame;
};

struct machine {
	const struct dbg_term *stack[MOST_STACK];
	unsigned depth;
	enum dbg_piece_kind kind;
	bool is_register;
	const char *fault;
};

static void push(struct machine *m, const struct dbg_term *term)
{
	if (!term || m->depth == MOST_STACK)
		m->fault = m->fault ?: UNREADABLE;
	else
		m->stack[m->depth++] = term;
}

static const struct dbg_term *peek(struct machine *m, uint64_t index)
{
	static const struct dbg_term zero;

	if (index < m->depth)
		return m->stack[m->depth - 1 - index];
	m->fault = m->fault ?: UNREADABLE;
	return &zero;
}

static const struct dbg_term *pop(struct machine *m)
{
	const struct dbg_term *term = peek(m, 0);

	m->depth -= m->depth > 0;
	return term;
}

static void push_number(struct program *p, struct machine *m, uint64_t number)
{
	push(m, term_new(p->arena, DBG_TERM_NUMBER, (int64_t)number));
}

static void push_register(struct program *p, struct machine *m, enum dbg_term_kind kind,
			  uint64_t number, uint64_t offset)
{
	const struct object *o = p->at->object;
	const struct cpu_registers *all =
		o->is_32_bit ? &o->dbg->cpu->registers_32 : &o->dbg->cpu->registers;
	int slot = number < all->count ? all->slots[number] : -1;

	if (number - all->first_vector < all->vector_count && kind == DBG_TERM_REGISTER && !offset)
		push(m, term_new(p->arena, DBG_TERM_VECTOR, (int64_t)(number - all->first_vector)));
	else if (slot < 0)
		m->fault = NOT_SAVED;
	else
		push(m,
		     term_with(p->arena, term_new(p->arena, kind, slot), OP_ADD, (int64_t)offset));
}

static struct machine run(struct program *p, size_t next, struct machine m);

/* The number that a whole expression comes to, or NULL. */
static const struct dbg_term *value_of(const struct standpoint *at, Dwarf_Attribute *attribute,
				       Dwarf_Op *ops, size_t count, unsigned nesting)
{
	struct program p = { at, at->object->arena, attribute, ops, count, 0, nesting, false };

	if (nesting > MOST_NESTING)
		return NULL;
	struct machine m = run(&p, 0, (struct machine){ .kind = DBG_PIECE_MEMORY });

	return m.fault || !m.depth ? NULL : pop(&m);
}

static const struct dbg_term *unwind(const struct standpoint *at, Dwarf_CFI *tables)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Op *ops;
	size_t count;

	if (!tables || dwarf_cfi_addrframe(tables, at->address, &frame) != 0 ||
	    dwarf_frame_cfa(frame, &ops, &count) != 0)
		return NULL;
	return value_of(at, NULL, ops, count, MOST_NESTING);
}

const struct dbg_term *frame_address(const struct standpoint *at)
{
	struct dwarf *dwarf = at->object->dwarf;

	if (at->is_first_instruction)
		return at->object->dbg->arch->entry_frame_address(at->object);
	return unwind(at, dwarf->unwind_tables) ?: unwind(at, dwarf_getcfi(dwarf->handle));
}

static const struct dbg_term *frame_base(struct program *p)
{
	Dwarf_Attribute attribute;
	Dwarf_Die outer;
	Dwarf_Op *ops;
	size_t count;

	p->uses_frame = true;
	if (!p->at->function || !die_outer_function(p->at->function, &outer) ||
	    dwarf_getlocation_addr(dwarf_attr(&outer, DW_AT_frame_base, &attribute), p->at->address,
				   &ops, &count, 1) != 1)
		return NULL;
	/* A register that is named as the base is set up only by the prologue. */
	if (p->at->is_first_instruction && count == 1 && ops->atom >= DW_OP_reg0 &&
	    ops->atom <= DW_OP_reg31)
		return NULL;
	return value_of(p->at, &attribute, ops, count, p->nesting + 1);
}

static void push_entry_value(struct program *p, struct machine *m, Dwarf_Op *op)
{
	Dwarf_Attribute inner;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_getlocation_attr(p->attribute, op, &inner) != 0 ||
	    dwarf_getlocation(&inner, &ops, &count) != 0 || count != 1 || ops->atom < DW_OP_reg0 ||
	    ops->atom > DW_OP_reg31)
		m->fault = OPTIMISED_OUT;
	else
		push_register(p, m,
			      p->at->is_first_instruction ? DBG_TERM_REGISTER : DBG_TERM_AT_ENTRY,
			      ops->atom - DW_OP_reg0, 0);
}

/* Narrows the top of the stack to the type that an operation names.  Only integers can be done. */
static void convert(struct program *p, struct machine *m, Dwarf_Op *op)
{
	Dwarf_Die die;

	if (dwarf_getlocation_die(p->attribute, op, &die) != 0) {
		m->fault = UNREADABLE;
		return;
	}
	const struct dbg_type *type = type_of_die(p->at->object, &die);
	int64_t spare = 64 - 8 * (int64_t)type->size;

	if (type->kind != DBG_INTEGER || spare < 0 || spare == 64)
		m->fault = m->fault ?: OPTIMISED_OUT;
	else if (spare)
		push(m,
		     term_with(p->arena, term_with(p->arena, pop(m), OP_SHIFT_LEFT, spare),
			       type->is_signed ? OP_SHIFT_RIGHT : OP_SHIFT_RIGHT_UNSIGNED, spare));
}

static void push_indexed(struct program *p, struct machine *m, Dwarf_Op *op, bool is_address)
{
	Dwarf_Attribute value;
	uint64_t number;

	if (dwarf_getlocation_attr(p->attribute, op, &value) != 0 ||
	    (is_address ? dwarf_formaddr(&value, &number) : dwarf_formudata(&value, &number)) != 0)
		m->fault = UNREADABLE;
	else
		push(m, term_new(p->arena, is_address ? DBG_TERM_ADDRESS : DBG_TERM_NUMBER,
				 (int64_t)number));
}

static void load(struct program *p, struct machine *m, uint64_t size)
{
	if (size == 1 || size == 2 || size == 4 || size == 8)
		push(m, term_load(p->arena, pop(m), (int64_t)size));
	else
		m->fault = UNREADABLE;
}

static bool do_arithmetic(struct program *p, struct machine *m, const Dwarf_Op *op)
{
	static const enum op binary[UINT8_MAX + 1] = {
		[DW_OP_plus] = OP_ADD,	       [DW_OP_minus] = OP_SUBTRACT,
		[DW_OP_mul] = OP_MULTIPLY,     [DW_OP_div] = OP_DIVIDE,
		[DW_OP_mod] = OP_REMAINDER,    [DW_OP_and] = OP_BIT_AND,
		[DW_OP_or] = OP_BIT_OR,	       [DW_OP_xor] = OP_BIT_XOR,
		[DW_OP_shl] = OP_SHIFT_LEFT,   [DW_OP_shr] = OP_SHIFT_RIGHT_UNSIGNED,
		[DW_OP_shra] = OP_SHIFT_RIGHT, [DW_OP_eq] = OP_EQUAL,
		[DW_OP_ne] = OP_NOT_EQUAL,     [DW_OP_lt] = OP_LESS,
		[DW_OP_le] = OP_LESS_EQUAL,    [DW_OP_gt] = OP_GREATER,
		[DW_OP_ge] = OP_GREATER_EQUAL,
	};
	const struct dbg_term *top;

	if (binary[op->atom] != OP_NONE) {
		top = pop(m);
		push(m, term_binary(p->arena, binary[op->atom], pop(m), top));
	} else if (op->atom == DW_OP_plus_uconst) {
		push(m, term_with(p->arena, pop(m), OP_ADD, (int64_t)op->number));
	} else if (op->atom == DW_OP_neg || op->atom == DW_OP_not) {
		push(m, term_unary(p->arena, op->atom == DW_OP_neg ? OP_NEGATE : OP_COMPLEMENT,
				   pop(m)));
	} else if (op->atom == DW_OP_abs) {
		top = pop(m);
		push(m, term_choice(p->arena, term_with(p->arena, top, OP_LESS, 0),
				    term_unary(p->arena, OP_NEGATE, top), top));
	} else {
		return false;
	}
	return true;
}

static bool do_shuffle(struct machine *m, const Dwarf_Op *op)
{
	if (op->atom == DW_OP_dup || op->atom == DW_OP_over || op->atom == DW_OP_pick) {
		push(m, peek(m, op->atom == DW_OP_pick ? op->number : op->atom == DW_OP_over));
	} else if (op->atom == DW_OP_drop) {
		pop(m);
	} else if (op->atom == DW_OP_swap || op->atom == DW_OP_rot) {
		const struct dbg_term *top = pop(m), *second = pop(m);
		const struct dbg_term *third = op->atom == DW_OP_rot ? pop(m) : NULL;

		push(m, top);
		if (third)
			push(m, third);
		push(m, second);
	} else {
		return op->atom == DW_OP_nop || op->atom == DW_OP_GNU_uninit;
	}
	return true;
}

static bool do_numbered(struct program *p, struct machine *m, const Dwarf_Op *op)
{
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
		push_number(p, m, op->atom - DW_OP_lit0);
	} else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts) {
		push_number(p, m, op->number);
	} else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
		push_register(p, m, DBG_TERM_REGISTER, op->atom - DW_OP_breg0, op->number);
	} else if ((op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31) || op->atom == DW_OP_regx) {
		push_register(p, m, DBG_TERM_REGISTER,
			      op->atom == DW_OP_regx ? op->number : op->atom - (unsigned)DW_OP_reg0,
			      0);
		m->kind = DBG_PIECE_VALUE;
		m->is_register = true;
	} else {
		return false;
	}
	return true;
}

static void step(struct program *p, struct machine *m, Dwarf_Op *op)
{
	const struct dbg_term *term;

	if (do_numbered(p, m, op) || do_arithmetic(p, m, op) || do_shuffle(m, op))
		return;
	switch (op->atom) {
	case DW_OP_addr:
		push(m, term_new(p->arena, DBG_TERM_ADDRESS, (int64_t)op->number));
		break;
	case DW_OP_addrx:
	case DW_OP_constx:
		push_indexed(p, m, op, op->atom == DW_OP_addrx);
		break;
	case DW_OP_bregx:
		push_register(p, m, DBG_TERM_REGISTER, op->number, op->number2);
		break;
	case DW_OP_fbreg:
		term = frame_base(p);
		if (term)
			push(m, term_with(p->arena, term, OP_ADD, (int64_t)op->number));
		else
			m->fault = p->at->is_first_instruction
					   ? "has no value yet"
					   : "is in a frame that has no unwind table";
		break;
	case DW_OP_call_frame_cfa:
		push(m, p->attribute ? frame_address(p->at) : NULL);
		break;
	case DW_OP_deref:
	case DW_OP_deref_size:
		load(p, m,
		     op->atom == DW_OP_deref_size ? op->number
		     : p->at->object->is_32_bit	  ? 4
						  : 8);
		break;
	case DW_OP_stack_value:
		m->kind = DBG_PIECE_VALUE;
		break;
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		push_entry_value(p, m, op);
		break;
	case DW_OP_form_tls_address:
	case DW_OP_GNU_push_tls_address:
		term = locate_thread_local(p->at->object, pop(m));
		m->fault =
			term ? m->fault
			     : "is thread-local, in a block that only the dynamic linker can find";
		push(m, term);
		break;
	case DW_OP_regval_type:
	case DW_OP_GNU_regval_type:
		push_register(p, m, DBG_TERM_REGISTER, op->number, 0);
		convert(p, m, op);
		break;
	case DW_OP_deref_type:
	case DW_OP_GNU_deref_type:
		load(p, m, op->number);
		convert(p, m, op);
		break;
	case DW_OP_convert:
	case DW_OP_GNU_convert:
		if (op->number)
			convert(p, m, op);
		break;
	default:
		m->fault = OPTIMISED_OUT;
	}
}

/* The operation that a jump lands on; the end if it is beyond them. */
static size_t jump_target(const struct program *p, const Dwarf_Op *jump)
{
	uint64_t offset = jump->offset + 3 + (int16_t)jump->number;
	size_t index = 0;

	while (index < p->end && p->ops[index].offset < offset)
		index++;
	return index;
}

/* Follows both ways of a branch to the end, and leaves the choice to the probe. */
static struct machine run_both(struct program *p, size_t branch, struct machine m)
{
	const struct dbg_term *condition = pop(&m);
	struct machine taken = run(p, jump_target(p, &p->ops[branch]), m),
		       passed = run(p, branch + 1, m);
	const struct dbg_term *then = pop(&taken), *otherwise = pop(&passed);

	passed.fault = passed.fault ?: taken.fault ?: taken.kind != passed.kind ? UNREADABLE : NULL;
	passed.is_register = false;
	push(&passed, term_choice(p->arena, condition, then, otherwise));
	return passed;
}

static struct machine run(struct program *p, size_t next, struct machine m)
{
	while (next < p->end && !m.fault) {
		Dwarf_Op *op = &p->ops[next];

		if (++p->steps > MOST_STEPS)
			m.fault = UNREADABLE;
		else if (op->atom == DW_OP_bra)
			return run_both(p, next, m);
		else if (op->atom == DW_OP_skip)
			next = jump_target(p, op);
		else
			step(p, &m, &p->ops[next++]);
	}
	return m;
}

/* `bits` of 0 takes them all. */
static void add_bytes(struct dbg_variable *variable, const Dwarf_Block *block, uint64_t bits)
{
	struct arena *arena = object_of(variable->object)->arena;

	bits = bits ?: 8 * block->length;
	for (uint64_t at = 0; 8 * at < bits; at += 8) {
		uint64_t left = at < block->length ? block->length - at : 0;
		int64_t word = 0;

		memcpy(&word, block->data + (left ? at : 0), left < 8 ? left : 8);
		piece_add(variable, DBG_PIECE_VALUE, term_new(arena, DBG_TERM_NUMBER, word),
			  bits - 8 * at < 64 ? bits - 8 * at : 64);
	}
}

static enum location_source locate_within(const struct standpoint *at, Dwarf_Die *die,
					  struct dbg_variable *variable, unsigned nesting);

static void add_pointer(struct program *p, Dwarf_Op *op, struct dbg_variable *variable,
			uint64_t bits)
{
	struct dbg_variable *pointee = arena_new(p->arena, struct dbg_variable);
	Dwarf_Die die;

	if (p->nesting >= MOST_NESTING || dwarf_getlocation_die(p->attribute, op, &die) != 0) {
		piece_add_missing(variable, OPTIMISED_OUT, bits);
		return;
	}
	pointee->object = variable->object;
	pointee->type = declared_type(p->at->object, &die);
	locate_within(p->at, &die, pointee, p->nesting + 1);

	struct dbg_piece *piece = piece_add(variable, DBG_PIECE_POINTER, NULL, bits);

	piece->pointee = pointee;
	piece->offset = (int64_t)op->number2;
}

/* The operations from `first` up to p->end describe one piece, less its first `skipped` bits. */
static void add_piece(struct program *p, size_t first, struct dbg_variable *variable, uint64_t bits,
		      uint64_t skipped)
{
	Dwarf_Op *op = &p->ops[first];
	unsigned atom = first < p->end && !skipped ? op->atom : 0;
	Dwarf_Block block;

	if (atom == DW_OP_implicit_value &&
	    dwarf_getlocation_implicit_value(p->attribute, op, &block) == 0) {
		add_bytes(variable, &block, bits);
		return;
	}
	if (atom == DW_OP_implicit_pointer || atom == DW_OP_GNU_implicit_pointer) {
		add_pointer(p, op, variable, bits);
		return;
	}
	struct machine m = run(p, first, (struct machine){ .kind = DBG_PIECE_MEMORY });

	if (m.fault || !m.depth || (skipped && m.kind == DBG_PIECE_MEMORY)) {
		piece_add_missing(variable, m.fault ?: OPTIMISED_OUT, bits);
		return;
	}
	const struct dbg_term *term = pop(&m);

	if (skipped)
		term = term_with(p->arena, term, OP_SHIFT_RIGHT_UNSIGNED, (int64_t)skipped);
	piece_add(variable, m.kind, term, bits)->is_copy = !m.is_register;
}

static void add_pieces(struct program *p, size_t count, struct dbg_variable *variable)
{
	size_t first = 0;

	for (p->end = 0; p->end < count; p->end++) {
		const Dwarf_Op *op = &p->ops[p->end];

		if (op->atom != DW_OP_piece && op->atom != DW_OP_bit_piece)
			continue;
		if (op->number)
			add_piece(p, first, variable,
				  op->atom == DW_OP_piece ? 8 * op->number : op->number,
				  op->atom == DW_OP_piece ? 0 : op->number2);
		first = p->end + 1;
	}
	if (first == 0)
		add_piece(p, 0, variable, 0, 0);
}

static void add_constant(struct dbg_variable *variable, Dwarf_Attribute *attribute)
{
	const char *text = dwarf_formstring(attribute);
	Dwarf_Block block = { .length = text ? strlen(text) + 1 : 0,
			      .data = (unsigned char *)text };

	if (text || dwarf_formblock(attribute, &block) == 0)
		add_bytes(variable, &block, 0);
	else
		piece_add(variable, DBG_PIECE_VALUE,
			  term_new(object_of(variable->object)->arena, DBG_TERM_NUMBER,
				   constant_of(attribute)),
			  0);
}

/* Several statements can share one address.  What held for only one of them has an empty range,
 * and a parameter's first such place is where it was as an inlined copy began. */
static bool find_in_list(const struct standpoint *at, Dwarf_Attribute *attribute, bool is_parameter,
			 Dwarf_Op **ops, size_t *count)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t next = 0;
	     (next = dwarf_getlocations(attribute, next, &base, &start, &end, ops, count)) > 0;)
		if (start <= at->address &&
		    (at->address < end || (start == at->address && is_parameter &&
					   (at->is_inlined_entry || at->is_first_instruction))))
			return true;
	return false;
}

static enum location_source locate_within(const struct standpoint *at, Dwarf_Die *die,
					  struct dbg_variable *variable, unsigned nesting)
{
	Dwarf_Attribute attribute;
	struct program p = {
		.at = at, .arena = at->object->arena, .attribute = &attribute, .nesting = nesting
	};
	enum location_source source = LOCATION_LISTED;
	size_t count;

	if (!dwarf_attr_integrate(die, DW_AT_location, &attribute)) {
		if (dwarf_attr_integrate(die, DW_AT_const_value, &attribute))
			add_constant(variable, &attribute);
	} else if (dwarf_getlocation(&attribute, &p.ops, &count) == 0) {
		add_pieces(&p, count, variable);
		source = p.uses_frame ? LOCATION_IN_FRAME : LOCATION_FIXED;
	} else if (find_in_list(at, &attribute, variable->is_parameter, &p.ops, &count)) {
		add_pieces(&p, count, variable);
	}
	if (variable->pieces.count)
		return source;
	piece_add_missing(variable, OPTIMISED_OUT, 0);
	return LOCATION_NONE;
}

enum location_source locate(const struct standpoint *at, Dwarf_Die *die,
			    struct dbg_variable *variable)
{
	return locate_within(at, die, variable, 0);
}
