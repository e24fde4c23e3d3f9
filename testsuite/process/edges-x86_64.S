/* Functions whose first instructions are hard to probe, for flows.c. */
#define BEGIN(name) .globl name; .type name, @function; name:
#define END(name) .size name, . - name

	.text
BEGIN(probed_locked)
	lock add %rsi, (%rdi)
	ret
END(probed_locked)

/* It overwrites its second argument. */
BEGIN(probed_exchange)
	lock xadd %rsi, (%rdi)
	mov %rsi, %rax
	ret
END(probed_exchange)

/* The kernel refuses the first, and would take the second for a jump and leave it out. */
BEGIN(probed_vector)
	vmovd %edi, %xmm0
	vmovd %xmm0, %eax
	ret
END(probed_vector)

BEGIN(probed_drain)
	subl $1, (%rdi)
	jne probed_drain
	ret
END(probed_drain)

/* The first instruction that can be probed is the head of a loop. */
BEGIN(probed_spin)
	vpxor %xmm0, %xmm0, %xmm0
1:	dec %edi
	jg 1b
	mov %edi, %eax
	ret
END(probed_spin)

BEGIN(probed_fill)
	rep stosb
	mov %ecx, %eax
	ret
END(probed_fill)

BEGIN(probed_falls)
	inc %edi
END(probed_falls)
BEGIN(probed_catches)
	lea 2(%rdi), %eax
	ret
END(probed_catches)

BEGIN(unprobed_trap)
	hlt
END(unprobed_trap)

BEGIN(unprobed_data)
	call probed_catches
	ret
	.byte 0x06, 0xc3, 0x06
END(unprobed_data)

	.section .note.GNU-stack, "", @progbits
