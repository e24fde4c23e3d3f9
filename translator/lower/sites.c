/* The parts of the runtime that a program opens, and the sites that each of them arms. */
#include "runtime/include/stp_probes.h"
#include "translator/debuginfo/debuginfo.h"
#include "translator/ir/needs.h"
#include "translator/lower/lowerer.h"

#include <stdlib.h>

struct row {
	const struct site *site;
	uint32_t handler, sequence;
};

typedef VEC(struct row) row_list;

static row_list *rows_of(struct lowerer *l, struct table *parts, const char *part)
{
	row_list *rows = table_get(parts, part);

	if (!rows) {
		rows = arena_new(l->arena, row_list);
		table_put(l->arena, parts, part, rows);
	}
	return rows;
}

/* stp_NAME_part arms the site; NULL if nothing does. */
static const char *part_for(const struct stp_at *at)
{
	switch (at->kind) {
	case STP_AT_NOTHING:
		break;
	case STP_AT_PHASE:
		return "phase";
	case STP_AT_TIMER:
		return "timer";
	case STP_AT_PROFILE:
		return "profile_timer";
	case STP_AT_INPUT:
		return at->input.by_line ? "input_line" : "input_char";
	case STP_AT_PROCFS:
		return "procfs";
	case STP_AT_CODE:
		return at->code.module.name ? "module_code" : "code";
	case STP_AT_TRACEPOINT:
		return at->tracepoint.module.name ? "module_tracepoint" : "tracepoint";
	case STP_AT_SYSCALL:
		return "syscall";
	case STP_AT_WATCHPOINT:
		return "watchpoint";
	case STP_AT_NETFILTER:
		return "netfilter";
	case STP_AT_PERF:
		return "perf";
	case STP_AT_UPROBE:
		return "uprobe";
	case STP_AT_PROCESS:
		return "process";
	}
	return NULL;
}

/* In the order that they open: storage first, then what functions need, then the providers. */
static struct table rows_by_part(struct lowerer *l)
{
	struct table parts = { 0 };

	vec_each(global, &l->u->globals)
		if (global->arity)
			rows_of(l, &parts, "arrays");
	if (l->saves_texts) {
		rows_of(l, &parts, "arrays");
		rows_of(l, &parts, "saved_texts");
	}
	if (l->u->settings->cgroup) {
		rows_of(l, &parts, "containers");
		rows_of(l, &parts, "cgroup_scope");
	}
	vec_each(part, &l->u->parts)
		rows_of(l, &parts, part);
	vec_each(h, &l->u->handlers) {
		vec_each(site, &h->sites) {
			const char *part = part_for(&site->at);
			row_list *rows = part ? rows_of(l, &parts, part) : NULL;

			if (rows)
				vec_push(l->arena, rows,
					 ((struct row){ site, h_index, rows->count }));
		}
	}
	return parts;
}

static int by_order(const void *a, const void *b)
{
	const struct row *left = a;
	const struct row *right = b;

	if (left->site->order != right->site->order)
		return left->site->order < right->site->order ? -1 : 1;
	return left->sequence < right->sequence ? -1 : 1;
}

unsigned marks_of_handler(const struct handler *h)
{
	unsigned marks = h->effects->marks | (h->effects->unbounded ? MARK_SLOW : 0);

	if (h->entry)
		marks |= h->entry_effects->marks | (h->entry_effects->unbounded ? MARK_SLOW : 0);
	return marks;
}

static bool ignores_parameters(const struct ir_site *site, const struct ir_needs *needs)
{
	needs += site->handler->number;
	return (site->flags & (STP_SITE_SYSCALL | STP_SITE_REGISTERS)) == STP_SITE_SYSCALL &&
	       !needs->any_argument && !(needs->arguments % (1 << STP_SYSCALL_NUMBER));
}

static struct ir_site lower_site(struct lowerer *l, const struct row *row,
				 const struct ir_needs *needs)
{
	const struct lowered_handler *lowered = &l->handlers[row->handler];
	unsigned marks = marks_of_handler(l->u->handlers.items[row->handler]);
	const struct site *site = row->site;

	if (marks & MARK_PRINTS)
		marks |= event_marks(l->u);
	struct ir_site out = {
		.handler = lowered->handler,
		.entry = lowered->entry,
		.saved_size = lowered->saved_size,
		.flags = site->flags | (marks & MARK_REGISTERS ? STP_SITE_REGISTERS : 0) |
			 (marks & MARK_SLOW ? STP_SITE_SLOW : 0) |
			 (marks & MARK_USER ? STP_SITE_READS_USER : 0),
		.at = site->at,
		.point = site->point,
		.name = marks & MARK_NAMES ? site->name : NULL,
		.function = site->function,
	};

	if (ignores_parameters(&out, needs))
		out.flags |= STP_SITE_NO_PARAMETERS;
	if (site->code && !(site->code->flags & DBG_SHARED_NAME)) {
		out.symbol = site->code->symbol;
		out.symbol_offset = site->code->symbol_offset;
	}
	vec_each(constant, &site->constants)
		vec_push(l->arena, &out.constants,
			 constant->kind == EXPR_STRING ? text_that_fits(l, constant->text)
						       : ir_number(constant->number));
	return out;
}

void gather_parts(struct lowerer *l)
{
	const struct ir_needs *needs = ir_measure(l->arena, l->program);
	struct table parts = rows_by_part(l);

	vec_each(entry, &parts.entries) {
		struct ir_part *part = arena_new(l->arena, struct ir_part);
		row_list *rows = entry.value;

		part->name = entry.key;
		if (rows->count)
			qsort(rows->items, rows->count, sizeof(struct row), by_order);
		vec_each(row, rows)
			vec_push(l->arena, &part->sites, lower_site(l, &row, needs));
		vec_push(l->arena, &l->program->parts, part);
	}
}
