#include "common/base/base.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

void free_indirect(void *pointer_to_pointer)
{
	free(*(void **)pointer_to_pointer);
}

void close_indirect(const int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	errno = saved;
}

static void *must_have(void *memory)
{
	if (!memory)
		die("out of memory");
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return must_have(calloc(count ? count : 1, size ? size : 1));
}

void *xrealloc(void *old, size_t size)
{
	return must_have(realloc(old, size ? size : 1));
}

char *xstrdup(const char *text)
{
	return must_have(strdup(text));
}

char *xvasprintf(const char *format, va_list args)
{
	char *text;

	return must_have(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = xvasprintf(format, args);
	va_end(args);
	return text;
}

void (*complaint_hook)(bool is_error, const char *text);

PRINTF_LIKE(2, 0) static void report(const char *label, const char *format, va_list args)
{
	int saved = errno;

	if (complaint_hook) {
		char text[1024]; /* the complaint may be that memory has run out */
		va_list copy;

		va_copy(copy, args);
		vsnprintf(text, sizeof(text), format, copy);
		va_end(copy);
		complaint_hook(same_text(label, "error"), text);
	}
	flockfile(stderr);
	fprintf(stderr, "%s: %s: ", program_invocation_short_name, label);
	errno = saved; /* for %m */
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
	funlockfile(stderr);
}

bool complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	report("error", format, args);
	va_end(args);
	return false;
}

void caution(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	report("warning", format, args);
	va_end(args);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	report("error", format, args);
	va_end(args);
	exit(1);
}

bool same_text(const char *a, const char *b)
{
	return a == b || (a && b && strcmp(a, b) == 0);
}

bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text);
	size_t tail = strlen(suffix);

	return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool parse_integer(const char *text, int64_t *value)
{
	int error = errno;
	char *end;

	if (!isdigit((unsigned char)text[*text == '-' || *text == '+']))
		return false;
	errno = 0;
	*value = (int64_t)strtoull(text, &end, 0);
	bool is_whole = !errno && !*end;

	errno = error;
	return is_whole;
}

int64_t clock_ns(int clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

double seconds_now(void)
{
	return (double)clock_ns(CLOCK_MONOTONIC) / 1e9;
}
