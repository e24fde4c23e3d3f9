/* Whether an object is CPython, and where that version keeps its frames. */
#include "common/elf/elf_symbols.h"
#include "loader/symbols/object.h"

#include <stdlib.h>
#include <string.h>

#define OLDEST 9

#define BEFORE_3_11                                                                                \
	.interpreters = 32, .threads = 8, .thread_id = 176, .frame = 24, .previous = 24,           \
	.code = 32, .name = 112, .file = 104, .first_line = 40, .lines = 120, .ascii = 48,         \
	.wide = 72

#define FROM_3_11 .position = 56, .name = 128, .file = 112, .lines = 136
#define FROM_3_12 FROM_3_11, .previous = 8, .first_line = 68, .ascii = 40, .wide = 56

static const struct stp_python_layout layouts[] = {
	{ BEFORE_3_11, .position = 104 },
	{ BEFORE_3_11, .position = 96 },
	{ FROM_3_11, .interpreters = 40, .threads = 16, .thread_id = 152, .frame = 56,
	  .previous = 48, .code = 32, .first_line = 72, .bytecode = 184, .ascii = 48, .wide = 72 },
	{ FROM_3_12, .interpreters = 40, .threads = 72, .thread_id = 136, .frame = 56,
	  .bytecode = 192 },
	{ FROM_3_12, .thread_id = 152, .frame = 72, .bytecode = 200 },
};

struct symbols {
	GElf_Sym runtime, code_type, evaluator, version;
	bool has_get_back, has_new_ref; /* new in 3.9 and in 3.10 */
	bool is_unusual;		/* its objects start with more than most builds' */
};

static void note_symbol(const struct elf_symbol *symbol, void *data)
{
	struct symbols *found = data;
	const char *name = symbol->name;

	if (same_text(name, "_PyRuntime"))
		found->runtime = symbol->entry;
	else if (same_text(name, "PyCode_Type"))
		found->code_type = symbol->entry;
	else if (same_text(name, "_PyEval_EvalFrameDefault"))
		found->evaluator = symbol->entry;
	else if (same_text(name, "Py_Version"))
		found->version = symbol->entry;
	found->has_get_back |= same_text(name, "PyFrame_GetBack");
	found->has_new_ref |= same_text(name, "Py_NewRef");
	found->is_unusual |=
		same_text(name, "_Py_DecRefShared") || same_text(name, "_Py_PrintReferences");
}

static uint64_t word_at(const struct object *object, uint64_t address)
{
	size_t size = 0;
	const char *file = elf_rawfile(object->elf, &size);
	uint64_t word = 0;
	uint32_t offset;

	if (file && object_offset(object, address, &offset) && offset + sizeof(word) <= size)
		memcpy(&word, file + offset, sizeof(word));
	return word;
}

static unsigned version_of(const struct object *object, const struct symbols *found)
{
	if (found->version.st_value)
		return word_at(object, found->version.st_value) >> 16 & 0xff;
	return found->has_new_ref ? 10 : found->has_get_back ? 9 : 0;
}

uint32_t object_interpreter_table(struct object *object, struct buffer *out)
{
	struct symbols found = { 0 };
	uint32_t evaluator;

	if (object_read(object))
		elf_table_symbols(object->elf, ".dynsym", note_symbol, &found);
	if (!found.runtime.st_value || !found.evaluator.st_value ||
	    !object_offset(object, found.evaluator.st_value, &evaluator))
		return 0;
	unsigned version = version_of(object, &found);
	uint64_t base = found.evaluator.st_value - evaluator, runtime = found.runtime.st_value;

	if (version - OLDEST >= ARRAY_SIZE(layouts) || found.is_unusual ||
	    gelf_getclass(object->elf) != ELFCLASS64) {
		object->complaint = "is not a usual 64-bit build of CPython 3.9 to 3.13, so its "
				    "stacks show only native frames";
		return 0;
	}
	AUTO_FREE struct stp_interpreter *table = xcalloc(1, sizeof(*table));
	struct stp_python_layout *python = &table->python;

	*python = layouts[version - OLDEST];
	python->version = version;
	python->runtime = (int64_t)(runtime - base);
	python->code_type = (int64_t)(found.code_type.st_value - base);
	python->evaluator = evaluator;
	python->evaluator_size = found.evaluator.st_size;
	/* These vary, and from 3.13 _PyRuntime starts with a list of offsets for debuggers. */
	if (version >= 13) {
		python->interpreters = word_at(object, runtime + 40);
		python->next_interpreter = word_at(object, runtime + 64);
		python->threads = word_at(object, runtime + 72);
	}
	buffer_add(out, table, sizeof(*table));
	return 0;
}
