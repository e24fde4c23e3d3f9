/* The CTF writer, against babeltrace2, at the edges of its packets and headers. */
#include "commands/record/writer.h"
#include "common/files/files.h"
#include "common/system/process.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define CLASSES 300
#define LONGEST 8300

struct trial {
	struct arena arena;
	struct schema schema;
	struct writer_options options;
	struct writer *writer;
	struct buffer expected;
	char *folder;
	uint64_t time;
};

static void start(struct trial *t, uint64_t file_size)
{
	*t = (struct trial){ .options = { &t->schema, 1, file_size, 0 }, .time = 1000 };
	t->folder = mkdtemp(arena_strdup(&t->arena, "/tmp/spile-ctf-XXXXXX"));
	assert_non_null(t->folder);
	for (int i = 0; i < CLASSES; i++) {
		struct event_class class = { .name = arena_printf(&t->arena, "e%d", i) };

		vec_push(&t->arena, &class.fields,
			 ((struct field){ "s", field_type_named("string") }));
		vec_push(&t->arena, &t->schema.classes, class);
	}
	t->writer = ctf_open(&t->options, t->folder, t->time);
}

static void add(struct trial *t, uint64_t delay, uint32_t class_id, uint32_t length)
{
	static char text[LONGEST + 1];

	memset(text, 'x', length);
	text[length] = '\0';
	t->time += delay;
	t->writer->event(t->writer, &(struct event){ t->time, 0, class_id, length + 1, text });
	buffer_printf(&t->expected, "[%020" PRIu64 "] e%u: { cpu_id = 0 }, { s = \"%s\" }\n",
		      t->time, class_id, text);
}

static void read_back(struct trial *t)
{
	AUTO_BUFFER struct buffer shown = { 0 };
	struct command reader = { 0 };

	t->writer->flush(t->writer);
	assert_false(t->writer->failed);
	t->writer->free(t->writer);
	command_add(&t->arena, &reader, "babeltrace2", "--clock-cycles", "--no-delta",
		    "--fields=loglevel", t->folder, NULL);
	assert_int_equal(command_run(&reader, &shown), 0);
	assert_int_equal(shown.length, t->expected.length);
	assert_memory_equal(shown.data, t->expected.data, shown.length);
	remove_tree(t->folder);
	buffer_free(&t->expected);
	arena_free(&t->arena);
}

static void times_survive_every_header(void **state)
{
	struct trial t;

	(void)state;
	start(&t, 0);
	for (uint32_t class_id = 252; class_id < 258; class_id++)
		for (int bits = 22; bits < 35; bits++)
			for (int nudge = -1; nudge <= 1; nudge++)
				add(&t, (UINT64_C(1) << bits) + nudge, class_id, 1);
	read_back(&t);
}

static void events_end_anywhere_in_a_page(void **state)
{
	(void)state;
	for (uint64_t file_size = 0; file_size <= 65536; file_size += 65536) {
		struct trial t;

		start(&t, file_size);
		for (uint32_t length = 3900; length < LONGEST;
		     length += length == 4200 ? 3800 : 1) {
			add(&t, 10, 0, length);
			t.writer->flush(t.writer);
			/* Never empty: babeltrace2 2.0 shows an earlier event's string for that. */
			add(&t, 10, 1, 1 + length % 97);
		}
		read_back(&t);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(times_survive_every_header),
		cmocka_unit_test(events_end_anywhere_in_a_page),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
