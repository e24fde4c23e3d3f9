/* Turns a marker's argument into what reads it. */
#include "common/formats/fields.h"
#include "translator/debuginfo/variables.h"
#include "translator/providers/user/user.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

struct operand {
	struct unit *u;
	const struct dbg_site *code;
	struct span span;
	int64_t size; /* in bytes; negative if it is signed */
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

/* A symbol is where the file was linked to have it, moved as far as the marker itself was. */
static struct expr *symbol_address(struct operand *o, const char *name)
{
	struct dbg_symbol symbol;

	if (!dbg_find_symbol(o->code->object, name, &symbol) || symbol.is_thread_local) {
		o->is_bad = true;
		return number(o, 0);
	}
	return code_address(o->u, o->code, symbol.address, o->span);
}

static struct expr *register_part(struct operand *o, const struct cpu_operand *part)
{
	struct expr *whole = machine(o, "uregister", part->number, NULL);

	return narrow(o,
		      part->shift ? with(o, whole, OP_SHIFT_RIGHT, number(o, part->shift)) : whole,
		      part->is_signed ? -(int64_t)part->size : part->size);
}

static struct expr *value_of(struct operand *o, const struct cpu_operand *part)
{
	switch (part->kind) {
	case OPERAND_NUMBER:
		break;
	case OPERAND_SYMBOL:
		return symbol_address(o, part->name);
	case OPERAND_REGISTER:
		return register_part(o, part);
	case OPERAND_VECTOR:
		return unit_call_runtime(o->u, o->span, RUNTIME_vector_register,
					 number(o, part->number), NULL);
	case OPERAND_MEMORY:
		return machine(o, "uderef", llabs(o->size), value_of(o, part->left));
	case OPERAND_ADD:
		return with(o, value_of(o, part->left), OP_ADD, value_of(o, part->right));
	case OPERAND_SUBTRACT:
		return with(o, value_of(o, part->left), OP_SUBTRACT, value_of(o, part->right));
	case OPERAND_MULTIPLY:
		return with(o, value_of(o, part->left), OP_MULTIPLY, value_of(o, part->right));
	}
	return number(o, part->number);
}

/* A script's floating-point functions take the bits of a double. */
static struct expr *as_double(struct operand *o, struct expr *bits, int64_t size)
{
	if (size == sizeof(float))
		bits = unit_call_runtime(o->u, o->span, RUNTIME_widen_float, bits, NULL);
	bits->native = field_type_of(FIELD_FLOAT, sizeof(double));
	return bits;
}

struct expr *marker_operand(struct unit *u, const struct dbg_site *code, const char *operand,
			    struct span span)
{
	const char *text = operand;
	int64_t size = gelf_getclass(dbg_elf(code->object)) == ELFCLASS32 ? 4 : 8;
	char *rest;
	int64_t given = strtol(operand, &rest, 10);
	bool is_float = rest != operand && starts_with(rest, "f@");

	if (is_float || (rest != operand && starts_with(rest, "@"))) {
		size = is_float ? llabs(given) : given;
		text = strchr(rest, '@') + 1;
	}
	if (size < -8 || size > 8 || __builtin_popcountll(llabs(size)) != 1)
		return unit_invalid(u, span, "this marker's argument, '%s', is wider than a long",
				    operand);
	if (is_float && size < 4)
		return unit_invalid(u, span,
				    "this marker's argument, '%s', is neither a float nor a double",
				    operand);
	const struct cpu_operand *parsed = kernel_cpu(u->kernel)->parse_operand(u->arena, text);

	if (parsed && parsed->kind == OPERAND_VECTOR && u->settings->is_for_bpf)
		return unit_invalid(u, span, "this marker's argument " ONLY_IN_MODULES);
	struct operand o = { .u = u, .code = code, .span = span, .size = size };
	struct expr *value = parsed ? value_of(&o, parsed) : NULL;

	if (o.is_bad && strstr(operand, ".L"))
		return unit_invalid(
			u, span,
			"this marker's argument is in '%s', at a label that the assembler "
			"dropped; build the program with -fno-section-anchors",
			operand);
	if (!value || o.is_bad)
		return unit_invalid(
			u, span,
			"this marker's argument is in '%s', which cannot be read: it is in an "
			"unknown register, or at a symbol that was stripped",
			operand);
	value = narrow(&o, value, size);
	return is_float ? as_double(&o, value, size) : value;
}
