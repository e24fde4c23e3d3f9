/* The state of a run, its settings, and its begin, end and error probes. */
#include "stp_ticks.h"
#include "compat/basics.h"
#include "core/buffers.h"
#include "stp_string.h"

u32 stp_state __read_mostly;

static u32 failures;

static const struct stp_site *phase_sites;
static u32 phase_count;
static bool has_error_probe;

/* If it succeeds it is a release, and in BPF a full barrier.  So a hit that claims its context
 * after find_hit() in bpf/desks.c has passed it sees that the run has stopped. */
static bool change_state(enum stp_state from, enum stp_state to)
{
	bool has_changed = __sync_bool_compare_and_swap(&stp_state, from, to);

	stp_move_gate();
	return has_changed;
}

void stp_session_stop(u32 failure)
{
	if (failure)
		__atomic_or_fetch(&failures, has_error_probe ? STP_FAILED_BY_ERROR : failure,
				  __ATOMIC_RELAXED);
	if (change_state(STP_STATE_STARTING, STP_STATE_STOPPING) ||
	    change_state(STP_STATE_RUNNING, STP_STATE_STOPPING))
		stp_wake_loader();
}

u32 stp_session_failed(void)
{
	return READ_ONCE(failures);
}

static int open_phases(const struct stp_site *sites, u32 count)
{
	phase_sites = sites;
	phase_count = count;
	for (u32 i = 0; i < count; i++)
		has_error_probe |= sites[i].at.phase.when == STP_PHASE_ERROR;
	return 0;
}

STP_PART(phase) = { .name = "phase", .open = open_phases };

/* Whatever ends the run passes over the remaining begin probes.  An error, though not a limit, also
 * passes over the remaining end probes. */
static bool phase_goes_on(enum stp_phase phase)
{
	if (stp_loader_was_killed())
		return false;
	if (phase == STP_PHASE_BEGIN)
		return !stp_stopping();
	return !!(stp_session_failed() & STP_FAILED_BY_ERROR) == (phase == STP_PHASE_ERROR);
}

static void run_alone(struct stp_context *c, const struct stp_site *site)
{
	c->site = site;
	c->entered++;
	c->recounted++;
	c->started = stp_ticks();
	site->handler(c);
	stp_end_timing(c);
	stp_finish_hit(c);
}

static void run_phase(struct stp_context *c, enum stp_phase phase)
{
	for (u32 i = 0; i < phase_count && phase_goes_on(phase); i++) {
		if (phase_sites[i].at.phase.when == phase)
			run_alone(c, &phase_sites[i]);
	}
}

void stp_run_first_probes(struct stp_context *c)
{
	run_phase(c, STP_PHASE_BEGIN);
}

/* Hits see all that the begin probes did: this pairs with stp_move_gate() in hit.c, and with the
 * acquire of stp_quick_enter() in bpf/quick.c. */
void stp_start_handling(void)
{
	change_state(STP_STATE_STARTING, STP_STATE_RUNNING);
}

void stp_run_last_probes(struct stp_context *c)
{
	stp_out_report_gaps(c);
	run_phase(c, STP_PHASE_END);
	run_phase(c, STP_PHASE_ERROR);
	stp_report_timing(c);
	stp_out_report_gaps(c);
}

int stp_set_parameter(const char *name, const char *text, const s64 *number)
{
	s64 size = stp_module.limits.string_size;

	for (u32 i = 0; i < stp_module.parameter_count; i++) {
		const struct stp_parameter *parameter = &stp_module.parameters[i];

		if (strcmp(parameter->name, name) != 0)
			continue;
		if (parameter->number && !number)
			return stp_start_error(-EDOM, "the global '%s' takes a number, not '%s'",
					       name, text);
		if (parameter->number)
			*parameter->number = *number;
		else if (strlen(text) < size)
			memcpy(memset(parameter->text, 0, size), text, strlen(text));
		else
			return stp_start_error(-E2BIG,
					       "the value for the global '%s' is longer than %lld "
					       "bytes; raise the limit with -DMAXSTRINGLEN=N",
					       name, size - 1);
		return 0;
	}
	return stp_start_error(-ENOENT, "the script has no global number or string '%s' to set",
			       name);
}
