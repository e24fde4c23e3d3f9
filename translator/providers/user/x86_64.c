/* What markers look like on x86. */
#include "common/fields.h"
#include "translator/providers/user/user.h"

#include <ctype.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

/* By DWARF number: the whole register, and then its low 32, 16 and 8 bits and its second byte. */
static const char *const registers[][5] = {
	{ "rax", "eax", "ax", "al", "ah" }, { "rdx", "edx", "dx", "dl", "dh" },
	{ "rcx", "ecx", "cx", "cl", "ch" }, { "rbx", "ebx", "bx", "bl", "bh" },
	{ "rsi", "esi", "si", "sil" },	    { "rdi", "edi", "di", "dil" },
	{ "rbp", "ebp", "bp", "bpl" },	    { "rsp", "esp", "sp", "spl" },
	{ "r8", "r8d", "r8w", "r8b" },	    { "r9", "r9d", "r9w", "r9b" },
	{ "r10", "r10d", "r10w", "r10b" },  { "r11", "r11d", "r11w", "r11b" },
	{ "r12", "r12d", "r12w", "r12b" },  { "r13", "r13d", "r13w", "r13b" },
	{ "r14", "r14d", "r14w", "r14b" },  { "r15", "r15d", "r15w", "r15b" },
};

struct operand {
	struct unit *u;
	const struct dbg_site *code;
	struct span span;
	const char *at;
	bool is_bad;
};

static struct expr *number(struct operand *o, int64_t value)
{
	return expr_number(o->u->arena, o->span, value);
}

static struct expr *with(struct operand *o, struct expr *left, enum op op, struct expr *right)
{
	return expr_binary(o->u->arena, op, left, right);
}

static struct expr *machine(struct operand *o, const char *name, int64_t first, struct expr *second)
{
	struct expr *e =
		expr_new(o->u->arena, EXPR_MACHINE, o->span, number(o, first), second, NULL);

	e->text = name;
	return e;
}

/* The low `size` bytes; a negative size extends the sign. */
static struct expr *narrow(struct operand *o, struct expr *value, int64_t size)
{
	int64_t spare = 64 - 8 * llabs(size);

	if (spare <= 0)
		return value;
	return with(o, with(o, value, OP_SHIFT_LEFT, number(o, spare)),
		    size < 0 ? OP_SHIFT_RIGHT : OP_SHIFT_RIGHT_UNSIGNED, number(o, spare));
}

static bool take(struct operand *o, const char *text)
{
	o->at += strspn(o->at, " ");
	if (!starts_with(o->at, text))
		return false;
	o->at += strlen(text);
	return true;
}

static const char *take_name(struct operand *o)
{
	const char *start = o->at;

	while (isalnum((unsigned char)*o->at) || *o->at == '_' || *o->at == '.')
		o->at++;
	return arena_strndup(o->u->arena, start, o->at - start);
}

static struct expr *take_register(struct operand *o)
{
	static const int sizes[] = { 8, 4, 2, 1, 1 };
	const char *name = take_name(o);

	for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
		for (size_t part = 0; part < ARRAY_SIZE(sizes); part++) {
			if (!same_text(name, registers[i][part]))
				continue;
			struct expr *whole = machine(o, "uregister", (int64_t)i, NULL);

			return narrow(
				o, part == 4 ? with(o, whole, OP_SHIFT_RIGHT, number(o, 8)) : whole,
				sizes[part]);
		}
	}
	o->is_bad = true;
	return number(o, 0);
}

/* A symbol is where the file was linked to have it, moved as far as the marker itself was. */
static struct expr *take_term(struct operand *o)
{
	const char *name = take_name(o);
	struct dbg_symbol symbol;
	int64_t value;

	if (parse_integer(name, &value))
		return number(o, value);
	if (!dbg_find_symbol(o->code->object, name, &symbol) || symbol.is_thread_local) {
		o->is_bad = true;
		return number(o, 0);
	}
	return with(o, read_argument(o->u, o->span, 0), OP_ADD,
		    number(o, (int64_t)(symbol.address - o->code->address)));
}

static struct expr *take_sum(struct operand *o)
{
	struct expr *sum = number(o, 0);

	while (*o->at && *o->at != '(' && !o->is_bad) {
		enum op op = take(o, "-") ? OP_SUBTRACT : OP_ADD;

		take(o, "+");
		sum = with(o, sum, op, take_term(o));
	}
	return sum;
}

/* offset(base, index, scale), where each part may be missing. */
static struct expr *take_address(struct operand *o)
{
	struct expr *address = take_sum(o);

	if (!take(o, "("))
		return address;
	if (!take(o, "%rip") && take(o, "%"))
		address = with(o, address, OP_ADD, take_register(o));
	if (take(o, ",") && take(o, "%")) {
		struct expr *index = take_register(o);

		if (take(o, ","))
			index = with(o, index, OP_MULTIPLY, take_term(o));
		address = with(o, address, OP_ADD, index);
	}
	o->is_bad |= !take(o, ")");
	return address;
}

/* A script's floating-point functions take the bits of a double. */
static struct expr *as_double(struct operand *o, struct expr *bits, int64_t size)
{
	if (size == sizeof(float))
		bits = unit_call_runtime(o->u, o->span, TYPE_LONG, "stp_widen_float",
					 MARK_PURE | MARK_STABLE, bits, NULL);
	bits->native = field_type_of(FIELD_FLOAT, sizeof(double));
	return bits;
}

struct expr *arch_marker_argument(struct unit *u, const struct dbg_site *code, const char *operand,
				  struct span span)
{
	struct operand o = { .u = u, .code = code, .span = span, .at = operand };
	int64_t size = gelf_getclass(dbg_elf(code->object)) == ELFCLASS32 ? 4 : 8;
	char *rest;
	int64_t given = strtol(operand, &rest, 10);
	bool is_float = rest != operand && starts_with(rest, "f@");
	struct expr *value;

	if (is_float || (rest != operand && starts_with(rest, "@"))) {
		size = is_float ? llabs(given) : given;
		o.at = strchr(rest, '@') + 1;
	}
	if (size < -8 || size > 8 || __builtin_popcountll(llabs(size)) != 1)
		return unit_invalid(u, span, "this marker's argument, '%s', is wider than a long",
				    operand);
	if (is_float && size < 4)
		return unit_invalid(u, span,
				    "this marker's argument, '%s', is neither a float nor a double",
				    operand);
	if (take(&o, "%"))
		value = take_register(&o);
	else if (take(&o, "$"))
		value = take_sum(&o);
	else
		value = machine(&o, "uderef", llabs(size), take_address(&o));
	if (o.is_bad || *o.at)
		return unit_invalid(
			u, span,
			"this marker's argument is in '%s', which cannot be read: it is in a "
			"vector register, or at a symbol that was stripped",
			operand);
	value = narrow(&o, value, size);
	return is_float ? as_double(&o, value, size) : value;
}
