#include "common/elf/demangle.h"

#include "common/base/buffer.h"

/* Keeps out the rest of libiberty, whose xstrdup() and its kin are not ours. */
#define LIBIBERTY_H

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

/* References to earlier parts can nest, so a short symbol could otherwise fill the memory. */
#define LONGEST_NAME (64 << 10)

struct output {
	struct buffer *name;
	jmp_buf too_long;
};

typedef int demangler(const char *symbol, int options, demangle_callbackref take, void *output);

static void take(const char *text, size_t length, void *data)
{
	struct output *output = data;

	if (output->name->length + length > LONGEST_NAME)
		longjmp(output->too_long, 1);
	buffer_add(output->name, text, length);
}

static bool run_with(demangler *demangle, const char *symbol, int options, struct buffer *name)
{
	struct output output = { .name = name };

	buffer_clear(name);
	if (setjmp(output.too_long))
		return false;
	return demangle(symbol, options, take, &output) && name->length;
}

static bool run(demangler *demangle, const char *symbol, struct buffer *name)
{
	return run_with(demangle, symbol, DMGL_NO_OPTS, name);
}

/* libiberty counts up to any number of lifetimes that a Rust symbol gives, after "FG" or "DG", and
 * may print nothing meanwhile.  Those letters are also found in names and hashes, and only there
 * does the symbol stay valid when they are changed. */
static bool has_too_many_lifetimes(const char *symbol, struct buffer *scratch)
{
	AUTO_FREE char *changed = xstrdup(symbol);

	for (char *at = changed; (at = strchr(at + 1, 'G'));)
		if (strchr("FD", at[-1]) && isalnum((unsigned char)at[1]) &&
		    isalnum((unsigned char)at[2]))
			*at = 'H';
	return !same_text(changed, symbol) && !run(rust_demangle_callback, changed, scratch);
}

/* What follows the bracket that closes the one at `text`. */
static const char *past_brackets(const char *text, char close)
{
	int depth = 0;

	for (const char *at = text; *at; at++) {
		depth += (*at == *text) - (*at == close && !starts_with(at - 1, "->"));
		if (!depth)
			return at + 1;
	}
	return text + strlen(text);
}

/* Spells a name of Rust's newer scheme as the older one does. */
static const char *plain_rust(struct arena *arena, const char *name)
{
	AUTO_BUFFER struct buffer plain = { 0 };

	while (*name) {
		if (starts_with(name, "::<")) {
			name = past_brackets(name + 2, '>');
		} else if (starts_with(name, "::{closure") || starts_with(name, "::{shim")) {
			buffer_add_text(&plain, name[3] == 'c' ? "::{{closure}}" : "::{{shim}}");
			name = past_brackets(name + 2, '}');
		} else {
			buffer_add_char(&plain, *name++);
		}
	}
	return arena_strdup(arena, buffer_text(&plain));
}

static void drop_parameters(char *name)
{
	char *at = strrchr(name, ')');

	if (!at || strstr(at, "::"))
		return;
	for (int depth = 0; at > name; at--) {
		depth += (*at == ')') - (*at == '(');
		if (!depth) {
			*at = '\0';
			return;
		}
	}
}

static const char *plain_cxx(struct arena *arena, const char *symbol, char *name)
{
	/* A thunk or a clone is named after a function, whose parameters libiberty keeps. */
	if (starts_with(symbol, "_ZT") || starts_with(symbol, "_ZGT"))
		drop_parameters(name);
	for (char *tag, *end; (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']'));)
		memmove(tag, end + 1, strlen(end + 1) + 1);
	return arena_strdup(arena, name);
}

const char *demangled(struct arena *arena, const char *symbol)
{
	AUTO_BUFFER struct buffer name = { 0 };

	if (starts_with(symbol, "_R") && !has_too_many_lifetimes(symbol, &name) &&
	    run(rust_demangle_callback, symbol, &name))
		return plain_rust(arena, name.data);
	if (!starts_with(symbol, "_Z"))
		return NULL;
	/* Rust's older scheme is a part of C++'s. */
	if (run(rust_demangle_callback, symbol, &name))
		return arena_strdup(arena, name.data);
	return run(cplus_demangle_v3_callback, symbol, &name) ? plain_cxx(arena, symbol, name.data)
							      : NULL;
}

const char *demangled_signature(struct arena *arena, const char *symbol)
{
	AUTO_BUFFER struct buffer name = { 0 };

	return run_with(cplus_demangle_v3_callback, symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP,
			&name)
		       ? plain_cxx(arena, "", name.data)
		       : NULL;
}
