/* hex2bin(), which has moved to a header of its own. */
#ifndef STP_COMPAT_HEX_H
#define STP_COMPAT_HEX_H

#include <linux/kernel.h>

#ifdef __has_include /* sparse lacks it */
#if __has_include(<linux/hex.h>)
#include <linux/hex.h>
#endif
#endif

#endif
