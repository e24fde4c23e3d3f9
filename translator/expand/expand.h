/* Turns probes into handlers, and takes in the code that those use.  Each step reports its own
 * errors. */
#ifndef EXPAND_EXPAND_H
#define EXPAND_EXPAND_H

#include "translator/providers/provider.h"
#include "translator/unit/global.h"

/* derive.c: one handler for each way that a probe's points lead to a provider. */
void derive_probe(struct unit *u, const struct probe *probe, handler_list *out);

/* fold.c and prune.c.  Under -u they leave the user's code alone where they can. */
void fold_stmt(struct unit *u, struct stmt *s);
bool expr_is_pure(struct unit *u, struct expr *e);
bool stmt_is_pure(struct unit *u, struct stmt *s); /* it may change locals */

/* Returns whether it dropped anything. */
bool prune_routine(struct unit *u, struct scope *scope, struct stmt *body, struct stmt *entry);

/* specialise.c: lowers target values site by site, and joins the handlers that come out alike. */
void specialise_handlers(struct unit *u, const handler_list *derived);
void specialise_function(struct unit *u, struct function *f);

/* reach.c: takes in the functions, globals and tapset files that live code uses. */
void reach_all(struct unit *u);
bool function_needs_guru(const struct function_decl *decl);

/* unread.c: drops what the standard tapsets keep and this script never asks for. */
void drop_unread_globals(struct unit *u);

/* prints.c: the types that a print's format takes, and formats for the prints with none. */
struct format_argument {
	enum type type;
	char conversion; /* '*' for a width or a precision */
};
typedef VEC(struct format_argument) format_arguments;
bool format_read(struct unit *u, const struct expr *print, format_arguments *out);
void format_add_plain(struct buffer *format, const char *text); /* doubles each % */
void print_add_format(struct unit *u, struct expr *print);

#endif
