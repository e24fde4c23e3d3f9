/* What a script's embedded C may use, under the names that SystemTap gave it.  Such a module is
 * built by kbuild, with the kernel's headers.  Context: a handler. */
#ifndef STP_EMBEDDED_H
#define STP_EMBEDDED_H

#include <linux/ctype.h>
#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/kernel.h>
#include <linux/kprobes.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/ptrace.h>
#include <linux/random.h>
#include <linux/sched.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/uaccess.h>
#include <linux/utsname.h>
#include <linux/version.h>

#include "stp_script.h"

/* For `char text[MAXSTRINGLEN]`.  A function that has one is called only if the stack has room. */
#pragma GCC diagnostic ignored "-Wframe-larger-than="

struct stp_embedded_context {
	const char *last_error; /* setting it raises an error */
	const char *probe_point;
	struct pt_regs *kregs, *uregs;
	int user_mode_p;
	char (*error_text)[MAXSTRINGLEN];
};

static inline struct stp_embedded_context stp_embedded_start(struct stp_context *c)
{
	struct pt_regs *regs = c->regs;
	int in_user = regs && user_mode(regs);

	return (struct stp_embedded_context){
		.probe_point = c->site->point,
		.kregs = in_user ? NULL : regs,
		.uregs = in_user ? regs : NULL,
		.user_mode_p = in_user,
		.error_text = (void *)c->error_text,
	};
}

static inline void stp_embedded_finish(struct stp_context *c, const char *error)
{
	/* A message that the C wrote in place must not be formatted onto itself. */
	if (error == c->error_text)
		c->failed = 1;
	else if (error)
		stp_fail(c, "%s", error);
	if (error)
		c->error_origin = STP_TRACED;
}

static inline __printf(3, 4) void stp_embedded_print(struct stp_context *c, u32 kind,
						     const char *format, ...);
static inline void stp_embedded_print(struct stp_context *c, u32 kind, const char *format, ...)
{
	u32 head = kind == STP_RECORD_TEXT ? sizeof(u32) : 0;
	va_list args;
	u32 length;
	char *at;

	va_start(args, format);
	length = vsnprintf(NULL, 0, format, args);
	va_end(args);
	at = stp_out_reserve(c, head + length + 1);
	if (!at)
		return;
	va_start(args, format);
	length = vscnprintf(at + head, length + 1, format, args);
	va_end(args);
	memcpy(at, &length, head);
	stp_out_commit(c, kind, at + head + length + !head);
}

#define STP_EMBEDDED_ENTER(passed)                                                                 \
	struct stp_context *const stp_c = c;                                                       \
	s64 *const stp_passed __maybe_unused = (passed);                                           \
	struct stp_embedded_context stp_embedded = stp_embedded_start(stp_c)
#define STP_EMBEDDED_LEAVE() stp_embedded_finish(stp_c, stp_embedded.last_error)

#define CONTEXT (&stp_embedded)
#define error_buffer error_text[0]

#define STAP_RETVALUE (THIS->__retvalue)
#define STP_RETURN_LONG(value)                                                                     \
	do {                                                                                       \
		STAP_RETVALUE = (s64)(value);                                                      \
		goto out;                                                                          \
	} while (0)
#define STP_RETURN_STRING(value)                                                                   \
	do {                                                                                       \
		stp_string_take(STAP_RETVALUE, (value));                                           \
		goto out;                                                                          \
	} while (0)
#define STAP_ERROR(...)                                                                            \
	do {                                                                                       \
		stp_fail(stp_c, __VA_ARGS__);                                                      \
		goto out;                                                                          \
	} while (0)
#define STAP_NEXT                                                                                  \
	do {                                                                                       \
		*stp_passed = 1;                                                                   \
		goto out;                                                                          \
	} while (0)
#define STAP_PRINTF(...) stp_embedded_print(stp_c, STP_RECORD_TEXT, __VA_ARGS__)

#define _stp_printf(...) stp_embedded_print(stp_running_context(), STP_RECORD_TEXT, __VA_ARGS__)
#define _stp_print(text) _stp_printf("%s", text)
#define _stp_warn(...) stp_embedded_print(stp_running_context(), STP_RECORD_WARNING, __VA_ARGS__)
#define _stp_error(...) stp_fail(stp_running_context(), __VA_ARGS__)
#define _stp_exit() stp_exit(stp_running_context())
#define _stp_snprintf snprintf
#define _stp_print_flush() ((void)0) /* records are published when the handler ends */

/* A read that faults raises an error and jumps to CATCH_DEREF_FAULT(), or else to the end. */
#define CATCH_DEREF_FAULT()                                                                        \
	if (0) {                                                                                   \
deref_fault:                                                                                       \
		__maybe_unused;                                                                    \
	}

#define STP_READ(size, address, user)                                                              \
	({                                                                                         \
		u64 stp_read_ = 0;                                                                 \
		stp_copy_memory(stp_c, &stp_read_, (s64)(unsigned long)(address),                  \
				min_t(s64, size, sizeof(stp_read_)), user);                        \
		if (stp_c->failed)                                                                 \
			goto deref_fault;                                                          \
		stp_read_;                                                                         \
	})
#define kderef(size, address) ((long)STP_READ(size, address, 0))
#define uderef(size, address) ((long)STP_READ(size, address, 1))
#define kread(pointer) ((__typeof__(*(pointer)))STP_READ(sizeof(*(pointer)), pointer, 0))
#define uread(pointer) ((__typeof__(*(pointer)))STP_READ(sizeof(*(pointer)), pointer, 1))

#define kderef_buffer(to, address, length)                                                         \
	({                                                                                         \
		s64 stp_at_;                                                                       \
		char *stp_to_ = (char *)(to);                                                      \
		for (stp_at_ = 0; stp_at_ < (s64)(length); stp_at_++) {                            \
			char stp_byte_ = kderef(1, (unsigned long)(address) + stp_at_);            \
			if (stp_to_)                                                               \
				stp_to_[stp_at_] = stp_byte_;                                      \
		}                                                                                  \
		stp_to_;                                                                           \
	})

#define kderef_string(to, address, size)                                                           \
	({                                                                                         \
		s64 stp_at_;                                                                       \
		char *stp_to_ = (to);                                                              \
		for (stp_at_ = 0; stp_at_ + 1 < (s64)(size); stp_at_++) {                          \
			stp_to_[stp_at_] = kderef(1, (unsigned long)(address) + stp_at_);          \
			if (!stp_to_[stp_at_])                                                     \
				break;                                                             \
		}                                                                                  \
		if (stp_at_ + 1 == MAXSTRINGLEN && (size) == MAXSTRINGLEN &&                       \
		    kderef(1, (unsigned long)(address) + stp_at_))                                 \
			stp_count_cut();                                                           \
		stp_to_[stp_at_] = '\0';                                                           \
		stp_to_;                                                                           \
	})

/* Counts the cut where text of that length was written to a buffer of a string's size. */
static inline size_t stp_written(size_t length, size_t size)
{
	if (size == MAXSTRINGLEN && length >= size)
		stp_count_cut();
	return length;
}

#define snprintf(to, size, ...)                                                                    \
	({                                                                                         \
		size_t stp_size_ = (size);                                                         \
		(int)stp_written((snprintf)(to, stp_size_, __VA_ARGS__), stp_size_);               \
	})

#undef strlcat
#define strlcat stp_strlcat
static inline size_t stp_strlcat(char *to, const char *from, size_t size)
{
	size_t length = strnlen(to, size);

	if (length < size)
		stp_string_copy(to + length, from, size - length);
	return stp_written(length + strlen(from), size);
}

/* Scripts use strlcpy(), which kernels have dropped.  Unlike strscpy(), it gives the whole length.
 */
#undef strlcpy
#define strlcpy stp_strlcpy
static inline size_t stp_strlcpy(char *to, const char *from, size_t size)
{
	if (size)
		stp_string_copy(to, from, size);
	return stp_written(strlen(from), size);
}

#endif
