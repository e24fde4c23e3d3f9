/* What depends on the processor of the machine being traced.  kernel_cpu() chooses the description,
 * from the kernel that is being built for.
 *
 * Each processor has a folder here and a row in cpus.c.  What needs debug information too, which
 * is its calling convention and its instructions, is in translator/debuginfo/arch. */
#ifndef COMMON_TARGET_CPU_H
#define COMMON_TARGET_CPU_H

#include "common/target/kernel.h"

/* Why a kernel function must not be probed. */
enum hazard {
	HAZARD_RUNS_PROBES,
	HAZARD_HANDLES_TRAPS,
	HAZARD_STUB,
	HAZARD_HALF_SET_UP,
	HAZARD_NO_RETURN, /* only a probe at its return */
	HAZARDS,
};

#define GLOBS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A marker's argument, as the assembler wrote it. */
struct cpu_operand {
	enum {
		OPERAND_NUMBER,
		OPERAND_SYMBOL,	  /* the address of `name` */
		OPERAND_REGISTER, /* `size` bytes of DWARF's register `number`, from bit `shift` */
		OPERAND_MEMORY,	  /* what is at `left` */
		OPERAND_ADD,
		OPERAND_SUBTRACT,
		OPERAND_MULTIPLY,
	} kind;
	int64_t number;
	unsigned size, shift;
	const char *name;
	const struct cpu_operand *left, *right;
};

/* For each of DWARF's register numbers, the word of struct pt_regs that holds it. */
struct cpu_registers {
	const int *slots;
	size_t count;
};

struct cpu_constant {
	const char *name;
	int64_t value;
};

/* Words of struct pt_regs, as the kernel's hooks for BPF give them. */
struct cpu_hooks {
	int slot_count;
	const int *arguments, *syscall_arguments;
	const int
		*pointers; /* where a program's function is likely to be passed one; ended by -1 */
	int argument_count;
	int result, syscall_number, ip, sp;
	int breakpoint_size; /* how far the instruction pointer has moved past one */
	int call_size;	     /* what a call pushes, and its return pops */
};

struct cpu {
	const char *name;	   /* `arch` in a conditional, and a folder of tapsets */
	const char *machine;	   /* as `uname -m` says */
	const char *config_option; /* set in its kernels, and in no others */
	const char *source_folder; /* under arch/ in the kernel's tree: kbuild's SRCARCH */
	const char *boot_image;	   /* in a build tree */

	unsigned elf_machine;
	unsigned elf_machine_32; /* of the 32-bit programs that it also runs */
	/* How many bytes a relocation sets to symbol + addend; 0 for any other kind. */
	size_t (*absolute_relocation_size)(unsigned type);
	/* If the data is a bootable kernel image, narrows it to the compressed kernel. */
	bool (*kernel_payload)(const char **data, size_t *size);
	uint64_t (*kernel_link_address)(struct kernel *kernel);

	struct cpu_registers registers, registers_32;
	struct cpu_hooks hooks;
	/* Whether every way of probing a function's entry saves this word of struct pt_regs. */
	bool (*is_always_saved)(int64_t slot);
	/* NULL if the text is no operand, or one that a probe cannot read. */
	const struct cpu_operand *(*parse_operand)(struct arena *arena, const char *text);

	const char *syscall_prefix; /* before a call's name, in that of its kernel function */
	const struct cpu_constant *constants; /* that calls take; ended by a NULL name */

	/* Its own functions with each hazard, beyond those of every kernel.  Each list is given. */
	const char *const *hazards[HAZARDS];
};

/* Ended by NULL. */
extern const struct cpu *const cpus[];

/* By the kernel's configuration.  Without one, a running kernel is asked, and any other is taken to
 * be for the first of cpus[].  NULL if spile lacks its processor. */
const struct cpu *kernel_find_cpu(struct kernel *kernel);

/* The same, but it exits with a message instead of returning NULL. */
const struct cpu *kernel_cpu(struct kernel *kernel);

#endif
