/* Functions whose first instructions are hard to probe, for flows.c. */
#define BEGIN(name) .globl name; .type name, %function; name:
#define END(name) .size name, . - name

	.text
/* A breakpoint between these two would make the store fail for ever. */
BEGIN(probed_locked)
	mov x3, x0
1:	ldxr x2, [x3]
	add x2, x2, x1
	stxr w4, x2, [x3]
	cbnz w4, 1b
	ret
END(probed_locked)

/* It overwrites its second argument. */
BEGIN(probed_exchange)
	ldxr x1, [x0]
	stxr w4, x1, [x0]
	add x3, x1, 1
	str x3, [x0]
	mov x0, x1
	ret
END(probed_exchange)

/* The kernel refuses the first. */
BEGIN(probed_vector)
	yield
	fmov s0, w0
	fmov w0, s0
	ret
END(probed_vector)

BEGIN(probed_drain)
	ldr w1, [x0]
	subs w1, w1, 1
	str w1, [x0]
	b.ne probed_drain
	ret
END(probed_drain)

/* The first instruction that can be probed is the head of a loop. */
BEGIN(probed_spin)
	yield
1:	subs w0, w0, 1
	b.gt 1b
	ret
END(probed_spin)

BEGIN(probed_fill)
	strb w1, [x0], 1
	subs x3, x3, 1
	b.ne probed_fill
	mov w0, w3
	ret
END(probed_fill)

BEGIN(probed_falls)
	add w0, w0, 1
END(probed_falls)
BEGIN(probed_catches)
	add w0, w0, 2
	ret
END(probed_catches)

BEGIN(unprobed_trap)
	hlt 0
END(unprobed_trap)

BEGIN(unprobed_data)
	bl probed_catches
	ret
	.word 0x02000000, 0xd65f03c0, 0x02000000
END(unprobed_data)

	.section .note.GNU-stack, "", %progbits
