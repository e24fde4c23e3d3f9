/* begin, end, error and never: the probe points of the run itself. */
#include "translator/providers/provider.h"

static void resolve_phase(struct resolution *r)
{
	const char *name = r->point->components.items[0].name;
	struct site *site = resolution_add(r);

	site->order = point_number(r->point, name, 0);
	site->at.phase.when = STP_PHASE_ERROR;
	if (same_text(name, "begin"))
		site->at.phase.when = STP_PHASE_BEGIN;
	else if (same_text(name, "end"))
		site->at.phase.when = STP_PHASE_END;
}

static const struct provider phase_provider = {
	.patterns = (const char *const[]){ "begin", "begin(number)", "end", "end(number)", "error",
					   "error(number)", NULL },
	.kind = STP_AT_PHASE,
	.phase = PHASE_ALONE,
	.resolve = resolve_phase,
};

/* With nothing to arm it, the handler is checked and compiled, and never runs. */
static void resolve_never(struct resolution *r)
{
	resolution_add(r);
}

static const struct provider never_provider = {
	.patterns = (const char *const[]){ "never", NULL },
	.phase = PHASE_ALONE,
	.resolve = resolve_never,
};

const struct provider *const script_providers[] = { &phase_provider, &never_provider, NULL };
