/* netfilter.hook(), in the network namespace of the loader. */
#include <linux/netfilter.h>
#include <linux/nsproxy.h>
#include <net/net_namespace.h>

#include "core/hit.h"
#include "data/scratch.h"
#include "providers/attach.h"
#include "stp_operations.h"
#include "stp_probes.h"

/* The kernel warns of NF_REPEAT and NF_STOP and leaks the packet.  It takes the upper half of a
 * drop for an errno, and goes on to use the freed packet if that is not one. */
static bool is_verdict(s64 verdict)
{
	if (verdict < 0 || verdict > U32_MAX)
		return false;
	if ((verdict & NF_VERDICT_MASK) == NF_DROP)
		return verdict >> NF_VERDICT_QBITS <= MAX_ERRNO;
	return verdict == NF_ACCEPT || verdict == NF_STOLEN ||
	       (verdict & NF_VERDICT_MASK) == NF_QUEUE;
}

STP_OPERATION(s64, stp_netfilter_set_verdict, struct stp_context *c, s64 verdict)
{
	if (!is_verdict(verdict))
		stp_fail(c,
			 "%lld is no verdict that the kernel takes; set $verdict to 0 to drop the "
			 "packet, or 1 to accept it",
			 verdict);
	else
		((u64 *)c->args)[STP_NETFILTER_VERDICT] = verdict;
	return verdict;
}

#define MOST_BYTES 256

static struct stp_scratch packets;

/* A packet may be in pieces.  This gives the address of a copy of its start, for this hit. */
STP_OPERATION(s64, stp_netfilter_bytes, struct stp_context *c, s64 length)
{
	void *copy = packets.of_cpu[c->cpu];

	if ((u64)length > MOST_BYTES ||
	    skb_copy_bits((struct sk_buff *)c->args[STP_NETFILTER_SKB], 0, copy, length))
		stp_fail(c, "the first %lld bytes of this packet cannot be read", length);
	return (s64)copy;
}

#ifdef CONFIG_NETFILTER

static struct nf_hook_ops *hooks;
static u32 hook_count, registered;
static struct net *network;

/* Context: process or soft interrupt, under RCU. */
static unsigned int on_packet(void *data, struct sk_buff *skb, const struct nf_hook_state *state)
{
	const struct stp_site *site = data;
	u64 args[STP_NETFILTER_ARGUMENTS] = {
		[STP_NETFILTER_HOOKNUM] = state->hook,
		[STP_NETFILTER_SKB] = (unsigned long)skb,
		[STP_NETFILTER_IN] = (unsigned long)state->in,
		[STP_NETFILTER_OUT] = (unsigned long)state->out,
		[STP_NETFILTER_VERDICT] = NF_ACCEPT,
	};

	if (!stp_hit(site, site->handler, NULL, args, NULL))
		return NF_ACCEPT;
	/* A stolen packet is ours, and a script has no way to pass it on. */
	if (args[STP_NETFILTER_VERDICT] == NF_STOLEN)
		consume_skb(skb);
	return args[STP_NETFILTER_VERDICT];
}

/* Of hooks with one priority the kernel runs the newest first, so the list is reversed. */
static int open_hooks(const struct stp_site *sites, u32 count)
{
	hooks = stp_alloc(count * sizeof(*hooks), -1, "netfilter probes");
	if (!hooks || stp_scratch_open(&packets, MOST_BYTES, "netfilter probes"))
		return -ENOMEM;
	hook_count = count;
	for (u32 i = 0; i < count; i++)
		hooks[count - 1 - i] = (struct nf_hook_ops){
			.hook = on_packet,
			.priv = (void *)&sites[i],
			.pf = sites[i].at.netfilter.family,
			.hooknum = sites[i].at.netfilter.hook,
			.priority = sites[i].at.netfilter.priority,
		};
	return 0;
}

static int arm_hooks(void)
{
	network = get_net(current->nsproxy->net_ns);
	for (; registered < hook_count; registered++) {
		struct nf_hook_ops *hook = &hooks[registered];
		int error = stp_injected_fault("netfilter probes")
				    ?: nf_register_net_hook(network, hook);

		if (error)
			return stp_attach_error(error, hook->priv, "the kernel refused the hook");
	}
	return 0;
}

static void disarm_hooks(void)
{
	nf_unregister_net_hooks(network, hooks, registered);
	registered = 0;
	put_net(network);
}

static void close_hooks(void)
{
	stp_free(hooks);
	stp_scratch_close(&packets);
}

STP_PART(netfilter) = {
	.name = "netfilter",
	.open = open_hooks,
	.arm = arm_hooks,
	.disarm = disarm_hooks,
	.close = close_hooks,
};

#endif
