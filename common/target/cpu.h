/* What depends on the processor of the machine being traced.  kernel_cpu() chooses the description,
 * from the kernel that is being built for.
 *
 * Each processor has a folder here and a row in cpus.c.  What needs debug information too, which
 * is its calling convention and its instructions, is in translator/debuginfo/arch. */
#ifndef COMMON_TARGET_CPU_H
#define COMMON_TARGET_CPU_H

#include "common/target/kernel.h"
#include "common/target/syscalls.h"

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
		OPERAND_VECTOR,	  /* the low word of vector register `number` */
		OPERAND_MEMORY,	  /* what is at `left` */
		OPERAND_ADD,
		OPERAND_SUBTRACT,
		OPERAND_MULTIPLY,
	} kind;
	int64_t number;
	unsigned size, shift;
	bool is_signed;
	const char *name;
	const struct cpu_operand *left, *right;
};

/* For each of DWARF's register numbers, the word of struct pt_regs that holds it. */
struct cpu_registers {
	const int *slots;
	size_t count;
	size_t first_vector, vector_count; /* the numbers of the vector registers */
};

/* Words of struct pt_regs, as the kernel's hooks for BPF give them. */
struct cpu_hooks {
	int slot_count;
	const int *arguments, *syscall_arguments;
	const int
		*pointers; /* where a program's function is likely to be passed one; ended by -1 */
	int argument_count;
	int result, ip, sp;
	int syscall_number, syscall_number_size;
	int breakpoint_size; /* how far the instruction pointer has moved past one */
	int call_size;	     /* what a call pushes, and its return pops */
};

/* How QEMU runs a guest. */
struct cpu_guest {
	const char *package; /* Debian's, with qemu-system-MACHINE */
	const char *board, *emulated_cpu;
	const char *console, *early_console; /* these five are for the kernel's command line */
	const char *boot_arguments, *emulated_arguments;
	const char *crowded_arguments; /* where emulated CPUs must take turns to run */
};

struct cpu {
	const char *name;    /* `arch` in a conditional, and a folder of tapsets */
	const char *machine; /* as `uname -m` says */
	const char *debian_name;
	const char *config_option; /* set in its kernels, and in no others */
	const char *source_folder; /* under arch/ in the kernel's tree: kbuild's SRCARCH */
	const char *boot_image;	   /* in a build tree */

	unsigned elf_machine;
	unsigned elf_machine_32; /* of the 32-bit programs that it can probe, if any */
	/* How many bytes a relocation sets to symbol + addend; 0 for any other kind. */
	size_t (*absolute_relocation_size)(unsigned type);
	/* If the data is a bootable kernel image, narrows it to the compressed kernel. */
	bool (*kernel_payload)(const char **data, size_t *size);
	/* NULL, unless its kernel boots from a plain copy of its memory.  If the data is one, this
	 * applies its relocations and gives the address of its first byte; or else 0. */
	uint64_t (*place_flat_kernel)(char *data, size_t size);
	uint64_t (*kernel_link_address)(struct kernel *kernel);

	struct cpu_registers registers, registers_32;
	struct cpu_hooks hooks;
	/* Whether every way of probing a function's entry saves this word of struct pt_regs. */
	bool (*is_always_saved)(int64_t slot);
	/* NULL if the text is no operand, or one that a probe cannot read. */
	const struct cpu_operand *(*parse_operand)(struct arena *arena, const char *text);

	const struct cpu_syscalls *syscalls;
	const char *vdso_prefix; /* of the names of the vDSO's functions */

	bool char_is_signed;
	bool reorders_memory; /* so that BPF needs fences */
	/* NULL, unless a watchpoint traps before the access.  The kernel then steps over that, and
	 * calls a function of one of these names with the registers. */
	const char *const *step_enders;
	struct cpu_guest guest;

	/* Its own functions with each hazard, beyond those of every kernel.  Each list is given. */
	const char *const *hazards[HAZARDS];
};

/* Ended by NULL. */
extern const struct cpu *const cpus[];

/* By its own name, Debian's or `uname -m`; or NULL. */
const struct cpu *cpu_named(const char *name);

const struct cpu *own_cpu(void);

/* "x86_64 or arm64" */
const char *cpu_names(struct arena *arena);

/* By the kernel's configuration.  Without one, it is that of `kernel->machine`, or else the one
 * that ends the release's name, or else our own.  NULL if spile lacks its processor. */
const struct cpu *kernel_find_cpu(struct kernel *kernel);

/* The same, but it exits with a message instead of returning NULL. */
const struct cpu *kernel_cpu(struct kernel *kernel);

#endif
