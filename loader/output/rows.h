/* What @row prints: tables for people, and typed fields for --json. */
#ifndef LOADER_OUTPUT_ROWS_H
#define LOADER_OUTPUT_ROWS_H

#include "loader/program/globals.h"
#include "loader/records/sink.h"
#include "stp_out.h"

struct column {
	const char *name;
	char kind; /* 'd', 'u', 'p' or 's' */
	bool is_stack;
	size_t width; /* it is left out while this is 0 */
};

struct row_format {
	const char *text; /* the same for all that have these columns */
	VEC(struct column) columns;
	bool is_report; /* each run of its handler prints a new table */
};

struct rows {
	VEC(struct row_format *) formats; /* by number; NULL for a printf */
	bool shows_times;

	/* Rows wait, so that their columns can be as wide as the widest of them needs. */
	struct row_format *waiting;
	struct buffer cells; /* for each row its time and then its cells, each with a NUL */
	uint64_t time;	     /* of the last */
	const char *heading; /* the text of the format whose heading is in force, or NULL */
	bool needs_gap;	     /* before the next heading */
};

void rows_open(struct rows *rows, struct arena *arena, const struct program *program);
void rows_close(struct rows *rows);

/* NULL if the record is no row. */
static inline struct row_format *rows_format(const struct rows *rows, const struct record *record)
{
	uint32_t index = record->kind - STP_RECORD_FORMAT;

	return index < rows->formats.count ? rows->formats.items[index] : NULL;
}

/* Each returns false if the record is damaged.  The first may write earlier rows. */
bool rows_take(struct rows *rows, struct buffer *out, const struct record *record);
bool rows_json(const struct row_format *format, struct buffer *out, const struct record *record);

/* Writes those that wait.  After other text, the next row has its heading again. */
void rows_flush(struct rows *rows, struct buffer *out, bool text_follows);

#endif
