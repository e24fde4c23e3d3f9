/* The arguments of markers, in AT&T syntax: "%eax", "$5", "-20(%rbp)". */
#include "common/target/arch/x86_64/x86_64.h"
#include "common/target/operands.h"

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

static const struct cpu_operand *take_register(struct reader *r)
{
	static const unsigned sizes[] = { 8, 4, 2, 1, 1 };
	const char *name = take_name(r);
	int64_t number;

	if (starts_with(name, "xmm") && parse_integer(name + strlen("xmm"), &number) && number < 16)
		return MAKE(r, OPERAND_VECTOR, .number = number);
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		for (size_t part = 0; part < ARRAY_SIZE(sizes); part++)
			if (same_text(name, registers[i][part]))
				return MAKE(r, OPERAND_REGISTER, .number = (int64_t)i,
					    .size = sizes[part], .shift = part == 4 ? 8 : 0);
	r->is_bad = true;
	return NULL;
}

/* offset(base, index, scale), where each part may be missing. */
static const struct cpu_operand *take_address(struct reader *r)
{
	const struct cpu_operand *address = take_sum(r);

	if (!take(r, "("))
		return address;
	if (!take(r, "%rip") && take(r, "%"))
		address = MAKE(r, OPERAND_ADD, .left = address, .right = take_register(r));
	if (take(r, ",") && take(r, "%")) {
		const struct cpu_operand *index = take_register(r);

		if (take(r, ","))
			index = MAKE(r, OPERAND_MULTIPLY, .left = index, .right = take_term(r));
		address = MAKE(r, OPERAND_ADD, .left = address, .right = index);
	}
	r->is_bad |= !take(r, ")");
	return address;
}

const struct cpu_operand *x86_64_parse_operand(struct arena *arena, const char *text)
{
	struct reader r = { .arena = arena, .at = text };
	const struct cpu_operand *operand;

	if (take(&r, "%"))
		operand = take_register(&r);
	else if (take(&r, "$"))
		operand = take_sum(&r);
	else
		operand = MAKE(&r, OPERAND_MEMORY, .left = take_address(&r));
	return r.is_bad || *r.at ? NULL : operand;
}
