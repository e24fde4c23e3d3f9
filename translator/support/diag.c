#include "translator/support/diag.h"

#include <stdlib.h>
#include <string.h>

enum {
	MOST_ERRORS = 100, /* shown; the rest are only counted */
	EXCERPT_BEFORE = 80,
	EXCERPT_WIDTH = 160,
};

static const struct {
	const char *label, *colour;
} levels[] = {
	[DIAG_ERROR] = { "error", "\033[1;31m" },
	[DIAG_WARNING] = { "warning", "\033[1;35m" },
	[DIAG_NOTE] = { "note", "\033[1;36m" },
};

static const char *paint(const struct diagnostics *d, const char *code)
{
	return d->colour ? code : "";
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* A long line is cut to the part around the caret. */
static void show_excerpt(const struct diagnostics *d, struct span span, struct position at)
{
	const char *line_end = at.line_text + at.line_length;
	const char *caret = span.source->text + span.offset;

	caret = caret < line_end ? caret : line_end;
	const char *from =
		caret - at.line_text > EXCERPT_WIDTH ? caret - EXCERPT_BEFORE : at.line_text;
	const char *to = line_end - caret > EXCERPT_WIDTH ? caret + EXCERPT_WIDTH : line_end;

	fprintf(d->stream, "%5u | ", at.line);
	for (const char *p = from; p < to; p++)
		fputc((unsigned char)*p < ' ' && *p != '\t' ? ' ' : *p, d->stream);
	fputs("\n      | ", d->stream);
	for (const char *p = from; p < caret; p++)
		if (!continues_character(*p))
			fputc(*p == '\t' ? '\t' : ' ', d->stream);
	fprintf(d->stream, "%s^", paint(d, "\033[1;32m"));
	for (uint32_t i = 1; i < span.length && i < to - caret; i++)
		if (!continues_character(caret[i]))
			fputc('~', d->stream);
	fprintf(d->stream, "%s\n", paint(d, "\033[0m"));
}

static void show(const struct diagnostics *d, enum diag_level level, struct span span,
		 const char *text)
{
	struct position at = span.source ? span_position(span) : (struct position){ 0 };

	if (span.source)
		fprintf(d->stream, "%s%s:%u:%u: ", paint(d, "\033[1m"), span.source->name, at.line,
			at.column);
	else
		fputs("stap: ", d->stream);
	fprintf(d->stream, "%s%s:%s %s\n", paint(d, levels[level].colour), levels[level].label,
		paint(d, "\033[0m"), text);
	if (span.source)
		show_excerpt(d, span, at);
}

static bool is_repeat(struct diagnostics *d, struct span span, const char *text)
{
	char *key =
		arena_printf(d->arena, "%p %u %s", (const void *)span.source, span.offset, text);
	bool seen = table_get(&d->seen, key) != NULL;

	table_put(d->arena, &d->seen, key, key);
	return seen;
}

void diag(struct diagnostics *d, enum diag_level level, struct span span, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *text = xvasprintf(format, args);
	va_end(args);

	const struct span *own = span_in_script(&span);

	if (!own && span.source && level != DIAG_NOTE)
		own = span_in_script(&d->script_place);
	struct span shown = own ? *own : span;

	if (level == DIAG_WARNING && d->warnings_are_errors && !d->hide_warnings)
		level = DIAG_ERROR;
	if (level != DIAG_NOTE) {
		d->hiding = (level == DIAG_WARNING && d->hide_warnings) ||
			    d->errors > MOST_ERRORS || is_repeat(d, shown, text);
		if (level == DIAG_ERROR && (!d->hiding || d->errors > MOST_ERRORS))
			d->errors++;
		d->warnings += level == DIAG_WARNING && !d->hiding;
	}
	/* The inside of a standard tapset explains nothing about the script. */
	if (d->hiding || !d->stream ||
	    (level == DIAG_NOTE && shown.source && shown.source->origin == SOURCE_STANDARD))
		return;
	if (d->errors > MOST_ERRORS) {
		show(d, DIAG_NOTE, (struct span){ 0 }, "there are more errors; mend these first");
		d->hiding = true;
		return;
	}
	show(d, level, shown, text);
	if (shown.source != span.source && level != DIAG_NOTE)
		show(d, DIAG_NOTE, span, "in this tapset code");
	else if (shown.used_at && level != DIAG_NOTE)
		show(d, DIAG_NOTE, *shown.used_at, "expanded from here");
}

bool diag_is_full(const struct diagnostics *d)
{
	return d->errors > MOST_ERRORS;
}
