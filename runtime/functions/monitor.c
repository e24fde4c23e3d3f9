/* The sites that --monitor shows: tapsets/monitor.stp. */
#include "compat/basics.h"
#include "core/timing.h"
#include "data/result.h"
#include "stp_operations.h"

/* NULL if there are not so many. */
static const struct stp_site *shown_site(s64 number)
{
	for (u32 i = 0; i < stp_module.use_count; i++)
		for (u32 j = 0; j < stp_module.uses[i].count; j++)
			if (stp_module.uses[i].sites[j].flags & STP_SITE_SWITCHED && !number--)
				return &stp_module.uses[i].sites[j];
	return STP_NULL;
}

STP_OPERATION(s64, stp_site_is_on, struct stp_context *c)
{
	const struct stp_site_timing *timing = stp_timing_of(c->site);

	return !timing || !READ_ONCE(timing->is_off);
}

STP_OPERATION(void, stp_switch_site, struct stp_context *c, s64 number, s64 is_on)
{
	for (u32 i = 0, seen = 0; i < stp_module.use_count; i++) {
		for (u32 j = 0; j < stp_module.uses[i].count; j++) {
			const struct stp_site *site = &stp_module.uses[i].sites[j];

			if (site->flags & STP_SITE_SWITCHED && (seen++ == number || number < 0))
				WRITE_ONCE(stp_timing_of(site)->is_off, !is_on);
		}
	}
}

STP_OPERATION(const char *, stp_site_status, struct stp_context *c, char *out, s64 number)
{
	const struct stp_site *site = shown_site(number);
	struct stp_sink sink = result_sink(out);

	if (!site)
		return "";
	const struct stp_site_timing *timing = stp_timing_of(site);
	u64 hits = READ_ONCE(timing->hits);
	const union stp_value values[] = {
		{ !timing->is_off }, { hits },
		{ timing->least },   { hits ? timing->cycles / hits : 0 },
		{ timing->most },    { .text = site->point },
	};

	stp_format(&sink, "%d %u %u %u %u %.200s\n", values);
	return sink_finish(&sink);
}
