/* Attaching to functions and statements, by the cheapest hook that misses nothing.
 *
 * A trampoline (fentry) costs a third of a kprobe.  But the kernel will not enter its program twice
 * on one CPU, so where the kernel preempts it misses hits, and kprobes are used. */
#include "loader/backends/bpf/run.h"

#include "common/files/files.h"
#include "common/target/kernel.h"
#include "stp_at.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

#define KPROBE_PMU "/sys/bus/event_source/devices/kprobe/type"

/* One link for many functions can follow only two calls for each function and CPU, so returns use
 * it only when there are many. */
#define LEAST_ENTRIES_TOGETHER 9
#define LEAST_RETURNS_TOGETHER 65

/* A function that merely starts with a call looks as if ftrace had it.  Among this many, it is
 * quicker to read ftrace's list than to find those by trying. */
#define LEAST_TO_READ_LIST 4000
#define MOST_SITE_OFFSET 4 /* past a landing pad */

/* Calls that return events can follow: of all of them, and of one. */
#define CALLS_IN_ALL 65536
#define LEAST_CALLS 64
#define MOST_CALLS 4096

enum half {
	ENTRY,
	RETURN,
};

static const char *const group_fields[] = { "entry_group", "return_group" };
static const char *const kprobe_fields[] = { "entry_program", "return_program" };
static const char *const trampoline_fields[] = { "fentry_program", "fexit_program" };

struct function {
	const text_list *entry;
	const char *name; /* MODULE:SYMBOL, or SYMBOL; "" if only its address can tell */
	uint64_t address; /* or 0 if that is hidden */
	enum stp_bpf_code code;
	bool is_wanted[2];
};

struct attacher {
	VEC(uint64_t) listed; /* ftrace's sites in order, or none if they are not known */
	struct bpf_run *run;
	VEC(struct function *) functions;
	uint32_t refused, untraceable;
};

static bool has_option(const struct function *f, enum stp_code_option option)
{
	return plan_number(f->entry, "options") & option;
}

/* A kernel that can change its mode says which it has in a variable. */
bool kernel_preempts(struct bpf_run *run)
{
	enum {
		MODE_FULL = 2
	};
	AUTO_BUFFER struct buffer word = { 0 };
	struct utsname system;
	int32_t mode;

	if (uname(&system) == 0 && !strstr(system.version, "PREEMPT"))
		return false;
	each_planned(entry, run, "preemption") {
		uint64_t address = address_at(run, plan_number(&entry, "address"));

		if (address &&
		    ask_with_mail(run, STP_BPF_PEEK, (int64_t[]){ (int64_t)address, sizeof(mode) },
				  NULL, &word) > 0) {
			memcpy(&mode, word.data, sizeof(mode));
			return mode >= MODE_FULL;
		}
	}
	return true;
}

/* Both halves or neither, since they must agree on what identifies a call.  The return may do the
 * entry's work too, and then that has no program. */
static void try_trampoline(struct bpf_run *run, struct function *f)
{
	uint32_t target = plan_number(f->entry, "btf_id");
	int links[2] = { -1, -1 };
	bool is_attached = target;

	for (int half = RETURN; half >= ENTRY && is_attached; half--) {
		struct loading how = { plan_number(f->entry, trampoline_fields[half]),
				       half == ENTRY ? BPF_TRACE_FENTRY : BPF_TRACE_FEXIT, target };
		bool is_needed = f->is_wanted[half] && how.number;
		const struct loaded *loaded = is_needed ? load_program(run, how) : NULL;

		links[half] = loaded ? bpf_raw_tracepoint_open(NULL, loaded->fd) : -1;
		is_attached = !is_needed || links[half] >= 0;
	}
	for (int half = RETURN; half >= ENTRY; half--) {
		if (is_attached && links[half] >= 0)
			add_link(run, (struct link){ links[half], LINK_PLAIN, NULL });
		else
			close_indirect(&links[half]);
		f->is_wanted[half] &= !is_attached;
	}
}

static bool suits_trampoline(const struct function *f)
{
	return plan_number(f->entry, trampoline_fields[ENTRY]) ||
	       plan_number(f->entry, trampoline_fields[RETURN]);
}

static bool suits_kprobe(const struct function *f)
{
	return plan_number(f->entry, kprobe_fields[ENTRY]) ||
	       plan_number(f->entry, kprobe_fields[RETURN]);
}

static int by_address(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

/* Linux has the list from 6.5. */
static void read_listed(struct attacher *a)
{
	AUTO_BUFFER struct buffer list = { 0 };
	AUTO_CLOSE int fd = open_tracefs(a->run)
				    ? openat(a->run->tracefs, "available_filter_functions_addrs",
					     O_RDONLY | O_CLOEXEC)
				    : -1;

	if (fd < 0 || !read_to_end(fd, &list))
		return;
	for (char *rest = list.data; rest && *rest;)
		vec_push(&a->run->arena, &a->listed, strtoull(strsep(&rest, "\n"), NULL, 16));
	if (a->listed.count)
		qsort(a->listed.items, a->listed.count, sizeof(uint64_t), by_address);
}

static bool is_listed(const struct attacher *a, uint64_t function)
{
	for (uint64_t site = function; site <= function + MOST_SITE_OFFSET;
	     site += MOST_SITE_OFFSET)
		if (bsearch(&site, a->listed.items, a->listed.count, sizeof(site), by_address))
			return true;
	return false;
}

static void locate(struct attacher *a, struct function *f)
{
	struct bpf_run *run = a->run;
	uint64_t address = plan_number(f->entry, "address");

	f->address = has_option(f, STP_CODE_ABSOLUTE) ? address : address_at(run, address);
	if (f->address && a->listed.count && has_option(f, STP_CODE_FTRACE_ONLY))
		f->code = is_listed(a, f->address) ? STP_BPF_TRACEABLE : STP_BPF_BREAKABLE;
	else if (f->address)
		f->code = ask(run, STP_BPF_EXAMINE, (int64_t)f->address, 0);
	else
		f->code = plan_number(f->entry, "offset") ? STP_BPF_BREAKABLE : STP_BPF_TRACEABLE;
	if (f->code != STP_BPF_TRACEABLE && has_option(f, STP_CODE_FTRACE_ONLY)) {
		f->is_wanted[ENTRY] = f->is_wanted[RETURN] = false;
		a->untraceable++;
	}
}

/* One function that ftrace refuses fails them all, so then each half is tried alone. */
static void attach_together(struct bpf_run *run, int program, struct function **functions,
			    uint32_t count, enum half half)
{
	AUTO_FREE unsigned long *addresses = xcalloc(count, sizeof(*addresses));
	AUTO_FREE const char **names = xcalloc(count, sizeof(*names));
	AUTO_FREE __u64 *cookies = xcalloc(count, sizeof(*cookies));
	LIBBPF_OPTS(bpf_link_create_opts, options, .kprobe_multi.cnt = count,
		    .kprobe_multi.flags = half == RETURN ? BPF_F_KPROBE_MULTI_RETURN : 0,
		    .kprobe_multi.cookies = cookies,
		    .kprobe_multi.addrs = functions[0]->address ? addresses : NULL,
		    .kprobe_multi.syms = functions[0]->address ? NULL : names);

	for (uint32_t i = 0; i < count; i++) {
		addresses[i] = functions[i]->address;
		names[i] = plan_text(functions[i]->entry, "symbol");
		cookies[i] = plan_number(functions[i]->entry, group_fields[half]);
	}
	int fd = bpf_link_create(program, 0, BPF_TRACE_KPROBE_MULTI, &options);

	if (fd >= 0) {
		add_link(run, (struct link){ fd, LINK_MANY_KPROBES, NULL });
		for (uint32_t i = 0; i < count; i++)
			functions[i]->is_wanted[half] = false;
	} else if (count > 1 && (errno == EINVAL || errno == ENOENT || errno == ESRCH)) {
		attach_together(run, program, functions, count / 2, half);
		attach_together(run, program, functions + count / 2, count - count / 2, half);
	}
}

static void try_together(struct attacher *a, enum half half, uint32_t least)
{
	VEC(struct function *) chosen = { 0 };

	vec_each(f, &a->functions)
		if (f->is_wanted[half] && f->code == STP_BPF_TRACEABLE && (f->address || *f->name))
			vec_push(&a->run->arena, &chosen, f);
	for (uint32_t first = 0, end; chosen.count >= least && first < chosen.count; first = end) {
		struct loading how = { plan_number(chosen.items[first]->entry, kprobe_fields[half]),
				       BPF_TRACE_KPROBE_MULTI, 0 };
		const struct loaded *loaded = load_program(a->run, how);

		for (end = first + 1; end < chosen.count; end++)
			if (plan_number(chosen.items[end]->entry, kprobe_fields[half]) !=
			    how.number)
				break;
		if (loaded)
			attach_together(a->run, loaded->fd, chosen.items + first, end - first,
					half);
	}
}

/* A kretprobe that perf makes can follow only ten calls at a time, and misses the rest; only an
 * event of tracefs can ask for more. */
static bool describe_kprobe(struct attacher *a, const struct function *f, enum half half,
			    struct perf_event_attr *out)
{
	struct bpf_run *run = a->run;
	uint64_t offset = plan_number(f->entry, "offset"),
		 calls = plan_number(f->entry, "maxactive");
	AUTO_BUFFER struct buffer type = { 0 };

	if (half == RETURN) {
		const char *place =
			f->address ? arena_printf(&run->arena, "%#" PRIx64, f->address) : f->name;
		uint64_t most = MIN(calls ?: MAX(CALLS_IN_ALL / a->functions.count, LEAST_CALLS),
				    MOST_CALLS);
		int id = new_trace_event(run, "kprobe_events",
					 arena_printf(&run->arena, "r%" PRIu64, most),
					 &(text_list){ &place, 1, 1 })
				 .id;

		*out = (struct perf_event_attr){ .type = PERF_TYPE_TRACEPOINT, .config = id };
		if (id >= 0)
			return true;
	}
	if (!read_file(KPROBE_PMU, &type))
		return false;
	*out = (struct perf_event_attr){ .type = strtol(buffer_text(&type), NULL, 10),
					 .config = half == RETURN,
					 .kprobe_func = f->address ? 0 : (uintptr_t)f->name,
					 .kprobe_addr = f->address ?: offset };
	return true;
}

static const char *why_refused(int error)
{
	switch (error) {
	case ENOENT:
		return file_exists(KPROBE_PMU) ? "there is no kernel code at that address"
					       : "this kernel lacks CONFIG_KPROBE_EVENTS";
	case EINVAL:
		return "the kernel allows BPF no probe there, nor in any function that is built "
		       "not to "
		       "be traced; probe a caller, or run the script as a module";
	case ERANGE:
		return "a breakpoint in a module's last function could crash this kernel; probe a "
		       "caller, or a function that it calls";
	case EILSEQ:
		return "no instruction starts at that address";
	case EBUSY:
		return "something else has patched that code";
	case EADDRNOTAVAIL:
		return "its name is not unique, and the kernel hides its address; run with the "
		       "right "
		       "to read /proc/kallsyms (CAP_SYSLOG)";
	default:
		return NULL;
	}
}

/* Returns 0, or an errno; or -1 if the program did not load. */
static int attach_alone(struct attacher *a, struct function *f, enum half half)
{
	struct loading how = { .number = plan_number(f->entry, kprobe_fields[half]) };
	const struct loaded *loaded = load_program(a->run, how);
	struct perf_event_attr attributes;

	if (!loaded)
		return explain_load(a->run, how) ? 0 : -1;
	if (f->code == STP_BPF_FRAGILE)
		return ERANGE;
	if (!f->address && !*f->name)
		return EADDRNOTAVAIL;
	int event = describe_kprobe(a, f, half, &attributes)
			    ? open_perf_event(a->run, &attributes, -1, 0,
					      (struct link){ .kind = LINK_KPROBE_EVENT })
			    : -1;

	if (!link_perf_event(a->run, event, loaded->fd, plan_number(f->entry, group_fields[half]),
			     NULL))
		return errno ?: EIO;
	f->is_wanted[half] = false;
	return 0;
}

static bool is_wanted(const struct function *f)
{
	return f->is_wanted[ENTRY] || f->is_wanted[RETURN];
}

/* A lone kprobe needs more rights than the other hooks do. */
static bool attach_rest(struct attacher *a, struct function *f)
{
	int error = 0;

	for (int half = RETURN; half >= ENTRY && !error && !a->run->is_stopping; half--)
		error = f->is_wanted[half] ? attach_alone(a, f, half) : 0;
	if (error == EACCES || error == EPERM) {
		if (f->is_wanted[ENTRY] && !f->is_wanted[RETURN])
			try_together(a, ENTRY, 1);
		if (is_wanted(f) && suits_trampoline(f))
			try_trampoline(a->run, f);
		for (int half = RETURN; half >= ENTRY; half--)
			try_together(a, half, 1);
	}
	if (error < 0 || !error || !is_wanted(f))
		return error >= 0;
	if (has_option(f, STP_CODE_OPTIONAL) && why_refused(error)) {
		a->refused++;
		return true;
	}
	errno = error;
	return cannot_attach(f->entry, why_refused(error));
}

static bool list_functions(struct attacher *a)
{
	struct arena *arena = &a->run->arena;

	each_planned(entry, a->run, "code") {
		if (plan_number(&entry, "is_relay") && !a->run->has_relay)
			continue;
		struct function *f = arena_new(arena, struct function);
		const char *module = plan_text(&entry, "module"),
			   *fault = fault_of_module(a->run, &entry);

		f->entry = &a->run->plan.entries.items[entry_index];
		f->name = arena_printf(arena, "%s%s%s", module, *module ? ":" : "",
				       plan_text(&entry, "symbol"));
		for (int half = ENTRY; half <= RETURN; half++)
			f->is_wanted[half] = !fault && plan_number(&entry, group_fields[half]);
		if (fault && !plan_number(&entry, "is_optional"))
			return cannot_attach(&entry, fault);
		a->refused += fault != NULL;
		vec_push(arena, &a->functions, f);
	}
	return true;
}

static void tell_of_left_out(struct attacher *a)
{
	if (a->refused)
		post_notice(
			a->run, STP_MESSAGE_WARNING,
			"the kernel allows no probe at %u of the %u places that matched; they are "
			"left out",
			a->refused, a->functions.count);
	if (a->untraceable)
		post_notice(
			a->run, STP_MESSAGE_WARNING,
			"%u of the %u functions that matched are left out, as the kernel was built "
			"not to trace them; a module can probe them",
			a->untraceable, a->functions.count);
}

bool attach_functions(struct bpf_run *run)
{
	struct attacher a = { .run = run };
	int preempts = -1;

	if (!list_functions(&a))
		return false;
	if (a.functions.count >= LEAST_TO_READ_LIST)
		read_listed(&a);
	vec_each(f, &a.functions) {
		if (preempts < 0 && suits_trampoline(f))
			preempts = kernel_preempts(run);
		if (is_wanted(f) && suits_trampoline(f) && (!preempts || !suits_kprobe(f)))
			try_trampoline(run, f);
		if (is_wanted(f) && !suits_kprobe(f))
			return cannot_attach(f->entry, "it takes a trampoline, which the kernel "
						       "refused; run the script as a module");
		if (is_wanted(f))
			locate(&a, f);
	}
	try_together(&a, RETURN, LEAST_RETURNS_TOGETHER);
	try_together(&a, ENTRY, LEAST_ENTRIES_TOGETHER);
	vec_each(f, &a.functions)
		if (!attach_rest(&a, f))
			return false;
	tell_of_left_out(&a);
	return true;
}

void note_silent_functions(struct bpf_run *run)
{
	const struct stp_bpf_header *header = header_of(run);
	uint32_t contexts = STP_BPF_DESKS + header->cpus * STP_BPF_LEVELS;

	each_planned(entry, run, "code") {
		uint64_t mark = plan_number(&entry, "mark");
		bool has_fired = !mark || mark >= header->context_size;

		for (uint64_t i = STP_BPF_DESKS; i < contexts && !has_fired; i++)
			has_fired = *(char *)heap_at(run, header->contexts +
								  i * header->context_size + mark);
		if (!has_fired)
			post_notice(run, STP_MESSAGE_WARNING,
				    "%s never fired.  If it should have, its callers may have "
				    "inlined it: "
				    "the kernel's debug package lets stap probe those copies too",
				    plan_text(&entry, "point"));
	}
}
