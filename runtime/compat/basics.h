/* The little of the kernel's headers that the portable files use.  BPF's library has no such
 * headers, so there it is defined here, and in bpf/libc.c. */
#ifndef STP_COMPAT_BASICS_H
#define STP_COMPAT_BASICS_H

#include "stp_types.h"

#ifndef STP_BPF

#include <linux/bitops.h>
#include <linux/cache.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/string.h>

#else

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

enum {
	ENOENT = 2,
	ESRCH = 3,
	EIO = 5,
	E2BIG = 7,
	EAGAIN = 11,
	ENOMEM = 12,
	EBUSY = 16,
	EEXIST = 17,
	EINVAL = 22,
	EDOM = 33,
};

#define __read_mostly
#define __aligned(size) __attribute__((__aligned__(size)))
#define noinline __attribute__((__noinline__))
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define DIV_ROUND_UP(number, unit) (((number) + (unit)-1) / (unit))
#define READ_ONCE(variable) (*(const volatile __typeof__(variable) *)&(variable))
#define WRITE_ONCE(variable, value) (*(volatile __typeof__(variable) *)&(variable) = (value))
#define min(a, b) __builtin_elementwise_min(a, b)
#define max(a, b) __builtin_elementwise_max(a, b)
#define min_t(type, a, b) min((type)(a), (type)(b))
#define max_t(type, a, b) max((type)(a), (type)(b))
#define clamp_t(type, value, least, most) min_t(type, max_t(type, value, least), most)
#define BIT(number) (1ULL << (number))
#define hweight64 __builtin_popcountll
#define round_up(number, power) (((number) + (power)-1) & -(u64)(power))
#define roundup_pow_of_two(number) (1ULL << (64 - __builtin_clzll(((number)-1) | 1)))

void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
size_t strlen(const char *text);
int strcmp(const char *a, const char *b);
char *strchr(const char *text, int byte);

/* These know %s, %d, %u and %x, with any `l`, and no flag or width. */
int vsnprintf(char *to, size_t size, const char *format, va_list args);
int snprintf(char *to, size_t size, const char *format, ...) STP_PRINTF_LIKE(3, 4);

#endif

#endif
