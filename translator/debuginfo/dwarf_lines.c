/* Statements: the sites of source lines, labels and bare addresses. */
#include "translator/debuginfo/dwarf_reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define EVERY_COPY (DBG_FIND_ENTRIES | DBG_FIND_INLINED | DBG_FIND_PIECES)

/* Where a line starts, in one copy of a function. */
struct line_start {
	const struct dbg_site *function;
	uint64_t address;
	uint32_t line;
};

/* Statement rows that follow each other on one line. */
struct line_run {
	uint64_t address;
	uint32_t line, line_before;
	int column;
	uint32_t opening; /* how many of them have the first's address and column */
	bool is_macro;	  /* more than one has its column */
};

struct line_hunt {
	struct object *o;
	VEC(struct line_start) starts;

	/* Of the function in hand. */
	const struct dbg_site *function;
	VEC(struct line_run) runs;
	uint32_t end_line;
	Dwarf_Die unit;
	Dwarf_Lines *rows;
	size_t row_count;
	const char *last_file;
	bool last_file_fits;
};

static bool is_own_file(struct line_hunt *h, Dwarf_Die *unit, const char *file)
{
	if (file && file != h->last_file) {
		h->last_file = file;
		h->last_file_fits =
			same_text(source_path(h->o, h->o->arena, unit, file), h->function->file);
	}
	return file && h->last_file_fits;
}

/* Rows of the functions that are inlined into this one lie among its own.  They are told apart by
 * their lines: this function ends before the next of them starts. */
static void find_end_line(struct line_hunt *h, Dwarf_Die *scope, int depth)
{
	each_child(child, scope)
	{
		int tag = dwarf_tag(&child);
		uint64_t line;
		Dwarf_Die unit;

		if (tag == DW_TAG_inlined_subroutine &&
		    die_number(&child, DW_AT_decl_line, &line) && line > h->function->line &&
		    line < h->end_line && !starts_with(dwarf_diename(&child) ?: "", "operator()") &&
		    is_own_file(h, &unit, die_file(&child, &unit)))
			h->end_line = line;
		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    depth < MOST_DIE_DEPTH)
			find_end_line(h, &child, depth + 1);
	}
}

static uint64_t row_address(const struct line_hunt *h, size_t index)
{
	Dwarf_Addr address = 0;

	dwarf_lineaddr(dwarf_onesrcline(h->rows, index), &address);
	return address;
}

static void note_row(struct line_hunt *h, size_t index)
{
	Dwarf_Line *row = dwarf_onesrcline(h->rows, index);
	bool is_statement = false, is_end = true;
	int line = 0, column = 0;

	dwarf_linebeginstatement(row, &is_statement);
	dwarf_lineendsequence(row, &is_end);
	dwarf_lineno(row, &line);
	if (!is_statement || is_end || (uint32_t)line < h->function->line ||
	    (uint32_t)line >= h->end_line ||
	    !is_own_file(h, &h->unit, dwarf_linesrc(row, NULL, NULL)))
		return;
	struct line_run *last = h->runs.count ? &h->runs.items[h->runs.count - 1] : NULL;

	dwarf_linecol(row, &column);
	if (!last || last->line != (uint32_t)line) {
		struct line_run run = { .address = row_address(h, index),
					.line = line,
					.line_before = last ? last->line : 0,
					.column = column,
					.opening = 1 };

		vec_push(h->o->arena, &h->runs, run);
	} else if (last->column == column) {
		last->is_macro = true;
		last->opening += last->address == row_address(h, index);
	}
}

/* When gcc optimises, a statement row marks the start of a statement, and is copied with its code.
 * Other line tables also have one wherever the code comes back to a line. */
static bool marks_statements(Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	const char *producer = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute));
	bool is_optimised = false;

	if (!producer || !starts_with(producer, "GNU C") ||
	    strtol(producer + strcspn(producer + 4, " ") + 4, NULL, 10) < 8 ||
	    strstr(producer, "-gno-statement-frontiers"))
		return false;
	for (const char *flag = producer; (flag = strstr(flag, " -O")); flag++)
		is_optimised = flag[3] != '0';
	return is_optimised;
}

/* The run that surely starts its line: the one that follows most closely on an earlier line. */
static const struct line_run *model_run(const struct line_hunt *h, uint32_t line, bool is_marked)
{
	const struct line_run *best = NULL;

	for (const struct line_run *run = h->runs.items; run < h->runs.items + h->runs.count; run++)
		if (run->line == line &&
		    (!best || (is_marked && best->line_before && run->line_before < line &&
			       (best->line_before > line || run->line_before > best->line_before))))
			best = run;
	return best;
}

/* A macro's statements all have its column, so its start is known by how many open it together. */
static bool is_copy_of(const struct line_run *run, const struct line_run *model)
{
	return model->line_before && run->column == model->column &&
	       run->opening == model->opening && (model->opening > 1 || !model->is_macro);
}

/* Unrolling, unswitching and jump threading all copy a line's code, and each copy needs a probe. */
static void note_starts(struct line_hunt *h)
{
	bool is_marked = marks_statements(&h->unit);

	vec_each(run, &h->runs) {
		const struct line_run *model = model_run(h, run.line, is_marked);

		if (model == &h->runs.items[run_index] || (is_marked && is_copy_of(&run, model)))
			vec_push(h->o->arena, &h->starts,
				 ((struct line_start){ h->function, run.address, run.line }));
	}
}

static void note_range(struct line_hunt *h, uint64_t start, uint64_t end, uint64_t except)
{
	size_t low = 0, high = h->row_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (row_address(h, middle) < start)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < h->row_count && row_address(h, low) < end; low++)
		if (row_address(h, low) != except)
			note_row(h, low);
}

static void note_function(struct line_hunt *h, const struct dbg_site *function)
{
	Dwarf_Addr base, start, end;
	Dwarf_Die die;

	if (!die_of_site(function, &die) ||
	    dwarf_getsrclines(dwarf_diecu(&die, &h->unit, NULL, NULL), &h->rows, &h->row_count) !=
		    0)
		return;
	h->function = function;
	h->runs.count = 0;
	h->end_line = UINT32_MAX;
	h->last_file = NULL;
	find_end_line(h, &die, 0);
	note_range(h, function->address, function->address + 1, UINT64_MAX);
	for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;)
		note_range(h, start, end, function->address);
	note_starts(h);
}

static struct dbg_site *statement_in(const struct dbg_site *function, uint64_t address,
				     uint32_t line)
{
	struct dbg_site *site = site_new(object_of(function->object), DBG_SITE_STATEMENT, address);

	if (site) {
		site->flags |= DBG_C_FUNCTION;
		site->name = function->name;
		site->file = function->file;
		site->line = line;
		site->die = function->die;
	}
	return site;
}

/* How far a line is from those that the spec asks for; with none, that is the function's first. */
static uint32_t distance(const struct spec *spec, const struct line_start *start)
{
	uint32_t least = spec->lines.count ? UINT32_MAX : start->line - start->function->line;

	vec_each(range, &spec->lines) {
		uint32_t line = start->line - (range.is_relative ? start->function->line : 0);
		uint32_t gap = line < range.first  ? 2 * (range.first - line) + 1
			       : line > range.last ? 2 * (line - range.last)
						   : 0;

		least = gap < least ? gap : least;
	}
	return least;
}

static bool may_hold_lines(const struct spec *spec, const struct dbg_site *function)
{
	vec_each(range, &spec->lines)
		if (range.is_relative || range.last >= function->line)
			return true;
	return !spec->lines.count;
}

static dbg_site_list functions_with_dwarf(struct object *o, const char *text, struct spec *spec,
					  const char **why)
{
	dbg_site_list functions = { 0 };

	if (!object_load(o, why) || !spec_parse(o->arena, text, spec, why))
		return functions;
	if (!dwarf_attach(o, true)) {
		*why = arena_printf(o->arena, "statements and labels take DWARF: %s", o->no_dwarf);
		return functions;
	}
	functions = sites_matching(o, spec, EVERY_COPY | FIND_TAILS);
	if (!functions.count)
		*why = why_no_function(o, &(struct spec){ .name = spec->name, .file = spec->file },
				       EVERY_COPY);
	return functions;
}

static const char *why_no_line(struct line_hunt *h, const struct spec *spec, const char *text)
{
	const struct line_start *best = NULL;

	vec_each(start, &h->starts)
		if (!best || distance(spec, &start) < distance(spec, best))
			best = &h->starts.items[start_index];
	if (!best)
		return arena_printf(h->o->arena, "the line table has no statement for '%s'", text);
	return arena_printf(h->o->arena,
			    "no statement starts at '%s'; the nearest is \"%s@%s:%" PRIu32
			    "\", which .nearest would take",
			    text, best->function->name, best->function->file, best->line);
}

/* Where gcc has split a function and inlined the tail back, the tail's DIE has the variables. */
static bool is_in_tail(const struct line_hunt *h, const struct line_start *start)
{
	vec_each(other, &h->starts)
		if (other.function->is_tail && other.function != start->function &&
		    other.line == start->line && other.address == start->address)
			return !start->function->is_tail;
	return false;
}

dbg_site_list dbg_find_statements(struct dbg_object *object, const char *text, bool nearest,
				  const char **why)
{
	struct line_hunt h = { .o = object_of(object) };
	dbg_site_list sites = { 0 };
	uint32_t allowed = UINT32_MAX;
	bool has_tails = false;
	struct spec spec;
	dbg_site_list functions = functions_with_dwarf(h.o, text, &spec, why);

	if (!functions.count)
		return sites;
	vec_each(function, &functions) {
		has_tails |= function->is_tail;
		if (may_hold_lines(&spec, function) || nearest || !is_glob(spec.name))
			note_function(&h, function);
	}
	vec_each(start, &h.starts)
		allowed = distance(&spec, &start) < allowed ? distance(&spec, &start) : allowed;
	vec_each(start, &h.starts) {
		bool fits = !spec.lines.count ? start.address == start.function->address &&
							!start.function->is_tail &&
							(!start_index ||
							 h.starts.items[start_index - 1].function !=
								 start.function)
					      : distance(&spec, &start) == (nearest ? allowed : 0);
		struct dbg_site *site =
			fits && !(has_tails && is_in_tail(&h, &start))
				? statement_in(start.function, start.address, start.line)
				: NULL;

		if (site)
			vec_push(h.o->arena, &sites, site);
	}
	sites_sort(&sites);
	if (!sites.count)
		*why = why_no_line(&h, &spec, text);
	return sites;
}

struct label_hunt {
	const struct dbg_site *function;
	const char *glob;
	dbg_site_list sites;
	text_list others;
};

static void find_labels(struct label_hunt *h, Dwarf_Die *scope, int depth)
{
	struct arena *arena = object_of(h->function->object)->arena;

	each_child(child, scope)
	{
		const char *name = dwarf_tag(&child) == DW_TAG_label ? dwarf_diename(&child) : NULL;
		uint64_t address, line = 0;

		if (dwarf_tag(&child) == DW_TAG_lexical_block && depth < MOST_DIE_DEPTH)
			find_labels(h, &child, depth + 1);
		if (!name || !die_entry_address(&child, &address))
			continue;
		die_number(&child, DW_AT_decl_line, &line);
		struct dbg_site *site = glob_matches(h->glob, name)
						? statement_in(h->function, address, line)
						: NULL;

		if (site) {
			site->label = name;
			vec_push(arena, &h->sites, site);
		} else {
			vec_push(arena, &h->others, name);
		}
	}
}

dbg_site_list dbg_find_labels(struct dbg_object *object, const char *text, const char *label_glob,
			      const char **why)
{
	struct object *o = object_of(object);
	struct label_hunt h = { .glob = label_glob };
	struct spec spec;
	dbg_site_list functions = functions_with_dwarf(o, text, &spec, why);
	Dwarf_Die die;

	vec_each(function, &functions) {
		h.function = function;
		if (die_of_site(function, &die))
			find_labels(&h, &die, 0);
	}
	sites_sort(&h.sites);
	text_list_sort_unique(&h.others);
	if (functions.count && !h.sites.count)
		*why = arena_printf(
			o->arena, "'%s' has no label '%s' that the compiler kept; it has %s", text,
			label_glob,
			h.others.count ? text_list_join(o->arena, &h.others, ", ") : "none");
	return h.sites;
}

static void find_innermost(Dwarf_Die *scope, uint64_t address, Dwarf_Die *innermost, int depth)
{
	each_child(child, scope)
	{
		int tag = dwarf_tag(&child);

		if ((tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block) ||
		    depth > MOST_DIE_DEPTH || dwarf_haspc(&child, address) != 1)
			continue;
		if (tag == DW_TAG_inlined_subroutine)
			*innermost = child;
		find_innermost(&child, address, innermost, depth + 1);
		return;
	}
}

void dwarf_describe_address(struct dbg_site *site)
{
	struct object *o = object_of(site->object);
	const struct dbg_site *entry = dbg_site_entry(site);
	Dwarf_Die outer, function, unit;
	int line;

	if (!entry || !die_of_site(entry, &outer))
		return;
	function = outer;
	find_innermost(&outer, site->address, &function, 0);
	site->die = die_id(o, &function);
	site->name = dwarf_diename(&function) ?: site->name;
	site->flags |= DBG_C_FUNCTION;

	Dwarf_Line *row =
		dwarf_getsrc_die(dwarf_diecu(&function, &unit, NULL, NULL), site->address);

	if (row && dwarf_lineno(row, &line) == 0) {
		site->file = source_path(o, o->arena, &unit, dwarf_linesrc(row, NULL, NULL) ?: "?");
		site->line = line;
	}
}
