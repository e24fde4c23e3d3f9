/* Adds and removes the netlink family, one module at a time.
 *
 * In 6.12, a family that leaves keeps genl_mutex while it waits for sockets that are closing.  They
 * need cb_lock, and a family that comes or goes next holds that while it waits for genl_mutex.  The
 * three then stop all of generic netlink for good.
 *
 * Our modules share no lock, and the kernel's exported ones can be taken under cb_lock.  But
 * asynchronous calls are numbered across the kernel, and each can wait for those before it.
 * Loading and unloading a module wait for them all in any case. */
#include <linux/async.h>
#include <net/genetlink.h>

#include "transport/transport.h"

static int outcome;

static void add_in_turn(void *family, async_cookie_t turn)
{
	async_synchronize_cookie(turn);
	outcome = genl_register_family(family);
}

static void remove_in_turn(void *family, async_cookie_t turn)
{
	async_synchronize_cookie(turn);
	genl_unregister_family(family);
}

int stp_family_add(struct genl_family *family)
{
	async_synchronize_cookie(async_schedule(add_in_turn, family) + 1);
	return outcome;
}

void stp_family_remove(struct genl_family *family)
{
	async_synchronize_cookie(async_schedule(remove_in_turn, family) + 1);
}
