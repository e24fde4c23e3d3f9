/* netfilter.hook().pf(). */
#include "translator/providers/kernel/kernel.h"

/* The lists end with a NULL name.  These values are part of the kernel's stable interface. */
struct constant {
	const char *name;
	int64_t value;
};

static const struct constant inet_hooks[] = {
	{ "NF_INET_PRE_ROUTING", 0 },  { "NF_INET_LOCAL_IN", 1 },
	{ "NF_INET_FORWARD", 2 },      { "NF_INET_LOCAL_OUT", 3 },
	{ "NF_INET_POST_ROUTING", 4 }, { "NF_IP_PRE_ROUTING", 0 },
	{ "NF_IP_LOCAL_IN", 1 },       { "NF_IP_FORWARD", 2 },
	{ "NF_IP_LOCAL_OUT", 3 },      { "NF_IP_POST_ROUTING", 4 },
	{ "NF_IP6_PRE_ROUTING", 0 },   { "NF_IP6_LOCAL_IN", 1 },
	{ "NF_IP6_FORWARD", 2 },       { "NF_IP6_LOCAL_OUT", 3 },
	{ "NF_IP6_POST_ROUTING", 4 },  { NULL, 0 },
};

static const struct constant arp_hooks[] = {
	{ "NF_ARP_IN", 0 },
	{ "NF_ARP_OUT", 1 },
	{ "NF_ARP_FORWARD", 2 },
	{ NULL, 0 },
};

static const struct constant bridge_hooks[] = {
	{ "NF_BR_PRE_ROUTING", 0 }, { "NF_BR_LOCAL_IN", 1 },	 { "NF_BR_FORWARD", 2 },
	{ "NF_BR_LOCAL_OUT", 3 },   { "NF_BR_POST_ROUTING", 4 }, { NULL, 0 },
};

static const struct constant families[] = {
	{ "NFPROTO_IPV4", 2 }, { "NFPROTO_IPV6", 10 },	{ "NFPROTO_INET", 1 },
	{ "NFPROTO_ARP", 3 },  { "NFPROTO_BRIDGE", 7 }, { NULL, 0 },
};

/* For each of families[].  The kernel warns of a hook that it was built without. */
static const struct family {
	const struct constant *hooks;
	const char *option;
} family_details[] = {
	{ inet_hooks, "CONFIG_NETFILTER" },
	{ inet_hooks, "CONFIG_NETFILTER" },
	{ inet_hooks, "CONFIG_NETFILTER" },
	{ arp_hooks, "CONFIG_NETFILTER_FAMILY_ARP" },
	{ bridge_hooks, "CONFIG_NETFILTER_FAMILY_BRIDGE" },
};

#define IP_PRIORITY(name, value)                                                                   \
	{ "NF_IP_PRI_" name, value },                                                              \
	{                                                                                          \
		"NF_IP6_PRI_" name, value                                                          \
	}

static const struct constant priorities[] = {
	IP_PRIORITY("FIRST", INT32_MIN),
	IP_PRIORITY("RAW_BEFORE_DEFRAG", -450),
	IP_PRIORITY("CONNTRACK_DEFRAG", -400),
	IP_PRIORITY("RAW", -300),
	IP_PRIORITY("SELINUX_FIRST", -225),
	IP_PRIORITY("CONNTRACK", -200),
	IP_PRIORITY("MANGLE", -150),
	IP_PRIORITY("NAT_DST", -100),
	IP_PRIORITY("FILTER", 0),
	IP_PRIORITY("SECURITY", 50),
	IP_PRIORITY("NAT_SRC", 100),
	IP_PRIORITY("SELINUX_LAST", 225),
	IP_PRIORITY("CONNTRACK_HELPER", 300),
	IP_PRIORITY("CONNTRACK_CONFIRM", INT32_MAX),
	IP_PRIORITY("LAST", INT32_MAX),
	{ NULL, 0 },
};

/* By index in c->args. */
static const struct {
	const char *name, *type;
} variables[STP_NETFILTER_ARGUMENTS] = {
	[STP_NETFILTER_HOOKNUM] = { "hooknum", NULL },
	[STP_NETFILTER_SKB] = { "skb", "struct sk_buff" },
	[STP_NETFILTER_IN] = { "in", "struct net_device" },
	[STP_NETFILTER_OUT] = { "out", "struct net_device" },
	[STP_NETFILTER_VERDICT] = { "verdict", NULL },
};

/* The constant that a component names, or gives the number of.  Reports it if there is none. */
static const struct constant *find_constant(struct resolution *r, const char *component,
					    const struct constant *list)
{
	struct arena *arena = r->unit->arena;
	const char *text = point_string(r->point, component, "");
	text_list names = { 0 };
	int64_t number;
	bool is_number = parse_integer(text, &number);
	const char *hint;

	for (const struct constant *each = list; each->name; each++) {
		if (is_number ? each->value == number : same_text(each->name, text))
			return each;
		vec_push(arena, &names, each->name);
	}
	hint = did_you_mean(arena, text, &names);
	if (!*hint)
		hint = arena_printf(arena, "; use one of %s", text_list_join(arena, &names, ", "));
	point_error(r, component, "'%s' is not a valid %s here%s", text, component, hint);
	return NULL;
}

static bool find_priority(struct resolution *r, int64_t *priority)
{
	const struct constant *named;

	if (parse_integer(point_string(r->point, "priority", "0"), priority)) {
		if (*priority >= INT32_MIN && *priority <= INT32_MAX)
			return true;
		point_error(r, "priority", "a priority must be from %d to %d", INT32_MIN,
			    INT32_MAX);
		return false;
	}
	named = find_constant(r, "priority", priorities);
	if (named)
		*priority = named->value;
	return named;
}

static void resolve_netfilter(struct resolution *r)
{
	const struct constant *family = find_constant(r, "pf", families), *hook;
	const struct family *details;
	struct site *site;
	int64_t priority;

	if (!family)
		return;
	details = &family_details[family - families];
	hook = find_constant(r, "hook", details->hooks);
	if (!hook || !find_priority(r, &priority) || !kernel_has(r, details->option))
		return;
	site = resolution_add(r);
	site->at.netfilter.family = family->value;
	site->at.netfilter.hook = hook->value;
	site->at.netfilter.priority = priority;
}

static void list_variables(struct unit *u, const struct site *site, text_list *names)
{
	(void)site;
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		vec_push(u->arena, names, variables[i].name);
}

static struct expr *read_variable(struct unit *u, const struct site *site, const char *name,
				  struct span span)
{
	(void)site;
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		struct expr *value;

		if (!same_text(name, variables[i].name))
			continue;
		value = read_argument(u, span, (int64_t)i);
		if (!variables[i].type)
			return value;
		value = expr_new(u->arena, EXPR_CAST, span, value, NULL);
		value->text = variables[i].type;
		value->module = "kernel";
		return value;
	}
	return NULL;
}

static struct expr *write_variable(struct unit *u, const struct site *site, const char *name,
				   struct expr *value)
{
	(void)site;
	if (!same_text(name, "verdict"))
		return NULL;
	if (!u->settings->guru)
		diag(u->diag, DIAG_ERROR, value->span,
		     "setting $verdict changes what the kernel does, so it needs "
		     "guru mode (-g)");
	value->type = TYPE_LONG;
	return unit_call_runtime(u, value->span, RUNTIME_netfilter_set_verdict, value, NULL);
}

static const char *const patterns[] = {
	"netfilter.hook(string).pf(string)[.priority(string)]",
	"netfilter.pf(string).hook(string)[.priority(string)]",
	NULL,
};

const struct provider netfilter_provider = {
	.patterns = patterns,
	.kind = STP_AT_NETFILTER,
	.phase = PHASE_HOT,
	.resolve = resolve_netfilter,
	.list_variables = list_variables,
	.read_variable = read_variable,
	.write_variable = write_variable,
};
