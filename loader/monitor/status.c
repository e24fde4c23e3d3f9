/* See tapsets/monitor.stp. */
#include "loader/monitor/status.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SNAPSHOT_ROOM (1U << 20)

struct row {
	int64_t columns[COLUMNS];
	const char *point;
};

typedef VEC(struct row) row_list;

static row_list read_rows(struct program *program, struct arena *arena)
{
	AUTO_BUFFER struct buffer text = { 0 };
	row_list rows = { 0 };

	program->backend->read_probe(program, "__monitor_status", &text);
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n")) && rest;) {
		struct row row = { .columns[COLUMN_NUMBER] = rows.count };

		for (int column = COLUMN_STATE; column < COLUMNS; column++)
			row.columns[column] = strtoll(line, &line, 10);
		row.point = arena_strdup(arena, line);
		vec_push(arena, &rows, row);
	}
	return rows;
}

bool status_toggle(const struct status_view *view, struct arena *arena, int64_t number)
{
	row_list rows = read_rows(view->program, arena);

	return number >= 0 && number < rows.count &&
	       view->program->backend->write_probe(
		       view->program, "__monitor_switch",
		       arena_printf(arena, "%c%lld",
				    rows.items[number].columns[COLUMN_STATE] ? '-' : '+',
				    (s64)number));
}

static const char *unpack_scalar(struct arena *arena, struct unpacker *from,
				 const struct script_global *global)
{
	s64 numbers[4];

	if (global->type == VALUE_STRING)
		return arena_printf(arena, "\"%s\"", unpack_string(from));
	if (global->type == VALUE_LONG)
		return arena_printf(arena, "%lld", unpack_long(from));
	unpack_bytes(from, numbers, sizeof(numbers));
	for (uint32_t bucket = 0; bucket < global->shape.buckets; bucket++)
		unpack_long(from);
	return arena_printf(arena, "@count=%lld @sum=%lld", numbers[0], numbers[1]);
}

/* Arrays are only named: copying a large one each second would disturb what is traced. */
static void add_globals(const struct status_view *view, struct arena *arena, text_list *lines)
{
	const global_list *globals = &view->globals;
	const char **values = arena_array(arena, const char *, globals->count + 1);
	uint8_t *wanted = arena_alloc(arena, globals->count + 1);
	char *data = arena_alloc(arena, SNAPSHOT_ROOM);
	struct stp_snapshot request = { .data = (uintptr_t)data,
					.wanted = (uintptr_t)wanted,
					.room = SNAPSHOT_ROOM };

	vec_each(global, globals)
		wanted[global_index] = !global.key_count;
	if (!globals->count || !view->program->backend->snapshot(view->program, &request))
		return;
	for (struct unpacker from = { data, data + request.size, false };
	     from.at < from.end && !from.failed;) {
		uint32_t number;

		unpack_bytes(&from, &number, sizeof(number));
		from.failed |= number >= globals->count;
		if (!from.failed)
			values[number] = unpack_scalar(arena, &from, &globals->items[number]);
	}
	vec_each(global, globals)
		vec_push(arena, lines,
			 arena_printf(arena, "%s: %s", global.name,
				      values[global_index]
					      ?: global.key_count ? "an array"
								  : "empty"));
}

static int by_column(const void *left, const void *right, void *order)
{
	enum status_column column = *(const enum status_column *)order;
	const int64_t *a = ((const struct row *)left)->columns,
		      *b = ((const struct row *)right)->columns;

	if (column != COLUMN_NUMBER && a[column] != b[column])
		return a[column] < b[column] ? 1 : -1;
	return a[COLUMN_NUMBER] < b[COLUMN_NUMBER] ? -1 : 1;
}

text_list status_lines(const struct status_view *view, struct arena *arena)
{
	static const char *const titles[COLUMNS] = {
		"index", "state", "hits", "min", "avg", "max"
	};
	row_list rows = read_rows(view->program, arena);
	enum status_column order = view->order;
	struct stp_status status = { 0 };
	const char *header = "";
	text_list lines = { 0 };

	program_status(view->program, &status);
	vec_push(arena, &lines,
		 arena_printf(arena,
			      "module: %s  uptime: %.0f s  uid: %u  memory: %llu KB  hits: %llu  "
			      "skipped: %llu",
			      view->program->name, seconds_now() - view->start, getuid(),
			      status.memory >> 10, status.hits, status.hits - status.handled));
	add_globals(view, arena, &lines);
	for (enum status_column column = 0; column < COLUMNS; column++)
		header = arena_printf(arena, "%s%*s%c", header, column < COLUMN_HITS ? 5 : 9,
				      titles[column], column == order ? '*' : ' ');
	vec_push(arena, &lines, arena_printf(arena, "%s name", header));
	if (rows.count)
		qsort_r(rows.items, rows.count, sizeof(struct row), by_column, &order);
	vec_each(row, &rows)
		vec_push(arena, &lines,
			 arena_printf(arena, "%5lld %5s %9lld %9lld %9lld %9lld %s",
				      (s64)row.columns[COLUMN_NUMBER],
				      row.columns[COLUMN_STATE] ? "on" : "off",
				      (s64)row.columns[COLUMN_HITS], (s64)row.columns[COLUMN_LEAST],
				      (s64)row.columns[COLUMN_MEAN], (s64)row.columns[COLUMN_MOST],
				      row.point));
	return lines;
}
