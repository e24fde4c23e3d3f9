/* Whatever samples a module writes give a profile that can be shown, saved and read again. */
#include "commands/profile/profiler.h"
#include "loader/symbols/generated.h"
#include "testsuite/fuzz/fuzz.h"
#include "testsuite/fuzz/mock_module.h"

enum option {
	OFF_CPU = 1,
	TWO_EVENTS = 2,
};

static struct mock_input input;

/* In place of building and loading the script. */
int tool_run(struct tool *tool, const char *script, struct record_sink *sink)
{
	(void)tool, (void)script;
	mock_run(&input, input.options & OFF_CPU ? "uses sampler" : "uses sampler\nuses perf",
		 sink);
	return 0;
}

/* The processes of the input are not those of this machine, so they have no maps. */
void code_map_open(struct code_map *map, int64_t pid)
{
	(void)pid;
	*map = (struct code_map){ .folder = -1, .file = -1, .dump = -1 };
}

void code_map_update(struct code_map *map)
{
	(void)map;
}

void code_map_close(struct code_map *map)
{
	(void)map;
}

const char *code_map_name(struct code_map *map, uint64_t address, uint64_t time)
{
	(void)map, (void)address, (void)time;
	return NULL;
}

static void add_event(struct profiler *profiler, const char *name)
{
	struct perf_choice event;

	event_parse(profiler->tool.job.arena, name, &event);
	vec_push(profiler->tool.job.arena, &profiler->events, event);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena arena = { 0 };
	struct profiler profiler = { .tool.job.arena = &arena, .hz = 997 };
	struct profile profile = { 0 }, again = { 0 };
	AUTO_BUFFER struct buffer saved = { 0 }, shown = { 0 };
	const char *warning;

	if (!mock_input_read(&input, data, size))
		return 0;
	profiler.off_cpu = input.options & OFF_CPU;
	if (!profiler.off_cpu)
		add_event(&profiler, "cpu-clock");
	if (!profiler.off_cpu && input.options & TWO_EVENTS)
		add_event(&profiler, "page-faults");
	profiler_run(&profiler, &profile);
	render_report(&(struct view){ .profile = &profile }, &shown);
	profile_save(&profile, &saved);
	const char *fault = profile_load(&again, saved.data, saved.length, &warning);

	assert(!fault);
	profile_free(&profile);
	profile_free(&again);
	arena_free(&arena);
	return 0;
}
