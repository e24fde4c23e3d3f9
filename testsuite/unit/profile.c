/* The profile's model, its saved form, and the maps that JITs write. */
#include "commands/profile/render.h"
#include "loader/symbols/generated.h"

#include <setjmp.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#define STACKS 40

/* Stack n has n + 1 frames, and weighs less than those before it. */
static void fill(struct profile *profile, uint32_t share)
{
	struct event event = { profile_text(profile, "page-faults"), UNIT_EVENTS, 10, share };
	union stack_room room = { 0 };

	vec_push(&profile->arena, &profile->events, event);
	room.stack.process = profile_add_process(profile, "a b%c", 7);
	for (uint64_t n = 0; n < STACKS; n++) {
		struct frame frame = { arena_printf(&profile->arena, "f%d", (int)n),
				       "/o",
				       NULL,
				       0,
				       FRAME_USER,
				       NULL };

		room.stack.frames[room.stack.depth++] = profile_add_frame(profile, frame);
		profile_add_stack(profile, &room.stack,
				  (struct count){ STACKS - n, 10 * (STACKS - n) });
	}
}

static void memory_does_not_grow_with_samples(void **state)
{
	struct profile profile = { 0 };

	(void)state;
	fill(&profile, WHOLE_SHARE);
	size_t before = profile.arena.total;

	for (uint32_t i = 0; i < 100000; i++)
		profile_add_stack(&profile, profile_stack(&profile, i % STACKS),
				  (struct count){ 1, 10 });
	assert_int_equal(profile.arena.total, before);
	assert_int_equal(profile_total(&profile, 0).samples, 100000 + STACKS * (STACKS + 1) / 2);
	profile_free(&profile);
}

static void every_start_of_a_file_gives_its_whole_stacks(void **state)
{
	AUTO_BUFFER struct buffer saved = { 0 };
	struct profile whole = { 0 };
	uint32_t lines = 0;

	(void)state;
	fill(&whole, WHOLE_SHARE);
	profile_save(&whole, &saved);
	for (size_t length = 0, line = 0; length <= saved.length; length++) {
		struct profile part = { 0 };
		const char *warning;

		if (length && saved.data[length - 1] == '\n') {
			lines += starts_with(saved.data + line, "stack ");
			line = length;
		}
		const char *fault = profile_load(&part, saved.data, length, &warning);

		assert_int_equal(part.counts.count, lines);
		assert_int_equal(fault || warning, length + 1 < saved.length);
		if (lines) {
			assert_memory_equal(part.counts.items, whole.counts.items,
					    lines * sizeof(struct count));
			assert_string_equal(profile_process(&part, 0)->command, "a b%c");
		}
		profile_free(&part);
	}
	assert_int_equal(lines, STACKS);
	profile_free(&whole);
}

static void counts_are_scaled_by_the_share_of_time(void **state)
{
	AUTO_BUFFER struct buffer out = { 0 };
	struct profile profile = { 0 };

	(void)state;
	fill(&profile, WHOLE_SHARE / 4);
	render_report(&(struct view){ .profile = &profile }, &out);
	render_folded(&(struct view){ .profile = &profile }, &out);
	assert_non_null(strstr(out.data, "820 samples, 32800 events (scaled; running 25.0%"));
	assert_non_null(strstr(out.data, "\na b%c;f0 160\n"));
	profile_free(&profile);
}

static void names_are_made_printable(void **state)
{
	struct profile profile = { 0 };

	(void)state;
	assert_string_equal(profile_text(&profile, "é€😀"), "é€😀");
	assert_string_equal(profile_text(&profile, "a\n\x7f\xc2\x9b\xc0\xaf\xed\xa0\x80\xe2\x82"),
			    "a?????"
			    "??????");
	assert_ptr_equal(profile_text(&profile, "\t"), profile_text(&profile, "?"));
	profile_free(&profile);
}

static int file_of(const char *text)
{
	int file = memfd_create("map", MFD_CLOEXEC);

	assert_int_equal(pwrite(file, text, strlen(text), 0), strlen(text));
	return file;
}

static const char *name_in_map(struct arena *arena, int file, uint64_t address)
{
	struct code_map map = { .folder = -1, .file = file, .dump = -1 };

	code_map_update(&map);
	const char *name = code_map_name(&map, address, UINT64_MAX);

	name = name ? arena_strdup(arena, name) : NULL;
	code_map_close(&map);
	arena_free(&map.arena);
	return name;
}

static void the_last_line_of_a_map_wins(void **state)
{
	const char *text = "1000 100 old\nnonsense\n0x1080 10 new name\n2000 8 _ZN1a1bEv\n3000 8\n";
	struct arena arena = { 0 };

	(void)state;
	assert_string_equal(name_in_map(&arena, file_of(text), 0x1080), "new name");
	assert_string_equal(name_in_map(&arena, file_of(text), 0x1090), "old");
	assert_null(name_in_map(&arena, file_of(text), 0x1100));
	assert_string_equal(name_in_map(&arena, file_of(text), 0x2007), "a::b");
	assert_null(name_in_map(&arena, file_of(text), 0x3000));
	arena_free(&arena);
}

static void a_map_may_have_a_mark_and_crlf_but_not_be_endless(void **state)
{
	const char *text = "\xef\xbb\xbf"
			   "1000 100 first\r\n";
	struct arena arena = { 0 };

	(void)state;
	assert_string_equal(name_in_map(&arena, file_of(text), 0x1000), "first");
	assert_null(name_in_map(&arena, open("/dev/zero", O_RDONLY | O_CLOEXEC), 0x1000));
	arena_free(&arena);
}

static void a_map_is_followed_as_it_grows(void **state)
{
	const char *start = "1000 100 first\n2000 800000 sec", *rest = "ond\n1000 10 third\n";
	struct code_map map = { .folder = -1, .file = file_of(start), .dump = -1 };

	(void)state;
	code_map_update(&map);
	assert_string_equal(code_map_name(&map, 0x1000, 0), "first");
	assert_int_equal(pwrite(map.file, rest, strlen(rest), strlen(start)), strlen(rest));
	code_map_update(&map);
	assert_string_equal(code_map_name(&map, 0x1000, 0), "third");
	assert_string_equal(code_map_name(&map, 0x801fff, 0), "second");
	code_map_close(&map);
	arena_free(&map.arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(memory_does_not_grow_with_samples),
		cmocka_unit_test(every_start_of_a_file_gives_its_whole_stacks),
		cmocka_unit_test(counts_are_scaled_by_the_share_of_time),
		cmocka_unit_test(names_are_made_printable),
		cmocka_unit_test(the_last_line_of_a_map_wins),
		cmocka_unit_test(a_map_is_followed_as_it_grows),
		cmocka_unit_test(a_map_may_have_a_mark_and_crlf_but_not_be_endless),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
