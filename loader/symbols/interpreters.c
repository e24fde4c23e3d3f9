/* Whether an object is an interpreter whose frames a stack can show. */
#include "loader/symbols/object.h"

#include <stdlib.h>

uint32_t object_interpreter_table(struct object *object, struct buffer *out)
{
	static interpreter_reader *const readers[] = {
		[STP_PYTHON] = read_python,
		[STP_JAVA] = read_java,
		[STP_JAVASCRIPT] = read_v8,
	};
	AUTO_FREE struct stp_interpreter *table = xcalloc(1, sizeof(*table));

	for (; object_read(object) && table->language < ARRAY_SIZE(readers); table->language++) {
		if (readers[table->language](object, table)) {
			buffer_add(out, table, sizeof(*table));
			break;
		}
	}
	return 0;
}
