/* A file's bytes to a source. */
#include "common/text/encoding.h"
#include "translator/syntax/syntax.h"

#include <sys/param.h>

struct source *syntax_source(struct syntax_env *env, const char *name, const char *bytes,
			     size_t length, enum source_origin origin)
{
	AUTO_BUFFER struct buffer text = { 0 };

	text_decode(&text, bytes ?: "", MIN(length, SYNTAX_MOST_FILE));
	return source_new(env->arena, name, buffer_text(&text),
			  MIN(text.length, SYNTAX_MOST_BYTES + 1), origin);
}
