/* Finds where a program throws and catches exceptions, which return probes must make way for. */
#include "translator/providers/user/user.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

static const struct {
	const char *glob;
	char kind;
} places[] = {
	{ "_Unwind_RaiseException", STP_USER_THROW },
	{ "_Unwind_Resume", STP_USER_THROW },
	{ "_Unwind_Resume_or_Rethrow", STP_USER_THROW },
	{ "_Unwind_ForcedUnwind", STP_USER_THROW },
	{ "__cxa_begin_catch", STP_USER_CATCH },
	{ "*__rust_panic_cleanup", STP_USER_CATCH },
};

/* The libraries that may hold them. */
static const char *const homes[] = { "*/libgcc_s[.-]*", "*/libunwind.*", "*/libstdc++.*",
				     "*/libc++abi.*", "*/libstd-*" };

struct search {
	struct resolution *r;
	dbg_object_list seen;
	struct buffer text;
};

static void search_object(struct search *s, struct dbg_object *object)
{
	struct unit *u = s->r->unit;

	vec_each(seen, &s->seen)
		if (seen == object)
			return;
	vec_push(u->arena, &s->seen, object);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		dbg_symbol_list symbols = dbg_match_symbols(object, places[i].glob);

		vec_each(symbol, &symbols)
			if (symbol.is_function)
				buffer_printf(&s->text, " %c %" PRIu32 " %" PRId64, places[i].kind,
					      user_file(u, object), symbol.offset);
	}
}

static void search_library(struct search *s, const char *path)
{
	for (size_t i = 0; path && i < ARRAY_SIZE(homes); i++) {
		const char *why;
		struct dbg_object *library =
			fnmatch(homes[i], path, 0)
				? NULL
				: dbg_user_object(dbg_of(s->r->unit), path, &why);

		if (library)
			search_object(s, library);
	}
}

static void search_with_libraries(struct search *s, struct dbg_object *object, int64_t pid)
{
	text_list paths = libraries_of(s->r, &(struct user_target){ .object = object, .pid = pid });

	search_object(s, object);
	vec_each(path, &paths)
		search_library(s, path);
}

static bool has_text(struct dbg_object *object, const char *section, const char *text)
{
	size_t size;
	const unsigned char *bytes = section_bytes(object, section, &(uint64_t){ 0 }, &size);

	return bytes && memmem(bytes, size, text, strlen(text));
}

static void warn_of_exceptions(struct resolution *r, struct dbg_object *object, const char *found)
{
	bool throws = has_text(object, ".dynstr", "__cxa_throw") ||
		      dbg_match_symbols(object, "__cxa_throw").count ||
		      has_text(object, ".rodata", "terminate called after throwing");

	if (throws && !(strchr(found, STP_USER_THROW) && strchr(found, STP_USER_CATCH)))
		diag(r->unit->diag, DIAG_WARNING, r->point->span,
		     "%s throws C++ exceptions, but no symbols say where, so one that passes "
		     "through "
		     "a function with a return probe may end the program; install its debug file, "
		     "or "
		     "probe only functions that let none out",
		     object->path);
	else if (throws && !r->unit->settings->command)
		diag(r->unit->diag, DIAG_WARNING, r->point->span,
		     "%s throws C++ exceptions: if the script ends during a call with a return "
		     "probe, "
		     "and an exception then leaves that call, the program ends",
		     object->path);
}

const char *unwinder_places(struct resolution *r, const struct user_target *target)
{
	struct unit *u = r->unit;
	const char *key = target_label(r, target);
	char *found = table_get(&u->unwinders, key);
	struct search s = { .r = r };

	if (found)
		return *found ? found : NULL;
	search_with_libraries(&s, target->object, target->pid);
	if (target->program) {
		search_with_libraries(&s, target->program, target->pid);
	} else if (strstr(target->object->path, ".so")) {
		/* Any program may be using this library. */
		search_library(&s, find_library(u->arena, "libgcc_s.so.1"));
		search_library(&s, find_library(u->arena, "libstdc++.so.6"));
	}
	found = arena_strdup(u->arena, buffer_text(&s.text));
	buffer_free(&s.text);
	table_put(u->arena, &u->unwinders, key, found);
	warn_of_exceptions(r, target->object, found);
	return *found ? found : NULL;
}

bool is_unwinder(const char *function)
{
	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		if (places[i].kind == STP_USER_THROW && same_text(function, places[i].glob))
			return true;
	return same_text(function, "_Unwind_Backtrace") ||
	       starts_with(function, "uw_init_context") || ends_with(function, "unw_getcontext");
}
