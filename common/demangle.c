/* C++ names.  Wherever there are C++ programs their library is too, and it can demangle. */
#include "common/demangle.h"

#include <dlfcn.h>
#include <string.h>

typedef char *demangler(const char *symbol, char *buffer, size_t *length, int *status);

static demangler *find_demangler(void)
{
	static demangler *found;
	static bool searched;

	if (!searched) {
		void *library =
			dlopen("libstdc++.so.6", RTLD_LAZY) ?: dlopen("libc++abi.so.1", RTLD_LAZY);

		found = library ? (demangler *)dlsym(library, "__cxa_demangle") : NULL;
		searched = true;
	}
	return found;
}

/* Walks back from `end` to the first `stop` that is outside all brackets. */
static char *back_to(char *text, char *end, char stop, const char *opening, const char *closing)
{
	for (int depth = 0; end-- > text;) {
		depth += (strchr(closing, *end) != NULL) - (strchr(opening, *end) != NULL);
		if (depth == 0 && *end == stop)
			return end;
	}
	return NULL;
}

static void drop_abi_tags(char *name)
{
	for (char *tag, *end; (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']'));)
		memmove(tag, end + 1, strlen(end + 1) + 1);
}

const char *demangled(struct arena *arena, const char *symbol)
{
	const char *rust = demangled_rust(arena, symbol);

	if (rust || !starts_with(symbol, "_Z") || !find_demangler())
		return rust;
	AUTO_FREE char *base = strndup(symbol, strcspn(symbol, "."));
	int status;
	AUTO_FREE char *name = base ? find_demangler()(base, NULL, NULL, &status) : NULL;

	if (!name)
		return NULL;
	char *close = strrchr(name, ')');
	char *open = close && !strstr(close, "::") ? back_to(name, close + 1, '(', "(", ")") : NULL;

	if (open)
		*open = '\0';
	drop_abi_tags(name);
	/* Only a template's name starts with the type that it returns. */
	char *space = open && ends_with(name, ">") && !strstr(name, "operator")
			      ? back_to(name, name + strlen(name), ' ', "(<", ")>")
			      : NULL;

	return arena_strdup(arena, space ? space + 1 : name);
}
