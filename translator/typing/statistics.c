/* In: types are known.  Out: each statistic has a layout with just what the script reads of it. */
#include "translator/names/uses.h"
#include "translator/typing/typing.h"

#include <inttypes.h>
#include <string.h>

static bool read_shape(struct unit *u, const struct expr *e, struct stp_shape *shape)
{
	*shape = (struct stp_shape){ .kind = STP_SHAPE_LOG, .buckets = STP_MOST_BUCKETS };
	if (e->kind == EXPR_HIST_LOG)
		return true;
	shape->kind = STP_SHAPE_LINEAR;
	shape->low = kid(e, 1)->number;
	shape->high = kid(e, 2)->number;
	shape->step = kid(e, 3)->number;
	if (shape->step <= 0 || shape->high < shape->low) {
		diag(u->diag, DIAG_ERROR, e->span,
		     "@hist_linear takes a low, a high that is no lower, and a step above 0");
		return false;
	}
	uint64_t steps = ((uint64_t)shape->high - (uint64_t)shape->low) / shape->step;

	if (steps > STP_MOST_BUCKETS - 3) {
		diag(u->diag, DIAG_ERROR, e->span,
		     "a histogram has %d buckets at most, counting one for each side; use a step "
		     "of "
		     "%" PRIu64 " or more",
		     STP_MOST_BUCKETS,
		     ((uint64_t)shape->high - (uint64_t)shape->low) / (STP_MOST_BUCKETS - 2) + 1);
		return false;
	}
	shape->buckets = steps + 3;
	return true;
}

static void note_histogram(struct unit *u, struct expr *e)
{
	struct global *global = lvalue_name(e)->variable->global;
	struct stp_shape shape;

	if (!read_shape(u, e, &shape))
		return;
	if (global->layout.shape.kind == STP_SHAPE_NONE) {
		global->layout.shape = shape;
		global->shape_at = e->span;
	} else if (memcmp(&shape, &global->layout.shape, sizeof(shape)) != 0) {
		diag(u->diag, DIAG_ERROR, e->span,
		     "'%s' can have only one shape of histogram; keep a second statistic for this "
		     "one",
		     global->decl->name);
		diag(u->diag, DIAG_NOTE, global->shape_at, "it has another shape here");
	}
}

static void note_quantile(struct unit *u, struct expr *e)
{
	if (e->kids.count == 2)
		vec_push(u->arena, &e->kids, expr_number(u->arena, e->span, 100));
	if (kid(e, 2)->number <= 0 || kid(e, 1)->number < 0 ||
	    kid(e, 1)->number > kid(e, 2)->number)
		diag(u->diag, DIAG_ERROR, e->span,
		     "a quantile is from 0 to 100, or from 0 to its denominator: @quantile(s, 99) "
		     "or "
		     "@quantile(s, 999, 1000)");
	lvalue_name(kid(e, 0))->variable->global->needs_quantiles = true;
}

static bool note_expr(struct expr *e, void *u)
{
	if (e->kind != EXPR_EXTRACT && !expr_is_histogram(e))
		return true;
	const struct expr *name = lvalue_name(kid(e, 0));

	if (!name || !name->variable->global)
		return true; /* which has been reported */
	if (expr_is_histogram(e))
		note_histogram(u, e);
	else if (e->extractor == EXTRACT_QUANTILE)
		note_quantile(u, e);
	else if (e->extractor == EXTRACT_VARIANCE)
		name->variable->global->needs_squares = true;
	return true;
}

static void note_sorts(struct unit *u, const struct stmt *s)
{
	enum extractor by = s->kind == STMT_FOREACH ? s->loop->sort_extractor : EXTRACT_NONE;
	const struct expr *over = by == EXTRACT_VARIANCE ? lvalue_name(s->exprs.items[0]) : NULL;

	if (over && over->variable->global)
		over->variable->global->needs_squares = true;
	if (by == EXTRACT_QUANTILE)
		diag(u->diag, DIAG_ERROR, s->span,
		     "a loop cannot be sorted by @quantile; copy the quantiles to an array and "
		     "sort that");
	vec_each(inner, &s->body)
		note_sorts(u, inner);
}

static void note_routine(struct unit *u, const struct routine *routine)
{
	if (!routine->body)
		return;
	stmt_walk(routine->body, note_expr, u);
	note_sorts(u, routine->body);
}

static u32 add_words(struct stp_stat_layout *layout, u32 words)
{
	layout->words += words;
	return words ? layout->words - words : 0;
}

void lay_out_statistics(struct unit *u)
{
	each_routine(u, note_routine);
	vec_each(global, &u->globals) {
		struct stp_stat_layout *layout = &global->layout;

		if (global->variable.value.type != TYPE_STATISTIC)
			continue;
		layout->words = STP_STAT_WORDS;
		layout->squares = add_words(layout, global->needs_squares ? 2 : 0);
		layout->histogram = add_words(layout, layout->shape.buckets);
		layout->quantiles =
			add_words(layout, global->needs_quantiles ? STP_QUANTILE_WORDS : 0);
	}
}
