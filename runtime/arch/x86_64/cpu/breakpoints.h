/* Which instructions can take a uprobe, and how the translator describes a jump to the runtime.
 * Both include this. */
#ifndef STP_CPU_BREAKPOINTS_H
#define STP_CPU_BREAKPOINTS_H

#define STP_LONGEST_INSTRUCTION 15

/* When a jump is taken.  0 to 15 are the processor's own condition codes. */
enum stp_jump_condition {
	STP_JUMP_ALWAYS = 16,
	STP_JUMP_COUNT_ZERO, /* jrcxz */
	STP_JUMP_COUNT_LEFT, /* loop */
};

/* Where a jump through a pointer goes: to base + index * scale + a displacement, or to what memory
 * holds there.  A register is 1 + its enum stp_slot, or 0 for none. */
#define STP_JUMP_OPERAND(base, index, scale, in_memory)                                            \
	((base) | (index) << 8 | (scale) << 16 | (in_memory) << 24)
#define STP_JUMP_BASE(operand) ((operand)&0xff)
#define STP_JUMP_INDEX(operand) ((operand) >> 8 & 0xff)
#define STP_JUMP_SCALE(operand) ((operand) >> 16 & 0xff)
#define STP_JUMP_IN_MEMORY(operand) ((operand) >> 24)

static inline int stp_byte_among(unsigned char byte, const char *set)
{
	for (; *set; set++)
		if (byte == (unsigned char)*set)
			return 1;
	return 0;
}

/* The kernel judges a vector instruction as the plain one with the same opcode.  So it refuses
 * some, and takes others for jumps, which it then emulates in their place.  These, the moves and
 * the arithmetic of floating point, it runs properly. */
static inline int stp_vector_opcode_is_safe(unsigned char opcode)
{
	return (opcode >= 0x10 && opcode <= 0x15) || (opcode >= 0x28 && opcode <= 0x2e) ||
	       (opcode >= 0x51 && opcode <= 0x5f);
}

/* Whether the kernel takes a uprobe there, and then runs the instruction rightly and tells of it
 * once.  `code` has STP_LONGEST_INSTRUCTION bytes. */
static inline int stp_holds_breakpoint(const unsigned char *code, int is_64_bit)
{
	const unsigned char *end = code + STP_LONGEST_INSTRUCTION - 5;
	int repeats = 0, is_short = 0, rex = 0;

	for (; code < end && stp_byte_among(*code, "\x64\x65\x66\x67\xf2\xf3"); code++) {
		repeats |= *code >= 0xf2;
		is_short |= *code == 0x66;
	}
	if (is_64_bit && (*code & 0xf0) == 0x40)
		rex = *code++;
	if (*code == 0xc5 || *code == 0xc4 || *code == 0x62)
		return stp_vector_opcode_is_safe(code[*code == 0xc5 ? 2 : *code == 0xc4 ? 3 : 4]);
	/* A single step over a system call ends an instruction late. */
	if (*code == 0x0f)
		return code[1] != 0x05 && code[1] != 0x34 &&
		       !(is_short && (code[1] & 0xf0) == 0x80);
	/* Each round of a repeated string instruction would come back to the breakpoint. */
	if (repeats && stp_byte_among(*code, "\xa4\xa5\xa6\xa7\xaa\xab\xac\xad\xae\xaf"))
		return 0;
	if (is_short && ((*code & 0xf0) == 0x70 || stp_byte_among(*code, "\x90\xe8\xe9\xeb")))
		return 0;
	/* The kernel takes an exchange with r8 for a nop, and an XOP instruction for a pop. */
	if ((*code == 0x90 && rex) || (*code == 0x8f && (code[1] & 0x38)))
		return 0;
	/* The other prefixes, lock among them; then segments, ports, traps and what is obsolete. */
	return !stp_byte_among(*code, "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3"
				      "\x06\x07\x0e\x16\x17\x1e\x1f\x8e\x9a\xcf\xea"
				      "\x6c\x6d\x6e\x6f\xe4\xe5\xe6\xe7\xec\xed\xee\xef"
				      "\xcc\xcd\xce\xf1\xf4\xfa\xfb"
				      "\x27\x2f\x37\x3f\x60\x61\x82\xd4\xd5\xd6");
}

#endif
