/* The steps of pass 2, in the order that they come.  Each reports its own errors. */
#ifndef PASSES_PASSES_H
#define PASSES_PASSES_H

#include "translator/passes/global.h"
#include "translator/providers/provider.h"

/* limits.c */
void limits_read(struct unit *u);
bool unit_defines(const struct unit *u, const char *name); /* given with -D */

/* derive.c: one handler for each way that a probe's points lead to a provider. */
typedef VEC(struct handler *) handler_list;
void derive_probe(struct unit *u, const struct probe *probe, handler_list *out);

/* bind.c */
void bind_handler(struct unit *u, struct handler *h);
void rebind_function(struct unit *u, struct function *f); /* for names that a pass has added */
void bind_stmt(struct unit *u, struct scope *scope, struct stmt *s); /* adds to the scope */
struct variable *scope_find(const struct scope *scope, const char *name);

/* constants.c: names such as EINVAL.  The first is for a body that has just been bound, before
 * anything is pruned from it; the second for a global whose uses have been counted. */
void replace_constants(struct unit *u, struct scope *scope, struct stmt *body);
void initialise_constant(struct unit *u, struct global *global);

/* fold.c and prune.c.  Under -u they leave the user's code alone where they can. */
void fold_stmt(struct unit *u, struct stmt *s);
void prune_routine(struct unit *u, struct scope *scope, struct stmt *body, struct stmt *entry);
bool expr_is_pure(struct unit *u, struct expr *e);

/* specialise.c: lowers target values site by site, and joins the handlers that come out alike. */
void specialise_handlers(struct unit *u, const handler_list *derived);
void specialise_function(struct unit *u, struct function *f);

/* reach.c: takes in the functions, globals and tapset files that live code uses. */
void reach_all(struct unit *u);
bool function_needs_guru(const struct function_decl *decl);

/* usage.c */
void check_usage(struct unit *u);
const char *near_variable(struct unit *u, const struct scope *scope, const char *name);

/* infer.c, then settle.c */
void infer_types(struct unit *u);
void infer_handler(struct unit *u, struct handler *h); /* for one added afterwards */

/* prints.c: the types that a print's format takes, and formats for the prints with none. */
struct format_argument {
	enum type type;
	char conversion; /* '*' for a width or a precision */
};
typedef VEC(struct format_argument) format_arguments;
bool format_read(struct unit *u, const struct expr *print, format_arguments *out);
void format_add_plain(struct buffer *format, const char *text); /* doubles each % */
void print_add_format(struct unit *u, struct expr *print);

/* statistics.c */
void lay_out_statistics(struct unit *u);

/* display.c: an end probe that prints the globals which nothing reads. */
void display_unread_globals(struct unit *u);

/* exports.c */
void export_globals(struct unit *u);

/* effects.c and sharing.c */
void find_effects(struct unit *u);
void choose_sharing(struct unit *u);

/* origins.c: which strings hold traced text. */
void find_origins(struct unit *u);
const char *print_origins(struct unit *u, const struct expr *print); /* one for each conversion */

/* The file whose text a span came from, or that used the macro it came from; or NULL. */
const struct source *span_home(struct span span);
bool span_is_users(struct span span);

/* Calls visit on the body of each handler, entry handler and function in use. */
struct routine {
	struct stmt *body; /* NULL for a function that is not script */
	struct scope *scope;
	struct function *function; /* one of these two is NULL */
	struct handler *handler;
};
void each_routine(struct unit *u, void (*visit)(struct unit *u, const struct routine *routine));

#endif
