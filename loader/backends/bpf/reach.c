/* Keeps breakpoints out of the processes that the script has no interest in: see enum
 * stp_bpf_reach. The kernel puts a uprobe's into each process that has a thread with a perf event
 * for it. */
#include "loader/backends/bpf/uprobes.h"

#include "common/system/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* By its place among the flags, as the system's headers may lack it. */
static void set_inherit_thread(struct perf_event_attr *attributes)
{
	((uint8_t *)attributes)[offsetof(struct perf_event_attr, wakeup_events) - 4] |= 1 << 3;
}

#define MOST_SEARCHES 4 /* for threads that began meanwhile */
#define MOST_LINKS 8192

struct search {
	struct bpf_run *run;
	struct version *version;
	struct arena arena;
	struct table seen;
	bool has_found, has_failed;
};

/* The kernel never swaps events that are inherited and read at each sample. */
static void make_inherited(const struct bpf_run *run, struct perf_event_attr *attributes)
{
	attributes->inherit = 1;
	if (header_of(run)->reach == STP_BPF_TO_HEIRS)
		attributes->sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID;
}

static const struct perf_event_attr nothing = { .type = PERF_TYPE_SOFTWARE,
						.config = PERF_COUNT_SW_DUMMY };

void choose_reach(struct bpf_run *run)
{
	struct perf_event_attr attributes = nothing;

	if (run->tracefs < 0 || procfs_id(getpid()) != getpid())
		return;
	header_of(run)->reach = STP_BPF_TO_HEIRS;
	make_inherited(run, &attributes);
	if (open_perf_event(run, &attributes, 0, -1, (struct link){ .owner = &attributes }) < 0)
		header_of(run)->reach = STP_BPF_TO_HEIRS_UNSAFELY;
	close_links_of(run, &attributes);
}

/* With a thread of -1, it is for all.  The program goes on one that is not inherited, since the
 * kernel would take it away as soon as an heir ended. */
static bool open_event(struct bpf_run *run, struct version *version, uint32_t index, pid_t thread,
		       bool is_for_children)
{
	struct armed_event *armed = &version->events.items[index];
	struct perf_event_attr attributes = { .type = PERF_TYPE_TRACEPOINT,
					      .config = armed->event.id };
	struct link link = { .kind = armed->has_program ? LINK_PLAIN : LINK_UPROBE_EVENT,
			     .owner = version };
	int cpu = thread > 0 ? -1 : 0;

	if (!armed->has_program || thread < 0) {
		int event = open_perf_event(run, &attributes, thread, cpu, link);

		if (event < 0 || (!armed->has_program &&
				  !link_perf_event(run, event, run->uprobes->program->first,
						   version->layers.items[index].cookie, version)))
			return false;
		armed->has_program = true;
	}
	armed->is_narrow = thread > 0;
	make_inherited(run, &attributes);
	if (!is_for_children)
		set_inherit_thread(&attributes);
	return !armed->is_narrow || open_perf_event(run, &attributes, thread, cpu,
						    (struct link){ .owner = version }) >= 0;
}

/* A thread that has an event which is not inherited swaps nothing with its own children. */
static void set_apart(struct bpf_run *run, pid_t thread, const char *name)
{
	struct perf_event_attr attributes = nothing;

	if (header_of(run)->reach != STP_BPF_TO_HEIRS_UNSAFELY ||
	    table_get(&run->uprobes->set_apart, name))
		return;
	table_put(&run->arena, &run->uprobes->set_apart, arena_strdup(&run->arena, name), run);
	open_perf_event(run, &attributes, thread, -1, (struct link){ 0 });
}

static void reach_process(struct search *s, pid_t pid, bool is_for_children)
{
	DIR *threads = opendir(procfs_path(&s->arena, pid, "task"));

	for (const struct dirent *entry; threads && !s->has_failed && (entry = readdir(threads));) {
		pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
		const char *key = arena_printf(&s->arena, "%d %d", thread, is_for_children);

		if (thread <= 0 || table_get(&s->seen, key))
			continue;
		table_put(&s->arena, &s->seen, key, s);
		s->has_found = true;
		set_apart(s->run, thread, entry->d_name);
		for (uint32_t i = 0; i < s->version->events.count && !s->has_failed; i++)
			s->has_failed =
				s->run->links.count > MOST_LINKS ||
				(!open_event(s->run, s->version, i, thread, is_for_children) &&
				 errno != ESRCH);
	}
	if (threads)
		closedir(threads);
}

static void search_scope(struct search *s, pid_t scope)
{
	struct stp_bpf_question member = { .kind = STP_BPF_MEMBER };

	if (scope)
		reach_process(s, scope, false);
	else if (!header_of(s->run)->target)
		s->has_failed = true;
	else
		while (!s->has_failed &&
		       (member.subject = ask_for_word(s->run, "user_files", member)))
			reach_process(s, (pid_t)member.subject, true);
}

bool reach_processes(struct bpf_run *run, struct version *version)
{
	struct search s = { run, version, .has_found = true,
			    .has_failed = header_of(run)->reach == STP_BPF_TO_ALL };

	for (int i = 0; i < MOST_SEARCHES && s.has_found && !s.has_failed; i++) {
		s.has_found = false;
		vec_each(scope, &version->file->scopes)
			search_scope(&s, scope);
	}
	arena_free(&s.arena);
	for (uint32_t i = 0; (s.has_failed || s.has_found) && i < version->events.count; i++)
		if (!open_event(run, version, i, -1, false))
			return false;
	return true;
}

void widen_reach(struct bpf_run *run)
{
	vec_each(version, &run->uprobes->versions)
		vec_each(armed, &version->events)
			if (armed.is_narrow && !open_event(run, version, armed_index, -1, false))
				report_loss(run, version->path,
					    "cannot be probed in new processes, so hits may be "
					    "missing");
	header_of(run)->reach = STP_BPF_TO_ALL;
}
