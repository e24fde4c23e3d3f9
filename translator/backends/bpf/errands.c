/* The sites whose handlers the library runs: process events, input and procfs. */
#include "runtime/include/stp_procfs.h"
#include "translator/backends/bpf/compiler.h"

#include <sys/param.h>

#define BIT(event) (1U << (event))
#define BEGINS (BIT(STP_PROCESS_BEGIN) | BIT(STP_THREAD_BEGIN))

static void plan_process_hook(struct compiler *c, const char *function, const char *handler)
{
	plan_library_kprobe(c, function,
			    &(struct hook){ .type = PROGRAM_KPROBE, .library_handler = handler },
			    arena_printf(c->arena, "process events, at %s", function));
}

/* Returns whether there are tasks to greet. */
static bool plan_process_events(struct compiler *c)
{
	ir_site_list sites = sites_of_kind(c, STP_AT_PROCESS);
	unsigned events = 0;

	vec_each(site, &sites)
		events |= BIT(site->at.process.event);
	if (events & BEGINS) {
		plan_process_hook(c, "calculate_sigpending", "stp_process_task_starts");
		manifest_add(&c->plan, "greeting", NULL);
	}
	if (events & BIT(STP_PROCESS_BEGIN))
		plan_library_hook(c, "sched_process_exec", 0, "stp_process_program_starts",
				  "process events");
	if (events & BIT(STP_PROCESS_END))
		plan_process_hook(c, "begin_new_exec", "stp_process_program_ends");
	if (events & ~BEGINS)
		plan_process_hook(c, "do_exit", "stp_process_task_ends");
	return events & BEGINS;
}

static void plan_procfs(struct compiler *c)
{
	const struct stp_limits *limits = &c->program->limits;
	ir_site_list sites = sites_of_kind(c, STP_AT_PROCFS);

	vec_each(site, &sites) {
		const struct stp_at_procfs *at = &site->at.procfs;
		uint32_t size = (at->writes ? 0 : at->size ?: limits->procfs_bytes) ?: limits->string_size;

		c->errand_size = MAX(c->errand_size, sizeof(struct stp_procfs_value) + size);
		manifest_add(&c->plan, "procfs", TEXT("path", at->path), NUMBER("mode", at->mode),
			     NUMBER("writes", at->writes), NUMBER("size", size), NULL);
	}
}

void plan_errands(struct compiler *c)
{
	plan_procfs(c);
	if (plan_process_events(c) || opens_part(c, "procfs") ||
	    sites_of_kind(c, STP_AT_INPUT).count)
		add_program(c, &(struct hook){ .type = PROGRAM_ERRAND,
					       .library_handler = "stp_bpf_run_errand",
					       .library_arguments = 2 });
}
