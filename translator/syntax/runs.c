/* The stack of lexemes that the preprocessor reads from, and the limits on how much it reads. */
#include "translator/syntax/grammar.h"
#include "translator/syntax/preprocess.h"

bool preprocessor_stop(struct preprocessor *pp, struct span span, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *text = xvasprintf(format, args);
	va_end(args);
	if (!pp->stopped)
		diag(pp->env->diag, DIAG_ERROR, span, "%s", text);
	pp->stopped = true;
	return false;
}

bool preprocessor_expected(struct preprocessor *pp, const char *expected, const struct token *found)
{
	if (found->kind == T_BAD)
		return preprocessor_stop(pp, found->span, "%s", found->text);
	return preprocessor_stop(pp, found->span, "expected %s, but found %s", expected,
				 token_describe(pp->env->arena, found));
}

struct run *run_in_hand(struct preprocessor *pp)
{
	return &pp->runs[pp->run_count - 1];
}

struct span run_span(const struct run *run, const struct lexeme *lexeme)
{
	struct span span = run->place;

	if (!run->is_pasted) {
		span.offset = lexeme->offset;
		span.length = lexeme->length;
	}
	return span;
}

struct span run_place_in_file(const struct preprocessor *pp)
{
	const struct run *file = &pp->runs[0];

	if (!file->next || file->next == (const struct lexeme *)pp->lexemes.data)
		return file->place;
	return run_span(file, file->next - 1);
}

const struct lexeme *run_take(struct preprocessor *pp)
{
	struct run *run = run_in_hand(pp);

	if (pp->stopped || run->next == run->end)
		return NULL;
	if (++pp->steps > SYNTAX_MOST_MACRO_STEPS) {
		preprocessor_stop(pp, run_place_in_file(pp),
				  "expanding macros takes more than %d steps, which is the limit; "
				  "use functions in their place",
				  SYNTAX_MOST_MACRO_STEPS);
		return NULL;
	}
	return run->next++;
}

const struct lexeme *run_take_from_any(struct preprocessor *pp)
{
	while (pp->run_count > 1 && run_in_hand(pp)->next == run_in_hand(pp)->end)
		pp->run_count--;
	return run_take(pp);
}

bool run_take_if(struct preprocessor *pp, int kind)
{
	return run_in_hand(pp)->next != run_in_hand(pp)->end &&
	       run_in_hand(pp)->next->kind == kind && run_take(pp);
}

bool run_charge(struct preprocessor *pp, size_t bytes)
{
	pp->bytes += bytes;
	return pp->bytes <= SYNTAX_MOST_EXPANDED_BYTES ||
	       preprocessor_stop(pp, run_place_in_file(pp),
				 "macros and arguments expand to more than %d MiB, which is the "
				 "limit; use functions in their place",
				 SYNTAX_MOST_EXPANDED_BYTES >> 20);
}

void run_make_token(struct preprocessor *pp, const struct lexeme *lexeme, struct token *token)
{
	const struct run *run = run_in_hand(pp);

	if (!lexeme || !run_charge(pp, lexeme->length)) {
		*token = (struct token){ .kind = T_END, .span = run_place_in_file(pp) };
		token->span.offset += token->span.length;
		token->span.length = 0;
		return;
	}
	*token = (struct token){
		.kind = lexeme->kind,
		.op = lexeme->kind == T_BAD ? OP_NONE : lexeme->detail,
		.touches = lexeme->touches,
		.starts_line = lexeme->starts_line,
		.from_user = run->is_pasted || run->place.source->origin == SOURCE_USER,
		.spelling = run->text + lexeme->offset,
		.spelling_length = lexeme->length,
		.span = run_span(run, lexeme),
	};
	token_decode(pp->env->arena, token, lexeme->detail);
}

void run_push(struct preprocessor *pp, const struct token *replaced, struct run run)
{
	if (pp->run_count == SYNTAX_MOST_MACRO_DEPTH) {
		preprocessor_stop(pp, run_place_in_file(pp),
				  "macros are nested more than %d deep, which is the limit; does "
				  "'%.*s' use itself?",
				  SYNTAX_MOST_MACRO_DEPTH, (int)replaced->spelling_length,
				  replaced->spelling);
		return;
	}
	pp->runs[pp->run_count++] = run;
	if (!pp->replaced.kind)
		pp->replaced = *replaced;
}
