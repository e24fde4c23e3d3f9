/* Pass 1: text to tree, and back. */
#ifndef SYNTAX_SYNTAX_H
#define SYNTAX_SYNTAX_H

#include "common/base/table.h"
#include "common/text/script_options.h"
#include "common/base/buffer.h"
#include "common/target/kernel.h"
#include "translator/support/diag.h"
#include "translator/syntax/tree.h"

/* Limits on one file.  man/stap.1 states them. */
enum {
	SYNTAX_MOST_BYTES = 4 << 20,
	SYNTAX_MOST_FILE = 3 * SYNTAX_MOST_BYTES, /* a longer file is too long in any encoding */
	SYNTAX_MOST_TOKENS = 500000,	   /* as written, and again once macros are expanded */
	SYNTAX_MOST_MACRO_STEPS = 4000000, /* tokens looked at while expanding */
	SYNTAX_MOST_MACRO_DEPTH = 256,	   /* of macros in macros, and of conditionals */
	SYNTAX_MOST_EXPANDED_BYTES = 16 << 20,
	SYNTAX_MOST_DEPTH = 2000,	  /* of the tree, statements and expressions together */
	SYNTAX_MOST_GROUP_PARTS = 200000, /* components that brace groups multiply out to */
	SYNTAX_MOST_OPTIONS = 100,
	SYNTAX_MOST_TABLES = 100,
	SYNTAX_MOST_ERRORS = 25,
};

struct syntax_env {
	struct arena *arena;
	struct diagnostics *diag;
	struct kernel *kernel;	/* for kernel_v, kernel_vr and CONFIG_* */
	const char *compatible; /* systemtap_v */
	bool is_for_bpf;
	bool guru;
	text_list arguments; /* $1 is the first */
	bool *argument_used; /* one for each argument, set as they are pasted */

	script_option_list options;
	const struct source *option_source; /* the script that has them */
	bool runs_now;			    /* so no option can be given later */
	struct table fixed_options,
		free_options; /* the names of those used as literals, and as globals */

	/* Called for a macro that is not yet known.  It may define it with syntax_read_macros(). */
	void (*find_macro)(void *data, const char *name);
	void *find_macro_data;
	struct table library_macros;
};

/* Makes a source of a file's bytes: drops a byte-order mark, and converts UTF-16.  It never
 * fails: a file that is too long or is not text is refused when it is parsed. */
struct source *syntax_source(struct syntax_env *env, const char *name, const char *bytes,
			     size_t length, enum source_origin origin);

/* Those that it declares, and then the shared ones that its macros lead to.  A faulty one is left
 * for syntax_parse() to report, and sets *has_faults unless that is NULL. */
script_option_list syntax_find_options(struct arena *arena, const char *bytes, size_t length,
				       bool *has_faults);

/* What a script's text shows of one of its arrays. */
enum key_kind {
	KEY_PLAIN,
	KEY_KERNEL_STACK,
	KEY_USER_STACK
};

struct array_survey {
	bool is_written, is_statistic;
	text_list key_names; /* NULL for a key that has none */
	VEC(enum key_kind) key_kinds;
};

struct array_survey survey_array(struct arena *arena, const struct script *script,
				 const char *name);

/* Reports every error that it can find, and then returns NULL. */
struct script *syntax_parse(struct syntax_env *env, const struct source *source);

/* Adds the macros of a .stpm file to library_macros. */
bool syntax_read_macros(struct syntax_env *env, const struct source *source);

/* Each appends text that parses back to the same tree.  Kinds that pass 2 makes are shown as
 * calls, for people to read. */
void unparse_script(struct buffer *out, const struct script *script);
void unparse_stmt(struct buffer *out, const struct stmt *s, unsigned depth);
void unparse_expr(struct buffer *out, const struct expr *e);
void unparse_point(struct buffer *out, const struct probe_point *point);
void unparse_string(struct buffer *out, const char *text); /* quoted and escaped */

#endif
