/* The usher of stp_bpf_user.h.  A program that may sleep can have no successor, so this one does
 * not use the heap. */
#include "translator/bytecode/assembly.h"

#include "runtime/include/stp_bpf_user.h"
#include "runtime/include/stp_user.h"

/* Reading a device's register can change it, and a program may fill pages on demand in this very
 * thread. */
#define VM_NOT_PLAIN 0x4600
#define VM_UFFD_MINOR_BITS (INT64_C(3) << 37) /* one of these, by the kernel's version */

/* On the stack */
#define ANSWER (-8)
#define BYTE (-16)
#define DEADLINE (-32)
#define CODE (-24)

#define R_HOOK BPF_REG_6
#define R_KEPT BPF_REG_7

void put_wait_of(struct writer *w, int reg)
{
	put_with(w, BPF_AND, reg, STP_BPF_WAITERS - 1);
	put_pointer(w, R_VALUE, STP_BPF_USHERS, offsetof(struct stp_bpf_ushers, waits));
	put(w, BPF_ALU64 | BPF_ADD | BPF_X, reg, R_VALUE, 0, 0);
}

static void put_stack_address(struct writer *w, int to, int offset)
{
	put_move(w, to, R_STACK);
	put_with(w, BPF_ADD, to, offset);
}

/* The callback is at the program's end, and is filled in then. */
static void put_callback(struct writer *w, int to, code_register_list *uses)
{
	vec_push(w->arena, uses, w->code.count);
	put(w, WIDE_LOAD, to, BPF_PSEUDO_FUNC, 0, 0);
	put(w, 0, 0, 0, 0, 0);
}

static void start_callback(struct writer *w, const code_register_list *uses)
{
	vec_each(at, uses)
		w->code.items[at].imm = (int32_t)(w->code.count - at - 1);
}

static void bring_in(struct writer *w, int slot, code_register_list *uses)
{
	uint32_t done = new_target(w);

	put_load(w, 8, R_KEPT, R_HOOK, 8 * slot);
	put_if(w, BPF_JSLT, R_KEPT, STP_LEAST_POINTER, done);
	put_store_number(w, 8, R_STACK, ANSWER, 0);
	put_helper(w, BPF_FUNC_get_current_task_btf);
	put_move(w, BPF_REG_1, BPF_REG_0);
	put_move(w, BPF_REG_2, R_KEPT);
	put_callback(w, BPF_REG_3, uses);
	put_stack_address(w, BPF_REG_4, ANSWER);
	put_number(w, BPF_REG_5, 0);
	put_helper(w, BPF_FUNC_find_vma);
	put_load(w, 8, BPF_REG_0, R_STACK, ANSWER);
	put_if(w, BPF_JEQ, BPF_REG_0, 0, done);
	put_stack_address(w, BPF_REG_1, BYTE);
	put_number(w, BPF_REG_2, 1);
	put_move(w, BPF_REG_3, R_KEPT);
	put_helper(w, BPF_FUNC_copy_from_user);
	put_target(w, done);
}

/* It takes the task, the mapping and the address of ANSWER. */
static void write_judge(struct writer *w, const struct usher *usher)
{
	uint32_t done = new_target(w);

	put_load(w, 8, BPF_REG_0, BPF_REG_2, usher->flags_offset);
	put_number(w, BPF_REG_1, VM_NOT_PLAIN | VM_UFFD_MINOR_BITS);
	put(w, BPF_ALU64 | BPF_AND | BPF_X, BPF_REG_0, BPF_REG_1, 0, 0);
	put_if(w, BPF_JNE, BPF_REG_0, 0, done);
	put_store_number(w, 8, BPF_REG_3, 0, 1);
	put_target(w, done);
	put_exit(w, 0);
}

static void put_own_wait(struct writer *w, uint32_t if_clear)
{
	put_helper(w, BPF_FUNC_get_current_pid_tgid);
	put_move(w, R_KEPT, BPF_REG_0);
	put_wait_of(w, R_KEPT);
	put_load(w, 1, BPF_REG_0, R_KEPT, 0);
	put_if(w, BPF_JEQ, BPF_REG_0, 0, if_clear);
}

static void wait_for_loader(struct writer *w, const struct usher *usher, code_register_list *uses)
{
	uint32_t done = new_target(w);

	put_own_wait(w, done);
	put_helper(w, BPF_FUNC_ktime_get_ns);
	put_with(w, BPF_ADD, BPF_REG_0, STP_BPF_LONGEST_WAIT_NS);
	put_store(w, 8, R_STACK, DEADLINE, BPF_REG_0);
	put_load(w, 8, BPF_REG_0, R_HOOK, 8 * usher->ip);
	put_store(w, 8, R_STACK, CODE, BPF_REG_0);
	put_number(w, BPF_REG_1, STP_BPF_MOST_TURNS);
	put_callback(w, BPF_REG_2, uses);
	put_stack_address(w, BPF_REG_3, DEADLINE);
	put_number(w, BPF_REG_4, 0);
	put_helper(w, BPF_FUNC_loop);
	put_store_number(w, 1, R_KEPT, 0, 0);
	put_target(w, done);
}

/* BPF cannot sleep at will, but reading a task's memory as a debugger does gives the CPU to any who
 * want it.  This takes a count and the address of DEADLINE. */
static void write_turn_of_wait(struct writer *w)
{
	uint32_t stop = new_target(w);

	put_move(w, R_HOOK, BPF_REG_2);
	put_own_wait(w, stop);
	put_helper(w, BPF_FUNC_ktime_get_ns);
	put_load(w, 8, BPF_REG_1, R_HOOK, 0);
	put_branch(w, BPF_JMP | BPF_JGT | BPF_X, BPF_REG_0, BPF_REG_1, 0, stop);
	put_helper(w, BPF_FUNC_get_current_task_btf);
	put_move(w, BPF_REG_4, BPF_REG_0);
	put_stack_address(w, BPF_REG_1, BYTE);
	put_number(w, BPF_REG_2, 1);
	put_load(w, 8, BPF_REG_3, R_HOOK, CODE - DEADLINE);
	put_number(w, BPF_REG_5, 0);
	put_helper(w, BPF_FUNC_copy_from_user_task);
	put_exit(w, 0);
	put_target(w, stop);
	put_exit(w, 1);
}

instruction_list machine_usher(struct machine *m, const struct usher *usher)
{
	struct writer w = { .arena = m->image->arena };
	code_register_list judges = { 0 }, turns = { 0 };

	put_move(&w, R_HOOK, BPF_REG_1);
	vec_each(slot, &usher->pointers)
		bring_in(&w, (int)slot, &judges);
	put_move(&w, BPF_REG_1, R_HOOK);
	put_helper(&w, BPF_FUNC_get_attach_cookie);
	put_move(&w, BPF_REG_2, BPF_REG_0);
	put_pointer(&w, BPF_REG_1, STP_BPF_USHERS, offsetof(struct stp_bpf_ushers, token));
	put_load(&w, 8, BPF_REG_1, BPF_REG_1, 0);
	put_helper(&w, BPF_FUNC_get_numa_node_id);
	if (usher->may_wait)
		wait_for_loader(&w, usher, &turns);
	put_exit(&w, 0);
	start_callback(&w, &judges);
	if (judges.count)
		write_judge(&w, usher);
	start_callback(&w, &turns);
	if (turns.count)
		write_turn_of_wait(&w);
	finish_jumps(&w);
	return w.code;
}
