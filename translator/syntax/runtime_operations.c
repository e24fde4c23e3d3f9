#include "translator/syntax/runtime_operations.h"

#include <string.h>

/* The table's words for the marks. */
enum {
	PURE = MARK_PURE,
	STABLE = MARK_STABLE,
	FAILS = MARK_FAILS,
	GURU = MARK_GURU,
	PRINTS = MARK_PRINTS,
	REGISTERS = MARK_REGISTERS,
	INLINE = MARK_INLINE,
	NAMES = MARK_NAMES,
	SLOW = MARK_SLOW,
	USER = MARK_USER,
	ARGUMENTS = MARK_ARGUMENTS,
	WRITES = MARK_WRITES,
	COPIES = MARK_COPIES,
	OWN = MARK_OWN,
};

#define LONG(name) "l"
#define STRING(name) "s"
#define ORIGINS "d"
#define PARTS(...) ((const char *[]){ __VA_ARGS__ })
#define OPERATION(word, gives, takes, effects, ...)                                                \
	{ .row = RUNTIME_##word,                                                                   \
	  .name = #word,                                                                           \
	  .symbol = "stp_" #word,                                                                  \
	  .result = TYPE_##gives,                                                                  \
	  .parameters = "" takes,                                                                  \
	  .marks = (effects),                                                                      \
	  .parts = { .items = PARTS(__VA_ARGS__),                                                  \
		     .count = sizeof(PARTS(__VA_ARGS__)) / sizeof(const char *) } },

const struct runtime_operation runtime_operations[RUNTIME_ROWS] = {
#include "runtime/include/stp_operations.def"
};

const struct runtime_operation *runtime_named(const char *name)
{
	for (unsigned row = 0; row < RUNTIME_ROWS; row++)
		if (same_text(runtime_operations[row].name, name))
			return &runtime_operations[row];
	return NULL;
}

enum type runtime_parameter(const struct runtime_operation *operation, uint32_t index)
{
	char letter = operation->parameters[index];

	return letter == 'l' ? TYPE_LONG : letter == 's' ? TYPE_STRING : TYPE_VOID;
}

bool runtime_takes_origins(const struct runtime_operation *operation)
{
	return strchr(operation->parameters, 'd');
}
