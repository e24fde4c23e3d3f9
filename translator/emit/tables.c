/* The sites, the descriptor and the manifest. */
#include "common/manifest.h"
#include "common/locate.h"
#include "runtime/include/stp_module.h"
#include "translator/debuginfo/debuginfo.h"
#include "translator/emit/emit.h"
#include "translator/passes/passes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct row {
	const struct site *site;
	const struct handler *handler;
	uint32_t sequence;
};

typedef VEC(struct row) row_list;

static row_list *rows_of(struct emitter *em, struct table *parts, const char *part)
{
	row_list *rows = table_get(parts, part);

	if (!rows) {
		rows = arena_new(em->arena, row_list);
		table_put(em->arena, parts, part, rows);
	}
	return rows;
}

static int by_order(const void *a, const void *b)
{
	const struct row *left = a;
	const struct row *right = b;

	if (left->site->order != right->site->order)
		return left->site->order < right->site->order ? -1 : 1;
	return left->sequence < right->sequence ? -1 : 1;
}

/* In the order that they open: storage first, then what functions need, then the providers. */
static struct table gather_parts(struct emitter *em)
{
	struct table parts = { 0 };

	vec_each(global, &em->u->globals)
		if (global->arity)
			rows_of(em, &parts, "arrays");
	if (em->saves_texts) {
		rows_of(em, &parts, "arrays");
		rows_of(em, &parts, "saved_texts");
	}
	if (em->u->settings->cgroup)
		rows_of(em, &parts, "cgroup_scope");
	vec_each(part, &em->u->parts)
		rows_of(em, &parts, part);
	vec_each(h, &em->u->handlers) {
		vec_each(site, &h->sites) {
			row_list *rows = site->part ? rows_of(em, &parts, site->part) : NULL;

			if (rows)
				vec_push(em->arena, rows, ((struct row){ site, h, rows->count }));
		}
	}
	return parts;
}

static unsigned marks_of(const struct handler *h)
{
	unsigned marks = h->effects->marks | (h->effects->unbounded ? MARK_SLOW : 0);

	if (h->entry)
		marks |= h->entry_effects->marks | (h->entry_effects->unbounded ? MARK_SLOW : 0);
	return marks;
}

static void add_constants(struct emitter *em, const struct site *site, struct buffer *line)
{
	vec_each(constant, &site->constants) {
		bool is_text = constant->kind == EXPR_STRING;

		buffer_printf(line, "%s{ .%s = %s }, ",
			      constant_index ? "" : ".constants = (const union stp_value[]){ ",
			      is_text ? "text" : "number",
			      is_text ? c_value_string(em, constant->text)
				      : c_number(em, constant->number));
	}
	buffer_add_text(line, site->constants.count ? "}, " : "");
}

static void emit_site(struct emitter *em, const struct site *site, const struct handler *h)
{
	AUTO_BUFFER struct buffer line = { 0 };
	unsigned marks = marks_of(h);
	int last = STP_SITE_VALUES - 1;

	if (marks & MARK_PRINTS)
		marks |= event_marks(em->u);
	buffer_printf(&line, ".handler = handler%u, .flags = %#x, ", h->id,
		      site->flags | (marks & MARK_REGISTERS ? STP_SITE_REGISTERS : 0) |
			      (marks & MARK_SLOW ? STP_SITE_SLOW : 0) |
			      (marks & MARK_USER ? STP_SITE_READS_USER : 0));
	if (h->entry)
		buffer_printf(&line, ".entry = entry%u, .saved_size = sizeof(struct saved%u), ",
			      h->id, h->id);
	add_constants(em, site, &line);
	while (last > 0 && !site->values[last])
		last--;
	for (int i = 0; i <= last; i++)
		buffer_printf(&line, "%s%s%s", i ? "" : ".values = { ",
			      c_number(em, site->values[i]), i < last ? ", " : " }, ");
	vec_each(detail, &site->details)
		buffer_printf(&line, "%s%s, ", detail_index ? "" : ".details = (const s64[]){ ",
			      c_number(em, detail));
	if (site->details.count)
		buffer_printf(&line, "}, .detail_count = %u, ", site->details.count);
	if (site->text)
		buffer_printf(&line, ".text = %s, ", c_string(em, site->text));
	if (site->function)
		buffer_printf(&line, ".function = %s, ", c_string(em, site->function));
	if (marks & MARK_NAMES)
		buffer_printf(&line, ".name = %s, ", c_string(em, site->name));
	emit(em, "{ %s.point = %s },", line.data, c_string(em, site->point));
}

static void emit_uses(struct emitter *em, const struct table *parts)
{
	vec_each(part, &parts->entries) {
		row_list *rows = part.value;

		emit(em, "\nextern const struct stp_part stp_%s_part;", part.key);
		if (!rows->count)
			continue;
		qsort(rows->items, rows->count, sizeof(struct row), by_order);
		emit_open(em, "static const struct stp_site %s_sites[] =", part.key);
		vec_each(row, rows)
			emit_site(em, row.site, row.handler);
		emit_close(em, ";");
	}
	emit_open(em, "\nstatic const struct stp_use module_uses[] =");
	vec_each(part, &parts->entries) {
		const row_list *rows = part.value;

		emit(em, "{ &stp_%s_part, %s, %u },", part.key,
		     rows->count ? textf(em, "%s_sites", part.key) : "STP_NULL", rows->count);
	}
	emit_close(em, ";");
}

static bool is_parameter(const struct global *global)
{
	return !global->arity && global->variable.value.type != TYPE_STATISTIC &&
	       (!global->decl->is_private || global->source->origin == SOURCE_USER);
}

static void emit_global_tables(struct emitter *em)
{
	emit_open(em, "static const struct stp_parameter module_parameters[] =");
	vec_each(global, &em->u->globals)
		if (is_parameter(global))
			emit(em, "{ %s, %s%s },", c_string(em, global->decl->name),
			     global->variable.value.type == TYPE_STRING ? ".text = "
									: ".number = &",
			     global_name(em, global));
	emit_close(em, ";");
	emit_open(em, "static struct stp_map *const module_maps[] =");
	vec_each(global, &em->u->globals)
		if (global->arity)
			emit(em, "&%s,", global_name(em, global));
	emit_close(em, ";");
}

/* Returns whether there are any. */
static bool emit_exports(struct emitter *em)
{
	bool any = false;

	emit_open(em, "static const struct stp_global module_globals[] =");
	vec_each(global, &em->u->globals) {
		const char *g = global_name(em, global);
		enum type type = global->variable.value.type;

		if (!global->export_number)
			continue;
		any = true;
		if (global->arity)
			emit(em, "{ .map = &%s },", g);
		else
			emit(em,
			     "{ .value = &%s, .stat = %s, .shares_offset = %" PRIu64
			     ", .is_string = %d, .is_split = %d },",
			     g, type == TYPE_STATISTIC ? textf(em, "&%s_layout", g) : "STP_NULL",
			     global->own_offset, type == TYPE_STRING,
			     global->sharing == SHARING_SPLIT);
	}
	emit_close(em, ";");
	return any;
}

static unsigned module_flags(const struct unit *u)
{
	const struct settings *settings = u->settings;
	unsigned flags = 0;

	flags |= unit_defines(u, "STP_NETLINK_ONLY") ? STP_MODULE_NETLINK_ONLY : 0;
	flags |= settings->timing || unit_defines(u, "STP_TIMING") ? STP_MODULE_TIMING : 0;
	flags |= settings->suppress_handler_errors ? STP_MODULE_SUPPRESS_ERRORS : 0;
	if (settings->suppress_time_limits || unit_defines(u, "STP_NO_OVERLOAD"))
		flags |= STP_MODULE_NO_OVERLOAD;
	vec_each(h, &u->handlers)
		if (h->provider->phase != PHASE_ALONE && (marks_of(h) & MARK_PRINTS) &&
		    (h->provider->phase == PHASE_HOT || h->effects->goes_through_arrays))
			flags |= STP_MODULE_STREAMS;
	return flags;
}

static uint64_t frame_slots(const struct unit *u)
{
	uint64_t most = 0;

	vec_each(h, &u->handlers) {
		if (h->effects->frame_slots > most)
			most = h->effects->frame_slots;
		if (h->entry && h->entry_effects->frame_slots > most)
			most = h->entry_effects->frame_slots;
	}
	return most;
}

static void emit_descriptor(struct emitter *em)
{
	const struct unit *u = em->u;
	bool has_exports = emit_exports(em);

	emit(em, "static u64 module_addresses[%u];", u->addresses.entries.count + 1);
	emit_open(em, "\nconst struct stp_module stp_module =");
#define EMIT_LIMIT(field, name, usual, least, most)                                                \
	emit(em, ".limits." #field " = %lld,", u->limits.field);
	STP_LIMITS(EMIT_LIMIT)
#undef EMIT_LIMIT
	emit(em, ".flags = %#x,", module_flags(u) | (em->saves_texts ? STP_MODULE_SAVES_TEXTS : 0));
	emit(em, ".uses = module_uses, .use_count = STP_COUNT(module_uses),");
	emit(em,
	     ".parameters = module_parameters, .parameter_count = STP_COUNT(module_parameters),");
	emit(em, ".maps = module_maps, .map_count = STP_COUNT(module_maps),");
	emit(em, ".globals = module_globals, .global_count = STP_COUNT(module_globals),");
	if (has_exports)
		emit(em, ".take_snapshot = stp_take_snapshot,");
	emit(em, ".addresses = module_addresses, .address_count = %u,", u->addresses.entries.count);
	emit(em, ".own_size = %" PRIu64 ", .frame_size = %" PRIu64 ",", em->own_size,
	     frame_slots(u) * em->slot_size);
	emit_close(em, ";");
}

static void write_manifest(struct emitter *em, const struct table *parts, struct buffer *out)
{
	struct unit *u = em->u;

	manifest_add(out, "spile", textf(em, "%d", MANIFEST_VERSION), NULL);
	manifest_add(out, "kernel", u->kernel->release, dbg_kernel_build_id(dbg_of(u)), NULL);
	vec_each(part, &parts->entries)
		manifest_add(out, "uses", part.key, NULL);
	vec_each(entry, &em->formats.entries) {
		const struct format *format = entry.value;
		const struct print *print = format->print;

		manifest_add(out, "format", print->format, format->origins, NULL);
		if (print->displays)
			manifest_add(out, "display", textf(em, "%u", entry_index),
				     textf(em, "%u", print->displays - 1), NULL);
	}
	vec_each(entry, &em->places.entries) {
		struct span span = ((const struct place *)entry.value)->span;
		struct position at = span_position(span);

		manifest_add(out, "place", span.source->name, textf(em, "%u", at.line),
			     textf(em, "%u", at.column), NULL);
	}
	vec_each(object, &u->settings->symbol_objects) {
		const char *real = locate_one(u->arena, LOCATE_REAL, object, 0);

		if (real)
			manifest_add(out, "symbols", real, NULL);
	}
	if (u->settings->cgroup)
		manifest_add(out, "option", "cgroup", u->settings->cgroup, NULL);
	if (u->settings->with_libraries)
		manifest_add(out, "option", "ldd", "1", NULL);
	if (u->settings->all_modules)
		manifest_add(out, "option", "all-modules", "1", NULL);
	events_describe(em, out);
	buffer_add_text(out, buffer_text(&u->manifest));
}

/* The section has no flags, so the kernel does not keep it in memory. */
static void emit_manifest(struct emitter *em, const struct table *parts)
{
	AUTO_BUFFER struct buffer manifest = { 0 };

	write_manifest(em, parts, &manifest);
	emit(em, "\n__asm__(\".pushsection " MANIFEST_SECTION ", \\\"\\\", @progbits\\n\"");
	for (const char *line = manifest.data; *line;) {
		size_t length = strcspn(line, "\n") + 1;
		AUTO_BUFFER struct buffer directive = { 0 };

		buffer_add_text(&directive, ".ascii \"");
		for (const char *end = line + length; line < end; line++) {
			unsigned char c = *line;

			if (c < ' ' || c > '~' || c == '"' || c == '\\')
				buffer_printf(&directive, "\\%03o", c);
			else
				buffer_add_char(&directive, *line);
		}
		buffer_add_text(&directive, "\"\n");
		emit(em, "\t%s", c_string(em, directive.data));
	}
	emit(em, "\t\".popsection\");");
}

void emit_tables(struct emitter *em)
{
	struct table parts = gather_parts(em);

	emit_uses(em, &parts);
	emit_global_tables(em);
	emit_descriptor(em);
	emit_manifest(em, &parts);
}
