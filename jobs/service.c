#include "jobs/service.h"

#include <stdlib.h>

static bool settle_metrics(const struct job *job)
{
	union endpoint endpoint;

	if (!endpoint_parse(job->metrics, &endpoint))
		return complain("--metrics takes " ENDPOINT_FORMS ", not '%s'", job->metrics);
	if (job->vm.wanted && (!endpoint_port(&endpoint) || endpoint.any.sa_family != AF_INET ||
			       endpoint.v4.sin_addr.s_addr != htonl(INADDR_LOOPBACK)))
		return complain("a guest is reached only through a fixed port of 127.0.0.1; "
				"give --metrics just a port, such as 9900");
	return true;
}

bool service_add_metrics(struct job *job, struct gate *gate, struct command *loader)
{
	struct arena *arena = job->arena;
	struct access access = job->metrics_access;
	const char *where = job->metrics;
	union endpoint endpoint;

	if (!where)
		return true;
	if (job->vm.wanted && endpoint_parse(where, &endpoint)) {
		uint16_t port = endpoint_port(&endpoint);

		if (!gate_open(gate, &endpoint, &access))
			return false;
		vec_push(arena, &job->vm.forwards,
			 ((struct vm_forward){ endpoint_port(&gate->inner), port }));
		where = arena_printf(arena, "0.0.0.0:%u", port);
		access = (struct access){ .token = gate->token };
	}
	command_add(arena, loader, "--metrics", where, access.is_public ? "--metrics-public" : NULL,
		    NULL);
	if (!access.token)
		return true;
	command_add(arena, loader, "--metrics-token-env", ACCESS_TOKEN_VARIABLE, NULL);
	if (job->remote.hosts.count)
		vec_push(arena, &job->remote.settings,
			 arena_printf(arena, ACCESS_TOKEN_VARIABLE "=%s", access.token));
	else
		setenv(ACCESS_TOKEN_VARIABLE, access.token, 1);
	return true;
}

static bool settle_flight_recorder(struct job *job)
{
	const char *needs_loader = job->metrics					 ? "--metrics"
				   : text_list_has(&job->loader_flags, "-T")	 ? "-T"
				   : text_list_has(&job->loader_flags, "--json") ? "--json"
										 : NULL;

	if (job->vm.wanted)
		return complain("-F leaves a script running, but the guest of --vm ends with stap; "
				"try both -F and staprun -A inside one --vm-shell");
	if (job->settings.command)
		return complain("-F returns at once, so it cannot go with -c; start the command "
				"yourself, and give its id to -x");
	if (needs_loader && !job->output)
		return complain("-F alone leaves no loader running; add -o FILE, or give %s to "
				"staprun -A",
				needs_loader);
	vec_push(job->arena, &job->loader_flags, job->output ? "-D" : "-L");
	return true;
}

bool service_settle(struct job *job)
{
	if (!job->metrics && text_list_has(&job->loader_flags, "--metrics-only"))
		return complain("--metrics-only chooses what --metrics serves, so it needs "
				"--metrics PORT");

	/* A guest ends with its loader, so nothing could attach again. */
	if (job->vm.wanted)
		vec_push(job->arena, &job->loader_flags, "--no-detach");
	return access_is_sound(&job->metrics_access, job->metrics) &&
	       (!job->metrics || settle_metrics(job)) &&
	       (!job->flight_recorder || settle_flight_recorder(job));
}
