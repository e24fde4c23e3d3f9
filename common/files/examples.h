/* The installed scripts, which are spile's tools.  Each starts with a comment:
 *
 *	// The question that it answers?
 *	//
 *	// More about it.
 *	//
 *	// Also: OTHER-NAME [WORD]...    a name that stands for it with those words
 *	// Defaults: FLAG...             each is -DNAME=VALUE or -TSECONDS */
#ifndef COMMON_FILES_EXAMPLES_H
#define COMMON_FILES_EXAMPLES_H

#include "common/base/arena.h"

struct script_header {
	const char *question;
	const char *about; /* its lines, the question first */
	text_list other_names, defaults;
};

struct script_header script_header(struct arena *arena, const char *text);

struct example {
	const char *path;
	const char *name; /* with no ending; NULL if it is C */
	struct script_header header;
};

typedef VEC(struct example) example_list;
example_list examples_all(struct arena *arena);

/* By any of its names, or its file's; a dash is as good as an underscore.  `words` gets those that
 * the name stands for.  Returns NULL if there is none, and then sets *hint to the end of a message.
 */
const struct example *example_named(struct arena *arena, const char *name, text_list *words,
				    const char **hint);

#endif
