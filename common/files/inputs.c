#include "common/files/inputs.h"

#include "common/base/table.h"
#include "common/files/files.h"
#include "common/text/encoding.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define KEY_SIZE 40

static struct arena arena;
static struct table names; /* by device and inode */

static bool make_key(const char *path, char key[KEY_SIZE])
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
	       snprintf(key, KEY_SIZE, "%jx %jx", (uintmax_t)status.st_dev,
			(uintmax_t)status.st_ino) > 0;
}

void note_input(const char *path)
{
	char key[KEY_SIZE];

	if (make_key(path, key))
		table_put(&arena, &names, arena_strdup(&arena, key), arena_strdup(&arena, path));
}

const char *input_at(const char *path)
{
	char key[KEY_SIZE];

	return make_key(path, key) ? table_get(&names, key) : NULL;
}

bool read_input(const char *path, size_t most, struct buffer *out)
{
	note_input(path);
	return read_file_within(path, most, out);
}

bool read_text_input(const char *path, size_t most, struct buffer *out)
{
	AUTO_BUFFER struct buffer bytes = { 0 };

	if (!read_input(path, most, &bytes))
		return false;
	text_decode(out, buffer_text(&bytes), bytes.length);
	errno = EILSEQ;
	return strlen(buffer_text(out)) == out->length;
}

const char *input_fault(void)
{
	return errno == EFBIG	 ? "it is far too large to be such a file; check the name"
	       : errno == EILSEQ ? "it is not text; check the name"
				 : strerror(errno);
}
