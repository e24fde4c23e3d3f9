/* Holds generic netlink's mutex for as long as it is loaded, so that families queue up to come and
 * go.  As it unloads, a socket starts to close behind them. */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/net.h>
#include <linux/workqueue.h>
#include <net/genetlink.h>

static struct socket *closer;
static DECLARE_COMPLETION(held);
static DECLARE_COMPLETION(closing);

static void hold(struct work_struct *work)
{
	genl_lock();
	complete(&held);
	wait_for_completion(&closing);
	msleep(300);
	genl_unlock();
}

static DECLARE_WORK(holder, hold);

static int __init start(void)
{
	int error = sock_create_kern(&init_net, PF_NETLINK, SOCK_RAW, NETLINK_GENERIC, &closer);

	if (error)
		return error;
	queue_work(system_long_wq, &holder);
	wait_for_completion(&held);
	return 0;
}

static void __exit stop(void)
{
	complete(&closing);
	sock_release(closer);
	flush_work(&holder);
}

module_init(start);
module_exit(stop);
MODULE_DESCRIPTION("Holds up generic netlink for spile's tests");
MODULE_LICENSE("GPL");
