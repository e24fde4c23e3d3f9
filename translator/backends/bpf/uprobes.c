/* Gathers the sites in programs into spots, and the spots into layers.  A layer is one event of the
 * kernel's, in which no two spots are at the same place in a page: see STP_BPF_COOKIE. */
#include "common/target/cpu.h"
#include "runtime/include/stp_bpf_user.h"
#include "runtime/include/stp_spots.h"
#include "translator/backends/bpf/compiler.h"

#include <stdlib.h>

struct placed_spot {
	const struct stp_spot *spot;
	struct group *group; /* if it is that simple */
};

struct layer {
	VEC(struct placed_spot *) spots;
	bool is_taken[STP_BPF_MOST_MASK + 1];
};

struct planner {
	struct compiler *c;
	ir_site_list sites;
	struct stp_site *copies; /* as far as stp_spots.h looks at them */
	struct placed_spot *spots;
	uint32_t count;
	struct hook hook;
};

static const struct ir_site *site_of(const struct planner *p, const struct stp_duty *duty)
{
	return p->sites.items[duty->site - p->copies];
}

static void gather_spots(struct planner *p)
{
	struct arena *arena = p->c->arena;
	VEC(struct stp_duty) duties = { 0 };

	p->copies = arena_array(arena, struct stp_site, p->sites.count);
	vec_each(site, &p->sites) {
		struct stp_site *copy = &p->copies[site_index];

		*copy = (struct stp_site){ .flags = site->flags, .at = site->at };
		for (uint32_t i = 0; i < site->at.uprobe.step_count; i++)
			vec_push(arena, &duties,
				 ((struct stp_duty){ copy, &site->at.uprobe.steps[i] }));
	}
	struct stp_spot *spots = arena_array(arena, struct stp_spot, duties.count);

	if (duties.count)
		qsort(duties.items, duties.count, sizeof(struct stp_duty), stp_compare_duties);
	p->count = stp_gather_spots(duties.items, duties.count, spots);
	p->spots = arena_array(arena, struct placed_spot, p->count);
	for (uint32_t i = 0; i < p->count; i++)
		p->spots[i].spot = &spots[i];
}

/* NULL unless each handler only has to run, at its own instruction. */
static struct group *group_for(const struct planner *p, const struct stp_spot *spot)
{
	struct group *group = arena_new(p->c->arena, struct group);

	for (const struct stp_duty *duty = spot->duties; duty < spot->duties + spot->count;
	     duty++) {
		if (!spot->is_plain || (uint64_t)duty->site->at.uprobe.offset != spot->offset)
			return NULL;
		vec_push(p->c->arena, &group->members,
			 ((struct member){ site_of(p, duty), false }));
	}
	return group;
}

static uint32_t place_spot(const struct planner *p, const struct stp_spot *spot)
{
	struct compiler *c = p->c;
	struct stp_duty *duties = arena_array(c->arena, struct stp_duty, spot->count);
	struct stp_spot placed = *spot;

	for (uint32_t i = 0; i < spot->count; i++) {
		const struct stp_duty *duty = &spot->duties[i];
		const struct ir_site *site = site_of(p, duty);

		duties[i] = (struct stp_duty){
			IN_HEAP(site_address(c, site)),
			IN_HEAP(steps_address(c, site) +
				(duty->step - site->at.uprobe.steps) * sizeof(*duty->step)),
		};
	}
	placed.duties =
		IN_HEAP(image_add(&c->image, duties, spot->count * sizeof(*duties), 8, true));
	return image_add(&c->image, &placed, sizeof(placed), 8, true) + STP_BPF_IS_SPOT;
}

/* The table is the smallest in which the spots differ. */
static uint64_t place_layer(const struct planner *p, const struct layer *layer)
{
	for (uint32_t mask = 0;; mask = 2 * mask + 1) {
		uint32_t table[STP_BPF_MOST_MASK + 1] = { 0 }, used = 0;

		vec_each(placed, &layer->spots)
			used += !table[placed->spot->offset & mask]++;
		if (used < layer->spots.count)
			continue;
		vec_each(placed, &layer->spots)
			table[placed->spot->offset & mask] = placed->group
								     ? placed->group->address
								     : place_spot(p, placed->spot);
		return STP_BPF_COOKIE(
			image_add(&p->c->image, table, (mask + 1) * sizeof(*table), 8, true), mask);
	}
}

/* For the spots of one file, from `first` on.  Returns where those of the next start. */
static uint32_t plan_layers(struct planner *p, uint32_t first)
{
	struct compiler *c = p->c;
	uint32_t file = p->spots[first].spot->file, end;
	VEC(struct layer *) layers = { 0 };

	for (end = first; end < p->count && p->spots[end].spot->file == file; end++) {
		uint32_t place = p->spots[end].spot->offset & STP_BPF_MOST_MASK, at = 0;

		while (at < layers.count && layers.items[at]->is_taken[place])
			at++;
		if (at == layers.count)
			vec_push(c->arena, &layers, arena_new(c->arena, struct layer));
		layers.items[at]->is_taken[place] = true;
		vec_push(c->arena, &layers.items[at]->spots, &p->spots[end]);
	}
	vec_each(layer, &layers) {
		uint64_t cookie = place_layer(p, layer);

		p->hook.only_cookie = layer->spots.count == p->count ? cookie : 0;
		manifest_add(&c->plan, "layer", NUMBER("file", file), NUMBER("cookie", cookie),
			     TEXT("point", site_of(p, layer->spots.items[0]->spot->duties)->point),
			     NULL);
		vec_each(placed, &layer->spots)
			manifest_add(&c->plan, "spot", NUMBER("offset", placed->spot->offset),
				     NUMBER("semaphore", placed->spot->semaphore), NULL);
	}
	return end;
}

static void plan_scopes(const struct planner *p)
{
	struct compiler *c = p->c;
	struct table known = { 0 };

	vec_each(site, &p->sites) {
		uint32_t file = site->at.uprobe.file, pid = (uint32_t)site->at.uprobe.process;
		const char *key = arena_printf(c->arena, "%u %u", file, pid);

		if (!table_get(&known, key))
			manifest_add(&c->plan, "scope", NUMBER("file", file), NUMBER("pid", pid),
				     NULL);
		table_put(c->arena, &known, key, c);
	}
}

static void plan_programs(struct planner *p)
{
	struct compiler *c = p->c;
	struct usher *usher = arena_new(c->arena, struct usher);
	bool reads = false;

	vec_each(site, &p->sites) {
		reads |= site->flags & STP_SITE_READS_USER;
		for (uint32_t i = 0; i < site->at.uprobe.step_count; i++)
			usher->may_wait |= site->at.uprobe.steps[i].role == STP_USER_LEAVE;
	}
	for (const int *slot = c->cpu->hooks.pointers; reads && *slot >= 0; slot++)
		vec_push(c->arena, &usher->pointers, *slot);
	usher->ip = c->cpu->hooks.ip;
	usher->flags_offset = (int)answer_library(&c->target, "offset", "vm_area_struct.vm_flags");
	vec_push(c->arena, &c->programs,
		 ((struct program_to_be){ .type = PROGRAM_USHER, .usher = usher }));
	if (!reads && !usher->may_wait)
		add_program(c, &p->hook);
	p->hook.type = PROGRAM_RELAY;
	plan_library_kprobe(c, STP_BPF_RELAY, &p->hook, "probes in programs");
}

void plan_uprobes(struct compiler *c)
{
	static const char purpose[] = "probes in programs";
	struct planner p = { c, sites_of_kind(c, STP_AT_UPROBE), .hook.type = PROGRAM_UPROBE };

	if (!p.sites.count)
		return;
	gather_spots(&p);
	for (struct placed_spot *placed = p.spots; placed < p.spots + p.count; placed++) {
		placed->group = group_for(&p, placed->spot);
		if (placed->group)
			vec_push(c->arena, &p.hook.groups, placed->group);
		p.hook.has_spots |= !placed->group;
		c->has_user_calls |= !placed->spot->is_plain;
	}
	place_groups(c, &p.hook);
	plan_scopes(&p);
	for (uint32_t next = 0; next < p.count;)
		next = plan_layers(&p, next);
	plan_programs(&p);
	plan_library_hook(c, "sched_process_fork", 2, "stp_uprobe_task_forks", purpose);
	plan_library_hook(c, "sched_process_exec", 0, "stp_uprobe_task_execs", purpose);
	plan_library_hook(c, "sched_process_exit", 0, "stp_uprobe_task_ends", purpose);
}
