/* The sites, the descriptor and the manifest. */
#include "common/formats/manifest.h"
#include "runtime/include/stp_map.h"
#include "runtime/include/stp_site.h"
#include "translator/backends/c/printer.h"

#include <inttypes.h>
#include <string.h>

static void add_steps(struct printer *p, struct buffer *line, const struct stp_at_uprobe *uprobe)
{
	buffer_add_text(line, ", .uprobe.steps = (const struct stp_user_step[]){ ");
	for (uint32_t i = 0; i < uprobe->step_count; i++) {
		const struct stp_user_step *step = &uprobe->steps[i];

		buffer_printf(line, "{ %s, %s, %s, %s }, ", c_number(p, step->role),
			      c_number(p, step->offset), c_number(p, step->landing),
			      c_number(p, step->operand));
	}
	buffer_add_char(line, '}');
}

static void add_at(struct printer *p, struct buffer *line, const struct stp_at *at)
{
	ir_at_field_list fields = ir_at_fields(p->arena, at);

	buffer_printf(line, ".at = { .kind = %d", at->kind);
	vec_each(field, &fields)
		buffer_printf(line, ", .%s = %s", field.name,
			      field.text ? c_string(p, field.text) : c_number(p, field.number));
	if (at->kind == STP_AT_UPROBE)
		add_steps(p, line, &at->uprobe);
	buffer_add_text(line, " }, ");
}

static void add_constants(struct printer *p, struct buffer *line, const struct ir_site *site)
{
	uint32_t before = STP_MEMO_WORDS * site->handler->memo_count;

	if (!before && !site->constants.count)
		return;
	buffer_printf(line, ".constants = (%sunion stp_value[]){ ", before ? "" : "const ");
	for (uint32_t i = 0; i < before; i++)
		buffer_add_text(line, "{ 0 }, ");
	vec_each(constant, &site->constants)
		buffer_printf(line, "%s, ", c_value(p, &constant));
	buffer_printf(line, "} + %u, ", before);
}

static void emit_site(struct printer *p, const struct ir_site *site)
{
	AUTO_BUFFER struct buffer line = { 0 };

	buffer_printf(&line, ".handler = %s, .flags = %#x, ", routine_name(p, site->handler),
		      site->flags);
	if (site->entry)
		buffer_printf(&line, ".entry = %s, .saved_size = %u, ",
			      routine_name(p, site->entry), site->saved_size);
	add_constants(p, &line, site);
	add_at(p, &line, &site->at);
	if (site->function)
		buffer_printf(&line, ".function = %s, ", c_string(p, site->function));
	if (site->name)
		buffer_printf(&line, ".name = %s, ", c_string(p, site->name));
	emit(p, "{ %s.point = %s },", line.data, c_string(p, site->point));
}

/* See STP_FIRST_HANDLER in runtime/core/hit.h. */
static void name_first_handler(struct printer *p, const struct ir_part *part, bool of_return)
{
	vec_each(site, &part->sites) {
		if (!(site.flags & STP_SITE_RETURN) == of_return)
			continue;
		emit(p, "stp_handler stp_first_%sof_%s __attribute__((__alias__(\"%s\")));",
		     of_return ? "return_" : "", part->name, routine_name(p, site.handler));
		return;
	}
}

static void emit_uses(struct printer *p)
{
	vec_each(part, &p->program->parts) {
		emit(p, "\nextern const struct stp_part stp_%s_part;", part->name);
		if (!part->sites.count)
			continue;
		name_first_handler(p, part, false);
		name_first_handler(p, part, true);
		emit_open(p, "static const struct stp_site %s_sites[] =", part->name);
		vec_each(site, &part->sites)
			emit_site(p, &site);
		emit_close(p, ";");
	}
	emit_open(p, "\nstatic const struct stp_use module_uses[] =");
	vec_each(part, &p->program->parts)
		emit(p, "{ &stp_%s_part, %s, %u },", part->name,
		     part->sites.count ? textf(p, "%s_sites", part->name) : "STP_NULL",
		     part->sites.count);
	emit_close(p, ";");
}

static void emit_global_tables(struct printer *p)
{
	emit_open(p, "static const struct stp_parameter module_parameters[] =");
	vec_each(global, &p->program->globals)
		if (global->is_parameter)
			emit(p, "{ %s, %s%s },", c_string(p, global->name),
			     global->value.is_string ? ".text = " : ".number = &",
			     global_name(p, global));
	emit_close(p, ";");
	emit_open(p, "static struct stp_map *const module_maps[] =");
	vec_each(global, &p->program->globals)
		if (global->keys.count)
			emit(p, "&%s,", global_name(p, global));
	emit_close(p, ";");
}

/* Returns whether there are any. */
static bool emit_exports(struct printer *p)
{
	bool any = false;

	emit_open(p, "static const struct stp_global module_globals[] =");
	vec_each(global, &p->program->globals) {
		const char *g = global_name(p, global);

		if (!global->is_exported)
			continue;
		any = true;
		if (global->keys.count)
			emit(p, "{ .map = &%s },", g);
		else
			emit(p,
			     "{ .value = &%s, .stat = %s, .shares_offset = %" PRIu64
			     ", .is_string = %d, .is_split = %d },",
			     g, c_layout(p, global), global->own_offset, global->value.is_string,
			     global->sharing == SHARING_SPLIT);
	}
	emit_close(p, ";");
	return any;
}

static void emit_descriptor(struct printer *p)
{
	const struct ir_program *program = p->program;
	bool has_exports = emit_exports(p);

	emit(p, "static u64 module_addresses[%u];", program->address_count + 1);
	emit_open(p, "\nconst struct stp_module stp_module =");
#define EMIT_LIMIT(field, name, usual, least, most)                                                \
	emit(p, ".limits." #field " = %lld,", program->limits.field);
	STP_LIMITS(EMIT_LIMIT)
#undef EMIT_LIMIT
	emit(p, ".flags = %#x,", program->flags);
	emit(p, ".uses = module_uses, .use_count = STP_COUNT(module_uses),");
	emit(p,
	     ".parameters = module_parameters, .parameter_count = STP_COUNT(module_parameters),");
	emit(p, ".maps = module_maps, .map_count = STP_COUNT(module_maps),");
	emit(p, ".globals = module_globals, .global_count = STP_COUNT(module_globals),");
	if (has_exports)
		emit(p, ".take_snapshot = stp_take_snapshot,");
	emit(p, ".addresses = module_addresses, .address_count = %u,", program->address_count);
	emit(p, ".own_size = %" PRIu64 ", .frame_size = %" PRIu64 ",", program->own_size,
	     program->frame_size);
	emit_close(p, ";");
}

/* The section has no flags, so the kernel does not keep it in memory. */
static void emit_manifest(struct printer *p)
{
	emit(p, "\n__asm__(\".pushsection " MANIFEST_SECTION ", \\\"\\\", @progbits\\n\"");
	for (const char *line = p->program->manifest; *line;) {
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
		emit(p, "\t%s", c_string(p, directive.data));
	}
	emit(p, "\t\".popsection\");");
}

void print_tables(struct printer *p)
{
	emit_uses(p);
	emit_global_tables(p);
	emit_descriptor(p);
	emit_manifest(p);
}
