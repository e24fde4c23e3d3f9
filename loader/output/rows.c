#include "loader/output/rows.h"

#include "common/text/decimal.h"
#include "common/text/quote.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#define BILLION 1000000000
#define MOST_WAITING (1 << 18) /* bytes */
#define WIDEST 64	       /* a longer cell pushes the rest of its own row along */

/* The least widths in a stream, whose later rows cannot be known. */
#define NUMBER_WIDTH 7
#define TEXT_WIDTH 15

static struct row_format *read_format(struct arena *arena, const text_list *entry)
{
	struct row_format *format = arena_new(arena, struct row_format);

	format->text = manifest_field(entry, 2);
	format->is_report = same_text(manifest_field(entry, 3), "report");
	for (char *rest = arena_strdup(arena, format->text), *kind; (kind = strsep(&rest, ","));) {
		const char *name = strsep(&kind, ":");

		vec_push(arena, &format->columns,
			 ((struct column){ name, (char)(kind ? *kind : 'd'),
					   same_text(kind, "s") && ends_with(name, "stack"), 0 }));
	}
	return format;
}

void rows_open(struct rows *rows, struct arena *arena, const struct program *program)
{
	text_list all = program_entries(program, "format");
	int64_t number;

	while (rows->formats.count < all.count)
		vec_push(arena, &rows->formats, NULL);
	vec_each(entry, &program->manifest.entries) {
		if (!same_text(manifest_field(&entry, 0), "row") ||
		    !parse_integer(manifest_field(&entry, 1), &number) ||
		    (uint64_t)number >= all.count)
			continue;
		struct row_format *format = read_format(arena, &entry);

		vec_each(other, &rows->formats)
			if (other && other->is_report == format->is_report &&
			    same_text(other->text, format->text))
				format = other;
		rows->formats.items[number] = format;
	}
}

void rows_close(struct rows *rows)
{
	buffer_free(&rows->cells);
}

static void add_number(struct buffer *out, char kind, s64 number)
{
	if (kind == 'p') {
		buffer_printf(out, "0x%llx", number);
		return;
	}
	char *to = buffer_reserve(out, DECIMAL_ROOM);

	to = kind == 'd' ? put_decimal(to, number) : put_unsigned(to, number);
	*to = '\0';
	out->length = to - out->data;
}

/* The next frame of a stack, or NULL.  One that has a name loses its address. */
static const char *next_line(const char **rest, size_t *length)
{
	const char *line = *rest + strspn(*rest, " ");
	const char *name = starts_with(line, "0x") ? line + strspn(line, "0123456789abcdefx") : "";

	line = starts_with(name, " : ") ? name + strlen(" : ") : line;
	*length = strcspn(line, "\n");
	*rest = line + *length + (line[*length] != '\0');
	return *line ? line : NULL;
}

bool rows_json(const struct row_format *format, struct buffer *out, const struct record *record)
{
	struct unpacker from = { record->payload, record->payload + record->size, false };

	vec_each(column, &format->columns) {
		const char *text = column.kind == 's' ? unpack_string(&from) : NULL;
		size_t length, count = 0;

		buffer_printf(out, "%s\"%s\":", column_index ? "," : ",\"fields\":{", column.name);
		if (text && column.is_stack) {
			buffer_add_char(out, '[');
			for (const char *line; (line = next_line(&text, &length));) {
				buffer_add_text(out, count++ ? "," : "");
				quote_json(out, line, length);
			}
			buffer_add_char(out, ']');
		} else if (!text) {
			buffer_add_text(out, column.kind == 'p' ? "\"" : "");
			add_number(out, column.kind, unpack_long(&from));
			buffer_add_text(out, column.kind == 'p' ? "\"" : "");
		} else if (!quote_json(out, text, strlen(text))) {
			buffer_printf(out, ",\"%s_hex\":", column.name);
			quote_hex(out, text, strlen(text));
		}
	}
	buffer_add_char(out, '}');
	return !from.failed;
}

static void add_time(struct buffer *out, uint64_t monotonic)
{
	int64_t real = (int64_t)monotonic + clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC);
	struct tm local = { 0 };

	localtime_r(&(time_t){ real / BILLION }, &local);
	buffer_printf(out, "%02d:%02d:%02d.%03d ", local.tm_hour, local.tm_min, local.tm_sec,
		      (int)(real % BILLION / 1000000));
}

static void add_escaped(struct buffer *out, const char *text, size_t length)
{
	buffer_add(out, text, length);
	quote_traced_end(out, out->length - length);
}

/* Each frame of a stack is on a line of its own, under the row. */
static void add_cell(struct buffer *out, const struct column *column, struct unpacker *from)
{
	const char *text = column->kind == 's' ? unpack_string(from) : NULL;
	size_t length;

	if (!text)
		add_number(out, column->kind, unpack_long(from));
	else if (!column->is_stack)
		add_escaped(out, text, strlen(text));
	for (const char *line; text && column->is_stack && (line = next_line(&text, &length));) {
		buffer_add_text(out, "    ");
		add_escaped(out, line, length);
		buffer_add_char(out, '\n');
	}
}

/* A machine that has no containers is spared their column. */
static void widen(struct rows *rows, struct column *column, size_t length)
{
	size_t least = rows->waiting->is_report ? 0
		       : column->kind == 's'	? TEXT_WIDTH
						: NUMBER_WIDTH;

	if (column->width) {
		column->width = MAX(column->width, MIN(length, WIDEST));
	} else if (!column->is_stack && (length || !same_text(column->name, "container"))) {
		column->width = MAX(MIN(length, WIDEST), MAX(least, strlen(column->name)));
		rows->heading = NULL;
	}
}

bool rows_take(struct rows *rows, struct buffer *out, const struct record *record)
{
	struct unpacker from = { record->payload, record->payload + record->size, false };
	struct row_format *format = rows_format(rows, record);
	bool is_new = format->is_report && record->time != rows->time;

	if (format != rows->waiting || is_new || rows->cells.length > MOST_WAITING)
		rows_flush(rows, out, is_new);
	rows->waiting = format;
	rows->time = record->time;
	if (rows->shows_times)
		add_time(&rows->cells, record->time);
	buffer_add_char(&rows->cells, '\0');
	for (uint32_t i = 0; i < format->columns.count; i++) {
		size_t start = rows->cells.length;

		add_cell(&rows->cells, &format->columns.items[i], &from);
		widen(rows, &format->columns.items[i], rows->cells.length - start);
		buffer_add_char(&rows->cells, '\0');
	}
	return !from.failed;
}

/* Returns how many spaces it ends with.  An empty cell has a dash, so that a line can be split at
 * its spaces. */
static size_t put_cell(struct buffer *out, const struct column *column, const char *text,
		       size_t length)
{
	size_t shown = length ?: 1, width = MAX(column->width, shown);
	size_t before = column->kind == 's' ? 0 : width - shown;
	char *to = buffer_reserve(out, width + 1);

	memset(to, ' ', width + 1);
	memcpy(to + before, length ? text : "-", shown);
	out->length += width + 1;
	return width + 1 - before - shown;
}

static void end_line(struct buffer *out, size_t padding)
{
	out->length -= padding;
	buffer_add_char(out, '\n');
}

static void put_heading(struct rows *rows, struct buffer *out)
{
	size_t padding = 0, start = out->length;

	buffer_add_text(out, rows->needs_gap ? "\n" : "");
	buffer_add_text(out, rows->shows_times ? "TIME         " : "");
	vec_each(column, &rows->waiting->columns)
		if (column.width)
			padding = put_cell(out, &column, column.name, strlen(column.name));
	end_line(out, padding);
	for (; start < out->length; start++)
		out->data[start] = (char)toupper((unsigned char)out->data[start]);
	rows->heading = rows->waiting->text;
	rows->needs_gap = true;
}

/* Returns where the next row starts. */
static const char *put_row(const struct row_format *format, struct buffer *out, const char *cell)
{
	size_t padding = 0, length = strlen(cell);
	const char *stack = cell + length + 1;
	bool has_stacks = false;

	buffer_add(out, cell, length);
	cell = stack;
	vec_each(column, &format->columns) {
		length = strlen(cell);
		padding = column.width ? put_cell(out, &column, cell, length) : padding;
		has_stacks |= column.is_stack;
		cell += length + 1;
	}
	end_line(out, padding);
	for (uint32_t i = 0; has_stacks && i < format->columns.count; i++) {
		buffer_add_text(out, format->columns.items[i].is_stack ? stack : "");
		stack += strlen(stack) + 1;
	}
	return cell;
}

void rows_flush(struct rows *rows, struct buffer *out, bool text_follows)
{
	if (rows->cells.length) {
		if (rows->heading != rows->waiting->text)
			put_heading(rows, out);
		for (const char *cell = rows->cells.data;
		     cell < rows->cells.data + rows->cells.length;)
			cell = put_row(rows->waiting, out, cell);
		buffer_clear(&rows->cells);
	}
	if (text_follows)
		rows->heading = NULL;
}
