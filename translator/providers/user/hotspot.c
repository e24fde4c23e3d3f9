/* Finds HotSpot, and the places in it that describe its structures. */
#include "common/locate/locate.h"
#include "runtime/include/stp_java.h"
#include "translator/providers/user/interpreters.h"

#include <string.h>

#define MOST_ROWS 4096

/* The words of a row in each of HotSpot's tables.  Both start with the name of a type. */
enum {
	MEMBER_NAME = 1,
	MEMBER_OFFSET = 4,
	MEMBER_ADDRESS,
	MEMBER_WORDS,
	TYPE_SIZE = 4,
	TYPE_WORDS,
};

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

struct jvm_table {
	uint64_t address;
	const uint64_t *words;
	uint32_t width;
};

static struct jvm_table table_of(struct dbg_object *jvm, const char *name, uint32_t width)
{
	struct dbg_symbol pointer;
	uint64_t address = dbg_find_symbol(jvm, name, &pointer)
				   ? *dbg_pointers_at(jvm, pointer.address, 1)
				   : 0;

	return (struct jvm_table){ address,
				   dbg_pointers_at(jvm, address, (size_t)MOST_ROWS * width),
				   width };
}

/* 0 if the table lacks it. */
static uint64_t place_of(struct dbg_object *jvm, const struct jvm_table *table, const char *type,
			 const char *member)
{
	for (size_t at = 0;
	     table->address && at < (size_t)MOST_ROWS * table->width && table->words[at];
	     at += table->width) {
		const uint64_t *row = table->words + at;

		if (!same_text(dbg_text_at(jvm, *row), type))
			continue;
		if (!*member)
			return table->address + (at + TYPE_SIZE) * sizeof(*row);
		if (same_text(dbg_text_at(jvm, row[MEMBER_NAME]), member))
			return row[MEMBER_ADDRESS]
				       ?: table->address + (at + MEMBER_OFFSET) * sizeof(*row);
	}
	return 0;
}

const char *jvm_facts(struct unit *u, const struct dbg_site *code)
{
#define FACT(name, type, member) { type, member },
	static const char *const wanted[][2] = { STP_JAVA_FACTS(FACT) };
	struct jvm_table members = table_of(code->object, "gHotSpotVMStructs", MEMBER_WORDS);
	struct jvm_table types = table_of(code->object, "gHotSpotVMTypes", TYPE_WORDS);
	const char *facts = "";

	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		uint64_t place = place_of(code->object, *wanted[i][1] ? &members : &types,
					  wanted[i][0], wanted[i][1]);

		if (!place)
			return NULL;
		facts = arena_printf(u->arena, "%s%0*x", facts, STP_JAVA_FACT_DIGITS,
				     (uint32_t)(place - code->address));
	}
	return facts;
}
