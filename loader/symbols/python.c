/* Whether an object is CPython, and where that version keeps its frames. */
#include "common/elf/elf_data.h"
#include "common/elf/elf_symbols.h"
#include "loader/symbols/object.h"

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

static bool exports(const struct object *object, const char *name)
{
	return elf_exported(object->elf, name).st_value;
}

/* Before 3.11, only the functions that each version added tell. */
static unsigned version_of(const struct object *object)
{
	uint64_t version = elf_exported(object->elf, "Py_Version").st_value;

	if (version)
		return elf_number_at(object->elf, version + 2, 1);
	return exports(object, "Py_NewRef") ? 10 : exports(object, "PyFrame_GetBack") ? 9 : 0;
}

bool read_python(struct object *object, struct stp_interpreter *table)
{
	Elf *elf = object->elf;
	GElf_Sym evaluator = elf_exported(elf, "_PyEval_EvalFrameDefault");
	uint64_t runtime = evaluator.st_value ? elf_exported(elf, "_PyRuntime").st_value : 0;
	struct stp_python_layout *python = &table->python;
	uint32_t offset;

	if (!runtime || !object_offset(object, evaluator.st_value, &offset))
		return false;
	unsigned version = version_of(object);
	uint64_t base = evaluator.st_value - offset;

	/* With either function, its objects start with more than most builds'. */
	if (version - OLDEST >= ARRAY_SIZE(layouts) || exports(object, "_Py_DecRefShared") ||
	    exports(object, "_Py_PrintReferences") || gelf_getclass(elf) != ELFCLASS64) {
		object->complaint = "is not a usual 64-bit build of CPython 3.9 to 3.13, so its "
				    "stacks show only native frames";
		return false;
	}
	*python = layouts[version - OLDEST];
	python->version = version;
	python->runtime = (int64_t)(runtime - base);
	python->code_type = (int64_t)(elf_exported(elf, "PyCode_Type").st_value - base);
	python->evaluator = offset;
	python->evaluator_size = evaluator.st_size;
	/* These vary, and from 3.13 _PyRuntime starts with a list of offsets for debuggers. */
	if (version >= 13) {
		python->interpreters = elf_number_at(elf, runtime + 40, sizeof(uint16_t));
		python->next_interpreter = elf_number_at(elf, runtime + 64, sizeof(uint16_t));
		python->threads = elf_number_at(elf, runtime + 72, sizeof(uint16_t));
	}
	return true;
}
