/* Finds HotSpot, and the places in it that describe its structures. */
#include "common/elf/hotspot.h"
#include "common/locate/locate.h"
#include "runtime/include/stp_java.h"
#include "translator/providers/user/interpreters.h"

#include <string.h>

/* The launcher loads it with dlopen(), from beside itself. */
static const char *jvm_of(struct resolution *r, const struct user_target *launcher, int64_t pid)
{
	struct arena *arena = r->unit->arena;
	const char *path = launcher->object->path;
	text_list mappings = pid ? locate_all(arena, LOCATE_MAPPINGS, "", pid) : (text_list){ 0 };

	vec_each(mapping, &mappings)
		if (ends_with(mapping, "/libjvm.so"))
			return strchr(mapping, '/');
	path = arena_printf(arena, "%.*s../lib/server/libjvm.so", (int)(basename(path) - path),
			    path);
	return locate_one(arena, LOCATE_STAMP, path, 0) ? path : NULL;
}

target_list jvm_targets(struct resolution *r)
{
	int64_t pid = point_number(r->point, "java", 0);
	target_list found =
		kernel_has(r, "CONFIG_UPROBES") ? targets_named(r, NULL, pid) : (target_list){ 0 };
	const char *path =
		found.count ? jvm_of(r, found.items, pid ?: r->unit->settings->target_pid) : NULL;

	if (!path && !pid && kernel_has(r, "CONFIG_UPROBES")) {
		found = targets_named(r, "java", 0);
		path = found.count ? jvm_of(r, found.items, 0) : NULL;
		resolution_fail(
			r,
			"there is no java in $PATH with HotSpot beside it; name one with -c or -x");
	} else if (!path && found.count) {
		resolution_fail(r, "process %lld has no libjvm.so; jps lists those that do",
				(long long)pid);
	}
	found = path ? targets_named(r, path, 0) : (target_list){ 0 };
	if (found.count)
		found.items[0].pid = pid;
	return found;
}

const char *jvm_facts(struct unit *u, const struct dbg_site *code)
{
#define FACT(name, type, member) { type, member },
	static const struct hotspot_fact wanted[] = { STP_JAVA_FACTS(FACT) };
	uint32_t places[ARRAY_SIZE(wanted)];
	const char *facts = "";

	if (!hotspot_places(dbg_elf(code->object), wanted, ARRAY_SIZE(wanted), places))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
		facts = arena_printf(u->arena, "%s%0*x", facts, STP_JAVA_FACT_DIGITS,
				     (uint32_t)(places[i] - code->address));
	return facts;
}
