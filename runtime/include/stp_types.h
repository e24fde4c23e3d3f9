/* The basic types, for code that includes no kernel header.  They agree with the kernel's. */
#ifndef STP_TYPES_H
#define STP_TYPES_H

typedef signed char s8;
typedef unsigned char u8;
typedef short s16;
typedef unsigned short u16;
typedef int s32;
typedef unsigned int u32;
typedef long long s64;
typedef unsigned long long u64;

#define STP_NULL ((void *)0)
#define STP_INLINE static inline __attribute__((__always_inline__, __unused__))
#define STP_PRINTF_LIKE(index, first) __attribute__((__format__(printf, index, first)))
#define stp_likely(condition) __builtin_expect(!!(condition), 1)
#define stp_unlikely(condition) __builtin_expect(!!(condition), 0)

#endif
