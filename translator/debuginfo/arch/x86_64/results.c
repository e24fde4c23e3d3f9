/* Whether the callers of a function read its result, by a look at the bytes after each call. */
#include "translator/debuginfo/arch/x86_64/code.h"

#include <string.h>

/* A register-to-register or register-to-memory mov, test, cmp or arithmetic that reads rax. */
static bool reads_result(const unsigned char *at)
{
	unsigned rex = (*at & 0xf0) == 0x40 ? *at++ : 0;
	bool is_extension = at[0] == 0x0f && (at[1] & 0xf6) == 0xb6;

	at += is_extension;
	bool is_reg = !(rex & 4) && !(at[1] & 0x38);
	bool is_rm = !(rex & 1) && (at[1] & 0xc7) == 0xc0;

	if (is_extension)
		return is_rm;
	switch (at[0]) {
	case 0x3c: /* cmp and test with a constant, and cltq */
	case 0x3d:
	case 0xa8:
	case 0xa9:
	case 0x98:
		return true;
	case 0x88: /* mov */
	case 0x89:
		return is_reg;
	case 0x63: /* movslq */
		return is_rm;
	case 0x80: /* cmp with a constant */
	case 0x83:
		return is_rm && (at[1] & 0x38) == 0x38;
	case 0x01: /* add, or, and, cmp, test */
	case 0x09:
	case 0x21:
	case 0x39:
	case 0x84:
	case 0x85:
		return is_reg || is_rm;
	default:
		return false;
	}
}

/* The length of a mov or lea into another register, such as often comes first; else 0. */
static size_t unrelated_move(const unsigned char *at)
{
	size_t rex = (*at & 0xf0) == 0x40;
	unsigned opcode = at[rex], mod = at[rex + 1] >> 6, rm = at[rex + 1] & 7;
	bool is_to_rax = opcode == 0x89 ? mod == 3 && !rm && !(rex && (*at & 1))
					: !(at[rex + 1] & 0x38) && !(rex && (*at & 4));
	bool has_index = mod != 3 && rm == 4;
	bool is_absolute = !mod && (has_index ? (at[rex + 2] & 7) == 5 : rm == 5);

	if ((opcode != 0x89 && opcode != 0x8b && opcode != 0x8d) || is_to_rax)
		return 0;
	return rex + 2 + has_index + (mod == 1) + (mod == 2 || is_absolute ? 4 : 0);
}

bool x86_64_result_is_read(const unsigned char *code, size_t size, size_t entry)
{
	enum {
		CALL = 0xe8,
		CALL_SIZE = 5,
		LONGEST_MOVE = 8
	};

	for (size_t next = CALL_SIZE; next <= size; next++) {
		int32_t distance;

		if (code[next - CALL_SIZE] != CALL)
			continue;
		memcpy(&distance, code + next - sizeof(distance), sizeof(distance));
		if (next + distance != entry)
			continue;
		for (size_t at = next, step = 1; step && at + LONGEST_MOVE <= size; at += step) {
			if (reads_result(code + at))
				return true;
			step = unrelated_move(code + at);
		}
	}
	return false;
}
