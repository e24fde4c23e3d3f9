/* The length of an x86 instruction, and what it does to the stack and to the flow of control.  The
 * kernel's own decoder is not exported.  The loader includes this too.  Context: any. */
#ifndef STP_CPU_INSTRUCTIONS_H
#define STP_CPU_INSTRUCTIONS_H

#include "stp_instruction.h"

#define ARCH_LONGEST_INSTRUCTION 15
#define ARCH_CODE_ROOM 32 /* that a decoder may read, even of a malformed instruction */

/* With SP and FP for the stack and frame pointers, and N for the instruction's `number`. */
enum {
	STP_DOES_MOVE_SP = STP_DOES_CPUS_OWN, /* SP += N */
	STP_DOES_LOSE_SP,		      /* in any other way */
	STP_DOES_SP_FROM_FP,		      /* SP = FP + N */
	STP_DOES_FP_FROM_SP,		      /* FP = SP + N */
	STP_DOES_PUSH_FP,
	STP_DOES_POP_FP,
	STP_DOES_STORE_FP,  /* at SP + N */
	STP_DOES_LOAD_FP,   /* from there */
	STP_DOES_LEAVE,	    /* SP = FP, and then STP_DOES_POP_FP */
	STP_DOES_USE_FRAME, /* reaches memory below FP */
};

struct x86_parts {
	u32 map, opcode; /* map 0 has the opcodes of one byte */
	u32 rex, is_vector, is_short, is_near;
	u32 mod, reg, base; /* base is X86_NO_BASE unless the operand is that plus `distance` */
	s64 distance;
};

enum {
	X86_SP = 4,
	X86_FP = 5,
	X86_NO_BASE = 16
};

static inline s64 x86_number(const u8 **at, u32 size)
{
	u64 value = 0;

	for (u32 i = 0; i < size; i++)
		value |= (u64) * (*at)++ << 8 * i;
	return size ? (s64)(value << (64 - 8 * size)) >> (64 - 8 * size) : 0;
}

/* What follows each opcode: m is a ModRM byte; b, w and z an immediate of 1, 2 and up to 4 bytes,
 * and B and Z the same after a ModRM byte; v, a and e are special; p is a prefix, x is not known.
 */
static inline char x86_form(u32 map, u32 opcode)
{
	static const char forms[] =
		"mmmmbz..mmmmbz.xmmmmbz..mmmmbz..mmmmbzp.mmmmbzp.mmmmbzp.mmmmbzp."
		"................................xxxmppppzZbB....bbbbbbbbbbbbbbbb"
		"BZBBmmmmmmmmmmmm..........x.....aaaa....bz......bbbbbbbbvvvvvvvv"
		"BBw.xxBZe.xx.bxxmmmmxxx.mmmmmmmmbbbbbbbbzzxb....pxpp..mm......mm"

		"mmmmx.xx..xxxm.xmmmmmmmmmmmmmmmmmmmmxxxxmmmmmmmm.....xx.xxxxxxxx"
		"mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmBBBBmmm.mmxxmmmm"
		"zzzzzzzzzzzzzzzzmmmmmmmmmmmmmmmm...mBmxx...mBmmmmmmmmmmmmxBmmmmm"
		"mmBmBBBm........mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmx";

	if (map > 1)
		return map == 3 ? 'B' : 'm';
	return forms[map * 256 + opcode];
}

static inline const u8 *x86_read_opcode(const u8 *at, u32 word, struct x86_parts *p)
{
	for (int i = 0; i < ARCH_LONGEST_INSTRUCTION && x86_form(0, *at) == 'p'; i++, at++) {
		p->is_short |= *at == 0x66;
		p->is_near |= *at == 0x67;
	}
	if (word == 8 && *at >> 4 == 4)
		p->rex = *at++;
	p->is_vector = (*at == 0xc4 || *at == 0xc5 || *at == 0x62) && (word == 8 || at[1] >= 0xc0);
	if (p->is_vector) {
		p->map = *at == 0xc5 ? 1 : at[1] & 7;
		at += *at == 0xc5 ? 2 : *at == 0xc4 ? 3 : 4;
	} else if (*at == 0x0f) {
		p->map = at[1] == 0x38 ? 2 : at[1] == 0x3a ? 3 : 1;
		at += p->map == 1 ? 1 : 2;
	}
	p->opcode = *at;
	return at + 1;
}

static inline const u8 *x86_read_operand(const u8 *at, struct x86_parts *p)
{
	u32 base = *at & 7, has_index = 0, is_absolute;

	p->mod = *at >> 6;
	p->reg = (*at++ >> 3 & 7) | (p->rex & 4) << 1;
	if (p->mod != 3 && base == X86_SP) {
		has_index = (*at >> 3 & 7) != X86_SP || p->rex & 2;
		base = *at++ & 7;
	}
	is_absolute = !p->mod && base == X86_FP;
	p->distance = x86_number(&at, p->mod == 1 ? 1 : p->mod == 2 || is_absolute ? 4 : 0);
	p->base = has_index || is_absolute || p->is_vector ? X86_NO_BASE : base | (p->rex & 1) << 3;
	return at;
}

static inline u32 x86_immediate_size(char form, u32 word, const struct x86_parts *p)
{
	u32 full = p->is_short && !(p->rex & 8) ? 2 : 4;

	if (!p->map && (p->opcode & ~1U) == 0xf6 && (p->reg & 7) < 2) /* test */
		return p->opcode & 1 ? full : 1;
	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'z':
	case 'Z':
		return full;
	case 'v':
		return p->rex & 8 ? 8 : full;
	case 'a':
		return p->is_near ? word / 2 : word;
	default:
		return 0;
	}
}

/* For mov, lea and arithmetic.  Bit 1 of such an opcode says which operand is written. */
static inline u32 x86_transfer(const struct x86_parts *p, s64 *number)
{
	u32 op = p->opcode, other = p->mod == 3 ? p->base : X86_NO_BASE;
	u32 to = op & 2 || op == 0x8d ? p->reg : other, from = op & 2 ? other : p->reg;

	*number = p->distance;
	if (op == 0x8d)
		from = p->base;
	if (op >= 0x89 && to == X86_SP && (from == X86_SP || from == X86_FP))
		return from == X86_SP ? STP_DOES_MOVE_SP : STP_DOES_SP_FROM_FP;
	if (op >= 0x89 && to == X86_FP && from == X86_SP)
		return STP_DOES_FP_FROM_SP;
	if ((op == 0x89 || op == 0x8b) && p->mod != 3 && p->base == X86_SP && p->reg == X86_FP)
		return op == 0x89 ? STP_DOES_STORE_FP : STP_DOES_LOAD_FP;
	return to == X86_SP || (op == 0x87 && other == X86_SP) ? STP_DOES_LOSE_SP : STP_DOES_OTHER;
}

static inline u32 x86_plain_effect(const struct x86_parts *p, s64 word, s64 *number)
{
	u32 op = p->opcode, group = p->reg & 7, is_fp = (op & 7) == X86_FP && !(p->rex & 1);

	if ((op < 0x38 && (op & 5) == 1) || op == 0x87 || op == 0x89 || op == 0x8b || op == 0x8d)
		return x86_transfer(p, number);
	switch (op) {
	case 0x50 ... 0x57:
	case 0x68:
	case 0x6a:
	case 0x9c:
		*number = -word;
		return is_fp ? STP_DOES_PUSH_FP : STP_DOES_MOVE_SP;
	case 0x58 ... 0x5f:
	case 0x8f:
	case 0x9d:
		*number = word;
		return is_fp && op < 0x60 ? STP_DOES_POP_FP : STP_DOES_MOVE_SP;
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return STP_DOES_BRANCH;
	case 0x81:
	case 0x83:
		if (p->mod != 3 || p->base != X86_SP || group == 7)
			return STP_DOES_OTHER;
		*number = group ? -*number : *number;
		return group == 0 || group == 5 ? STP_DOES_MOVE_SP : STP_DOES_LOSE_SP;
	case 0x90:
		return STP_DOES_PADDING;
	case 0xc2:
	case 0xc3:
		return STP_DOES_RETURN;
	case 0xc9:
		return STP_DOES_LEAVE;
	case 0xc8:
	case 0xcc:
	case 0xf4:
		return STP_DOES_STOP;
	case 0xe8: /* 32-bit code calls the next instruction to learn its address */
		if (*number)
			return STP_DOES_CALL;
		*number = -word;
		return STP_DOES_MOVE_SP;
	case 0xe9:
	case 0xeb:
		return STP_DOES_JUMP;
	case 0xff:
		*number = -word;
		return group == 2   ? STP_DOES_CALL
		       : group == 4 ? STP_DOES_JUMP_ANYWHERE
		       : group == 6 ? STP_DOES_MOVE_SP
				    : STP_DOES_OTHER;
	default:
		return STP_DOES_OTHER;
	}
}

/* `word` is the size of the code's pointers.  The caller checks that it had `length` bytes. */
static inline struct stp_instruction arch_decode(const u8 code[ARCH_CODE_ROOM], u32 word)
{
	struct stp_instruction it = { .effect = STP_DOES_STOP };
	struct x86_parts p = { .base = X86_NO_BASE };
	const u8 *at = x86_read_opcode(code, word, &p);
	char form = x86_form(p.map, p.opcode);

	if (p.is_vector && p.map == 1 && form != 'B' && p.opcode != 0x77)
		form = 'm';
	it.length = (u32)(at - code);
	if (form == 'x' || form == 'p' || it.length > ARCH_LONGEST_INSTRUCTION ||
	    (p.is_near && word == 4))
		return it;
	if (form == 'm' || form == 'B' || form == 'Z')
		at = x86_read_operand(at, &p);
	it.number = x86_number(&at, x86_immediate_size(form, word, &p));
	it.length = (u32)(at - code);
	if (!p.map)
		it.effect = x86_plain_effect(&p, word, &it.number);
	else if (p.map == 1 && form == 'z')
		it.effect = STP_DOES_BRANCH;
	else
		it.effect = p.map == 1 && p.opcode == 0x1f ? STP_DOES_PADDING : STP_DOES_OTHER;
	if (it.effect == STP_DOES_OTHER && p.mod != 3 && p.base == X86_FP && p.distance < 0)
		it.effect = STP_DOES_USE_FRAME;
	return it;
}

#define ARCH_LONGEST_CALL 7 /* without its prefixes */

/* `code` starts ARCH_LONGEST_CALL bytes before the address. */
static inline enum stp_call_kind arch_call_before(const u8 code[ARCH_CODE_ROOM])
{
	for (u32 start = 0; start < ARCH_LONGEST_CALL - 1; start++) {
		struct x86_parts p = { 0 };

		if (code[start] == 0xff && (code[start + 1] >> 3 & 7) == 2 &&
		    x86_read_operand(&code[start + 1], &p) == &code[ARCH_LONGEST_CALL])
			return STP_CALL_INDIRECT;
	}
	return code[ARCH_LONGEST_CALL - 5] == 0xe8 ? STP_CALL_DIRECT : STP_CALL_NONE;
}

/* User code that keeps to the ABI calls with its stack so aligned, and never returns from there.
 */
static inline int arch_is_aligned_for_call(u64 stack_pointer)
{
	return stack_pointer % 16 == 0;
}

/* The entry of a procedure linkage table that `size` bytes start with. */
static inline struct stp_stub arch_read_stub(const u8 *code, u64 size, u64 address, u64 entry_size)
{
	const u8 *at = code, *start = code;
	struct stp_stub stub = { .size = entry_size == 8 ? 8 : 16 };

	if (size < stub.size)
		return stub;
	at += stub.size > 8 && (u32)x86_number(&start, 4) == 0xfa1e0ff3 ? 4 : 0; /* endbr64 */
	at += *at == 0xf2;							 /* bnd */
	if (x86_number(&at, 2) == 0x25ff) {
		stub.slot = address + x86_number(&at, 4);
		stub.slot += at - code;
	}
	return stub;
}

#endif
