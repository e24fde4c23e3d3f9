/* In a build with ASan, each report of a sanitizer is a fault of the step, whatever became of the
 * program's status and standard error.  In any other build these do nothing. */
#ifndef TESTSUITE_LIB_REPORTS_H
#define TESTSUITE_LIB_REPORTS_H

#include "common/base/buffer.h"

/* Sets this process's environment, for the step that it is about to become. */
void reports_redirect(const char *step);

void reports_collect(const char *step, struct buffer *faults);

#endif
