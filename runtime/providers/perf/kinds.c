/* The kinds of core.  A hybrid processor has a PMU for each, with raw events of its own, and the
 * kernel gives a task's event to just one of them.  Context: process. */
#include <linux/perf_event.h>

#include "compat/compat.h"
#include "providers/attach.h"
#include "providers/perf/perf.h"

#define NAME_SIZE 32

static struct kind {
	int type; /* of its PMU */
	char name[NAME_SIZE];
} kinds[STP_PERF_MOST_KINDS];

static u32 kind_count;

bool stp_perf_is_of_cores(const struct stp_site *site)
{
	s64 type = site->at.perf.type;

	for (u32 i = 0; i < kind_count; i++)
		if (kinds[i].type == type)
			return true;
	return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW;
}

/* The kernel gives a CPU's cycles to the PMU that it has.  Returns whether there may be others. */
static bool ask_cpu(int cpu, struct kind *kind)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_HARDWARE,
					.config = PERF_COUNT_HW_CPU_CYCLES,
					.disabled = true };
	struct perf_event *event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	bool is_hybrid;

	*kind = (struct kind){ 0 };
	if (IS_ERR(event))
		return PTR_ERR(event) == -ENODEV; /* it has just gone offline */
	kind->type = event->pmu->type;
	strscpy(kind->name, event->pmu->name ?: "", sizeof(kind->name));
	is_hybrid = event->pmu->capabilities & PERF_PMU_CAP_EXTENDED_HW_TYPE;
	perf_event_release_kernel(event);
	return is_hybrid;
}

static void find_kinds(void)
{
	int cpu;

	for_each_online_cpu(cpu) {
		struct kind kind;
		bool is_hybrid = ask_cpu(cpu, &kind);
		u32 i = 0;

		while (i < kind_count && kinds[i].type != kind.type)
			i++;
		if (kind.type && i == kind_count && i < ARRAY_SIZE(kinds))
			kinds[kind_count++] = kind;
		if (!is_hybrid)
			break;
	}
}

/* What follows `.pmu("` in its point, or NULL. */
static const char *name_asked_for(const struct stp_site *site)
{
	static const char start[] = ".pmu(\"";
	const char *at = strstr(site->point, start);

	return at ? at + sizeof(start) - 1 : NULL;
}

static bool counts_on(const struct stp_site *site, const struct kind *kind)
{
	const char *name = name_asked_for(site);
	s64 type = site->at.perf.type;
	u32 chosen = site->at.perf.config >> PERF_PMU_TYPE_SHIFT;

	if (name)
		return str_has_prefix(name, kind->name) && name[strlen(kind->name)] == '"';
	if (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE)
		return !chosen || chosen == kind->type;
	return type == PERF_TYPE_RAW || type == kind->type;
}

u32 stp_perf_pmus(const struct stp_site *site, int pmus[STP_PERF_MOST_KINDS])
{
	u32 count = 0;

	if (kind_count < 2 || !stp_perf_is_of_cores(site)) {
		pmus[0] = 0;
		return 1;
	}
	for (u32 i = 0; i < kind_count; i++)
		if (counts_on(site, &kinds[i]))
			pmus[count++] = kinds[i].type;
	return count;
}

int stp_perf_pmu_of_cpu(const struct stp_site *site, int cpu)
{
	struct kind kind;

	if (kind_count < 2 || !stp_perf_is_of_cores(site))
		return 0;
	ask_cpu(cpu, &kind);
	return !kind.type || counts_on(site, &kind) ? kind.type : -1;
}

static int check_site(const struct stp_site *site)
{
	char cause[160 + STP_PERF_MOST_KINDS * NAME_SIZE];
	u32 matches = 0, length;

	for (u32 i = 0; i < kind_count; i++)
		matches += counts_on(site, &kinds[i]);
	if (!kind_count || !stp_perf_is_of_cores(site) || matches == 1 ||
	    (matches && site->at.perf.type != PERF_TYPE_RAW))
		return 0;
	length = scnprintf(cause, sizeof(cause), "%s; name one with .pmu(), or with -e PMU/EVENT/:",
			   matches ? "a raw event is another on each kind of core"
				   : "this processor has no such kind of core");
	for (u32 i = 0; i < kind_count; i++)
		length += scnprintf(cause + length, sizeof(cause) - length, " %s", kinds[i].name);
	return stp_attach_error(-EINVAL, site, cause);
}

int stp_perf_check_kinds(void)
{
	int error = 0;

	for (u32 i = 0; !error && i < stp_perf_site_count; i++) {
		if (stp_perf_sites[i].at.perf.type == PERF_TYPE_SOFTWARE)
			continue;
		if (!kind_count)
			find_kinds();
		error = check_site(&stp_perf_sites[i]);
	}
	return error;
}
