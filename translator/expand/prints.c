/* The print family.  After inference each of them has a format, or one histogram. */
#include "runtime/include/stp_format.h"
#include "translator/expand/events.h"

bool format_read(struct unit *u, const struct expr *print, format_arguments *out)
{
	static const struct format_argument star = { TYPE_LONG, '*' };
	struct stp_piece piece;

	for (const char *rest = print->print->format; (rest = stp_format_next(rest, &piece));) {
		if (!piece.conversion)
			continue;
		if (piece.width == STP_FORMAT_ARGUMENT)
			vec_push(u->arena, out, star);
		if (piece.precision == STP_FORMAT_ARGUMENT)
			vec_push(u->arena, out, star);
		vec_push(u->arena, out,
			 ((struct format_argument){ piece.conversion == 's' ? TYPE_STRING
									    : TYPE_LONG,
						    piece.conversion }));
	}
	if (out->count == print->kids.count)
		return true;
	diag(u->diag, DIAG_ERROR, print->span,
	     "wrong number of arguments: the format takes %u, but is given %u", out->count,
	     print->kids.count);
	return false;
}

void format_add_plain(struct buffer *format, const char *text)
{
	for (; *text; text++) {
		if (*text == '%')
			buffer_add_char(format, '%');
		buffer_add_char(format, *text);
	}
}

void print_add_format(struct unit *u, struct expr *print)
{
	AUTO_BUFFER struct buffer format = { 0 };
	expr_list arguments = { 0 };

	if (expr_is_event(print)) {
		event_settle(u, print);
		return;
	}
	if (print->print->format || (print->kids.count && expr_is_histogram(kid(print, 0))))
		return;
	vec_each(argument, &print->kids) {
		if (argument_index && print->print->delimiter)
			format_add_plain(&format, print->print->delimiter);
		if (argument->kind == EXPR_STRING) {
			format_add_plain(&format, argument->text);
			continue;
		}
		buffer_add_text(&format, argument->type == TYPE_STRING ? "%s" : "%d");
		vec_push(u->arena, &arguments, argument);
	}
	if (print->print->newline)
		buffer_add_char(&format, '\n');
	struct print *formatted = arena_new(u->arena, struct print);

	formatted->to_string = print->print->to_string;
	formatted->format = arena_strdup(u->arena, buffer_text(&format));
	print->print = formatted;
	print->kids = arguments;
}
