/* Any file is refused, or gives a profile that every format can show and that saves as itself. */
#include "commands/profile/render.h"
#include "testsuite/fuzz/fuzz.h"

static void show(const struct profile *profile)
{
	struct view view = { .profile = profile, .with_lines = true };
	AUTO_BUFFER struct buffer out = { 0 };

	render_report(&view, &out);
	render_flame_graph(&view, &out);
	view.before = profile;
	render_difference(&view, &out);
	render_folded(&view, &out);
	for (size_t i = 0; i < out.length; i++)
		assert((unsigned char)out.data[i] >= ' ' || strchr("\n\t", out.data[i]));
	render_pprof(&view, &out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct profile profile = { 0 }, again = { 0 };
	AUTO_BUFFER struct buffer saved = { 0 };
	const char *warning;

	if (!profile_load(&profile, (const char *)data, size, &warning)) {
		show(&profile);
		profile_save(&profile, &saved);
		const char *fault = profile_load(&again, saved.data, saved.length, &warning);

		assert(!fault && !warning && again.counts.count == profile.counts.count);
	}
	profile_free(&profile);
	profile_free(&again);
	return 0;
}
