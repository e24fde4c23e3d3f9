/* The code that runs the handlers of a group: what runtime/core/hit.h and providers/saved.h do in a
 * module, with all that is known of each site filled in. */
#include "common/target/cpu.h"
#include "translator/backends/bpf/compiler.h"

#include <inttypes.h>
#include <string.h>

#define GROUP(member) offsetof(struct stp_group, member)
#define PENDING(member) offsetof(struct stp_pending, member)

/* With more shapes than this, their handlers are called and not put in line. */
#define MOST_SHAPES_IN_LINE 4

struct runner {
	struct compiler *c;
	struct builder b;
	const struct hook *hook;
	struct code_value context, group, pending;
	int64_t share; /* the offset of the next in the struct stp_pending */
	enum code_wish wish;
};

uint32_t share_size(const struct ir_site *site)
{
	return site->entry ? sizeof(uint64_t) + (site->saved_size + 7) / 8 * 8 : 0;
}

static const struct ir_routine *routine_of(const struct member *member)
{
	return member->is_entry_half ? member->site->entry : member->site->handler;
}

struct ir_needs needs_of_hook(const struct compiler *c, const struct hook *hook)
{
	struct ir_needs needs = { 0 };

	vec_each(group, &hook->groups) {
		vec_each(member, &group->members) {
			ir_add_needs(&needs, &c->routines[routine_of(&member)->number].needs);
			needs.every_register |= (member.site->flags & STP_SITE_REGISTERS) != 0;
		}
	}
	return needs;
}

/* Whose hits a site takes, as stp_user_process() says; or STP_PERF_EVERYWHERE. */
static int64_t process_of(const struct ir_site *site)
{
	return site->at.kind == STP_AT_UPROBE ? site->at.uprobe.process
	       : site->at.kind == STP_AT_PERF ? site->at.perf.process
					      : STP_PERF_EVERYWHERE;
}

/* The same for groups that can run the same code. */
static const char *shape_of(struct compiler *c, const struct group *group)
{
	AUTO_BUFFER struct buffer text = { 0 };

	buffer_printf(&text, "%d %d", group->keeps_call, group->mark != 0);
	vec_each(member, &group->members)
		buffer_printf(&text, " %u:%x:%" PRId64, routine_of(&member)->number,
			      member.site->flags & (STP_SITE_SLOW | STP_SITE_RETURN),
			      process_of(member.site));
	return arena_strdup(c->arena, text.data);
}

/* Each shape's first group, in order.  `numbers` gets the shape of each group. */
static group_list find_shapes(struct compiler *c, const struct hook *hook, uint32_t *numbers)
{
	struct table known = { 0 };
	group_list shapes = { 0 };

	vec_each(group, &hook->groups) {
		const char *shape = shape_of(c, group);
		const uint32_t *number = table_get(&known, shape);

		numbers[group_index] = number ? *number : shapes.count;
		if (number)
			continue;
		table_put(c->arena, &known, shape, &numbers[group_index]);
		vec_push(c->arena, &shapes, group);
	}
	return shapes;
}

void place_groups(struct compiler *c, struct hook *hook)
{
	uint32_t *shapes = arena_array(c->arena, uint32_t, hook->groups.count);

	find_shapes(c, hook, shapes);
	vec_each(group, &hook->groups) {
		size_t size = GROUP(members) + group->members.count * sizeof(struct stp_member);
		struct stp_group *placed = arena_alloc(c->arena, size);

		placed->shape = shapes[group_index];
		placed->flags = group->flags;
		placed->mark = group->mark;
		placed->key = group->key;
		vec_each(member, &group->members) {
			uint32_t address = site_address(c, member.site);
			struct stp_site site;

			memcpy(&site, image_at(&c->image, address), sizeof(site));
			placed->members[member_index] =
				(struct stp_member){ IN_HEAP(address), site.constants };
		}
		group->address = image_add(&c->image, placed, size, 8, true);
	}
}

static void run_member(struct runner *r, const struct member *member, uint32_t index)
{
	const struct compiled_routine *routine = &r->c->routines[routine_of(member)->number];
	int64_t at = (int64_t)(GROUP(members) + index * sizeof(struct stp_member));
	struct code_value saved = code_number(0), zero = code_number(0);
	struct builder *b = &r->b;
	struct code_block *done = code_new_block(b);
	bool has_share = member->site->entry;

	if (process_of(member->site) != STP_PERF_EVERYWHERE)
		code_branch(b, BPF_JEQ,
			    LIBRARY(r,
				    member->site->at.kind == STP_AT_PERF ? "stp_user_wants_current"
									 : "stp_quick_wants",
				    r->context, code_number(process_of(member->site))),
			    zero, done);
	if (has_share) {
		code_branch(b, BPF_JEQ, r->pending, zero, done);
		if (member->is_entry_half)
			code_store(b, 8, r->pending, r->share, zero);
		else
			code_branch(b, BPF_JEQ, code_load(b, 8, r->pending, r->share), zero, done);
		saved = code_plus(b, r->pending, r->share + 8);
	}
	if (member->site->flags & STP_SITE_RETURN)
		code_store(b, 8, r->context, CONTEXT(saved), saved);
	struct code_value site = code_load(b, 8, r->group, at);
	struct code_value constants = code_load(b, 8, r->group, at + 8);

	code_branch(
		b, BPF_JEQ,
		LIBRARY(r, "stp_quick_enter", r->context, site, code_number(member->site->flags)),
		zero, done);
	b->block->is_usual = true;
	code_call(b, routine_function(r->c, routine_of(member)),
		  routine->is_hot ? r->wish : WISH_NONE, CODE_VALUES(r->context, constants));
	if (routine->needs.locks)
		code_store(b, 4, r->context, HIT(locks), zero);
	if (routine->needs.prints && routine->is_hot) {
		struct code_block *published = code_new_block(b);

		code_branch(b, BPF_JEQ, code_load(b, 1, r->context, CONTEXT(printed)), zero,
			    published);
		call_library(r->c, b, "stp_out_publish", WISH_IN_LINE, CODE_VALUES(r->context));
		code_place(b, published);
	}
	struct code_value is_complete = LIBRARY(r, "stp_quick_leave", r->context);

	if (member->is_entry_half)
		code_store(b, 8, r->pending, r->share, is_complete);
	code_place(b, done);
	r->share += share_size(member->site);
}

static struct code_value key_of_call(struct runner *r)
{
	return code_compute(&r->b, BPF_ADD, code_load(&r->b, 8, r->context, HIT(key)),
			    code_load(&r->b, 8, r->group, GROUP(key)));
}

static void keep_call(struct runner *r, uint32_t halves)
{
	struct builder *b = &r->b;
	struct code_block *done = code_new_block(b);

	r->pending = LIBRARY(r, "stp_quick_take_pending", r->context, key_of_call(r),
			     code_number(halves));
	code_branch(b, BPF_JEQ, r->pending, code_number(0), done);
	if (r->hook->is_of_syscalls) {
		code_store(b, 4, r->pending, PENDING(slot),
			   code_load(b, 8, r->context, HIT(args[STP_SYSCALL_SLOT])));
		code_store(b, 4, r->pending, PENDING(number),
			   code_load(b, 8, r->context, HIT(args[STP_SYSCALL_NUMBER])));
	}
	code_place(b, done);
}

/* The sites of an entry come before the entry halves of the return sites. */
static void run_entry(struct runner *r, const struct group *group)
{
	uint32_t at = 0;

	for (; at < group->members.count && !group->members.items[at].is_entry_half; at++)
		run_member(r, &group->members.items[at], at);
	if (group->keeps_call)
		keep_call(r, group->members.count - at);
	for (; at < group->members.count; at++)
		run_member(r, &group->members.items[at], at);
}

static void run_return(struct runner *r, const struct group *group)
{
	struct code_block *done = code_new_block(&r->b);

	if (group->keeps_call)
		r->pending = r->hook->is_of_syscalls || r->hook->late_entry
				     ? code_load(&r->b, 8, r->context, HIT(pending))
				     : LIBRARY(r, "stp_quick_find_pending", key_of_call(r));
	vec_each(member, &group->members)
		run_member(r, &member, member_index);
	if (!group->keeps_call || r->hook->late_entry)
		return;
	code_branch(&r->b, BPF_JEQ, r->pending, code_number(0), done);

	/* Pairs with the exchange by which the next call takes it: see runtime/bpf/pending.c. */
	if (r->c->cpu->reorders_memory)
		code_fence(&r->b);
	code_store(&r->b, 8, r->pending, PENDING(key), code_number(0));
	code_place(&r->b, done);
}

static void note_firing(struct builder *b, struct code_value context, struct code_value mark)
{
	code_store(b, 1, code_compute(b, BPF_ADD, context, mark),
		   CONTEXT(own) + sizeof(struct stp_bpf_hit) - 1, code_number(1));
}

void enter_late(struct compiler *c, struct builder *b, const struct group *group)
{
	struct code_value context = code_read(CODE_FRAME);
	struct code_value pending = code_take_area(b, c->pending_size);
	int64_t share = PENDING(shares);

	if (group->mark)
		note_firing(b, context, code_number(group->mark));
	code_store(b, 8, context, HIT(pending), pending);
	vec_each(member, &group->members) {
		struct code_value site = code_number(site_address(c, member.site));

		code_store(b, 8, pending, share, code_number(1));
		code_store(b, 8, context, CONTEXT(saved), code_plus(b, pending, share + 8));
		code_call(b, routine_function(c, member.site->entry), WISH_WHOLE,
			  CODE_VALUES(context,
				      code_load(b, 8, site, offsetof(struct stp_site, constants))));
		share += share_size(member.site);
	}
}

static void run_group(struct runner *r, const struct group *group)
{
	struct builder *b = &r->b;

	r->share = PENDING(shares);
	if (group->mark)
		note_firing(b, r->context, code_load(b, 2, r->group, GROUP(mark)));
	if (r->hook->at_return)
		run_return(r, group);
	else
		run_entry(r, group);
	code_return(b, NULL);
}

struct code_function *group_runner(struct compiler *c, const struct hook *hook)
{
	group_list shapes =
		find_shapes(c, hook, arena_array(c->arena, uint32_t, hook->groups.count));
	struct code_block **starts = arena_array(c->arena, struct code_block *, shapes.count);
	struct code_function *function = code_new_function(c->arena, "the probes of one event");
	struct runner r = { .c = c,
			    .b = code_start(c->arena, function, 2),
			    .hook = hook,
			    .wish = shapes.count <= MOST_SHAPES_IN_LINE ? WISH_WHOLE : WISH_NONE };

	r.context = code_parameter(&r.b, 0);
	r.group = code_parameter(&r.b, 1);
	for (uint32_t i = 0; i < shapes.count; i++)
		starts[i] = code_new_block(&r.b);
	code_switch(&r.b, code_load(&r.b, 4, r.group, GROUP(shape)), starts, shapes.count);
	vec_each(shape, &shapes) {
		code_place(&r.b, starts[shape_index]);
		run_group(&r, shape);
	}
	return function;
}
