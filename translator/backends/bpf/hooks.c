/* Gathers the sites into groups, and the groups into programs. */
#include "common/target/cpu.h"
#include "runtime/providers/syscall.h"
#include "translator/backends/bpf/compiler.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

/* Up to this many functions or tracepoints each get a program of their own, which is quicker at a
 * hit.  More share one, which is quicker to load. */
#define MOST_OWN_PROGRAMS 8

/* Of calls that wait to return */
#define USUAL_PENDING_BYTES (512 << 10)
#define LEAST_PENDING 4096

#define MOST_MARKS 255

/* The sites of one event, and their groups.  Either may be NULL. */
struct event {
	ir_site_list sites;
	struct group *entry, *exit;
};

typedef VEC(struct event *) event_list;

const char *number_field(struct compiler *c, const char *name, int64_t value)
{
	return arena_printf(c->arena, "%s=%" PRId64, name, value);
}

const char *text_field(struct compiler *c, const char *name, const char *value)
{
	return arena_printf(c->arena, "%s=%s", name, value ?: "");
}

ir_site_list sites_of_kind(const struct compiler *c, enum stp_at_kind kind)
{
	ir_site_list sites = { 0 };

	vec_each(part, &c->program->parts)
		for (uint32_t i = 0; i < part->sites.count; i++)
			if (part->sites.items[i].at.kind == kind)
				vec_push(c->arena, &sites, &part->sites.items[i]);
	return sites;
}

static void add_member(struct compiler *c, struct group **group, const struct ir_site *site,
		       bool is_entry_half)
{
	*group = *group ?: arena_new(c->arena, struct group);
	if (site)
		vec_push(c->arena, &(*group)->members, ((struct member){ site, is_entry_half }));
}

static void keep_calls(struct compiler *c, struct event *event, uint32_t size)
{
	add_member(c, &event->entry, NULL, false);
	event->entry->keeps_call = event->exit->keeps_call = true;
	c->pending_size = MAX(c->pending_size, sizeof(struct stp_pending) + size);
	c->pending_count = MAX(c->pending_count, LEAST_PENDING);
	while (2 * c->pending_count * c->pending_size <= USUAL_PENDING_BYTES ||
	       c->pending_count < 2 * (uint64_t)c->program->limits.return_slots)
		c->pending_count *= 2;
}

static void make_groups(struct compiler *c, struct event *event)
{
	uint32_t size = 0;

	vec_each(site, &event->sites)
		add_member(c, site->flags & STP_SITE_RETURN ? &event->exit : &event->entry, site,
			   false);
	vec_each(site, &event->sites) {
		if (site->entry)
			add_member(c, &event->entry, site, true);
		size += share_size(site);
	}
	if (size)
		keep_calls(c, event, size);
}

static void add_to_event(struct compiler *c, struct table *events, const char *key,
			 const struct ir_site *site)
{
	struct event *event = table_get(events, key) ?: arena_new(c->arena, struct event);

	table_put(c->arena, events, key, event);
	vec_push(c->arena, &event->sites, site);
}

static event_list list_events(struct compiler *c, const struct table *table)
{
	event_list events = { 0 };

	vec_each(entry, &table->entries) {
		make_groups(c, entry.value);
		vec_push(c->arena, &events, entry.value);
	}
	return events;
}

/* For the entries or the returns of some events. */
static struct hook hook_for(struct compiler *c, enum bpf_program_type type,
			    struct event *const *events, uint32_t count, bool at_return)
{
	struct hook hook = { .type = type, .at_return = at_return };

	for (uint32_t i = 0; i < count; i++)
		if (at_return ? events[i]->exit : events[i]->entry)
			vec_push(c->arena, &hook.groups,
				 at_return ? events[i]->exit : events[i]->entry);
	place_groups(c, &hook);
	return hook;
}

static uint32_t program_for(struct compiler *c, struct hook hook, enum bpf_program_type type)
{
	hook.type = type;
	return hook.groups.count ? add_program(c, &hook) : 0;
}

static uint32_t address_of(const struct group *group)
{
	return group ? group->address : 0;
}

/* Timers, samples and watchpoints: each site is an event of its own. */
static void plan_single_site(struct compiler *c, const struct event *event, uint32_t number)
{
	const struct ir_site *site = event->sites.items[0];
	const struct stp_at *at = &site->at;
	const char *program = NUMBER("program", number), *point = TEXT("point", site->point);
	const char *group = NUMBER("group", event->entry->address);

	if (at->kind == STP_AT_PERF)
		manifest_add(&c->plan, "perf", program, group, point, NUMBER("type", at->perf.type),
			     NUMBER("config", at->perf.config), NUMBER("rate", at->perf.rate),
			     NULL);
	else if (at->kind == STP_AT_WATCHPOINT)
		manifest_add(&c->plan, "watchpoint", program, group, point,
			     NUMBER("address", at->watchpoint.address),
			     NUMBER("is_absolute", at->watchpoint.is_absolute),
			     NUMBER("length", at->watchpoint.length),
			     NUMBER("reads", at->watchpoint.reads), NULL);
	else
		manifest_add(&c->plan, at->kind == STP_AT_TIMER ? "timer" : "profile", program,
			     group, point, NUMBER("period", at->timer.period),
			     NUMBER("spread", at->timer.spread),
			     NUMBER("in_ticks", at->timer.in_ticks), NULL);
}

/* A step ends in a debug exception, where no kprobe can go, and nothing preempts a trampoline. */
static void plan_step(struct compiler *c, const struct event *event)
{
	const struct ir_site *site = event->sites.items[0];
	const char *ender = site->at.watchpoint.step_ender;
	struct hook hook = { .is_stepped = true };

	vec_push(c->arena, &hook.groups, event->entry);
	manifest_add(&c->plan, "code", TEXT("point", site->point), TEXT("symbol", ender),
		     NUMBER("btf_id", dbg_btf_id(c->kernel, ender, BTF_KIND_FUNC)),
		     NUMBER("entry_group", event->entry->address),
		     NUMBER("fentry_program", program_for(c, hook, PROGRAM_FENTRY)), NULL);
}

static void plan_single_sites(struct compiler *c, enum stp_at_kind kind, enum bpf_program_type type)
{
	ir_site_list sites = sites_of_kind(c, kind);
	struct table table = { 0 };

	vec_each(site, &sites)
		add_to_event(c, &table, arena_printf(c->arena, "%u", site_index), site);
	event_list events = list_events(c, &table);

	vec_each(event, &events)
		event->entry->key = event_index;
	struct hook hook = hook_for(c, type, events.items, events.count, false);

	hook.is_stepped = kind == STP_AT_WATCHPOINT && c->cpu->step_enders;
	uint32_t program = program_for(c, hook, type);

	vec_each(event, &events) {
		plan_single_site(c, event, program);
		if (hook.is_stepped)
			plan_step(c, event);
	}
}

static void plan_tracepoint(struct compiler *c, uint32_t program, const char *point,
			    const struct stp_at_tracepoint *at)
{
	const char *type = arena_printf(c->arena, "btf_trace_%s", at->name);

	manifest_add(&c->plan, "tracepoint",
		     NUMBER("btf_id", dbg_btf_id(c->kernel, type, BTF_KIND_TYPEDEF)),
		     NUMBER("program", program), TEXT("point", point), TEXT("name", at->name),
		     TEXT("module", at->module.name), TEXT("build_id", at->module.build_id),
		     TEXT("record_system", at->record_system),
		     NUMBER("is_optional", at->is_optional), NULL);
}

static uint32_t place_table(struct compiler *c, const uint32_t *addresses, uint32_t count)
{
	return image_add(&c->image, addresses, count * sizeof(*addresses), 8, true);
}

static void share_tracepoints(struct compiler *c, const event_list *events)
{
	struct hook hook = hook_for(c, PROGRAM_SHARED, events->items, events->count, false);
	uint32_t *addresses = arena_array(c->arena, uint32_t, events->count);

	vec_each(event, events)
		addresses[event_index] = event->entry->address;
	hook.table = place_table(c, addresses, events->count);
	add_program(c, &hook);
}

static void plan_tracepoints(struct compiler *c)
{
	ir_site_list sites = sites_of_kind(c, STP_AT_TRACEPOINT);
	struct table table = { 0 };

	vec_each(site, &sites)
		add_to_event(c, &table, site->at.tracepoint.name, site);
	event_list events = list_events(c, &table);

	if (events.count > MOST_OWN_PROGRAMS)
		share_tracepoints(c, &events);
	vec_each(event, &events) {
		struct stp_at_tracepoint at = event->sites.items[0]->at.tracepoint;

		vec_each(site, &event->sites) {
			at.is_optional &= site->at.tracepoint.is_optional;
			at.record_system = at.record_system ?: site->at.tracepoint.record_system;
		}
		if (events.count > MOST_OWN_PROGRAMS)
			vec_push(c->arena, &c->programs,
				 ((struct program_to_be){ .type = PROGRAM_STUB,
							  .sender = event_index }));
		else
			program_for(c, hook_for(c, PROGRAM_TRACEPOINT, &event, 1, false),
				    PROGRAM_TRACEPOINT);
		plan_tracepoint(c, c->programs.count, event->sites.items[0]->point, &at);
	}
}

/* 0 unless the site is the entry of a function that the kernel's own BTF has. */
static uint32_t function_id(struct compiler *c, const struct ir_site *site)
{
	if (!site->symbol || site->symbol_offset || site->at.code.module.name)
		return 0;
	return dbg_btf_id(c->kernel, site->symbol, BTF_KIND_FUNC);
}

/* A trampoline gives a function's arguments or its result, and no other register. */
static bool suits_trampoline(struct compiler *c, const struct event *event,
			     const struct hook *hooks)
{
	const struct cpu_hooks *cpu = &c->cpu->hooks;
	uint64_t given[2] = { 0, UINT64_C(1) << cpu->result };

	for (int i = 0; i < cpu->argument_count; i++)
		given[0] |= UINT64_C(1) << cpu->arguments[i];
	for (int i = 0; i < 2; i++) {
		struct ir_needs needs = needs_of_hook(c, &hooks[i]);

		if (needs.any_argument || needs.every_register || needs.registers & ~given[i])
			return false;
	}
	return function_id(c, event->sites.items[0]);
}

static void plan_code_event(struct compiler *c, const struct event *event, const uint32_t *programs)
{
	const struct ir_site *site = event->sites.items[0];
	const struct stp_at_code *code = &site->at.code;
	const struct group *first = event->entry ?: event->exit;
	uint32_t options = code->options, maxactive = c->program->limits.return_slots;

	vec_each(each, &event->sites) {
		options &= each->at.code.options | STP_CODE_ABSOLUTE;
		maxactive = MAX(maxactive, each->at.code.maxactive);
	}
	const char *module = code->module.name;
	int64_t address =
		module ? add_address(c, module, code->symbol, code->address) : code->address;
	bool is_optional =
		(options & (STP_CODE_OPTIONAL | STP_CODE_FTRACE_ONLY)) == STP_CODE_OPTIONAL;

	manifest_add(&c->plan, "code", TEXT("point", site->point), TEXT("module", module),
		     TEXT("build_id", code->module.build_id),
		     TEXT("symbol", module ? code->symbol : site->symbol),
		     NUMBER("offset", module ? (uint64_t)code->address : site->symbol_offset),
		     NUMBER("address", address), NUMBER("btf_id", function_id(c, site)),
		     NUMBER("options", options), NUMBER("is_optional", is_optional),
		     NUMBER("maxactive", maxactive),
		     NUMBER("mark", first->mark ? CONTEXT(own) + sizeof(struct stp_bpf_hit) +
							  first->mark - 1
						: 0),
		     NUMBER("entry_group", address_of(event->entry)),
		     NUMBER("return_group", address_of(event->exit)),
		     NUMBER("entry_program", event->entry ? programs[0] : 0),
		     NUMBER("return_program", event->exit ? programs[1] : 0),
		     NUMBER("fentry_program", programs[2]), NUMBER("fexit_program", programs[3]),
		     NULL);
}

/* A trampoline's return is given the arguments again, so an entry that only saves those needs no
 * hook of its own. */
static bool can_enter_late(const struct compiler *c, const struct event *event)
{
	if (!event->entry || !event->exit)
		return false;
	vec_each(member, &event->entry->members)
		if (!member.is_entry_half ||
		    c->routines[member.site->entry->number].needs.does_more)
			return false;
	return true;
}

static void plan_code_events(struct compiler *c, struct event *const *events, uint32_t count)
{
	struct hook hooks[2];
	uint32_t programs[4] = { 0 };

	for (int i = 0; i < 2; i++) {
		hooks[i] = hook_for(c, PROGRAM_KPROBE, events, count, i);
		programs[i] = program_for(c, hooks[i], PROGRAM_KPROBE);
	}
	if (count == 1 && suits_trampoline(c, events[0], hooks)) {
		if (can_enter_late(c, events[0]))
			hooks[1].late_entry = events[0]->entry;
		else
			programs[2] = program_for(c, hooks[0], PROGRAM_FENTRY);
		programs[3] = program_for(c, hooks[1], PROGRAM_FEXIT);
	}
	for (uint32_t i = 0; i < count; i++)
		plan_code_event(c, events[i], programs);
}

/* Kernel stacks are in the upper half of the address space, so these keys leave none 0. */
static void number_code_event(struct compiler *c, struct event *event, uint64_t number)
{
	if (event->entry && event->exit)
		event->entry->key = event->exit->key = -(number % 32768 << 48);
	vec_each(site, &event->sites) {
		struct group *first = event->entry ?: event->exit;

		if (site->at.code.options & STP_CODE_MAY_BE_INLINED && !first->mark &&
		    c->mark_count < MOST_MARKS)
			first->mark = ++c->mark_count;
		c->reads_addresses |= site->flags & STP_SITE_RETURN && opens_part(c, "stacks");
	}
}

static void plan_code(struct compiler *c)
{
	ir_site_list sites = sites_of_kind(c, STP_AT_CODE);
	struct table table = { 0 };

	vec_each(site, &sites) {
		const struct stp_at_code *code = &site->at.code;

		add_to_event(c, &table,
			     arena_printf(c->arena, "%s %s %" PRId64 " %d", code->module.name ?: "",
					  code->symbol ?: "", (int64_t)code->address,
					  code->options & STP_CODE_ABSOLUTE),
			     site);
	}
	event_list events = list_events(c, &table);
	uint32_t together = events.count > MOST_OWN_PROGRAMS ? events.count : 1;

	if ((events.count || opens_part(c, "uprobe") || opens_part(c, "process")) &&
	    address_of_symbol(c, "preempt_dynamic_mode") >= 0)
		manifest_add(&c->plan, "preemption",
			     NUMBER("address", address_of_symbol(c, "preempt_dynamic_mode")), NULL);
	vec_each(event, &events)
		number_code_event(c, event, event_index);
	for (uint32_t i = 0; i < events.count; i += together)
		plan_code_events(c, events.items + i, together);
}

/* As runtime/providers/syscall.c does.  Returns whether the call is remembered until its return. */
static bool group_call(struct compiler *c, struct event *event, const ir_site_list *sites,
		       int64_t row)
{
	bool never_returns = row == STP_ROW_exit || row == STP_ROW_exit_group;

	vec_each(site, sites)
		if ((site->at.syscall.row == row || site->at.syscall.row == STP_SYSCALL_ANY) &&
		    !(never_returns && site->flags & STP_SITE_RETURN))
			vec_push(c->arena, &event->sites, site);
	make_groups(c, event);
	if (!event->exit)
		return false;
	if (row == STP_ROW_rt_sigreturn || row == STP_ROW_sigreturn || row == STP_ROW_execveat)
		keep_calls(c, event, 0);
	if (row == STP_ROW_fork || row == STP_ROW_vfork || row == STP_ROW_clone ||
	    row == STP_ROW_clone3)
		event->exit->flags |= STP_GROUP_FORKS;
	event->exit->flags |= event->exit->keeps_call ? STP_GROUP_REMEMBERED : 0;
	return event->exit->keeps_call;
}

static void plan_syscall_hook(struct compiler *c, struct event *const *rows, bool at_return)
{
	struct hook hook = hook_for(c, PROGRAM_TRACEPOINT, rows, STP_SYSCALL_ROWS, at_return);
	uint32_t addresses[STP_SYSCALL_SLOTS];

	if (!hook.groups.count)
		return;
	for (uint32_t slot = 0; slot < STP_SYSCALL_SLOTS; slot++) {
		const struct event *event = rows[c->cpu->syscalls->rows[slot]];

		addresses[slot] = address_of(at_return ? event->exit : event->entry);
	}
	hook.is_of_syscalls = true;
	hook.table = place_table(c, addresses, STP_SYSCALL_SLOTS);
	plan_tracepoint(
		c, add_program(c, &hook), "system call probes",
		&(struct stp_at_tracepoint){ .name = at_return ? "sys_exit" : "sys_enter" });
}

/* The returns are attached first, so that no call is remembered that would never be released. */
static void plan_syscalls(struct compiler *c)
{
	static const int disguises[] = { STP_ROW_UNKNOWN, STP_ROW_execve };
	ir_site_list sites = sites_of_kind(c, STP_AT_SYSCALL);
	struct event *rows[STP_SYSCALL_ROWS];
	bool remembers = false;

	for (int row = 0; row < STP_SYSCALL_ROWS; row++) {
		rows[row] = arena_new(c->arena, struct event);
		remembers |= group_call(c, rows[row], &sites, row);
	}

	/* The return of a remembered call may show as one of these. */
	for (size_t i = 0; remembers && i < ARRAY_SIZE(disguises); i++) {
		add_member(c, &rows[disguises[i]]->exit, NULL, false);
		rows[disguises[i]]->exit->flags |= STP_GROUP_REMEMBERED;
	}
	plan_syscall_hook(c, rows, true);
	plan_syscall_hook(c, rows, false);
}

void plan_library_hook(struct compiler *c, const char *tracepoint, uint32_t arguments,
		       const char *handler, const char *purpose)
{
	struct hook hook = { .type = PROGRAM_TRACEPOINT,
			     .library_handler = handler,
			     .library_arguments = arguments };

	plan_tracepoint(c, add_program(c, &hook), purpose,
			&(struct stp_at_tracepoint){ .name = tracepoint });
}

void plan_library_kprobe(struct compiler *c, const char *function, const struct hook *hook,
			 const char *purpose)
{
	struct hook trampoline = *hook;
	bool is_relay = hook->type == PROGRAM_RELAY;
	uint32_t kprobe = add_program(c, hook);

	trampoline.type = PROGRAM_FENTRY;
	manifest_add(&c->plan, "code", TEXT("point", purpose), TEXT("symbol", function),
		     NUMBER("address", address_of_symbol(c, function)),
		     NUMBER("btf_id", dbg_btf_id(c->kernel, function, BTF_KIND_FUNC)),
		     NUMBER("entry_group", 1), NUMBER("entry_program", kprobe),
		     NUMBER("fentry_program", is_relay ? 0 : add_program(c, &trampoline)),
		     NUMBER("is_relay", is_relay), NULL);
}

void plan_hooks(struct compiler *c)
{
	if (opens_part(c, "target_set"))
		plan_library_hook(c, "sched_process_fork", 2, "stp_target_set_fork",
				  "probes that follow the target's children");
	plan_uprobes(c);
	plan_errands(c);
	plan_code(c);
	plan_tracepoints(c);
	plan_syscalls(c);
	if (c->pending_size)
		plan_library_hook(c, "sched_process_exit", 0, "stp_pending_task_ends",
				  "return probes");
	plan_single_sites(c, STP_AT_TIMER, PROGRAM_TIMER);
	plan_single_sites(c, STP_AT_PROFILE, PROGRAM_PERF);
	plan_single_sites(c, STP_AT_PERF, PROGRAM_PERF);
	plan_single_sites(c, STP_AT_WATCHPOINT, PROGRAM_PERF);
}
