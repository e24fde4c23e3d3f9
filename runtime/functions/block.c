/* The errors of block I/O: tapsets/io/block.stp.  Context: a handler, NMI included. */
#include <linux/blkdev.h>

#include "stp_context.h"
#include "stp_operations.h"

/* Each kernel numbers its statuses anew.  blk_status_to_errno() warns of one that it does not
 * know, which a script could give it, so this searches with its inverse. */
STP_OPERATION(s64, stp_block_errno, struct stp_context *c, s64 status)
{
#ifdef CONFIG_BLOCK
	for (int error = 0; error >= -EHWPOISON && status != (__force u8)BLK_STS_IOERR; error--)
		if ((__force u8)errno_to_blk_status(error) == status)
			return error;
#endif
	return -EIO;
}
