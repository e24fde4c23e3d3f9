/* What every user-space file needs: allocation that cannot fail, scope-bound cleanup, messages. */
#ifndef COMMON_BASE_BASE_H
#define COMMON_BASE_BASE_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(index, first) __attribute__((format(printf, index, first)))

#define AUTO_FREE __attribute__((cleanup(free_indirect)))
#define AUTO_CLOSE __attribute__((cleanup(close_indirect)))
void free_indirect(void *pointer_to_pointer);
void close_indirect(const int *fd);

/* These exit with a message when memory runs out. */
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *old, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));
char *xvasprintf(const char *format, va_list args) PRINTF_LIKE(1, 0);

/* One line on standard error, for faults that have no place in a script.  complain() returns
 * false, so that a failing function can end with `return complain(...)`. */
bool complain(const char *format, ...) PRINTF_LIKE(1, 2);
void caution(const char *format, ...) PRINTF_LIKE(1, 2);
_Noreturn void die(const char *format, ...) PRINTF_LIKE(1, 2);

/* If set, it is given the text of each of those too, in the caller's thread. */
extern void (*complaint_hook)(bool is_error, const char *text);

bool same_text(const char *a, const char *b); /* either may be NULL */
bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);

/* Reads all of text as a decimal, octal or hexadecimal number, with an optional sign.  It leaves
 * errno as it was. */
bool parse_integer(const char *text, int64_t *value);

int64_t clock_ns(int clock); /* a clockid_t */
double seconds_now(void);    /* monotonic */

#endif
