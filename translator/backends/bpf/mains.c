/* The main function of each program.  It copies what its handlers need from the kernel's context to
 * their own, finds the group that is to run, and runs it. */
#include "common/target/cpu.h"
#include "runtime/include/stp_bpf.h"
#include "runtime/include/stp_bpf_user.h"
#include "runtime/include/stp_perf.h"
#include "runtime/providers/syscall.h"
#include "translator/backends/bpf/compiler.h"

#define SYSCALL_PARAMETERS 6
#define MOST_TRACEPOINT_ARGUMENTS 12 /* BPF can attach to none with more */

struct main {
	struct compiler *c;
	struct builder b;
	const struct hook *hook;
	const struct cpu_hooks *cpu;
	struct ir_needs needs;
	struct code_value context;
	struct code_block *done;
	enum bpf_program_type type;
};

static struct code_value from_hook(struct main *m, enum code_hook what, int64_t offset)
{
	if (what == HOOK_POINTEE)
		m->type = PROGRAM_TYPED_TRACEPOINT;
	return code_add(&m->b,
			(struct code_step){ .kind = CODE_HOOK, .op = what, .offset = offset }, NULL,
			0);
}

static struct code_value hook_word(struct main *m, int64_t index)
{
	return from_hook(m, HOOK_WORD, 8 * index);
}

static void set(struct main *m, size_t offset, struct code_value value)
{
	code_store(&m->b, 8, m->context, (int64_t)offset, value);
}

static void set_argument(struct main *m, size_t index, struct code_value value)
{
	set(m, HIT(args) + 8 * index, value);
}

static void set_register(struct main *m, size_t slot, struct code_value value)
{
	set(m, HIT(regs) + 8 * slot, value);
}

static bool needs_argument(const struct main *m, uint32_t index)
{
	return m->needs.any_argument || m->needs.arguments >> index & 1;
}

static bool asks_for_registers(const struct main *m)
{
	return m->needs.any_argument || m->needs.every_register;
}

/* add_program() takes them back, as a later hit may use them without asking. */
static void offer_registers(struct main *m)
{
	if (asks_for_registers(m))
		set(m, CONTEXT(regs), code_plus(&m->b, m->context, HIT(regs)));
}

static bool keeps_calls(const struct hook *hook)
{
	vec_each(group, &hook->groups)
		if (group->keeps_call)
			return true;
	return false;
}

static struct code_value group_by_cookie(struct main *m)
{
	if (!m->hook->groups.count)
		return code_number(0);
	return m->hook->groups.count == 1
		       ? code_number(m->hook->groups.items[0]->address)
		       : from_hook(m, HOOK_BY_HELPER, BPF_FUNC_get_attach_cookie);
}

static struct code_value group_in_table(struct main *m, struct code_value index)
{
	struct code_value offset = code_compute(&m->b, BPF_LSH, index, code_number(2));

	return code_load(&m->b, 4, code_plus(&m->b, offset, m->hook->table), 0);
}

/* The kernel's context starts with a struct pt_regs. */
static void copy_registers(struct main *m)
{
	for (int slot = 0; slot < m->cpu->slot_count; slot++)
		if (asks_for_registers(m) || m->needs.registers >> slot & 1)
			set_register(m, slot, hook_word(m, slot));
	offer_registers(m);
}

/* At a breakpoint, the instruction pointer has moved on. */
static void correct_address(struct main *m)
{
	struct code_value function = from_hook(m, HOOK_BY_HELPER, BPF_FUNC_get_func_ip);
	struct code_block *done = code_new_block(&m->b);

	set_register(m, m->cpu->ip, function);
	code_branch(&m->b, BPF_JNE, function, code_number(0), done);
	set_register(m, m->cpu->ip,
		     code_plus(&m->b, hook_word(m, m->cpu->ip), -m->cpu->breakpoint_size));
	code_place(&m->b, done);
}

static struct code_value enter_by_kprobe(struct main *m)
{
	bool at_return = m->hook->at_return;

	copy_registers(m);
	if (!at_return && (asks_for_registers(m) || m->needs.registers >> m->cpu->ip & 1))
		correct_address(m);
	if (keeps_calls(m->hook))
		set(m, HIT(key),
		    code_plus(&m->b, hook_word(m, m->cpu->sp), at_return ? -m->cpu->call_size : 0));
	return group_by_cookie(m);
}

static void copy_arguments(struct main *m, uint64_t registers)
{
	for (int i = 0; i < m->cpu->argument_count; i++)
		if (registers >> m->cpu->arguments[i] & 1)
			set_register(m, m->cpu->arguments[i], hook_word(m, i));
}

/* Both of a function's programs get their context from one frame of the kernel's trampoline.  The
 * result's register may be an argument's too. */
static struct code_value enter_by_trampoline(struct main *m)
{
	const struct group *late = m->hook->late_entry;
	bool has_result = m->hook->at_return && m->needs.registers;
	struct code_value result = has_result ? from_hook(m, HOOK_RESULT, 0) : code_number(0);

	if (!m->hook->at_return)
		copy_arguments(m, m->needs.registers);
	if (late) {
		vec_each(member, &late->members)
			copy_arguments(m,
				       m->c->routines[member.site->entry->number].needs.registers);
		enter_late(m->c, &m->b, late);
	} else if (keeps_calls(m->hook)) {
		set(m, HIT(key), from_hook(m, HOOK_ADDRESS, 0));
	}
	if (has_result)
		set_register(m, m->cpu->result, result);
	return group_by_cookie(m);
}

static struct code_value enter_by_step(struct main *m)
{
	struct code_value group = group_by_cookie(m);

	m->needs.every_register = true;
	set(m, HIT(key), hook_word(m, 0));
	offer_registers(m);
	code_branch(&m->b, BPF_JEQ, LIBRARY(m, "stp_access_was_made", m->context, group),
		    code_number(0), m->done);
	return group;
}

static struct code_value enter_by_perf(struct main *m)
{
	struct code_value group = group_by_cookie(m);

	m->needs.every_register |= m->hook->is_stepped;
	copy_registers(m);
	if (m->hook->is_stepped)
		code_branch(&m->b, BPF_JNE, LIBRARY(m, "stp_access_waits", m->context, group),
			    code_number(0), m->done);
	if (needs_argument(m, STP_PERF_PERIOD) || opens_part(m->c, "sampler"))
		set_argument(m, STP_PERF_PERIOD, hook_word(m, m->cpu->slot_count));
	if (opens_part(m->c, "sampler"))
		set_argument(m, STP_PERF_SITE,
			     code_load(&m->b, 8, group, offsetof(struct stp_group, key)));
	return group;
}

/* The relay has an usher's token and cookie as its arguments. */
static struct code_value enter_by_uprobe(struct main *m)
{
	struct builder *b = &m->b;
	struct code_value regs = code_plus(b, m->context, HIT(regs)), cookie, ip;

	m->needs.every_register |= m->hook->has_spots;
	if (m->hook->type == PROGRAM_RELAY) {
		code_branch(b, BPF_JNE, hook_word(m, m->cpu->arguments[0]),
			    code_load(b, 8, code_number(0),
				      STP_BPF_HEADER + offsetof(struct stp_bpf_header, token)),
			    m->done);
		cookie = hook_word(m, m->cpu->arguments[1]);
		LIBRARY(m, "stp_fetch_user_registers", m->context);
		offer_registers(m);
		ip = code_load(b, 8, regs, 8L * m->cpu->ip);
	} else {
		cookie = m->hook->only_cookie
				 ? code_number((int64_t)m->hook->only_cookie)
				 : from_hook(m, HOOK_BY_HELPER, BPF_FUNC_get_attach_cookie);
		copy_registers(m);
		ip = hook_word(m, m->cpu->ip);
	}
	struct code_value index = code_compute(b, BPF_AND, ip, code_low_half(b, cookie));
	struct code_value found = code_load(
		b, 4,
		code_compute(b, BPF_ADD, code_compute(b, BPF_RSH, cookie, code_number(32)),
			     code_compute(b, BPF_LSH, index, code_number(2))),
		0);
	struct code_block *plain = code_new_block(b);

	if (m->hook->has_spots) {
		code_branch(b, BPF_JEQ,
			    code_compute(b, BPF_AND, found, code_number(STP_BPF_IS_SPOT)),
			    code_number(0), plain);
		LIBRARY(m, "stp_spot_hit", code_plus(b, found, -STP_BPF_IS_SPOT), regs);
		code_jump(b, m->done);
	}
	code_place(b, plain);
	if (needs_argument(m, 0))
		set_argument(m, 0, ip);
	return found;
}

static struct code_value enter_by_tracepoint(struct main *m)
{
	for (int i = 0; i < MOST_TRACEPOINT_ARGUMENTS; i++)
		if (m->needs.arguments >> i & 1)
			set_argument(m, i, hook_word(m, i));
	if (m->hook->type == PROGRAM_SHARED)
		return group_in_table(m, from_hook(m, HOOK_SENDER, 0));
	return code_number(m->hook->groups.count ? m->hook->groups.items[0]->address : 0);
}

static void describe_native_call(struct main *m, struct code_value slot)
{
	bool is_kept = keeps_calls(m->hook) || m->hook->at_return;

	for (int i = 0; i < SYSCALL_PARAMETERS; i++)
		if (needs_argument(m, i))
			set_argument(m, i,
				     from_hook(m, HOOK_POINTEE, 8L * m->cpu->syscall_arguments[i]));
	if (is_kept || needs_argument(m, STP_SYSCALL_COMPAT))
		set_argument(m, STP_SYSCALL_COMPAT, code_number(0));
	if (is_kept || needs_argument(m, STP_SYSCALL_NUMBER))
		set_argument(m, STP_SYSCALL_NUMBER, slot);
	if (is_kept || needs_argument(m, STP_SYSCALL_SLOT))
		set_argument(m, STP_SYSCALL_SLOT, slot);
}

static struct code_value number_at_return(struct main *m)
{
	m->type = PROGRAM_TYPED_TRACEPOINT;
	return code_add(&m->b,
			(struct code_step){ .kind = CODE_HOOK,
					    .op = HOOK_POINTEE,
					    .size = m->cpu->syscall_number_size,
					    .offset = 8L * m->cpu->syscall_number },
			NULL, 0);
}

static bool needs_settling(const struct hook *hook)
{
	vec_each(group, &hook->groups)
		if (group->flags)
			return true;
	return false;
}

/* The tracepoint gives the user's registers, and then the call's number or its result. */
static struct code_value enter_by_syscall(struct main *m)
{
	struct builder *b = &m->b;
	struct code_block *odd = code_new_block(b), *described = code_new_block(b);
	bool at_return = m->hook->at_return,
	     has_key = keeps_calls(m->hook) || m->needs.every_register || m->needs.registers;
	struct code_value number = at_return ? number_at_return(m) : hook_word(m, 1);
	uint32_t group = code_register(b);

	if (at_return || needs_argument(m, STP_SYSCALL_RESULT))
		set_argument(m, STP_SYSCALL_RESULT, at_return ? hook_word(m, 1) : code_number(0));
	code_branch(b, BPF_JGE, number, code_number(STP_SYSCALL_NUMBERS), odd);
	code_branch(b, BPF_JNE,
		    LIBRARY(m, "stp_quick_is_compat_call", number, code_number(at_return)),
		    code_number(0), odd);
	code_move(b, group, group_in_table(m, number));
	code_branch(b, BPF_JEQ, code_read(group), code_number(0), m->done);
	describe_native_call(m, number);
	if (has_key)
		set(m, HIT(key), hook_word(m, 0));
	code_jump(b, described);
	odd->is_rare = true;
	code_place(b, odd);
	set(m, HIT(key), hook_word(m, 0));
	set_argument(m, STP_SYSCALL_NUMBER, number);
	code_move(b, group, group_in_table(m, LIBRARY(m, "stp_describe_odd_call", m->context)));
	if (!needs_settling(m->hook))
		code_branch(b, BPF_JEQ, code_read(group), code_number(0), m->done);
	code_place(b, described);
	if (needs_settling(m->hook)) {
		code_move(b, group,
			  LIBRARY(m, "stp_quick_settle_return", m->context, code_read(group),
				  code_number(m->hook->table)));
		code_branch(b, BPF_JEQ, code_read(group), code_number(0), m->done);
	}
	if (m->needs.every_register || m->needs.registers)
		LIBRARY(m, "stp_fetch_call_registers", m->context);
	offer_registers(m);
	return code_read(group);
}

static struct code_value enter(struct main *m)
{
	switch (m->hook->type) {
	case PROGRAM_KPROBE:
		return enter_by_kprobe(m);
	case PROGRAM_FENTRY:
	case PROGRAM_FEXIT:
		return m->hook->is_stepped ? enter_by_step(m) : enter_by_trampoline(m);
	case PROGRAM_PERF:
		return enter_by_perf(m);
	case PROGRAM_UPROBE:
	case PROGRAM_RELAY:
		return enter_by_uprobe(m);
	case PROGRAM_TIMER:
		return hook_word(m, 0);
	default:
		return m->hook->is_of_syscalls ? enter_by_syscall(m) : enter_by_tracepoint(m);
	}
}

uint32_t add_program(struct compiler *c, const struct hook *hook)
{
	struct code_function *function = code_new_function(c->arena, "the way into a probe");
	struct main m = { .c = c,
			  .b = code_start(c->arena, function, 0),
			  .hook = hook,
			  .cpu = &c->cpu->hooks,
			  .needs = needs_of_hook(c, hook),
			  .context = code_read(CODE_FRAME),
			  .type = hook->type };

	function->is_main = true;
	function->is_patient = hook->type == PROGRAM_TIMER || hook->type == PROGRAM_ERRAND;
	m.done = code_new_block(&m.b);
	m.needs.arguments |= (1U << hook->library_arguments) - 1;
	if (opens_part(c, "stacks"))
		set(&m, HIT(stack_size), code_number(0));
	struct code_value group = enter(&m);

	if (hook->library_handler)
		LIBRARY(&m, hook->library_handler, m.context);
	else if (hook->groups.count)
		code_call(&m.b, group_runner(c, hook), WISH_WHOLE, CODE_VALUES(m.context, group));
	code_place(&m.b, m.done);
	if (asks_for_registers(&m))
		set(&m, CONTEXT(regs), code_number(0));
	vec_push(c->arena, &c->programs,
		 ((struct program_to_be){ .type = m.type, .main = function }));
	return c->programs.count;
}
