/* In: a function of the library, in WebAssembly.  Out: the same in plain code.  It knows only what
 * clang makes of C with no floating point.  A 32-bit value always has its upper half clear. */
#include "translator/bytecode/wasm.h"

#include <string.h>

enum opcode {
	UNREACHABLE = 0x00,
	NOP = 0x01,
	BLOCK = 0x02,
	LOOP = 0x03,
	END = 0x0b,
	BR = 0x0c,
	BR_IF = 0x0d,
	RETURN = 0x0f,
	CALL = 0x10,
	CALL_INDIRECT = 0x11,
	DROP = 0x1a,
	SELECT = 0x1b,
	LOCAL_GET = 0x20,
	LOCAL_SET = 0x21,
	LOCAL_TEE = 0x22,
	GLOBAL_GET = 0x23,
	GLOBAL_SET = 0x24,
	FIRST_LOAD = 0x28,
	FIRST_STORE = 0x36,
	LAST_STORE = 0x3e,
	I32_CONST = 0x41,
	I64_CONST = 0x42,
	I32_EQZ = 0x45,
	I64_EQZ = 0x50,
	LAST_COMPARISON = 0x5a,
	I32_CLZ = 0x67,
	I64_CLZ = 0x79,
	I64_SUB = 0x7d,
	LAST_ARITHMETIC = 0x8a,
	I32_WRAP = 0xa7,
	I64_EXTEND_SIGNED = 0xac,
	I64_EXTEND_UNSIGNED = 0xad,
	ATOMIC = 0xfe,
};

/* After ATOMIC, each kind has an opcode for each of seven widths. */
enum {
	FENCE = 0x03,
	FIRST_ATOMIC = 0x10,
	ATOMIC_WIDTHS = 7,
};

/* After I32_CLZ or I64_CLZ, in this order. */
enum arithmetic {
	LEADING_ZEROS,
	TRAILING_ZEROS,
	COUNT_ONES,
	ADD,
	SUBTRACT,
	MULTIPLY,
	SIGNED_QUOTIENT,
	QUOTIENT,
	SIGNED_REMAINDER,
	REMAINDER,
	AND,
	OR,
	XOR,
	SHIFT_LEFT,
	SIGNED_SHIFT_RIGHT,
	SHIFT_RIGHT,
	ROTATE_LEFT,
	ROTATE_RIGHT,
};

struct lifter {
	struct image *image;
	struct builder b;
	const struct wasm_symbol *symbol;
	const uint8_t *at;
	uint32_t next_relocation;
	code_register_list locals;
	code_value_list stack;
	VEC(struct scope_of_code {
		struct code_block *target;
		bool is_loop;
	}) scopes;
};

static _Noreturn void give_up(const struct lifter *l, int opcode)
{
	die("spile was built by a clang that it does not suit: %s() in the library for BPF has the "
	    "WebAssembly opcode %#x",
	    l->symbol->name, opcode);
}

static void push(struct lifter *l, struct code_value value)
{
	vec_push(l->b.arena, &l->stack, value);
}

/* Code that cannot be reached may take more than there is. */
static struct code_value pop(struct lifter *l)
{
	return l->stack.count ? l->stack.items[--l->stack.count] : code_number(0);
}

/* Reads the next number, and gives the relocation that is there, if any. */
static const struct wasm_relocation *read_linked(struct lifter *l, bool is_signed, int64_t *number)
{
	const wasm_relocation_list *all = &l->symbol->object->code_relocations;
	const uint8_t *start = l->at;

	*number = is_signed ? wasm_signed(&l->at) : (int64_t)wasm_unsigned(&l->at);
	while (l->next_relocation < all->count && all->items[l->next_relocation].at < start)
		l->next_relocation++;
	if (l->next_relocation == all->count || all->items[l->next_relocation].at != start)
		return NULL;
	return &all->items[l->next_relocation];
}

static int64_t read_constant(struct lifter *l, bool is_signed)
{
	int64_t number;
	const struct wasm_relocation *linked = read_linked(l, is_signed, &number);

	return linked ? (int64_t)image_value_of(l->image, linked->symbol) + linked->addend : number;
}

/* An alignment comes before it. */
static int64_t read_offset(struct lifter *l)
{
	wasm_unsigned(&l->at);
	return read_constant(l, false);
}

static struct code_value compute(struct lifter *l, int op, bool is_narrow, struct code_value left,
				 struct code_value right)
{
	return code_add(
		&l->b, (struct code_step){ .kind = CODE_COMPUTE, .op = op, .is_narrow = is_narrow },
		CODE_VALUES(left, right));
}

static void lift_access(struct lifter *l, int opcode)
{
	static const uint8_t sizes[] = { 4, 8, 0, 0, 1, 1, 2, 2, 1, 1, 2, 2,
					 4, 4, 4, 8, 0, 0, 1, 2, 1, 2, 4 };
	int index = opcode - FIRST_LOAD, size = sizes[index];
	int64_t offset = read_offset(l);
	struct code_value value = pop(l);

	if (!size)
		give_up(l, opcode);
	if (opcode >= FIRST_STORE) {
		code_store(&l->b, size, pop(l), offset, value);
		return;
	}
	value = code_load(&l->b, size, value, offset);
	push(l, index >= 4 && index % 2 == 0 ? code_signed(&l->b, value, size, index < 8) : value);
}

static void lift_fence(struct lifter *l)
{
	l->at += 2;
	code_fence(&l->b);
}

/* WebAssembly does not say how strictly each is ordered.  A load is taken to acquire and a store to
 * release, even if C asked for more.  BPF's exchanges are full barriers, but a comparing one only
 * if it succeeds, and arithmetic only if its result is used. */
static void lift_atomic(struct lifter *l)
{
	static const uint8_t sizes[ATOMIC_WIDTHS] = { 4, 8, 1, 2, 1, 2, 4 };
	static const uint8_t ops[] = { 0,      0,	BPF_ADD,  BPF_SUB,    BPF_AND,
				       BPF_OR, BPF_XOR, BPF_XCHG, BPF_CMPXCHG };
	uint64_t index = wasm_unsigned(&l->at) - FIRST_ATOMIC, kind = index / ATOMIC_WIDTHS;
	int size = sizes[index % ATOMIC_WIDTHS];

	if (kind >= ARRAY_SIZE(ops) || (kind > 1 && size < 4))
		give_up(l, ATOMIC);
	struct code_step step = {
		.kind = CODE_ATOMIC, .op = ops[kind], .size = size, .offset = read_offset(l)
	};
	struct code_value values[3];
	uint32_t count = !kind ? 1 : step.op == BPF_CMPXCHG ? 3 : 2;

	for (uint32_t i = count; i-- > 0;)
		values[i] = pop(l);
	if (kind <= 1)
		step.kind = kind ? CODE_STORE : CODE_LOAD;
	if (step.op == BPF_SUB) {
		step.op = BPF_ADD;
		values[1] = code_compute(&l->b, BPF_SUB, code_number(0), values[1]);
	}
	if (step.kind == CODE_STORE && l->image->cpu->reorders_memory)
		code_fence(&l->b);
	struct code_value result = code_add(&l->b, step, values, count);

	if (step.kind == CODE_LOAD && l->image->cpu->reorders_memory)
		code_fence(&l->b);
	if (step.kind != CODE_STORE)
		push(l, result);
}

static void lift_comparison(struct lifter *l, int opcode)
{
	static const uint8_t ops[] = { BPF_JEQ, BPF_JEQ,  BPF_JNE, BPF_JSLT, BPF_JLT, BPF_JSGT,
				       BPF_JGT, BPF_JSLE, BPF_JLE, BPF_JSGE, BPF_JGE };
	int index = (opcode - I32_EQZ) % (I64_EQZ - I32_EQZ);
	struct code_value right = index ? pop(l) : code_number(0), left = pop(l);

	push(l, code_add(&l->b,
			 (struct code_step){ .kind = CODE_COMPARE,
					     .op = ops[index],
					     .is_narrow = opcode < I64_EQZ && index },
			 CODE_VALUES(left, right)));
}

/* These are in runtime/bpf/arithmetic.c, for 64 bits. */
static struct code_value call_arithmetic(struct lifter *l, enum arithmetic which, bool is_narrow)
{
	static const char *const names[] = {
		[LEADING_ZEROS] = "stp_leading_zeros",
		[TRAILING_ZEROS] = "stp_trailing_zeros",
		[COUNT_ONES] = "stp_count_ones",
		[SIGNED_QUOTIENT] = "stp_signed_quotient",
		[SIGNED_REMAINDER] = "stp_signed_remainder",
	};
	struct code_value values[2];
	uint32_t count = which > COUNT_ONES ? 2 : 1;

	for (uint32_t i = count; i-- > 0;) {
		values[i] = pop(l);
		if (is_narrow && count == 2)
			values[i] = code_signed(&l->b, values[i], 4, false);
	}
	if (is_narrow && which == TRAILING_ZEROS)
		values[0] = code_compute(&l->b, BPF_OR, values[0], code_number(INT64_C(1) << 32));
	struct code_value result = code_call(
		&l->b, image_function(l->image, names[which]),
		l->b.function->is_quick || which == LEADING_ZEROS ? WISH_IN_LINE : WISH_NONE,
		values, count);

	if (!is_narrow)
		return result;
	return compute(l, BPF_SUB, true, result, code_number(which == LEADING_ZEROS ? 32 : 0));
}

static struct code_value lift_arithmetic(struct lifter *l, int opcode)
{
	static const uint8_t ops[] = {
		[ADD] = BPF_ADD,
		[SUBTRACT] = BPF_SUB,
		[MULTIPLY] = BPF_MUL,
		[QUOTIENT] = BPF_DIV,
		[REMAINDER] = BPF_MOD,
		[AND] = BPF_AND,
		[OR] = BPF_OR,
		[XOR] = BPF_XOR,
		[SHIFT_LEFT] = BPF_LSH,
		[SIGNED_SHIFT_RIGHT] = BPF_ARSH,
		[SHIFT_RIGHT] = BPF_RSH,
		[ROTATE_LEFT] = BPF_LSH,
		[ROTATE_RIGHT] = BPF_RSH,
	};
	bool is_narrow = opcode < I64_CLZ;
	enum arithmetic which = opcode - (is_narrow ? I32_CLZ : I64_CLZ);

	if (which <= COUNT_ONES || which == SIGNED_QUOTIENT || which == SIGNED_REMAINDER)
		return call_arithmetic(l, which, is_narrow);
	struct code_value right = pop(l), left = pop(l);
	struct code_value result = compute(l, ops[which], is_narrow, left, right);

	if (which < ROTATE_LEFT)
		return result;
	right = compute(l, BPF_SUB, is_narrow, code_number(0), right);
	left = compute(l, which == ROTATE_LEFT ? BPF_RSH : BPF_LSH, is_narrow, left, right);
	return compute(l, BPF_OR, is_narrow, result, left);
}

static void lift_call(struct lifter *l, bool is_indirect)
{
	int64_t index;
	const struct wasm_relocation *linked = read_linked(l, false, &index);
	const struct wasm_type *type =
		is_indirect ? &l->symbol->object->types.items[index] : linked->symbol->type;
	code_value_list arguments = { .count = strlen(type->parameters) + is_indirect };
	struct code_function *callee = NULL;
	struct code_value result;

	arguments.items = arena_array(l->b.arena, struct code_value, arguments.count);
	for (uint32_t i = arguments.count; i-- > 0;)
		arguments.items[i] = pop(l);
	if (is_indirect) {
		wasm_unsigned(&l->at);
		callee = image_switchboard(l->image, type->parameters, type->gives);
	} else if (!wasm_call_import(l->image, &l->b, linked->symbol->name, &arguments, &result)) {
		callee = image_link_function(l->image, linked->symbol);
	}
	if (callee)
		result = code_call(&l->b, callee, WISH_NONE, arguments.items, arguments.count);
	if (type->gives != 'v')
		push(l, type->gives == 'i' && !callee ? code_low_half(&l->b, result) : result);
}

static void lift_select(struct lifter *l)
{
	struct code_value condition = pop(l), otherwise = pop(l);
	struct code_block *done = code_new_block(&l->b);
	uint32_t result = code_register(&l->b);

	code_move(&l->b, result, pop(l));
	code_branch(&l->b, BPF_JNE, condition, code_number(0), done);
	code_move(&l->b, result, otherwise);
	code_place(&l->b, done);
	push(l, code_read(result));
}

/* The only global is the stack pointer, and a function reads it only to subtract its frame. */
static void lift_frame(struct lifter *l)
{
	wasm_unsigned(&l->at);
	if (*l->at++ != I64_CONST)
		give_up(l, GLOBAL_GET);
	push(l, code_take_area(&l->b, wasm_signed(&l->at)));
	if (*l->at++ != I64_SUB)
		give_up(l, GLOBAL_GET);
}

static void lift_local(struct lifter *l, int opcode)
{
	uint32_t local = l->locals.items[wasm_unsigned(&l->at)];

	if (opcode != LOCAL_GET)
		code_move(&l->b, local, pop(l));
	if (opcode != LOCAL_SET)
		push(l, code_add(&l->b, (struct code_step){ .kind = CODE_MOVE },
				 CODE_VALUES(code_read(local))));
}

static void lift_return(struct lifter *l)
{
	struct code_value value = pop(l);

	code_return(&l->b, l->b.function->gives == 'v' ? NULL : &value);
}

/* clang gives a block a result only where its end cannot be reached. */
static void lift_control(struct lifter *l, int opcode)
{
	struct scope_of_code scope;

	if (opcode == BLOCK || opcode == LOOP) {
		l->at++;
		scope = (struct scope_of_code){ code_new_block(&l->b), opcode == LOOP };
		vec_push(l->b.arena, &l->scopes, scope);
		if (scope.is_loop)
			code_place(&l->b, scope.target);
	} else if (opcode == END && !l->scopes.count) {
		lift_return(l);
	} else if (opcode == END) {
		scope = l->scopes.items[--l->scopes.count];
		if (!scope.is_loop)
			code_place(&l->b, scope.target);
	} else {
		scope = l->scopes.items[l->scopes.count - 1 - wasm_unsigned(&l->at)];
		if (opcode == BR)
			code_jump(&l->b, scope.target);
		else
			code_branch(&l->b, BPF_JNE, pop(l), code_number(0), scope.target);
	}
}

static void lift_by_range(struct lifter *l, int opcode)
{
	if (opcode >= FIRST_LOAD && opcode <= LAST_STORE)
		lift_access(l, opcode);
	else if (opcode >= I32_EQZ && opcode <= LAST_COMPARISON)
		lift_comparison(l, opcode);
	else if (opcode >= I32_CLZ && opcode <= LAST_ARITHMETIC)
		push(l, lift_arithmetic(l, opcode));
	else
		give_up(l, opcode);
}

static void lift_instruction(struct lifter *l, int opcode)
{
	switch (opcode) {
	case NOP:
	case I64_EXTEND_UNSIGNED:
		return;
	case UNREACHABLE:
	case RETURN:
		return lift_return(l);
	case BLOCK:
	case LOOP:
	case END:
	case BR:
	case BR_IF:
		return lift_control(l, opcode);
	case CALL:
	case CALL_INDIRECT:
		return lift_call(l, opcode == CALL_INDIRECT);
	case SELECT:
		return lift_select(l);
	case LOCAL_GET:
	case LOCAL_SET:
	case LOCAL_TEE:
		return lift_local(l, opcode);
	case GLOBAL_GET:
		return lift_frame(l);
	case GLOBAL_SET:
		wasm_unsigned(&l->at);
		/* fall through */
	case DROP:
		pop(l);
		return;
	case I32_CONST:
		return push(l, code_number((uint32_t)read_constant(l, true)));
	case I64_CONST:
		return push(l, code_number(read_constant(l, true)));
	case I32_WRAP:
		return push(l, code_low_half(&l->b, pop(l)));
	case I64_EXTEND_SIGNED:
		return push(l, code_signed(&l->b, pop(l), 4, false));
	case ATOMIC:
		return *l->at == FENCE ? lift_fence(l) : lift_atomic(l);
	default:
		return lift_by_range(l, opcode);
	}
}

void wasm_lift(struct image *image, struct wasm_symbol *symbol)
{
	uint32_t count = strlen(symbol->type->parameters);
	struct lifter l = { .image = image,
			    .b = code_start(image->arena, symbol->function, count),
			    .symbol = symbol,
			    .at = symbol->body };

	for (uint32_t i = 0; i < count; i++)
		vec_push(image->arena, &l.locals, code_parameter(&l.b, i).reg);
	for (uint64_t groups = wasm_unsigned(&l.at); groups; groups--, l.at++)
		for (uint64_t more = wasm_unsigned(&l.at); more; more--)
			vec_push(image->arena, &l.locals, code_register(&l.b));
	while (l.at < symbol->end)
		lift_instruction(&l, *l.at++);
}
