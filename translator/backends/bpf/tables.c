/* The sites and the descriptor, as the library reads them. */
#include "runtime/include/stp_snapshot.h"
#include "translator/backends/bpf/compiler.h"

#include <stdlib.h>
#include <string.h>

static const void *text_in_heap(struct compiler *c, const char *text)
{
	return IN_HEAP(image_text(&c->image, text));
}

static const void *list_in_heap(struct compiler *c, const void *items, uint64_t size)
{
	return IN_HEAP(image_add(&c->image, items, size, 8, true));
}

static const void *place_constants(struct compiler *c, const struct ir_site *site)
{
	int64_t *values = arena_array(c->arena, int64_t, site->constants.count);

	vec_each(constant, &site->constants)
		values[constant_index] = constant.kind == IR_TEXT
						 ? image_text(&c->image, constant.text)
						 : constant.number;
	image_add(&c->image, NULL, 8 * (uint64_t)site->handler->memo_count, 8, false);
	return list_in_heap(c, values, 8 * (uint64_t)site->constants.count);
}

/* The library calls some handlers through a pointer, with only the context.  See stp_hit() in
 * runtime/bpf/hits.c for the result. */
static void point_to_handler(struct compiler *c, const struct ir_site *site,
			     const struct ir_routine *routine, stp_handler **out)
{
	struct compiled_routine *compiled = &c->routines[routine->number];
	bool is_phase = site->at.kind == STP_AT_PHASE;

	if (!compiled->pointer || compiled->is_pointed_to_as_phase != is_phase) {
		struct code_function *caller = code_new_function(c->arena, site->point);
		struct builder b = code_start(c->arena, caller, 1);
		struct code_value context = code_parameter(&b, 0), zero = code_number(0);

		caller->parameters = "l";
		caller->gives = is_phase ? 'v' : 'l';
		code_call(&b, routine_function(c, routine), WISH_NONE,
			  CODE_VALUES(context,
				      code_load(&b, 8, code_load(&b, 8, context, CONTEXT(site)),
						offsetof(struct stp_site, constants))));
		code_return(&b, is_phase ? NULL : &zero);
		compiled->pointer = image_pointer_to(&c->image, caller);
		compiled->is_pointed_to_as_phase = is_phase;
	}
	memcpy(out, &(uintptr_t){ compiled->pointer }, sizeof(*out));
}

/* The others are only ever called by the code of groups. */
static bool is_run_by_library(const struct ir_site *site)
{
	enum stp_at_kind kind = site->at.kind;

	return kind == STP_AT_PHASE || kind == STP_AT_UPROBE || kind == STP_AT_PROCESS ||
	       kind == STP_AT_INPUT || kind == STP_AT_PROCFS;
}

static void fill_at(struct compiler *c, const struct stp_at *at, struct stp_at *out)
{
	out->kind = at->kind;
	switch (at->kind) {
	case STP_AT_PHASE:
		out->phase = at->phase;
		break;
	case STP_AT_PERF:
		out->perf.type = at->perf.type;
		break;
	case STP_AT_CODE:
		out->code.module.name = text_in_heap(c, at->code.module.name);
		out->code.address = at->code.address;
		out->code.options = at->code.options;
		break;
	case STP_AT_PROCFS:
		out->procfs.path = text_in_heap(c, at->procfs.path);
		out->procfs.writes = at->procfs.writes;
		break;
	case STP_AT_UPROBE:
		out->uprobe = at->uprobe;
		out->uprobe.steps = list_in_heap(c, at->uprobe.steps,
						 at->uprobe.step_count * sizeof(*at->uprobe.steps));
		break;
	case STP_AT_PROCESS:
		out->process.process = at->process.process;
		out->process.event = at->process.event;
		break;
	default:
		break;
	}
}

static void fill_site(struct compiler *c, const struct ir_site *site, struct stp_site *out)
{
	out->constants = place_constants(c, site);
	out->flags = site->flags;
	out->saved_size = site->saved_size;
	out->point = text_in_heap(c, site->point);
	out->name = text_in_heap(c, site->name);
	out->function = text_in_heap(c, site->function);
	fill_at(c, &site->at, &out->at);
	if (is_run_by_library(site))
		point_to_handler(c, site, site->handler, &out->handler);
	if (is_run_by_library(site) && site->entry)
		point_to_handler(c, site, site->entry, &out->entry);
}

void place_sites(struct compiler *c)
{
	c->part_sites = arena_array(c->arena, uint32_t, c->program->parts.count);
	vec_each(part, &c->program->parts) {
		struct stp_site *sites = arena_array(c->arena, struct stp_site, part->sites.count);

		for (uint32_t i = 0; i < part->sites.count; i++)
			fill_site(c, &part->sites.items[i], &sites[i]);
		c->part_sites[part_index] =
			image_add(&c->image, sites, part->sites.count * sizeof(*sites), 8, true);
	}
}

uint32_t site_address(const struct compiler *c, const struct ir_site *site)
{
	vec_each(part, &c->program->parts) {
		uintptr_t offset = (uintptr_t)site - (uintptr_t)part->sites.items;

		if (offset < part->sites.count * sizeof(*site))
			return c->part_sites[part_index] +
			       offset / sizeof(*site) * sizeof(struct stp_site);
	}
	abort();
}

uint32_t steps_address(const struct compiler *c, const struct ir_site *site)
{
	struct stp_site placed;

	memcpy(&placed, image_at(&c->image, site_address(c, site)), sizeof(placed));
	return (uintptr_t)placed.at.uprobe.steps;
}

bool opens_part(const struct compiler *c, const char *name)
{
	vec_each(part, &c->program->parts)
		if (same_text(part->name, name))
			return true;
	return false;
}

/* The loader arms the sites, so the parts of providers have no hooks here. */
static void list_uses(struct compiler *c, struct stp_module *module)
{
	struct stp_use *uses = arena_array(c->arena, struct stp_use, c->program->parts.count);

	vec_each(part, &c->program->parts) {
		const char *symbol = arena_printf(c->arena, "stp_%s_part", part->name);
		struct stp_use *use = &uses[module->use_count++];

		if (image_library_has(&c->image, symbol))
			use->part = IN_HEAP(image_variable(&c->image, symbol));
		else
			use->part = list_in_heap(c, NULL, sizeof(struct stp_part));
		use->sites = IN_HEAP(c->part_sites[part_index]);
		use->count = part->sites.count;
	}
	module->uses = list_in_heap(c, uses, module->use_count * sizeof(*uses));
}

static void list_globals(struct compiler *c, struct stp_module *module)
{
	uint32_t count = c->program->globals.count;
	struct stp_parameter *parameters = arena_array(c->arena, struct stp_parameter, count);
	uint64_t *maps = arena_array(c->arena, uint64_t, count);

	vec_each(global, &c->program->globals) {
		uint32_t value = c->globals[global->number].value;

		if (global->keys.count)
			maps[module->map_count++] = value;
		if (global->is_parameter)
			parameters[module->parameter_count++] = (struct stp_parameter){
				.name = text_in_heap(c, global->name),
				.number = global->value.is_string ? NULL : IN_HEAP(value),
				.text = global->value.is_string ? IN_HEAP(value) : NULL,
			};
	}
	module->parameters =
		list_in_heap(c, parameters, module->parameter_count * sizeof(*parameters));
	module->maps = list_in_heap(c, maps, module->map_count * sizeof(*maps));
}

static void list_exports(struct compiler *c, struct stp_module *module)
{
	struct stp_global *all =
		arena_array(c->arena, struct stp_global, c->program->globals.count);

	vec_each(global, &c->program->globals) {
		const struct placed_global *placed = &c->globals[global->number];
		struct stp_global *out = &all[module->global_count];

		if (!global->is_exported)
			continue;
		module->global_count++;
		out->map = global->keys.count ? IN_HEAP(placed->value) : NULL;
		out->value = IN_HEAP(placed->value);
		out->stat = IN_HEAP(placed->layout);
		out->shares_offset = c->own_offset + global->own_offset;
		out->is_string = global->value.is_string;
		out->is_split = global->sharing == SHARING_SPLIT;
	}
	module->globals = list_in_heap(c, all, module->global_count * sizeof(*all));
	c->export_count = module->global_count;
}

void place_descriptor(struct compiler *c)
{
	uint32_t address = c->descriptor =
		image_add(&c->image, NULL, sizeof(struct stp_module), 8, true);
	struct stp_module *module = arena_new(c->arena, struct stp_module);

	image_define(&c->image, "stp_module", address);
	c->address_count = c->program->address_count;
	module->limits = c->program->limits;
	module->flags = c->program->flags;
	list_uses(c, module);
	list_globals(c, module);
	list_exports(c, module);
	memcpy(image_at(&c->image, address), module, sizeof(*module));
}
