/* hex2bin(), which has moved to a header of its own. */
#ifndef STP_COMPAT_HEX_H
#define STP_COMPAT_HEX_H

#if __has_include(<linux/hex.h>)
#include <linux/hex.h>
#else
#include <linux/kernel.h>
#endif

#endif
