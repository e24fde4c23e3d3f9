/* The files that a user gives a run.  Any may be the wrong one, and huge; and no output may
 * overwrite one.  What fails leaves the cause in errno. */
#ifndef COMMON_FILES_INPUTS_H
#define COMMON_FILES_INPUTS_H

#include "common/base/buffer.h"

/* As read_file_within(), and notes the file.  The second decodes it too (common/text/encoding.h),
 * and fails with EILSEQ if it holds a NUL; its buffer must be empty. */
bool read_input(const char *path, size_t most, struct buffer *out);
bool read_text_input(const char *path, size_t most, struct buffer *out);

/* The cause of a failure of those, to follow "cannot read FILE: ". */
const char *input_fault(void);

void note_input(const char *path);

/* The name under which the file at `path` was noted, whatever links lead to it; or NULL. */
const char *input_at(const char *path);

#endif
