#include "commands/profile/events.h"

#include "commands/profile/profile.h"
#include "translator/support/diag.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HARDWARE(name, config)                                                                     \
	{                                                                                          \
		name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config, 0, NULL                          \
	}
#define SOFTWARE(name, config)                                                                     \
	{                                                                                          \
		name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config, 0, NULL                          \
	}

typedef VEC(struct perf_choice) choice_list;

/* The names are those that perf(1) has made familiar. */
static const struct perf_choice plain_events[] = {
	HARDWARE("cycles", CPU_CYCLES),
	HARDWARE("cpu-cycles", CPU_CYCLES),
	HARDWARE("instructions", INSTRUCTIONS),
	HARDWARE("cache-references", CACHE_REFERENCES),
	HARDWARE("cache-misses", CACHE_MISSES),
	HARDWARE("branches", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-instructions", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-misses", BRANCH_MISSES),
	HARDWARE("bus-cycles", BUS_CYCLES),
	HARDWARE("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND),
	HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND),
	HARDWARE("ref-cycles", REF_CPU_CYCLES),
	SOFTWARE("cpu-clock", CPU_CLOCK),
	SOFTWARE("task-clock", TASK_CLOCK),
	SOFTWARE("page-faults", PAGE_FAULTS),
	SOFTWARE("minor-faults", PAGE_FAULTS_MIN),
	SOFTWARE("major-faults", PAGE_FAULTS_MAJ),
	SOFTWARE("context-switches", CONTEXT_SWITCHES),
	SOFTWARE("cpu-migrations", CPU_MIGRATIONS),
	SOFTWARE("alignment-faults", ALIGNMENT_FAULTS),
	SOFTWARE("emulation-faults", EMULATION_FAULTS),
};

/* These two are in the order of the kernel's numbers. */
static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
				      "iTLB",	   "branch",	"node" };
static const char *const accesses[] = { "loads",	"load-misses", "stores",
					"store-misses", "prefetches",  "prefetch-misses" };

static choice_list all_events(struct arena *arena)
{
	choice_list events = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(plain_events); i++)
		vec_push(arena, &events, plain_events[i]);
	for (size_t cache = 0; cache < ARRAY_SIZE(caches); cache++) {
		for (size_t access = 0; access < ARRAY_SIZE(accesses); access++) {
			struct perf_choice event = {
				.name = arena_printf(arena, "%s-%s", caches[cache],
						     accesses[access]),
				.type = PERF_TYPE_HW_CACHE,
				.config = cache | access / 2 << 8 | access % 2 << 16,
			};

			vec_push(arena, &events, event);
		}
	}
	return events;
}

text_list event_names(struct arena *arena)
{
	choice_list events = all_events(arena);
	text_list names = { 0 };

	vec_each(event, &events)
		vec_push(arena, &names, event.name);
	return names;
}

static bool find_event(struct arena *arena, char *name, struct perf_choice *found)
{
	size_t digits = *name == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;
	choice_list events = all_events(arena);

	if (digits && digits <= 16 && !name[1 + digits]) {
		*found = (struct perf_choice){ name, PERF_TYPE_RAW, strtoull(name + 1, NULL, 16), 0,
					       NULL };
		return true;
	}
	for (char *at = name; (at = strchr(at, '_'));)
		*at = '-';
	vec_each(event, &events) {
		*found = event;
		if (strcasecmp(event.name, name) == 0)
			return true;
	}
	text_list names = event_names(arena);

	return complain("there is no event '%s'%s", name,
			*did_you_mean(arena, name, &names) ? did_you_mean(arena, name, &names)
							   : "; --list-events shows their names");
}

static bool find_with_pmu(struct arena *arena, char *name, struct perf_choice *found)
{
	size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");

	if (!length || name[length] != '/')
		return find_event(arena, name, found);
	char *rest = name + length + 1;

	name[length] = '\0';
	if (ends_with(rest, "/"))
		rest[strlen(rest) - 1] = '\0';
	if (!find_event(arena, rest, found))
		return false;
	found->pmu = name;
	found->name = arena_printf(arena, "%s/%s/", name, found->name);
	return true;
}

bool event_parse(struct arena *arena, const char *text, struct perf_choice *event)
{
	char *period = arena_strdup(arena, text);

	if (!find_with_pmu(arena, strsep(&period, ":"), event))
		return false;
	return !period || (parse_integer(period, &event->period) && event->period > 0) ||
	       complain("'%s' should be %s:N, to take a sample for every N events", text,
			event->name);
}

bool event_is_clock(const struct perf_choice *event)
{
	return event->type == PERF_TYPE_SOFTWARE && (event->config == PERF_COUNT_SW_CPU_CLOCK ||
						     event->config == PERF_COUNT_SW_TASK_CLOCK);
}

bool event_is_cycles(const struct perf_choice *event)
{
	return event->type == PERF_TYPE_HARDWARE && event->config == PERF_COUNT_HW_CPU_CYCLES &&
	       !event->pmu;
}

bool event_needs_counter(const struct perf_choice *event)
{
	return event->type != PERF_TYPE_SOFTWARE;
}

/* It is never enabled.  The period is there since some counters count, but cannot interrupt. */
static int try_event(const struct perf_choice *event, int group)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = event->type,
					.config = event->config,
					.sample_period = 1000000,
					.disabled = group < 0 };

	return (int)syscall(SYS_perf_event_open, &attr, 0, -1, group, PERF_FLAG_FD_CLOEXEC);
}

bool event_is_available(const struct perf_choice *event)
{
	AUTO_CLOSE int file = try_event(event, -1);

	return file >= 0;
}

/* The kernel refuses a group whose events cannot all run at once. */
uint32_t events_that_fit(const struct perf_choice *events, uint32_t count)
{
	int files[PROFILE_MOST_EVENTS];
	uint32_t fitted = 0;

	for (uint32_t i = 0; i < count && fitted < ARRAY_SIZE(files); i++) {
		if (!event_needs_counter(&events[i]))
			continue;
		files[fitted] = try_event(&events[i], fitted ? files[0] : -1);
		fitted += files[fitted] >= 0;
	}
	for (uint32_t i = 0; i < fitted; i++)
		close(files[i]);
	return fitted ?: 1;
}
